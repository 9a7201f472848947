import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import {
  findTasks,
  handBack,
  lockTask,
  saveHeldWork,
  type WorkByClaim,
} from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { changedBetween, readWorktreeState } from '../../repo/worktree-state.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';
import type { SessionFinding } from '../../store/schema/session-shapes.ts';
import type { EndCause, SessionRow } from '../../store/schema/sessions.ts';
import type { Reader } from '../../store/sql.ts';
import { countThisCall } from './calls.ts';
import { durationCategory, durationOf } from './counters.ts';
import { addFindings, compareChecks, compareFiles } from './findings.ts';
import { isRevisionist, reportIncidents } from './incidents.ts';
import { ownSessions } from './lifecycle.ts';
import {
  accountOf,
  claimsOf,
  heldClaimsOf,
  patchAccount,
  patchSession,
  requireSession,
} from './records.ts';

export interface Ending {
  cause: EndCause;
  summary?: string | undefined;
  /** For the next session. */
  notes?: string | undefined;
  artifacts?: string[] | undefined;
  /**
   * Checked inside the transaction, because a session that looked abandoned may have become active
   * again.
   */
  isDue?: (session: SessionRow, now: number) => boolean;
}

/**
 * Ends a session, if it is open, and returns it. When the agent ends it itself, its tasks are
 * released too.
 */
export async function endSession(ctx: Context, id: string, ending: Ending): Promise<SessionRow> {
  const known = await requireSession(ctx.store, id);
  if (known.state !== 'open') return known;
  const isLeaving = ending.cause === 'finished' && known.origin !== 'runner';
  const held = isLeaving ? await heldClaimsOf(ctx.store, id) : [];
  const saved = await saveHeldWork(
    ctx,
    await findTasks(
      ctx.store,
      held.map((c) => c.task_id),
    ),
  );
  // Changes made after an agent went silent are not attributed to it.
  const isPrompt = ending.cause === 'finished' || ending.cause === 'disconnected';
  const changed = isPrompt
    ? await ctx.attempt('Listing the changed files', () => filesChangedIn(ctx, known))
    : undefined;

  return ctx.write(async (tx) => {
    await countThisCall(tx);
    const session = await requireSession(tx, id);
    if (session.state !== 'open' || ending.isDue?.(session, tx.now) === false) return session;
    if (isLeaving) await releaseSessionClaims(tx, id, saved);
    return closeSession(tx, session, ending, changed);
  });
}

/** Undefined where there is nothing to compare the worktree with. */
async function filesChangedIn(ctx: Context, session: SessionRow): Promise<string[] | undefined> {
  const { worktree, host } = session;
  const baseline = fromJson((await accountOf(ctx.store, session.id)).baseline);
  if (!baseline || worktree === null || host !== ctx.workspace.host) return undefined;
  if (!existsSync(worktree)) return undefined;
  return changedBetween(worktree, baseline, await readWorktreeState(worktree));
}

async function releaseSessionClaims(tx: Tx, sessionId: string, saved: WorkByClaim): Promise<void> {
  for (const claim of await heldClaimsOf(tx, sessionId)) {
    const task = await lockTask(tx, claim.task_id);
    if (task.status === 'verifying') continue;
    await handBack(tx, { task, claim }, 'Its session ended.', saved.get(claim.id) ?? null);
    tx.afterCommit.push(() => tx.ctx.warn(`${task.id} was unfinished, and is back in the queue.`));
  }
}

