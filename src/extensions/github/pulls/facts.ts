import { type DecisionView, viewDecision } from '../../../core/inbox/api.ts';
import { isFinished } from '../../../core/lifecycle.ts';
import {
  findSubmission,
  findTask,
  type ProofView,
  requirePlan,
  viewProof,
} from '../../../core/tasks/api.ts';
import { addUp, readLedger, type Spending } from '../../../delivery/costs/api.ts';
import { uncheckedCommits } from '../../../delivery/landing/api.ts';
import { verdictsOn } from '../../../delivery/review/api.ts';
import type { Context } from '../../../engine/context.ts';
import { unique } from '../../../kernel/collections.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import type { VerdictRow } from '../../../store/schema/reviews.ts';
import type { Reader } from '../../../store/sql.ts';
import type { Content, Proposal } from './proposals.ts';

export interface TaskFacts {
  task: TaskRow;
  commit: string;
  proof: ProofView | null;
  verdicts: VerdictRow[];
  /** It repairs or revises the pull request, and was no part of what was asked for. */
  isFollowUp: boolean;
}

/** All that a description says. */
export interface Facts {
  /** Those of the tasks' plans that somebody wrote, as opposed to the plan that collects issues. */
  plans: { title: string; goal: string }[];
  tasks: TaskFacts[];
  /** The plans' tasks that are still to come. */
  unfinished: string[];
  uncheckedCommits: string[];
  /** The checks ran on the integration branch, and not on this tree. */
  isRebuilt: boolean;
  decisions: DecisionView[];
  spending: Spending;
  closes: number[];
}

export async function gatherFacts(
  ctx: Context,
  { taskId }: Proposal,
  { tip, works }: Content,
  { base, repo }: { base: string; repo: string | undefined },
): Promise<Facts> {
  const { store } = ctx;
  const isWholeBranch = taskId === null;
  const followUps = await store.db.selectFrom('pull_request_feedback').select('task_id').execute();
  const tasks: TaskFacts[] = [];
  for (const { task_id, commit_id } of works) {
    const task = await findTask(store, task_id);
    if (!task) continue;
    tasks.push({
      task,
      commit: commit_id,
      proof: viewProof(await findSubmission(store, task.submission_id)),
      verdicts: await verdictsOn(store, task.id),
      isFollowUp: followUps.some((followUp) => followUp.task_id === task.id),
    });
  }
  const ids = new Set(tasks.map(({ task }) => task.id));
  const planIds = unique(tasks.flatMap(({ task }) => task.plan_id ?? []));
  const plans = await plansOf(store, planIds);
  const ledger = (await readLedger(store, {})).filter(({ task_id, plan_id }) =>
    task_id === null ? isWholeBranch && planIds.includes(plan_id ?? '') : ids.has(task_id),
  );
  return {
    plans,
    tasks,
    unfinished: isWholeBranch ? plans.flatMap((plan) => plan.unfinished) : [],
    uncheckedCommits: isWholeBranch
      ? await uncheckedCommits(store, ctx.repository.root, tip, [base])
      : [],
    isRebuilt: !isWholeBranch,
    decisions: await decisionsOn(store, tasks, planIds),
    spending: addUp(ledger, (await ctx.settings()).cost.prices),
    closes: repo === undefined ? [] : await issuesDoneBy(store, repo, ids),
  };
}

async function plansOf(reader: Reader, ids: string[]) {
  const { db } = reader;
  const imports = db.selectFrom('import_sources').select('plan_id').where('format', '=', 'github');
  const ofIssues = (await imports.execute()).map(({ plan_id }) => plan_id);
  const plans = [];
  for (const id of ids.filter((planId) => !ofIssues.includes(planId))) {
    const { title, description } = await requirePlan(reader, id);
    const goal = await db.selectFrom('goals').select('text').where('plan_id', '=', id).execute();
    const tasks = await db
      .selectFrom('tasks')
      .select(['id', 'status'])
      .where('plan_id', '=', id)
      .orderBy('seq')
      .execute();
    const unfinished = tasks.filter((task) => !isFinished(task)).map((task) => task.id);
    plans.push({ title, goal: goal[0]?.text ?? description, unfinished });
  }
  return plans;
}

/** Verdicts are left out, as each is shown with its task. */
async function decisionsOn({ db }: Reader, tasks: TaskFacts[], planIds: string[]) {
  const ids = new Set(tasks.map(({ task }) => task.id));
  const subjects = new Set([...planIds, ...tasks.flatMap(({ task }) => task.gate ?? [])]);
  const resolved = await db
    .selectFrom('decisions')
    .selectAll()
    .where('status', '=', 'resolved')
    .where('kind', '!=', 'review')
    .orderBy('resolved_at')
    .execute();
  return resolved
    .filter(({ task_id, subject }) => ids.has(task_id ?? '') || subjects.has(subject ?? ''))
    .map(viewDecision);
}

/** A parent that is complete with no change of its own is done by the work of its subtasks. */
async function issuesDoneBy(reader: Reader, repo: string, carried: ReadonlySet<string>) {
  const issues = await reader.db
    .selectFrom('github_issues')
    .innerJoin('tasks', 'tasks.id', 'task_id')
    .select(['number', 'id', 'parent_id', 'status', 'result_commit', 'shipped_commit'])
    .where('repo', '=', repo)
    .orderBy('number')
    .execute();
  const isDone = (issue: (typeof issues)[number]): boolean => {
    if (carried.has(issue.id)) return true;
    if (issue.status !== 'complete' || issue.result_commit !== null) return false;
    const parts = issues.filter(({ parent_id }) => parent_id === issue.id);
    const open = parts.filter(
      (part) => part.shipped_commit === null && part.status !== 'cancelled',
    );
    return open.length > 0 && open.every(isDone);
  };
  return issues.filter(isDone).map(({ number }) => number);
}
