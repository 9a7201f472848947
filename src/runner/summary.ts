import type { AdvisedSetting } from '../clients/api.ts';
import { openDecisions } from '../core/inbox/api.ts';
import { UNFINISHED_STATUSES } from '../core/lifecycle.ts';
import { summariseTasks, tallyTasks } from '../core/tasks/api.ts';
import type { Spending } from '../delivery/costs/api.ts';
import type { BranchNotices, Landing, Leftover, MergeAdvice } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { git } from '../repo/git.ts';
import type { OpenDecision } from './board.ts';
import type { OpenGoal } from './planning-line.ts';
import type { RunScope } from './scope.ts';

const LISTED_TASKS = 20;

export interface Remainder {
  task_id: string;
  title: string;
  status: string;
  reason: string | null;
}

export interface RunSummary extends BranchNotices {
  run_id: string;
  /** `finished`: nothing is left. `stalled`: what is left needs a person. */
  outcome: 'finished' | 'stalled' | 'interrupted';
  branch: string;
  remote: string | null;
  /** How many commits of the branch's own line the current checkout lacks. */
  commits_to_merge: number;
  merge: MergeAdvice;
  landed: Landing[];
  /** How many of those have no flags, and a test that fails without them. */
  proven: number;
  /** The open pull requests for the branch's work. */
  pull_requests: { number: number; url: string }[];
  /** Unfinished tasks, and complete ones that have not landed. `tasks` has the first of them. */
  remaining: { total: number; tasks: Remainder[] };
  /** The goals whose plans are yet to be approved. */
  goals: OpenGoal[];
  decisions: OpenDecision[];
  kept_worktrees: Leftover[];
  spending: Spending;
  duration_ms: number;
  output_folder: string;
  /** What a new project's baton.yaml has and this one lacks. */
  settings_to_add: AdvisedSetting[];
}

export async function listDecisions(ctx: Context): Promise<OpenDecision[]> {
  const decisions = await openDecisions(ctx.store);
  return decisions.map(({ id, task_id, summary }) => ({ decision_id: id, task_id, summary }));
}

/** `obstacles` has the runner's own reasons for leaving tasks that the queue would hand out. */
export async function listRemaining(
  ctx: Context,
  { planId }: RunScope,
  unlanded: Remainder[],
  obstacles: ReadonlyMap<string, string | undefined>,
): Promise<RunSummary['remaining']> {
  const filter = { planId, statuses: UNFINISHED_STATUSES };
  const unfinished = (await summariseTasks(ctx.store, filter, LISTED_TASKS)).map(({ task }) => {
    const { task_id, title, status, worker_id } = task;
    const holder = worker_id && `is held by ${worker_id}`;
    return { task_id, title, status, reason: obstacles.get(task_id) ?? task.reason ?? holder };
  });
  const { remaining } = await tallyTasks(ctx.store, planId);
  const tasks = [...unlanded, ...unfinished].slice(0, LISTED_TASKS);
  return { total: remaining + unlanded.length, tasks };
}

export async function countCommitsToMerge(ctx: Context, tip: string): Promise<number> {
  const count = ['rev-list', '--count', '--first-parent', `HEAD..${tip}`, '--'];
  return Number(await git(ctx.repository.root, count));
}
