/** Loaded on first use, which commands that only read never reach. */
const crypto = () => process.getBuiltinModule('node:crypto');

/** A random id such as `claim_3f9a1c0b7e42`: safe in a file name, a git ref and a URL. */
export function randomId(prefix: string): string {
  return `${prefix}_${crypto().randomUUID().slice(-12)}`;
}

export function randomHex(bytes: number): string {
  return crypto().randomBytes(bytes).toString('hex');
}

/** An id that people type, such as `TASK-015`. */
export function numberedId(prefix: string, number: number): string {
  return `${prefix}-${String(number).padStart(3, '0')}`;
}

export function sha256(content: string | Uint8Array): string {
  return digest('sha256', content);
}

export function digest(algorithm: 'sha1' | 'sha256', content: string | Uint8Array): string {
  return crypto().createHash(algorithm).update(content).digest('hex');
}
