import { textArgument } from '../../engine/arguments.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { Call, Reply } from '../../engine/feature.ts';
import { type BatonError, missing, refused } from '../../kernel/errors.ts';
import { head } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { Counts, SessionRow } from '../../store/schema/sessions.ts';
import type { Lookup } from '../../store/sql.ts';
import { type Attribution, attribute, attributionLookups } from './attribution.ts';
import { addFindings, findingsInRefusal } from './findings.ts';
import { isOrphaned, ownSessions, resumeSession } from './lifecycle.ts';
import { addCounts, countCall, countIfRetry, nameOf, noteFailedCall } from './records.ts';

/**
 * Calls of the session protocol itself. An agent writes its report between them, so it cannot
 * include them in its own count.
 */
const PROTOCOL_CALLS = ['memory_agent init', 'memory_agent handoff', 'submit_handoff'];
const OPENING_CALLS = ['memory_agent init', 'start_session'];

interface CallInProgress extends Attribution {
  /** The tool and its action. */
  name: string;
  /** The transaction that holds the call's count, until it is known to have committed. */
  countedIn?: Tx;
  isCounted: boolean;
}

const inProgress = new WeakMap<Context, CallInProgress>();

export function callLookups(ctx: Context, call: Call): Lookup[] {
  return isAgentsCall(ctx, call) ? attributionLookups(ctx, call.identity) : [];
}

/** Attributes a call to its session and counts it exactly once, whether it succeeds or fails. */
export async function trackCall(ctx: Context, call: Call, next: () => Promise<Reply>) {
  if (!isAgentsCall(ctx, call)) return next();
  const action = textArgument(call.arguments, 'action')?.toLowerCase();
  const name = action ? `${call.operation.name} ${head(action, 40)}` : call.operation.name;
  const attribution = OPENING_CALLS.includes(name) ? {} : await joinSession(ctx, call);
  const tracked: CallInProgress = { ...attribution, name, isCounted: false };
  inProgress.set(ctx, tracked);
  ctx.sessionId = attribution.session?.state === 'open' ? attribution.session.id : null;

  const reply = await next().catch(async (error: unknown) => {
    await recordFailure(ctx, call, error);
    throw error;
  });
  if (tracked.problem) ctx.warn(`Counted for no session. ${tracked.problem.message}`);
  if (ctx.sessionId !== null && !tracked.isCounted) {
    await ctx.attempt('Counting the call', () => ctx.write(countThisCall, 'shared'));
  }
  return reply;
}

/** A runner's calls, a person's decisions and a look at the state of things are no agent's work. */
function isAgentsCall({ caller }: Context, { operation, arguments: given }: Call): boolean {
  if (caller.holder === 'runner' || caller.role === 'viewer') return false;
  if (operation.role !== 'viewer') return operation.role === 'agent';
  const isInSession = ownSessions(caller).size > 0 || '_session_id' in given;
  return operation.tool !== undefined && (caller.role === 'agent' || isInSession);
}

async function joinSession(ctx: Context, call: Call): Promise<Attribution> {
  const attribution = await attribute(ctx, ctx.preflight, call.identity);
  const { session } = attribution;
  if (!session || session.end_cause === 'finished') return attribution;
  const canServe = ctx.caller.holder === 'server' && session.origin === 'hook';
  const isUnkept = isOrphaned(ctx, session) || (canServe && session.holder === 'shell');
  if (session.state === 'open' && !isUnkept) return attribution;
  return { session: await ctx.write((tx) => resumeSession(tx, session.id)) };
}

/** Counts the call in its first write transaction, so that counting needs no commit of its own. */
export async function countThisCall(tx: Tx): Promise<void> {
  await countWork(tx, tx.ctx.sessionId);
}

/** Adds to a session's counts. If the call is that session's, the same update counts it too. */
export async function countWork(tx: Tx, sessionId: string | null, counts?: Partial<Counts>) {
  const tracked = inProgress.get(tx.ctx);
  const isUncounted = tracked && !tracked.isCounted && tracked.countedIn !== tx;
  if (!isUncounted || sessionId === null || sessionId !== tx.ctx.sessionId) {
    return counts && addCounts(tx, sessionId, counts);
  }
  tracked.countedIn = tx;
  tx.afterCommit.push(() => {
    tracked.isCounted = true;
    tracked.problem = undefined;
  });
  const protocol_calls = Number(PROTOCOL_CALLS.includes(tracked.name));
  await countCall(tx, sessionId, { ...counts, protocol_calls });
  if (mayBeRetry(tracked, sessionId)) await countIfRetry(tx, sessionId, tracked.name);
}

/** A call can repeat only a failure that its session had recorded when the call began. */
function mayBeRetry({ session, name }: CallInProgress, sessionId: string): boolean {
  return session?.id !== sessionId || fromJson(session.failed_calls).includes(name);
}

async function recordFailure(ctx: Context, call: Call, error: unknown): Promise<void> {
  const { sessionId } = ctx;
  const tracked = inProgress.get(ctx);
  // If the failed call was opening the session, the session was rolled back with it.
  if (sessionId === null || !tracked || !(tracked.session || tracked.isCounted)) return;
  await ctx.attempt('Counting the call', () =>
    ctx.write(async (tx) => {
      await countThisCall(tx);
      await noteFailedCall(tx, sessionId, tracked.name);
      await addFindings(tx, sessionId, findingsInRefusal(call.arguments, error));
    }),
  );
}

/**
 * For a call whose whole point may be to count: its session, if it has one. It is refused if it could
 * belong to several, or names one that is unknown. The call then acts under the session's name.
 */
export function callersSession(ctx: Context): SessionRow | undefined {
  const problem = inProgress.get(ctx)?.problem;
  if (problem) throw problem;
  return actAsSession(ctx);
}

/** Makes the session's name the actor of the call's events, unless the caller gave a name. */
export function actAsSession(ctx: Context): SessionRow | undefined {
  const session = inProgress.get(ctx)?.session;
  if (session && ctx.actor === ctx.caller.actor) ctx.actor = nameOf(session);
  return session;
}

/** As `callersSession`, for work that cannot be added to a session that has ended. */
export function callersOpenSession(ctx: Context): SessionRow | undefined {
  const session = callersSession(ctx);
  if (session && session.state !== 'open') throw sessionEnded(session);
  return session;
}

export function noSession(): BatonError {
  const advice = 'Start one with memory_agent init or `baton session start`, or pass session_id.';
  return missing('NO_SESSION', `No open session fits this call. ${advice}`);
}

function sessionEnded(session: SessionRow): BatonError {
  const message = `Session ${session.id} is complete. Start another with memory_agent init.`;
  return refused('SESSION_ENDED', message, { session_id: session.id });
}
