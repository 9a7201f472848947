import { requirePlan } from '../../../core/tasks/api.ts';
import { knownBranches, listCommits } from '../../../delivery/landing/api.ts';
import type { Context } from '../../../engine/context.ts';
import { unique } from '../../../kernel/collections.ts';
import { invalidArgument } from '../../../kernel/errors.ts';
import { didYouMean, listSome } from '../../../kernel/text.ts';
import type { LandingRow } from '../../../store/schema/landings.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import type { Reader } from '../../../store/sql.ts';
import type { CarriedWork } from './records.ts';

export type LandedTask = TaskRow &
  Pick<LandingRow, 'branch' | 'anchor' | 'commit_id' | 'change_from' | 'change_to'>;

/** Every task whose work is on an integration branch, the oldest first. */
export function landedTasks({ db }: Reader): Promise<LandedTask[]> {
  return db
    .selectFrom('tasks')
    .innerJoin('landings', 'landings.task_id', 'tasks.id')
    .selectAll('tasks')
    .select(['branch', 'anchor', 'commit_id', 'change_from', 'change_to'])
    .where('landed_commit', 'is not', null)
    .where('removal', 'is', null)
    .orderBy('seq')
    .execute();
}

/** The tasks that landed on the branch after `since` and up to `tip`, in that order. */
export async function landedBetween(ctx: Context, branch: string, since: string[], tip: string) {
  const range = [tip, ...since.map((commit) => `^${commit}`)];
  const newestFirst = await listCommits(ctx.repository.root, range);
  const ages = new Map(newestFirst.map((commit, age) => [commit, age]));
  return (
    (await landedTasks(ctx.store))
      .filter((task) => task.branch === branch)
      // Once a squash is pulled, the anchor is on the default branch, and the first commit still here.
      .map((task) => (ages.has(task.anchor) ? task : { ...task, anchor: task.commit_id }))
      .filter(({ anchor }) => ages.has(anchor))
      .sort((one, other) => (ages.get(other.anchor) ?? 0) - (ages.get(one.anchor) ?? 0))
  );
}

export function isUnshipped(task: TaskRow): boolean {
  return task.shipped_commit === null;
}

export function workOf(task: LandedTask, commit = task.anchor): CarriedWork {
  return { task_id: task.id, work: task.result_commit, commit_id: commit };
}

export interface Choice {
  branch: string;
  planId: string | undefined;
}

/** The branch that was named; else the one with work to ship, of the plan if one was named. */
export async function chooseBranch(
  ctx: Context,
  { branch, plan_id }: { branch?: string | undefined; plan_id?: string | undefined },
): Promise<Choice> {
  const planId = plan_id === undefined ? undefined : (await requirePlan(ctx.store, plan_id)).id;
  if (branch !== undefined) {
    const known = (await knownBranches(ctx.store)).map(({ name }) => name);
    if (known.includes(branch)) return { branch, planId };
    throw invalidArgument(
      'branch',
      `no work has landed on "${branch}".${didYouMean(branch, known)}`,
    );
  }
  const usual = (await ctx.settings()).runner.into;
  const landed = (await landedTasks(ctx.store)).filter(
    (task) => planId === undefined || task.plan_id === planId,
  );
  const branches = unique(landed.filter(isUnshipped).map((task) => task.branch));
  if (branches.includes(usual)) return { branch: usual, planId };
  if (branches.length < 2) return { branch: branches[0] ?? landed.at(-1)?.branch ?? usual, planId };
  throw invalidArgument('branch', `work has landed on ${listSome(branches)}. Name one.`);
}
