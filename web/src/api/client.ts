import type {
  OperationInput,
  OperationName,
  OperationResult,
} from '../../../src/frontends/library.ts';
import { labelOf } from '../format.ts';
import { authorization } from './token.ts';

export type { OperationInput as Input, OperationName as Name, OperationResult as Result };

export class CallError extends Error {
  /** 0 if the server gave no answer. */
  readonly status: number;
  readonly code: unknown;
  readonly details: Record<string, unknown>;

  constructor(status: number, message: string, { code, ...details }: Record<string, unknown> = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.details = details;
  }
}

/** Calls an operation, with the types that the server derives from the same definition. */
export async function call<Name extends OperationName>(
  name: Name,
  input: OperationInput<Name>,
): Promise<OperationResult<Name>> {
  const response = await fetch(`/api/${name}`, {
    method: 'POST',
    headers: { ...authorization(), 'Content-Type': 'application/json' },
    body: JSON.stringify(input),
  }).catch(() => {
    throw new CallError(0, 'The server does not answer. Is `baton serve` still running?');
  });
  if (response.ok) return response.json();
  // A proxy's refusal is not JSON.
  const body = await response.json().catch(() => undefined);
  const message = body?.error?.message ?? `The server answered with status ${response.status}.`;
  throw new CallError(response.status, withLabel(message, body?.error?.field), body?.error);
}

/** A refusal starts with the argument at fault, which the person knows only by its label. */
function withLabel(message: string, field: unknown): string {
  const isNamed = typeof field === 'string' && message.startsWith(`${field}: `);
  return isNamed ? labelOf(field) + message.slice(field.length) : message;
}
