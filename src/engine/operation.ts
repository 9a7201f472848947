import type * as z from 'zod';
import type { Lookup } from '../store/sql.ts';
import type { Context } from './context.ts';
import type { Identity } from './identity.ts';

/** In rising order of trust. A viewer only reads, and only an admin, who is a person, decides. */
export const ROLES = ['viewer', 'agent', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** One thing that Baton can do. MCP, HTTP, the CLI, the library and the docs all derive from it. */
export interface Operation<
  Name extends string = string,
  Input extends z.ZodType = z.ZodType,
  Output extends z.ZodType = z.ZodType,
> {
  name: Name;
  description: string;
  input: Input;
  output: Output;
  /** The least role that may call it. */
  role: Role;
  /** The smallest MCP tool set that has it. Without this, it is not an MCP tool. */
  tool?: 'worker' | 'all';
  /** It acts on the files of the machine that Baton runs on, so remote callers are refused. */
  localOnly?: boolean;
  /** It works with no database, so calling it neither opens nor creates one. */
  offline?: boolean;
  /** Queries that the handler makes through `ctx.preflight`. The arguments are not yet checked. */
  lookups?(ctx: Context, identity: Identity): Lookup[];
  handler(ctx: Context, input: z.output<Input>): Promise<z.output<Output>>;
}

export function defineOperation<
  const Name extends string,
  Input extends z.ZodType,
  Output extends z.ZodType,
>(operation: Operation<Name, Input, Output>): Operation<Name, Input, Output> {
  return operation;
}

export type InputOf<Op extends Operation> = z.input<Op['input']>;
export type OutputOf<Op extends Operation> = z.output<Op['output']>;

/** Any result may carry warnings: things that went wrong beside a change that was made. */
export type ResultOf<Op extends Operation> = OutputOf<Op> & { warnings?: string[] };

export function mayCall(role: Role, operation: Operation): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(operation.role);
}
