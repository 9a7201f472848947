import { sql } from 'kysely';
import type { Context, Tx } from '../../engine/context.ts';
import { hasDied } from '../../engine/leases.ts';
import { SECOND } from '../../kernel/clock.ts';
import { invalid, missing, refused } from '../../kernel/errors.ts';
import { clip, listSome } from '../../kernel/text.ts';
import { RUN_OUTCOMES, type RunOutcome, type RunRow } from '../../store/schema/runs.ts';
import type { Db, Reader } from '../../store/sql.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'run.started': { run_id: string };
    'run.paused': { run_id: string };
    'run.resumed': { run_id: string };
    'run.changed': { run_id: string; workers: number | null; budget_usd: number | null };
    'run.stop_requested': { run_id: string };
    'run.ended': { run_id: string; outcome: RunOutcome };
  }
}

/** A runner that has been silent for this long counts as dead, wherever it ran. */
export const LONGEST_SILENCE = 30 * SECOND;

const LIVE_STATUSES = { work: 'running', pause: 'paused', stop: 'stopping' } as const;

export const RUN_STATUSES = [...Object.values(LIVE_STATUSES), ...RUN_OUTCOMES] as const;

/** Silence is never stored as death, so a run whose machine only slept goes on when it wakes. */
export function isLive(ctx: Context, run: RunRow, now: number): boolean {
  return run.outcome === null && now - run.seen_at <= LONGEST_SILENCE && !hasDied(ctx, run);
}

/** The runs that have no outcome, and no recent heartbeat. `now` may be a query's placeholder. */
export function silentRuns(db: Db, now: number) {
  return db
    .selectFrom('runs')
    .selectAll()
    .where('outcome', 'is', null)
    .where(sql<number>`seen_at + ${sql.lit(LONGEST_SILENCE)}`, '<', now);
}

export function statusOf(ctx: Context, run: RunRow, now: number) {
  return isLive(ctx, run, now) ? LIVE_STATUSES[run.wanted] : (run.outcome ?? 'died');
}

export function isRunId(name: string): boolean {
  return /^run-\d+$/i.test(name.trim());
}

/** Finds a run by its id or its number. */
export async function requireRun({ db }: Reader, name: string): Promise<RunRow> {
  const number = Number(/^(?:run-)?(\d{1,9})$/i.exec(name)?.[1] ?? 0);
  const run = await db
    .selectFrom('runs')
    .selectAll()
    .where('number', '=', number)
    .executeTakeFirst();
  if (run) return run;
  throw missing('RUN_NOT_FOUND', `There is no run "${clip(name, 40)}". \`baton runs\` lists them.`);
}

export async function liveRuns(ctx: Context): Promise<RunRow[]> {
  const open = ctx.store.db.selectFrom('runs').selectAll().where('outcome', 'is', null);
  const runs = await open.orderBy('number').execute();
  const now = await ctx.store.now();
  return runs.filter((run) => isLive(ctx, run, now));
}

/** The run of that name; with no name, the only live one. */
export async function chooseRun(ctx: Context, name: string | undefined): Promise<RunRow> {
  if (name !== undefined) return requireRun(ctx.store, name);
  const runs = await liveRuns(ctx);
  const [only] = runs;
  if (!only) throw refused('NO_LIVE_RUN', 'No run is going on. `baton runs` lists the past ones.');
  if (runs.length === 1) return only;
  const run_ids = runs.map(({ id }) => id);
  throw invalid('SEVERAL_RUNS', `Say which run you mean: ${listSome(run_ids)}.`, { run_ids });
}

/** The same, except that with no name and nothing live it is the latest run. */
export async function chooseRunOrLatest(ctx: Context, name: string | undefined): Promise<RunRow> {
  if (name !== undefined || (await liveRuns(ctx)).length > 0) return chooseRun(ctx, name);
  const newestFirst = ctx.store.db.selectFrom('runs').selectAll().orderBy('number', 'desc');
  const latest = await newestFirst.limit(1).executeTakeFirst();
  if (latest) return latest;
  throw missing('RUN_NOT_FOUND', 'There has been no run yet. `baton run` starts one.');
}

export async function patchRun(tx: Tx, run: RunRow, changes: Partial<RunRow>): Promise<RunRow> {
  await tx.db.updateTable('runs').set(changes).where('id', '=', run.id).execute();
  return { ...run, ...changes };
}
