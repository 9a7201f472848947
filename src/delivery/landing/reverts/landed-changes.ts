import { findClaim } from '../../../core/tasks/api.ts';
import type { Context } from '../../../engine/context.ts';
import { refused } from '../../../kernel/errors.ts';
import { tryGit } from '../../../repo/git.ts';
import { fromJson } from '../../../store/json.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import { knownCommits } from '../history.ts';
import { findLanding } from '../records.ts';
import { repairsOf } from '../repairs.ts';
import { historyOf } from './history.ts';

/** One landing of a task's work: the difference between two commits. */
export interface LandedChange {
  from: string;
  to: string;
  /** Greater for a later landing, whichever task it is of. */
  position: number;
}

/**
 * All that has landed of a task since it was last reverted, the latest first. Work that was sent
 * back after it had landed has several landings, and may have some although it is not complete.
 */
export async function landedChanges(ctx: Context, task: TaskRow): Promise<LandedChange[]> {
  const { landings } = await historyOf(ctx.store, task.id);
  const family = [task, ...(await repairsOf(ctx.store, task.id))].map(({ id }) => id);
  const changes: LandedChange[] = [];
  for (const { commit, position } of landings) {
    const from = await parentIfOwn(ctx, commit, family);
    if (from && changes.every(({ to }) => to !== commit))
      changes.push({ from, to: commit, position });
  }
  const [last] = landings;
  const isFound = last !== undefined && changes[0]?.to === last.commit;
  const landing = await findLanding(ctx.store, task.id);
  if (isFound || !landing) return changes;

  // The work got there by a person's merge, so the commit that the task names is not its own.
  const hasOwnChange = landing.change_to !== landing.commit_id;
  const start = fromJson((await findClaim(ctx.store, task.claim_id))?.baseline ?? null)?.commit;
  const from = (hasOwnChange ? landing.change_from : null) ?? start;
  const to = hasOwnChange ? landing.change_to : task.result_commit;
  if (!from || !to || (await knownCommits(ctx.repository.root, [from, to])).size < 2) {
    const message = `This clone lacks the commits of ${task.id}. Fetch them, or revert it with git.`;
    throw refused('COMMIT_MISSING', message, { task_id: task.id });
  }
  return [{ from, to, position: last?.position ?? 0 }, ...changes];
}

/** The commit before this one, if this one landed the work of one of these tasks and no other. */
async function parentIfOwn(ctx: Context, commit: string, taskIds: string[]) {
  const format = '--format=%P%x00%(trailers:key=Baton-Task,valueonly)';
  const entry = await tryGit(ctx.repository.root, [
    'log',
    '-1',
    '--no-show-signature',
    format,
    commit,
    '--',
  ]);
  const [parents = '', taskId = ''] = entry?.split('\0') ?? [];
  return taskIds.includes(taskId.trim()) ? parents.split(' ')[0] : undefined;
}
