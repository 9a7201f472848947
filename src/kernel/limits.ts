const MEBIBYTE = 1024 * 1024;

export const LIMITS = {
  requestBytes: 4 * MEBIBYTE,
  requestDepth: 64,
  /** Distinct names in one call that are no argument of its operation. */
  unknownArguments: 100,
  globCharacters: 1000,
  /** The patterns that the braces of one glob may stand for. */
  globAlternatives: 1000,
  textBytes: MEBIBYTE,
  /** Of a session log, a branch handoff or a decision record, as the dashboard parses many. */
  recordCharacters: 250_000,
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
