import { changeTask, createTasks, findTask, requirePlan } from '../../../core/tasks/api.ts';
import type { Tx } from '../../../engine/context.ts';
import { blocks } from '../../../kernel/markdown.ts';
import type { FeedbackRow, PullRequestRow } from '../../../store/schema/github.ts';
import { type FeedbackItem, followUpsOf, recordFeedback, tasksIn } from './records.ts';

export interface FollowUpDraft {
  kind: FeedbackRow['kind'];
  items: FeedbackItem[];
  /** What the agent is to do, which is said once. */
  lead: string;
  /** The failures or the comments. */
  text: string;
}

/** A task of that kind that no agent has started takes in what arrives meanwhile. */
export async function unstartedFollowUp(tx: Tx, pull: PullRequestRow, kind: FeedbackRow['kind']) {
  const followUp = (await followUpsOf(tx, pull)).findLast((one) => one.kind === kind);
  return followUp?.task.status === 'queued' ? followUp.task : undefined;
}

/** Records the feedback in the transaction that queues its task, and returns the task's id. */
export async function queueFollowUp(tx: Tx, pull: PullRequestRow, draft: FollowUpDraft) {
  const { kind, items, text } = draft;
  const unstarted = await unstartedFollowUp(tx, pull, kind);
  if (unstarted)
    await changeTask(tx, unstarted, { description: blocks(unstarted.description, text) });
  const task_id = unstarted?.id ?? (await createFollowUp(tx, pull, draft));
  await recordFeedback(tx, pull, items, { kind, task_id });
  return task_id;
}

async function createFollowUp(tx: Tx, pull: PullRequestRow, { kind, lead, text }: FollowUpDraft) {
  const last = await findTask(tx, (await tasksIn(tx, pull)).at(-1)?.task_id ?? '');
  const plan = last?.plan_id ? await requirePlan(tx, last.plan_id) : undefined;
  const isRepair = kind === 'check';
  const [id = ''] = await createTasks(tx, [
    {
      title: `${isRepair ? 'Fix the failing checks of' : 'Address the review of'} pull request ${pull.number}`,
      description: blocks(lead, text),
      type: isRepair ? 'repair' : 'revision',
      priority: 'high',
      plan_id: plan?.archived_at === null ? plan.id : undefined,
      // This is what makes it start from the pull request's work, and land on the same branch.
      dependencies: last?.landed_commit ? [last.id] : [],
      context: { pull_request: pull.url },
    },
  ]);
  return id;
}
