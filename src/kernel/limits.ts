const MEBIBYTE = 1024 * 1024;

export const LIMITS = {
  requestBytes: 4 * MEBIBYTE,
  requestDepth: 64,
  textBytes: MEBIBYTE,
  importBytes: 256 * MEBIBYTE,
  /** GitHub refuses a push that has a larger file anywhere in its history. */
  committedBytes: 100 * MEBIBYTE,
  /** The smallest client cuts tool results at about 12,000 characters. */
  replyCharacters: 10_000,
  briefTokens: 2000,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes >= MEBIBYTE) return `${Number((bytes / MEBIBYTE).toFixed(1))} MiB`;
  if (bytes >= 1024) return `${Number((bytes / 1024).toFixed(1))} KiB`;
  return `${bytes} bytes`;
}