async function closeSession(tx: Tx, open: SessionRow, ending: Ending, changed?: string[]) {
  const { id } = open;
  const { cause } = ending;
  const claims = await claimsOf(tx, id);
  const account = await accountOf(tx, id);
  const state = isAbandoned(open, cause, claims) ? 'abandoned' : 'completed';
  // A silent session ended when it was last heard from, not when somebody noticed.
  const ended_at = ending.isDue ? open.active_at : tx.now;
  const claimed = claims.flatMap((claim) => fromJson(claim.work)?.files ?? []);
  const files = unique([...(changed ?? []), ...claimed]).sort();
  const reported = isRevisionist(open) ? ['incident_report'] : [];
  await patchAccount(tx, id, {
    summary: ending.summary ?? account.summary,
    notes: ending.notes ?? account.notes,
    artifacts: toJson(unique([...(ending.artifacts ?? []), ...reported])),
    files_changed: toJson(files),
  });
  const worktree = finalWorktree(tx.ctx, open, cause, claims);
  await patchSession(tx, id, { state, end_cause: cause, ended_at, worktree });
  // The baseline says nothing of a worktree that the agent moved to later.
  const seen = changed && worktree === open.worktree ? files : undefined;
  await judgeHandoffs(tx, open, seen);

  const session = await requireSession(tx, id);
  if (isRevisionist(session)) await reportIncidents(tx, session);
  await tx.db.deleteFrom('touched_files').where('session_id', '=', id).execute();
  await tx.emit({ type: 'session.ended', sessionId: id, data: { state, cause } });
  if (!ending.isDue) tx.afterCommit.push(() => ownSessions(tx.ctx.caller).delete(id));
  return session;
}

/** Where the log belongs. A server stays where it started, while its agent moves on to a worktree. */
function finalWorktree(ctx: Context, session: SessionRow, cause: EndCause, claims: ClaimRow[]) {
  const isNamed = cause === 'finished' && ctx.worktree !== ctx.caller.worktree;
  return (isNamed ? ctx.worktree : claims.at(-1)?.worktree) ?? session.worktree;
}

/**
 * A queue worker may leave between tasks without ending its session. An agent that opened a session
 * itself must end it.
 */
function isAbandoned(session: SessionRow, cause: EndCause, claims: ClaimRow[]): boolean {
  if (cause === 'finished') return false;
  if (cause === 'died' || session.origin === 'agent') return true;
  if (cause === 'idle' && session.origin === 'hook') return true;
  const wasDropped = ({ state, ended_at }: ClaimRow) =>
    (state === 'lapsed' || state === 'handed_back') && (ended_at ?? 0) > session.active_at;
  return claims.some((claim) => claim.state === 'held' || wasDropped(claim));
}

/**
 * Compares what the agent reported in its handoffs with the changed files and the check results. A
 * session that is resumed ends again, and no finding is then counted twice.
 */
async function judgeHandoffs(tx: Tx, session: SessionRow, files: string[] | undefined) {
  const account = await accountOf(tx, session.id);
  const validation = fromJson(account.stats_validation);
  if (validation) {
    validation.mcp_tracked.duration_category = durationCategory(durationOf(session, tx.now));
    await patchAccount(tx, session.id, { stats_validation: toJson(validation) });
  }

  const said = fromJson(account.handoffs).map(({ data }) => data);
  if (said.length === 0) return;
  const lists = said
    .flatMap((data) => [data.files_created, data.files_modified])
    .filter(Array.isArray);
  const findings: SessionFinding[] = [];
  if (files && lists.length > 0) {
    const seen = { worktree: session.worktree, files, isShared: await sharedWorktree(tx, session) };
    findings.push(...compareFiles({ files_modified: lists.flat() }, seen, null));
  }
  const run = await lastCheckRunOf(tx, session.id);
  if (run) findings.push(...compareChecks(said.at(-1), fromJson(run.results), run.task_id));
  const known = fromJson(account.findings);
  await addFindings(
    tx,
    session.id,
    findings.filter((one) => !known.some((other) => isDeepStrictEqual(one, other))),
  );
}

/** Whether another session was at work in the same checkout at any time during this one. */
async function sharedWorktree(reader: Reader, session: SessionRow): Promise<boolean> {
  const other = await reader.db
    .selectFrom('sessions')
    .select('id')
    .where('worktree', '=', session.worktree)
    .where('host', '=', session.host)
    .where('id', '<>', session.id)
    .where('active_at', '>', session.started_at)
    .limit(1)
    .executeTakeFirst();
  return other !== undefined;
}

function lastCheckRunOf(reader: Reader, sessionId: string) {
  return reader.db
    .selectFrom('claims')
    .innerJoin('check_runs', (join) =>
      join
        .onRef('check_runs.task_id', '=', 'claims.task_id')
        .onRef('check_runs.claim_id', '=', 'claims.id'),
    )
    .select(['check_runs.task_id', 'check_runs.results'])
    .where('claims.session_id', '=', sessionId)
    .orderBy('check_runs.started_at', 'desc')
    .limit(1)
    .executeTakeFirst();
}
