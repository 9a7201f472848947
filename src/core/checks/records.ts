import { type SqlBool, sql } from 'kysely';
import type { Context, Tx } from '../../engine/context.ts';
import { hasDied, thisProcess } from '../../engine/leases.ts';
import { SECOND } from '../../kernel/clock.ts';
import { randomId } from '../../kernel/ids.ts';
import { fromJson, toJson } from '../../store/json.ts';
import {
  type CheckRunRow,
  type ClaimRow,
  type TaskProblem,
  type TaskRow,
  UNFINISHED_RUN,
} from '../../store/schema/queue.ts';
import { compiled, type Db, type Reader } from '../../store/sql.ts';
import { recordFlaky } from './flakiness.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'checks.finished': {
      check_run_id: string;
      purpose: string;
      state: CheckRunRow['state'];
      failed: string[];
    };
  }
}

export const IS_UNFINISHED = sql.raw<SqlBool>(UNFINISHED_RUN);

/** A run whose process has not been heard from for this long is taken to have died with it. */
export const HEARTBEAT_LEASE = 12 * SECOND;

export interface RunRequest {
  /** Such as `completion`, `request`, `gate` or `landing`. */
  purpose: string;
  worktree: string;
  task?: TaskRow | undefined;
  claim?: ClaimRow | undefined;
}

export function isUnfinished(run: CheckRunRow): boolean {
  return run.state === 'waiting' || run.state === 'running';
}

/** The live runs that are using a checkout. Two at once would trample each other's build output. */
export function runsUsing(db: Db, { host, worktree, now }: CheckoutAtTime) {
  return db
    .selectFrom('check_runs')
    .selectAll()
    .where(IS_UNFINISHED)
    .where('state', '=', 'running')
    .where('expires_at', '>', now)
    .where('worktree', '=', worktree)
    .where('host', '=', host);
}

type CheckoutAtTime = Pick<CheckRunRow, 'host' | 'worktree'> & { now: number };

/** The run has its checkout at once if no other is using it, and otherwise waits for its turn. */
export function openRun(
  tx: Tx,
  { purpose, worktree, task, claim }: RunRequest,
): Promise<CheckRunRow> {
  const { host, pid } = thisProcess(tx.ctx);
  const ahead = runsUsing(tx.db, { host, worktree, now: tx.now });
  return tx.db
    .insertInto('check_runs')
    .values({
      id: randomId('run'),
      purpose,
      task_id: task?.id,
      claim_id: claim?.id,
      state: sql`case when exists ${ahead} then 'waiting' else 'running' end`,
      host,
      pid,
      worktree,
      results: toJson([]),
      collected: 0,
      started_at: tx.now,
      expires_at: tx.now + HEARTBEAT_LEASE,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Changes a run that has not ended. Undefined if it has, as when it was given up for dead. */
export function patchOpenRun(tx: Tx, id: string, changes: Partial<CheckRunRow>) {
  const update = tx.db.updateTable('check_runs').set(changes).where('id', '=', id);
  return update.where(IS_UNFINISHED).returningAll().executeTakeFirst();
}

export type RunOutcome = Pick<CheckRunRow, 'state'> &
  Partial<
    Pick<CheckRunRow, 'results' | 'tree' | 'content' | 'reuse_key' | 'reused_from' | 'refusal'>
  > & {
    /** The checks that have now both failed and passed on these files. */
    flaky?: string[];
  };

/** A caller that has locked the run's task passes it on. */
export async function closeRun(
  tx: Tx,
  id: string,
  { flaky = [], ...outcome }: RunOutcome,
  lockedTask?: TaskRow,
) {
  const run = await patchOpenRun(tx, id, { ...outcome, ended_at: tx.now });
  if (!run) return undefined;
  const failed = fromJson(run.results).flatMap((result) => (result.passed ? [] : result.name));
  const tasks = tx.db.selectFrom('tasks').selectAll();
  const task = lockedTask ?? (await tasks.where('id', '=', run.task_id).executeTakeFirst());
  const data = { check_run_id: id, purpose: run.purpose, state: run.state, failed };
  await tx.emit({ type: 'checks.finished', task, data });
  if (run.content) await recordFlaky(tx, flaky, run.content);
  return run;
}

/** Keeps the refusal with the run, for a caller that comes back for the verdict. */
export async function recordRefusal(tx: Tx, run: CheckRunRow, problem: TaskProblem): Promise<void> {
  const refusal = toJson<TaskProblem>(problem);
  await tx.db.updateTable('check_runs').set({ refusal }).where('id', '=', run.id).execute();
}

export async function markCollected(ctx: Context, run: CheckRunRow): Promise<void> {
  await ctx.write((tx) =>
    tx.db.updateTable('check_runs').set({ collected: 1 }).where('id', '=', run.id).execute(),
  );
}

export const selectRun = compiled((db, { id }: { id: string }) =>
  db.selectFrom('check_runs').selectAll().where('id', '=', id),
);

export async function findRun(reader: Reader, id: string): Promise<CheckRunRow | undefined> {
  return (await selectRun(reader, { id }))[0];
}

/** Any other run for a task is a probe, whose output may quote a hidden acceptance test. */
const SHOWN_WITH_A_TASK = ['completion', 'landing'];

function latestRun(db: Db) {
  const unfinishedFirst = sql`case when ended_at is null then 0 else 1 end`;
  const runs = db.selectFrom('check_runs').selectAll();
  return runs.orderBy(unfinishedFirst).orderBy('started_at', 'desc').limit(sql.lit(1));
}

/** The concatenation keeps the planner on the task's index, away from that of purposes. */
export const selectLatestRun = compiled((db, { taskId }: { taskId: string }) =>
  latestRun(db).where('task_id', '=', taskId).where(sql`purpose || ''`, 'in', SHOWN_WITH_A_TASK),
);

export async function latestRunOf(
  reader: Reader,
  filter: { taskId: string } | { purpose: string; worktree: string },
): Promise<CheckRunRow | undefined> {
  if ('taskId' in filter) return (await selectLatestRun(reader, filter))[0];
  const ofPurpose = latestRun(reader.db).where('purpose', '=', filter.purpose);
  return ofPurpose.where('worktree', '=', filter.worktree).executeTakeFirst();
}

/** The finished runs on this content, the latest first. */
export function runsOnContent(reader: Reader, content: string): Promise<CheckRunRow[]> {
  return reader.db
    .selectFrom('check_runs')
    .selectAll()
    .where('content', '=', content)
    .where('state', 'in', ['passed', 'failed'])
    .orderBy('ended_at', 'desc')
    .orderBy('state')
    .limit(20)
    .execute();
}

/** On this machine there is no need to wait for the heartbeat to tell that a run's process died. */
export function isOrphaned(ctx: Context, run: CheckRunRow): boolean {
  return isUnfinished(run) && hasDied(ctx, run);
}
