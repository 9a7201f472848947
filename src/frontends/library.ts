import type { CallOptions } from '../engine/context.ts';
import type { InputOf, ResultOf, Role } from '../engine/operation.ts';
import type { WorkspaceOptions } from '../engine/workspace.ts';
import { type AnyOperation, connect, loadOperation, localUser } from '../hub.ts';

export type OperationName = AnyOperation['name'];

type Named<Name extends OperationName> = Extract<AnyOperation, { name: Name }>;

export type OperationInput<Name extends OperationName> = InputOf<Named<Name>>;
export type OperationResult<Name extends OperationName> = ResultOf<Named<Name>>;

export interface HubOptions extends WorkspaceOptions {
  /** What calls may do. Default: `admin`. */
  role?: Role;
  /** The name that events record. Default: the operating system's user. */
  actor?: string;
  /** Renew this hub's claims while it is open, and hand them back when it closes. Default: false. */
  renewClaims?: boolean;
  /** The work happens elsewhere: claims record no worktree, and completing them runs no git. */
  remote?: boolean;
  /** Answer `verifying` instead of waiting longer than this for checks. Default: no limit. */
  patienceSeconds?: number;
  /** Told of failures that belong to no call, such as those of a timer. */
  onWarning?: (message: string) => void;
}

export interface Hub {
  /** Calls any operation. It rejects only with a `BatonError`. */
  call<Name extends OperationName>(
    name: Name,
    input: OperationInput<Name>,
    options?: Pick<CallOptions, 'signal' | 'onProgress'>,
  ): Promise<OperationResult<Name>>;
  close(): Promise<void>;
}

/** Opens the workspace of a git repository. Its database is created by the first call that needs it. */
export async function openHub(options: HubOptions = {}): Promise<Hub> {
  const { patienceSeconds } = options;
  const { connection, close } = await connect({
    ...options,
    role: options.role ?? 'admin',
    actor: options.actor ?? localUser(),
    holder: options.renewClaims ? 'server' : 'shell',
    worktree: options.remote ? null : undefined,
    maxWaitMs: patienceSeconds === undefined ? undefined : patienceSeconds * 1000,
  });
  // Calls start in the order in which they were made, and before a later `close`, even if one of
  // them must first load its operation.
  let lastLoad: Promise<unknown> = Promise.resolve();
  const call = async (name: string, input: unknown, callOptions?: CallOptions) => {
    const operation = lastLoad.then(() => loadOperation(name));
    lastLoad = Promise.allSettled([operation]);
    return connection.dispatch(await operation, input, callOptions);
  };
  return { call: call as Hub['call'], close: () => lastLoad.then(close) };
}
