import * as z from 'zod';
import type { Tx } from '../../engine/context.ts';
import { DAY, isoTime } from '../../kernel/clock.ts';
import { groupBy, unique } from '../../kernel/collections.ts';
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

type ComparedRun = Pick<CheckRunRow, 'worktree' | 'reuse_key' | 'task_id' | 'results'>;

/**
 * The checks of a run that have now both failed and passed on its files. Only a like run is compared:
 * what passes in an agent's worktree may fail in a clean checkout every time.
 */
export function flakyChecks(run: ComparedRun, earlier: readonly ComparedRun[]): string[] {
  const isComparable = (other: ComparedRun, { command }: CheckResult) =>
    (other.worktree === run.worktree ||
      (other.reuse_key !== null && other.reuse_key === run.reuse_key)) &&
    (other.task_id === run.task_id || !command.includes('BATON_TASK_ID'));
  const isContradicted = (result: CheckResult) =>
    earlier
      .filter((other) => isComparable(other, result))
      .flatMap((other) => fromJson(other.results))
      .some(
        ({ name, command, passed }) =>
          name === result.name && command === result.command && passed !== result.passed,
      );
  return fromJson(run.results)
    .filter((result) => (result.passed && result.tries !== undefined) || isContradicted(result))
    .map(({ name }) => name);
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
