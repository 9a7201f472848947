import * as z from 'zod';
import { acceptanceTestsOf, prerequisitesOf, requirePlan } from '../../core/tasks/api.ts';
import { getCost } from '../../delivery/costs/api.ts';
import type { Context } from '../../engine/context.ts';
import { name } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { chainLengths } from '../../kernel/chains.ts';
import { groupBy } from '../../kernel/collections.ts';
import { missing, refused } from '../../kernel/errors.ts';
import { sha256 } from '../../kernel/ids.ts';
import { fromJson } from '../../store/json.ts';
import { GOAL_STATES } from '../../store/schema/goals.ts';
import { TASK_KINDS } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { findGoal } from './records.ts';

const draftTask = z.object({
  task_id: z.string(),
  title: z.string(),
  description: z.string(),
  kind: z.enum(TASK_KINDS).nullable(),
  scope: z.array(z.string()),
  accept: z.array(z.object({ path: z.string(), hidden: z.boolean() })),
  after: z.array(z.string()).describe('The tasks that it waits for: the edges of the graph.'),
  after_cancelled: z.array(z.string()).describe('Those of them that will never be done.'),
  wave: z.number().describe('1 if it waits for no task of the plan, else one more than those.'),
});

const draftView = z.object({
  plan_id: z.string(),
  title: z.string(),
  description: z.string().describe('The approach, and the decisions that the tasks share.'),
  goal: z.string(),
  state: z.enum([...GOAL_STATES, 'dropped']),
  round: z.number(),
  comments: z.array(z.string()).describe('What it was sent back with, oldest first.'),
  problems: z.array(z.string()).describe("What was wrong with the planner's last plan."),
  decision_id: z
    .string()
    .nullable()
    .describe('While it waits: the decision for approve_decision or reject_decision.'),
  tasks: z.array(draftTask).describe('Wave by wave, without those that were cancelled.'),
  version: z.string().describe('Changes whenever its tasks do.'),
  spent: getCost.output.shape.spent.describe('What the plan has used so far, planning included.'),
  projection: getCost.output.shape.projection,
});
export type DraftView = z.output<typeof draftView>;

export const getDraft = defineOperation({
  name: 'get_draft',
  description: "Read the plan for a goal as it stands: its tasks' graph and their projected cost.",
  role: 'viewer',
  input: z.object({ plan_id: name.describe("The plan's id or title.") }),
  output: draftView,
  handler: (ctx, { plan_id }) => viewDraft(ctx, plan_id),
});

export async function viewDraft(ctx: Context, given: string): Promise<DraftView> {
  const plan = await requirePlan(ctx.store, given);
  const goal = await findGoal(ctx.store, plan.id);
  if (!goal) {
    const message = `plan_id: "${plan.title}" was not planned from a goal. Read it with get_plan.`;
    throw missing('GOAL_NOT_FOUND', message, { field: 'plan_id' });
  }
  const { spent, projection } = await ctx.call(getCost, { plan_id: plan.id });
  const tasks = await viewTasks(ctx.store, plan.id);
  return {
    plan_id: plan.id,
    title: plan.title,
    description: plan.description,
    goal: goal.text,
    state: plan.is_draft && plan.archived_at !== null ? 'dropped' : goal.state,
    round: goal.round,
    comments: fromJson(goal.comments),
    problems: fromJson(goal.problems),
    decision_id: goal.decision_id,
    tasks,
    version: versionOf(tasks),
    spent,
    projection,
  };
}

export function tasksOfDraft({ db }: Reader, planId: string) {
  const tasks = db.selectFrom('tasks').selectAll().where('plan_id', '=', planId);
  return tasks.where('status', '<>', 'cancelled').orderBy('seq').execute();
}

async function viewTasks(reader: Reader, planId: string): Promise<DraftView['tasks']> {
  const rows = await tasksOfDraft(reader, planId);
  const ids = rows.map(({ id }) => id);
  const links = await prerequisitesOf(reader, ids);
  const edges = links.map(({ needs_id, task_id }) => ({ from: needs_id, to: task_id }));
  const waves = chainLengths(ids, edges);
  const linksOf = groupBy(links, ({ task_id }) => task_id);
  const tasks: DraftView['tasks'] = [];
  for (const { id, title, description, kind, scope } of rows) {
    const needs = (linksOf.get(id) ?? []).filter(
      (link) => link.kind !== 'inherited' && link.is_unmet,
    );
    const tests = await acceptanceTestsOf(reader, id);
    tasks.push({
      task_id: id,
      title,
      description,
      kind,
      scope: fromJson(scope),
      accept: tests.map(({ path, hidden }) => ({ path, hidden: hidden === 1 })),
      after: needs.map((link) => link.needs_id),
      after_cancelled: needs.flatMap((link) => (link.status === 'cancelled' ? link.needs_id : [])),
      wave: waves.get(id)?.length ?? 1,
    });
  }
  return tasks.sort((a, b) => a.wave - b.wave);
}

/** Why the draft could not be worked to its end, as sentences for whoever wrote or edited it. */
export function faultsOf({ tasks }: Pick<DraftView, 'tasks'>): string[] {
  if (tasks.length === 0) return ['The plan has no tasks.'];
  return tasks.flatMap(({ task_id, after_cancelled }) =>
    after_cancelled.map((id) => `${task_id} waits for ${id}, which is cancelled.`),
  );
}

function versionOf(tasks: DraftView['tasks']): string {
  return sha256(JSON.stringify(tasks)).slice(0, 12);
}

/** Refuses a draft that is no longer the one that was read, or that could never be finished. */
export async function assertApprovable(reader: Reader, planId: string, seen: string | undefined) {
  const tasks = await viewTasks(reader, planId);
  if (seen !== undefined && seen !== versionOf(tasks)) {
    const message =
      'The plan has changed since you read it, so it was not approved. Read it again.';
    throw refused('DRAFT_CHANGED', message, { plan_id: planId });
  }
  const faults = faultsOf({ tasks });
  if (faults.length === 0) return;
  const message = `The plan cannot be approved. ${faults.join(' ')} Edit it, or send it back.`;
  throw refused('DRAFT_UNWORKABLE', message, { plan_id: planId, faults });
}
