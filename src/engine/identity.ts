import { textArgument } from './arguments.ts';
import type { Caller } from './caller.ts';

/** What a call says about who is making it. Leases, sessions and notices all go by this. */
export interface Identity {
  workerId?: string | undefined;
  claimId?: string | undefined;
  sessionId?: string | undefined;
  agentType?: string | undefined;
  planId?: string | undefined;
  taskId?: string | undefined;
}

/** Reads coerced arguments. A call that names no worker means the one that its connection has. */
export function identify(caller: Caller, given: Record<string, unknown>): Identity {
  return {
    workerId: textArgument(given, 'worker_id') ?? caller.workerId,
    claimId: textArgument(given, 'claim_id'),
    sessionId: textArgument(given, '_session_id') ?? textArgument(given, 'session_id'),
    agentType: textArgument(given, 'agent_type') ?? textArgument(given, 'from_agent'),
    planId: textArgument(given, 'plan_id'),
    taskId: textArgument(given, 'task_id'),
  };
}
