import { sql } from 'kysely';
import type { Tx } from '../../../engine/context.ts';
import { invalid, missing } from '../../../kernel/errors.ts';
import { randomId } from '../../../kernel/ids.ts';
import { didYouMean, oneLine } from '../../../kernel/text.ts';
import { toFlag } from '../../../store/json.ts';
import type { PlanRow } from '../../../store/schema/queue.ts';
import { compiled, type Reader } from '../../../store/sql.ts';
import { recountPlan } from '../links.ts';

declare module '../../../engine/events.ts' {
  interface EventData {
    'plan.noted': { plan_id: string };
    'plan.created': { plan_id: string; title: string };
    'plan.updated': {
      plan_id: string;
      fields: string[];
      previous_phase: string | null;
      phase: string | null;
    };
    'plan.approved': { plan_id: string };
    'plan.archived': { plan_id: string };
    'plan.reopened': { plan_id: string };
  }
}

export interface PlanFields {
  title: string;
  description?: string | undefined;
  phase?: string | undefined;
}

export async function insertPlan(
  tx: Tx,
  fields: PlanFields,
  { isDraft = false } = {},
): Promise<PlanRow> {
  const plan: PlanRow = {
    id: randomId('plan'),
    title: oneLine(fields.title),
    description: fields.description ?? '',
    phase: fields.phase ?? null,
    created_at: tx.now,
    archived_at: null,
    is_draft: toFlag(isDraft),
    planner_worktree: null,
  };
  await tx.db.insertInto('plans').values(plan).execute();
  await tx.emit({ type: 'plan.created', data: { plan_id: plan.id, title: plan.title } });
  return plan;
}

export async function changePlan(
  tx: Tx,
  before: PlanRow,
  changes: Partial<PlanFields>,
): Promise<PlanRow> {
  const title = oneLine(changes.title ?? before.title);
  const { description = before.description, phase = before.phase } = changes;
  await tx.db
    .updateTable('plans')
    .set({ title, description, phase })
    .where('id', '=', before.id)
    .execute();
  const fields = Object.keys(changes);
  await tx.emit({
    type: 'plan.updated',
    data: { plan_id: before.id, fields, previous_phase: before.phase, phase },
  });
  return { ...before, title, description, phase };
}

export async function setPlanArchived(tx: Tx, plan: PlanRow, isArchived: boolean) {
  if ((plan.archived_at !== null) === isArchived) return plan;
  const archived_at = isArchived ? tx.now : null;
  await tx.db.updateTable('plans').set({ archived_at }).where('id', '=', plan.id).execute();
  await recountPlan(tx, plan.id);
  await tx.emit({
    type: isArchived ? 'plan.archived' : 'plan.reopened',
    data: { plan_id: plan.id },
  });
  return { ...plan, archived_at };
}

/** Finds a plan by its id, or by its title in any letter case. */
export async function lookUpPlan(reader: Reader, given: string): Promise<PlanRow | undefined> {
  const plans = reader.db.selectFrom('plans').selectAll();
  const byId = await plans.where('id', '=', given).executeTakeFirst();
  if (byId) return byId;
  const titled = await plans.where(sql`lower(title)`, '=', sql`lower(${given})`).execute();
  const active = titled.filter((plan) => plan.archived_at === null);
  const [match, ...others] = active.length > 0 ? active : titled;
  if (!match || others.length === 0) return match;
  const ids = [match, ...others].map(({ id }) => id).join(', ');
  const message = `plan_id: several plans are called "${given}". Give an id: ${ids}.`;
  throw invalid('AMBIGUOUS_PLAN', message, { field: 'plan_id' });
}

export async function requirePlan(reader: Reader, given: string): Promise<PlanRow> {
  const plan = await lookUpPlan(reader, given);
  if (plan) return plan;
  const plans = await reader.db.selectFrom('plans').select('title').limit(200).execute();
  const titles = plans.map(({ title }) => title);
  const advice = didYouMean(given, titles) || ' See `baton plan` for the plans, or create one.';
  throw missing('PLAN_NOT_FOUND', `plan_id: there is no plan "${given}".${advice}`, {
    field: 'plan_id',
  });
}

const selectLatest = compiled((db, { planId, limit }: { planId: string; limit: number }) =>
  db
    .selectFrom('plan_notes')
    .select(['at', 'actor', 'note'])
    .where('plan_id', '=', planId)
    .orderBy('id', 'desc')
    .limit(limit),
);

/** Oldest first. */
export async function latestPlanNotes(reader: Reader, planId: string, limit: number) {
  return (await selectLatest(reader, { planId, limit })).reverse();
}

export async function addPlanNote(tx: Tx, plan_id: string, note: string): Promise<void> {
  const row = { plan_id, at: tx.now, actor: tx.ctx.actor, note };
  await tx.db.insertInto('plan_notes').values(row).execute();
  await tx.emit({ type: 'plan.noted', data: { plan_id } });
}
