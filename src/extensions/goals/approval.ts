import { findDecision, raiseDecision, withdrawDecision } from '../../core/inbox/api.ts';
import { isFinished } from '../../core/lifecycle.ts';
import {
  addPlanNote,
  approveDraft,
  cancelTask,
  lockTask,
  requirePlan,
  setPlanArchived,
  setPlannerWorktree,
} from '../../core/tasks/api.ts';
import { assertNotLaunched } from '../../delivery/review/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { blocks, bullets, inlineText } from '../../kernel/markdown.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { GoalRow } from '../../store/schema/goals.ts';
import { describeDraft, describeSize } from './draft-text.ts';
import { assertApprovable, type DraftView, tasksOfDraft } from './drafts.ts';
import { findGoal, NO_LEASE, NO_PROBLEMS, patchGoal } from './records.ts';

const DRAFT_TOPIC = 'draft_plan';
const STUCK_TOPIC = 'planning_failed';

export async function askForApproval(tx: Tx, goal: GoalRow, draft: DraftView, remark?: string) {
  const expected = draft.projection?.cost_usd?.expected;
  const decision = await raiseDecision(tx, {
    kind: 'plan',
    topic: DRAFT_TOPIC,
    subject: goal.plan_id,
    severity: 'high',
    summary: `Approve the plan "${draft.title}"? It has ${describeSize(draft)}.`,
    details: blocks(remark, describeDraft(draft)),
    impact: expected === undefined ? undefined : { cost_impact_usd: expected },
    options: [
      { option: 'approve', description: 'Offer its tasks to the workers.' },
      {
        option: 'reject',
        description: 'Send it back to the planner with your reason. With no reason, drop the goal.',
      },
    ],
  });
  return patchGoal(tx, goal, { state: 'waiting', decision_id: decision.id });
}

export async function askForHelp(tx: Tx, goal: GoalRow): Promise<GoalRow> {
  const { title } = await requirePlan(tx, goal.plan_id);
  const decision = await raiseDecision(tx, {
    kind: 'escalation',
    topic: STUCK_TOPIC,
    subject: goal.plan_id,
    severity: 'high',
    summary: `The planner wrote no valid plan for "${title}".`,
    details: bullets(fromJson(goal.problems).map(inlineText)),
    options: [
      {
        option: 'retry',
        description: 'Plan again on the next run. A note reaches the planner.',
        recommendation: true,
      },
      { option: 'cancel', description: 'Drop the goal.' },
    ],
  });
  return patchGoal(tx, goal, { state: 'stuck', decision_id: decision.id });
}

/** Carries out a person's answer on a draft, or on a goal that could not be planned. */
export async function applyAnswerOnGoal(tx: Tx, { data }: DomainEvent<'decision.resolved'>) {
  const { topic, subject, option, answer } = data;
  if (topic !== DRAFT_TOPIC && topic !== STUCK_TOPIC) return;
  const goal = await findGoal(tx, subject);
  if (!goal) return;
  await assertNotLaunched(tx, 'a draft plan');
  if (option === 'approve') {
    await assertApprovable(tx, goal.plan_id, data.draft_version);
    await approveGoal(tx, goal, answer);
  } else if (option === 'cancel' || (option === 'reject' && answer === null)) await drop(tx, goal);
  else await sendBack(tx, goal, answer);
}

/** A note, with any conditions, reaches every task's brief. */
export async function approveGoal(tx: Tx, goal: GoalRow, note: string | null): Promise<GoalRow> {
  if (note !== null) await addPlanNote(tx, goal.plan_id, note);
  await approveDraft(tx, goal.plan_id);
  return patchGoal(tx, goal, { state: 'approved', decision_id: null });
}

async function sendBack(tx: Tx, goal: GoalRow, comment: string | null): Promise<void> {
  await patchGoal(tx, goal, {
    state: 'planning',
    round: goal.round + 1,
    comments: toJson([...fromJson(goal.comments), ...(comment === null ? [] : [comment])]),
    broken_plans: 0,
    decision_id: null,
  });
  await tx.emit({ type: 'plan.sent_back', data: { plan_id: goal.plan_id, comment } });
}

async function drop(tx: Tx, { plan_id }: GoalRow): Promise<void> {
  for (const { id } of await tasksOfDraft(tx, plan_id)) {
    const task = await lockTask(tx, id);
    if (!isFinished(task)) await cancelTask(tx, task, 'Its goal was dropped.', new Map());
  }
  await setPlanArchived(tx, await requirePlan(tx, plan_id), true);
}

/** Archiving a draft stops its planner and its question. If it is reopened, it is planned again. */
export async function shelveGoal(tx: Tx, { data }: DomainEvent<'plan.archived'>): Promise<void> {
  const goal = await findGoal(tx, data.plan_id);
  if (!goal || goal.state === 'approved') return;
  const decision = await findDecision(tx, goal.decision_id);
  if (decision?.status === 'open') await withdrawDecision(tx, decision, 'The plan was archived.');
  await setPlannerWorktree(tx, goal.plan_id, null);
  await patchGoal(tx, goal, { state: 'planning', decision_id: null, ...NO_PROBLEMS, ...NO_LEASE });
}
