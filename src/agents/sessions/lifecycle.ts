import { IDLE_LIMIT } from '../../core/tasks/api.ts';
import { perCaller } from '../../engine/caller.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { hasDied } from '../../engine/leases.ts';
import { MINUTE } from '../../kernel/clock.ts';
import { randomId } from '../../kernel/ids.ts';
import { takeNumbers } from '../../store/counters.ts';
import { toJson } from '../../store/json.ts';
import type { Baseline, TaskRow, WorkerRow } from '../../store/schema/queue.ts';
import type { Counts, SessionOrigin, SessionRow } from '../../store/schema/sessions.ts';
import { attribute } from './attribution.ts';
import { countsByPlan, NO_COUNTS } from './counters.ts';
import { findSession, patchSession } from './records.ts';

export const DEFAULT_AGENT_TYPE = 'Executor';

/** How long a session outlives a server on another machine that has stopped renewing it. */
const SERVER_LEASE = 5 * MINUTE;

/** The sessions that a connection keeps alive, each with the time at which to renew it. */
export const ownSessions = perCaller(() => new Map<string, number>());

export interface SessionDraft {
  origin: SessionOrigin;
  agentType?: string | undefined;
  workerId?: string | undefined;
  planId?: string | null | undefined;
  conversation?: { client: string; key: string; worktree: string } | undefined;
  baseline?: Baseline | undefined;
}

export async function openSession(tx: Tx, draft: SessionDraft): Promise<SessionRow> {
  const { origin, agentType = DEFAULT_AGENT_TYPE, conversation, baseline } = draft;
  const id = randomId('sess');
  const session: SessionRow = {
    ...NO_COUNTS,
    ...(conversation ? ownedByHooks(tx) : takeOwnership(tx, id)),
    id,
    seq: await takeNumbers(tx, 'session order'),
    agent_type: agentType,
    opened_as: agentType,
    worker_id: draft.workerId ?? null,
    plan_id: draft.planId ?? null,
    origin,
    state: 'open',
    end_cause: null,
    client: conversation?.client ?? null,
    client_key: conversation?.key ?? tx.ctx.options.clientSessionId ?? null,
    worktree: conversation?.worktree ?? tx.ctx.worktree,
    briefed: 0,
    started_at: tx.now,
    active_at: tx.now,
    ended_at: null,
    failed_calls: toJson([]),
    watched: toJson([]),
    bundle: toJson([]),
    earlier_plans: toJson({}),
  };
  await tx.db.insertInto('sessions').values(session).execute();
  await tx.db
    .insertInto('session_accounts')
    .values({
      session_id: id,
      baseline: baseline && toJson<Baseline>(baseline),
      context: toJson({}),
      setbacks: toJson([]),
      handoffs: toJson([]),
      artifacts: toJson([]),
      files_changed: toJson([]),
      findings: toJson([]),
    })
    .execute();
  const data = { agent_type: agentType, origin };
  await tx.emit({ type: 'session.started', sessionId: id, actor: draft.workerId, data });
  return session;
}

type SessionOwner = Pick<
  SessionRow,
  'connection_id' | 'holder' | 'host' | 'pid' | 'lease' | 'expires_at'
>;

/**
 * A session that hooks opened has no owning process until its conversation's MCP server takes it
 * over.
 */
export function ownedByHooks(tx: Tx): SessionOwner {
  const { host } = tx.ctx.workspace;
  const lease = IDLE_LIMIT;
  return { connection_id: '', holder: 'shell', host, pid: 0, lease, expires_at: tx.now + lease };
}

/** Makes this connection the one that keeps a session alive. Returns the columns that say so. */
export function takeOwnership(tx: Tx, sessionId: string): SessionOwner {
  const { caller, workspace } = tx.ctx;
  const lease = caller.holder === 'shell' ? IDLE_LIMIT : SERVER_LEASE;
  tx.afterCommit.push(() => ownSessions(caller).set(sessionId, tx.now + lease / 3));
  return {
    connection_id: caller.id,
    holder: caller.holder,
    host: workspace.host,
    pid: process.pid,
    lease,
    expires_at: tx.now + lease,
  };
}

/** On this machine there is no need to wait out the lease to tell that a session's server died. */
export function isOrphaned(ctx: Context, session: SessionRow): boolean {
  return session.state === 'open' && session.holder !== 'shell' && hasDied(ctx, session);
}

/** Takes over a session, and reopens it if something other than its agent closed it. */
export async function resumeSession(tx: Tx, id: string, keeper = takeOwnership) {
  const found = await findSession(tx, id);
  if (!found || found.end_cause === 'finished') return found;
  const reopened = { state: 'open', end_cause: null, ended_at: null } as const;
  const session = await patchSession(tx, id, { ...reopened, ...keeper(tx, id) });
  if (found.state !== 'open') {
    await tx.emit({ type: 'session.resumed', sessionId: id, data: { after: found.end_cause } });
  }
  return session;
}

/**
 * Attributes the session's further counts to this plan. Work done before its first step is
 * attributed to the plan too.
 */
export async function joinPlan(tx: Tx, session: SessionRow, planId: string | null) {
  if (session.plan_id === planId) return session;
  const hasWorked = session.steps_attempted + session.steps_completed > 0;
  const isMove = session.plan_id !== null || hasWorked;
  const earlier_plans = isMove
    ? toJson<Record<string, Counts>>(countsByPlan(session))
    : session.earlier_plans;
  return patchSession(tx, session.id, { plan_id: planId, earlier_plans });
}

/** The session that a new claim belongs to, opened if there is none. */
export async function sessionForClaim(tx: Tx, worker: WorkerRow, task: TaskRow): Promise<string> {
  const isRunners = tx.ctx.caller.holder === 'runner';
  // A runner starts a new agent for each claim.
  const open = isRunners ? undefined : await openSessionOf(tx, worker);
  if (!open) {
    const origin = isRunners ? 'runner' : 'claim';
    return (await openSession(tx, { origin, workerId: worker.id, planId: task.plan_id })).id;
  }
  if (open.worker_id === null && worker.id !== open.opened_as) {
    await patchSession(tx, open.id, { worker_id: worker.id });
  }
  await joinPlan(tx, open, task.plan_id);
  return open.id;
}

async function openSessionOf(tx: Tx, worker: WorkerRow): Promise<SessionRow | undefined> {
  const known = await findSession(tx, tx.ctx.sessionId);
  if (known?.state === 'open') return known;
  // Another call may have opened one since this call began.
  const { session } = await attribute(tx.ctx, tx, { workerId: worker.id });
  return session?.state === 'open' && session.origin !== 'runner' ? session : undefined;
}
