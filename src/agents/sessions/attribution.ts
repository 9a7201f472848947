import { sql } from 'kysely';
import { claimsHeldIn, claimsOn, findClaim, selectClaim } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import type { Identity } from '../../engine/identity.ts';
import { type BatonError, forbidden, invalid } from '../../kernel/errors.ts';
import { listSome } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { SessionRow } from '../../store/schema/sessions.ts';
import { compiled, type Lookup, type Reader } from '../../store/sql.ts';
import {
  accountOf,
  findSession,
  IS_OPEN,
  nameOf,
  noSuchSession,
  selectSession,
} from './records.ts';

export interface Attribution {
  session?: SessionRow | undefined;
  /** Why the call has no session, although it seems to be meant for one. */
  problem?: BatonError | undefined;
}

interface CallerLocation {
  connectionId: string;
  clientKey: string | null;
  worktree: string | null;
  workerId: string | null;
}

const selectNearby = compiled((db, here: CallerLocation) =>
  db
    .selectFrom('sessions')
    .selectAll()
    .where(IS_OPEN)
    .where((session) =>
      session.or([
        session('connection_id', '=', here.connectionId),
        session(sql`client_key || ''`, '=', here.clientKey),
        session('worktree', '=', here.worktree),
        session('worker_id', '=', here.workerId),
      ]),
    )
    .orderBy('seq'),
);

function locationOf({ caller, options, worktree }: Context, identity: Identity): CallerLocation {
  const clientKey = options.clientSessionId ?? null;
  return { connectionId: caller.id, clientKey, worktree, workerId: identity.workerId ?? null };
}

/** The first query of `attribute`, which is mostly its last. */
export function attributionLookups(ctx: Context, identity: Identity): Lookup[] {
  if (identity.claimId !== undefined) return [selectClaim.lookup({ id: identity.claimId })];
  if (identity.sessionId !== undefined) return [selectSession.lookup({ id: identity.sessionId })];
  return [selectNearby.lookup(locationOf(ctx, identity))];
}

/** The session that a call belongs to: the one that it names, else the nearest that fits it. */
export async function attribute(
  ctx: Context,
  reader: Reader,
  identity: Identity,
): Promise<Attribution> {
  const claim = await findClaim(reader, identity.claimId ?? null);
  const named = identity.sessionId ?? claim?.session_id;
  if (named !== undefined) {
    const session = await findSession(reader, named);
    if (!session) return { problem: noSuchSession(named) };
    const [own] = await withinReach(ctx, reader, [session]);
    const message = `Session ${named} took its tasks with another token than yours. Use that one.`;
    return own ? { session } : { problem: forbidden('FORBIDDEN', message) };
  }

  for await (const group of candidateSessions(ctx, reader, identity)) {
    const [session, ...others] = await narrow(
      reader,
      await withinReach(ctx, reader, group),
      identity,
    );
    if (session)
      return others.length === 0 ? { session } : { problem: ambiguous([session, ...others]) };
  }
  return {};
}

/** Ending a session hands back its tasks, so one agent's token must not reach another's. */
async function withinReach({ caller }: Context, reader: Reader, sessions: SessionRow[]) {
  if (caller.tokenId === null) return sessions;
  const reached: SessionRow[] = [];
  for (const session of sessions) {
    const claims = reader.db.selectFrom('claims').select('token_id');
    const latest = await claims
      .where('session_id', '=', session.id)
      .orderBy('started_at', 'desc')
      .limit(1)
      .executeTakeFirst();
    if (!latest || !caller.isStrangerTo(latest.token_id)) reached.push(session);
  }
  return reached;
}

/** Groups of sessions that the caller may mean, the likeliest first. */
async function* candidateSessions(ctx: Context, reader: Reader, identity: Identity) {
  const { caller, worktree, workspace } = ctx;
  const location = locationOf(ctx, identity);
  const { clientKey, workerId } = location;
  const nearby = await selectNearby(reader, location);
  const fitting = nearby.filter((session) => fits(session, identity));
  // A client that starts a new conversation may keep its server.
  const isCurrent = (session: SessionRow) =>
    clientKey === null || [null, clientKey].includes(session.client_key);
  yield fitting.filter((session) => session.connection_id === caller.id && isCurrent(session));
  yield await runnerSessions(reader, workspace.host, worktree);
  // Leave out a conversation's session if another live server owns it.
  const free = fitting.filter((session) => session.holder === 'shell');
  yield free.filter((session) => clientKey !== null && session.client_key === clientKey);

  // Each shell command is a new connection, so it is matched by its worktree or, if it is remote,
  // by its worker's name.
  const isHere = (session: SessionRow) =>
    session.worktree === worktree &&
    (worktree === null
      ? workerId !== null && session.worker_id === workerId
      : session.host === workspace.host);
  if (caller.holder === 'shell') yield free.filter(isHere);
  else if (clientKey === null) yield free.filter((s) => isHere(s) && s.origin === 'hook');

  if (identity.agentType !== undefined) yield* sessionsOfType(reader, identity.agentType, identity);
}

