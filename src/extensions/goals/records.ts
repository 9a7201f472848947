import { insertPlan, titleFrom } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import { clip } from '../../kernel/text.ts';
import { toFlag, toJson } from '../../store/json.ts';
import type { GoalRow } from '../../store/schema/goals.ts';
import { compiled, type Reader } from '../../store/sql.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'plan.refused': { plan_id: string; problems: string[] };
    'plan.drafted': { plan_id: string; round: number; tasks: number };
    'plan.sent_back': { plan_id: string; comment: string | null };
  }
}

const TITLE_LENGTH = 80;

export const NO_LEASE = { lease_id: null, host: null, pid: null, expires_at: null };
export const NO_PROBLEMS = { broken_plans: 0, problems: toJson<string[]>([]), broken_file: null };

/** Records a goal with an empty draft, which has the goal's first line as its title for now. */
export async function insertGoal(tx: Tx, text: string, isPreapproved: boolean): Promise<GoalRow> {
  const title = clip(titleFrom(text.replace(/^#+ +/, '')), TITLE_LENGTH);
  const plan = await insertPlan(tx, { title }, { isDraft: true });
  const goal: GoalRow = {
    plan_id: plan.id,
    text,
    state: 'planning',
    is_preapproved: toFlag(isPreapproved),
    round: 1,
    comments: toJson([]),
    decision_id: null,
    ...NO_PROBLEMS,
    ...NO_LEASE,
  };
  await tx.db.insertInto('goals').values(goal).execute();
  return goal;
}

export const selectGoal = compiled((db, { planId }: { planId: string | null }) =>
  db.selectFrom('goals').selectAll().where('plan_id', '=', planId),
);

export async function findGoal(
  reader: Reader,
  planId: string | null,
): Promise<GoalRow | undefined> {
  return (await selectGoal(reader, { planId }))[0];
}

/** The goals whose plans are not archived, oldest first. */
export function selectGoals({ db }: Reader) {
  return db
    .selectFrom('goals')
    .innerJoin('plans', 'plans.id', 'goals.plan_id')
    .selectAll('goals')
    .select('plans.title')
    .where('plans.archived_at', 'is', null)
    .orderBy('plans.created_at')
    .orderBy('plans.id');
}

export async function patchGoal(tx: Tx, goal: GoalRow, changes: Partial<GoalRow>) {
  await tx.db.updateTable('goals').set(changes).where('plan_id', '=', goal.plan_id).execute();
  return { ...goal, ...changes };
}
