import {
  type BatonError,
  type ErrorKind,
  invalid,
  messageOf,
  toBatonError,
  unavailable,
} from '../../kernel/errors.ts';

const STATUS_OF_KIND: Record<ErrorKind, number> = {
  invalid: 400,
  forbidden: 403,
  missing: 404,
  refused: 409,
  unavailable: 503,
};

/** The errors for which HTTP has a status of their own. */
const STATUS_OF_CODE: Record<string, number> = {
  UNAUTHENTICATED: 401,
  METHOD_NOT_ALLOWED: 405,
  TOO_LARGE: 413,
  RATE_LIMITED: 429,
  INTERNAL: 500,
};

function statusOf(error: BatonError): number {
  return STATUS_OF_CODE[error.code] ?? STATUS_OF_KIND[error.kind];
}

/** Every failure has the body that an MCP tool's has: `{"error": {"code", "message", …}}`. */
export function refusalResponse(cause: unknown): Response {
  const error = toBatonError(cause);
  const status = statusOf(error);
  const headers = new Headers();
  if (status === 401) headers.set('WWW-Authenticate', 'Bearer realm="baton"');
  if (status === 405) headers.set('Allow', 'POST');
  if (status === 429 || status === 503) {
    headers.set('Retry-After', String(error.details.retry_after_seconds ?? 1));
  }
  return Response.json(error, { status, headers });
}

/** For a request that reaches no route, because its Host or its target makes no URL. */
export function unreadableRequest(cause: unknown): Response {
  return refusalResponse(invalid('BAD_REQUEST', `The request is malformed: ${messageOf(cause)}.`));
}

export function shuttingDown(): BatonError {
  return unavailable('SHUTTING_DOWN', 'This server is shutting down. Repeat the call.');
}