/** Whoever calls from the worktree of a runner's claim is the agent that the runner started. */
export async function runnerSessions(reader: Reader, host: string, worktree: string | null) {
  const here = await claimsHeldIn(reader, host, worktree);
  const session = await findSession(
    reader,
    here.find(({ holder }) => holder === 'runner')?.session_id,
  );
  return session ? [session] : [];
}

/**
 * The open sessions of an agent type. If there are none, the latest closed one, which a restarted
 * client may want to finish.
 */
async function* sessionsOfType(reader: Reader, agentType: string, identity: Identity) {
  const all = reader.db.selectFrom('sessions').selectAll();
  const isWanted = (session: SessionRow) =>
    fits(session, identity) &&
    (!identity.planId || [null, identity.planId].includes(session.plan_id));
  yield (await all.where(IS_OPEN).orderBy('seq').execute()).filter(isWanted);
  const ofType = all.where(sql`lower(opened_as)`, '=', sql`lower(${agentType})`);
  const latest = await ofType.orderBy('seq', 'desc').limit(20).execute();
  yield latest.filter(isWanted).slice(0, 1);
}

function fits(session: SessionRow, { workerId, agentType }: Identity): boolean {
  const isType = (type: string) => type.toLowerCase() === agentType?.toLowerCase();
  const isOfType =
    agentType === undefined || isType(session.agent_type) || isType(session.opened_as);
  return isOfType && (workerId === undefined || [null, workerId].includes(session.worker_id));
}

/** Applies each further hint for as long as several sessions are left and some of them match it. */
async function narrow(
  reader: Reader,
  sessions: SessionRow[],
  identity: Identity,
): Promise<SessionRow[]> {
  if (sessions.length < 2) return sessions;
  const claims = identity.taskId === undefined ? [] : await claimsOn(reader, identity.taskId);
  const held = claims.find(({ state }) => state === 'held');
  const holder = sessions.find(({ id }) => id === held?.session_id);
  if (holder) return [holder];

  const handedOff = new Set<string>();
  for (const { id } of sessions) {
    if (fromJson((await accountOf(reader, id)).handoffs).length > 0) handedOff.add(id);
  }
  const preferences: ((session: SessionRow) => boolean)[] = [
    (session) => session.worker_id === identity.workerId,
    (session) => session.plan_id === identity.planId,
    // Among agents of different types, one that has handed off is only waiting, so it is not the
    // caller. Two agents of one type cannot be told apart in this way.
    ...(new Set(sessions.map((session) => session.opened_as)).size > 1
      ? [
          (session: SessionRow) => !handedOff.has(session.id),
          (session: SessionRow) => session.opened_as.toLowerCase() !== 'coordinator',
          (session: SessionRow) => session.origin === 'agent',
        ]
      : []),
  ];
  const left = preferences.reduce(
    (kept, isPreferred) => (kept.some(isPreferred) ? kept.filter(isPreferred) : kept),
    sessions,
  );
  // A worker's first claims may race, and each open a session. Either will do from then on.
  const isTwin = (s: SessionRow) => s.origin === 'claim' && s.worker_id === left[0]?.worker_id;
  return left.every(isTwin) ? left.slice(0, 1) : left;
}

function ambiguous(sessions: SessionRow[]): BatonError {
  const names = sessions.map((session) => `${session.id} (${nameOf(session)})`);
  const message = `This call could belong to ${listSome(names, 10)}. Pass yours as session_id.`;
  const candidates = sessions.map(({ id, agent_type, worker_id, plan_id }) => ({
    session_id: id,
    agent_type,
    worker_id,
    plan_id,
  }));
  return invalid('AMBIGUOUS_SESSION', message, { candidates });
}
