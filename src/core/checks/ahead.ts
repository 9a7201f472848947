import type { Context } from '../../engine/context.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import type { CheckCommand, CheckRunRow } from '../../store/schema/queue.ts';

const PURPOSES = ['proof_ahead', 'landing_ahead'];

/**
 * Whether nobody had asked for this run yet. It was made beside other work, which may have got in
 * its way, so its pass counts and its failure says nothing.
 */
export function isAheadOfTime({ purpose }: Pick<CheckRunRow, 'purpose'>): boolean {
  return PURPOSES.includes(purpose);
}

/** Whether such a run has been going on this machine since `startedAt`, a `performance.now()`. */
export async function hasRunAheadSince(ctx: Context, startedAt: number): Promise<boolean> {
  const since = Math.floor((await ctx.store.now()) - (performance.now() - startedAt));
  const run = await ctx.store.db
    .selectFrom('check_runs')
    .select('id')
    .where('purpose', 'in', PURPOSES)
    .where('host', '=', ctx.workspace.host)
    .where('reused_from', 'is', null)
    .where((row) => row(row.fn.coalesce('ended_at', 'expires_at'), '>=', since))
    .limit(1)
    .executeTakeFirst();
  return run !== undefined;
}

/** Checks that must take turns gain nothing by starting early, and would keep real work waiting. */
export function mayRunAheadOfTime(settings: Settings, checks: readonly CheckCommand[]): boolean {
  return settings.parallel_checks !== 1 && checks.every(({ exclusive }) => !exclusive);
}
