import { join } from 'node:path';
import * as z from 'zod';
import type { Context, Tx } from '../../engine/context.ts';
import { DAY, isoTime } from '../../kernel/clock.ts';
import { groupBy, unique } from '../../kernel/collections.ts';
import { lstatIfPresent } from '../../kernel/files.ts';
import { splitEntries, tryGit } from '../../repo/git.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckResult, CheckRunRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    /** A check both failed and passed on the same files. It is about no task. */
    'checks.flaky': { check: string; content: string };
  }
}

const COUNTED_FOR = 30 * DAY;

type ComparedRun = Pick<
  CheckRunRow,
  'worktree' | 'reuse_key' | 'task_id' | 'results' | 'started_at' | 'ended_at'
>;

/**
 * The checks of a run that have now both failed and passed on its files. Only a like run is compared:
 * the files that git ignores, such as dependencies, may make all the difference.
 */
export async function flakyChecks(
  ctx: Context,
  run: ComparedRun,
  earlier: readonly ComparedRun[],
  isOwnCheckout = false,
): Promise<string[]> {
  const isAlike = async (other: ComparedRun) => {
    const isSamePlace = other.worktree === run.worktree;
    if (!isOwnCheckout) return isSamePlace && !(await hasChangedBetween(ctx, other, run));
    return isSamePlace || (other.reuse_key !== null && other.reuse_key === run.reuse_key);
  };
  const flaky: string[] = [];
  for (const result of fromJson(run.results)) {
    let isFlaky = result.passed && result.tries !== undefined;
    for (const other of earlier) {
      const isForOtherTask =
        other.task_id !== run.task_id && result.command.includes('BATON_TASK_ID');
      isFlaky ||= !isForOtherTask && contradicts(other, result) && (await isAlike(other));
    }
    if (isFlaky) flaky.push(result.name);
  }
  return flaky;
}

function contradicts({ results }: ComparedRun, { name, command, passed }: CheckResult): boolean {
  return fromJson(results).some(
    (other) => other.name === name && other.command === command && other.passed !== passed,
  );
}

/** Whether somebody wrote an ignored file between two runs in one worktree, as `npm install` does. */
async function hasChangedBetween(ctx: Context, first: ComparedRun, second: ComparedRun) {
  const { worktree, started_at } = second;
  // Runs are timed by the database's clock, and files by this machine's.
  const skew = Date.now() - (await ctx.store.now());
  const [from, to] = [(first.ended_at ?? started_at) + skew, started_at + skew];
  const listing = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];
  return splitEntries((await tryGit(worktree, listing)) ?? '').some((path) => {
    // Not the time of modification, which an installer sets to that of the package.
    const changedAt = lstatIfPresent(join(worktree, path))?.ctimeMs ?? 0;
    return changedAt > from && changedAt <= to && !isOwnFile(path);
  });
}

export async function recordFlaky(tx: Tx, checks: readonly string[], content: string) {
  for (const check of checks) await tx.emit({ type: 'checks.flaky', data: { check, content } });
}

export const flakyCheckView = z.object({
  check: z.string(),
  trees: z.number().describe('How many trees it both failed and passed on, in the last 30 days.'),
  last_seen_at: z.string(),
});

export async function listFlakyChecks(
  reader: Reader,
  now: number,
): Promise<z.output<typeof flakyCheckView>[]> {
  const events = await reader.db
    .selectFrom('events')
    .select(['at', 'data'])
    .where('type', '=', 'checks.flaky')
    .where('at', '>', now - COUNTED_FOR)
    .orderBy('id', 'desc')
    .execute();
  const byCheck = groupBy(events, ({ data }) => String(fromJson(data).check));
  return [...byCheck].map(([check, seen]) => ({
    check,
    trees: unique(seen.map(({ data }) => fromJson(data).content)).length,
    last_seen_at: isoTime(seen[0]?.at ?? now),
  }));
}
