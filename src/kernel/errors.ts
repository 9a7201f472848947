/**
 * Whose move it is after an error. Front ends turn this into an exit code or an HTTP status.
 *
 * - `invalid`: the call was wrong; correct it.
 * - `missing`: the call names something that does not exist.
 * - `refused`: the call was understood and the answer is no.
 * - `forbidden`: this caller may not make the call.
 * - `unavailable`: the database, git or the disk is at fault.
 */
export type ErrorKind = 'invalid' | 'missing' | 'refused' | 'forbidden' | 'unavailable';

export type ErrorDetails = Record<string, unknown>;

/** Every failure that Baton reports: a stable code, data, and a message that says what to do. */
export class BatonError extends Error {
  override readonly name = 'BatonError';
  readonly kind: ErrorKind;
  readonly code: string;
  readonly details: ErrorDetails;

  constructor(kind: ErrorKind, code: string, message: string, details: ErrorDetails = {}) {
    super(message);
    this.kind = kind;
    this.code = code;
    this.details = details;
  }

  toJSON(): { error: { code: string; message: string } & ErrorDetails } {
    return { error: { ...this.details, code: this.code, message: this.message } };
  }
}

function errorsOfKind(kind: ErrorKind) {
  return (code: string, message: string, details?: ErrorDetails) =>
    new BatonError(kind, code, message, details);
}

export const invalid = errorsOfKind('invalid');
export const missing = errorsOfKind('missing');
export const refused = errorsOfKind('refused');
export const forbidden = errorsOfKind('forbidden');
export const unavailable = errorsOfKind('unavailable');

export function invalidArgument(field: string, problem: string): BatonError {
  return invalid('INVALID_ARGUMENT', `${field}: ${problem}`, { field });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node, driver or Baton error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  if (typeof error === 'object' && error !== null && 'code' in error) {
    return String(error.code);
  }
  return undefined;
}

/** Gives an unexpected failure the same shape as an expected one, so that no caller sees a stack. */
export function toBatonError(error: unknown): BatonError {
  if (error instanceof BatonError) return error;
  const [code, advice] = diagnose(error);
  const wrapped = unavailable(code, `${messageOf(error)}. ${advice}`);
  wrapped.cause = error;
  return wrapped;
}

function diagnose(error: unknown): [code: string, advice: string] {
  const code = codeOf(error);
  if (code === 'ENOSPC' || code === 'EDQUOT') return ['DISK_FULL', 'Free space and retry.'];
  if (code === 'MODULE_NOT_FOUND' || code === 'ERR_MODULE_NOT_FOUND') {
    const cause = 'Baton may have been upgraded since this process started';
    return ['RESTART_NEEDED', `${cause}. Restart it, and if that does not help, reinstall Baton.`];
  }
  if (error instanceof Error && 'syscall' in error && 'path' in error) {
    return ['FILE_ERROR', 'Check the path, its permissions and the disk.'];
  }
  return ['INTERNAL', 'Set BATON_DEBUG=1 to see where it failed.'];
}
