import { incidentReportsOf, listIncidentReports } from '../../agents/sessions/api.ts';
import { requirePlan } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { isoTime } from '../../kernel/clock.ts';
import { invalidArgument, missing } from '../../kernel/errors.ts';
import { didYouMean } from '../../kernel/text.ts';
import { fromJson, toJson } from '../../store/json.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'context.stored': { type: string; plan_id: string | null };
  }
}

const INCIDENT_REPORT = 'incident_report';
const NO_PLAN = '';

export interface ContextAddress {
  type: string;
  plan_id?: string | undefined;
}

async function planIdOf(ctx: Context, given: string | undefined): Promise<string> {
  return given === undefined ? NO_PLAN : (await requirePlan(ctx.store, given)).id;
}

export async function storeContext(ctx: Context, address: ContextAddress, data: unknown) {
  const { type } = address;
  if (type === INCIDENT_REPORT) {
    throw invalidArgument(
      'type',
      'is written by Baton, when a Revisionist completes. Use another.',
    );
  }
  const plan_id = await planIdOf(ctx, address.plan_id);
  return ctx.write(async (tx) => {
    const stored = { stored_at: tx.now, data: toJson<unknown>(data) };
    await tx.db
      .insertInto('contexts')
      .values({ plan_id, type, ...stored })
      .onConflict((conflict) => conflict.columns(['plan_id', 'type']).doUpdateSet(stored))
      .execute();
    await tx.emit({ type: 'context.stored', data: { type, plan_id: plan_id || null } });
    return { type, plan_id: plan_id || null, stored_at: isoTime(tx.now) };
  });
}

/** A plan sees its own and the workspace's. With no plan named, everything is in view. */
async function contextsInView(ctx: Context, given: string | undefined) {
  const planId = await planIdOf(ctx, given);
  const all = ctx.store.db.selectFrom('contexts');
  const query = planId === NO_PLAN ? all : all.where('plan_id', 'in', [planId, NO_PLAN]);
  const nearestFirst = query.orderBy((row) => row('plan_id', '=', planId), 'desc');
  return { query: nearestFirst.orderBy('stored_at', 'desc').orderBy('type') };
}

export async function listContexts(ctx: Context, plan_id: string | undefined) {
  const { query } = await contextsInView(ctx, plan_id);
  const rows = await query.select(['type', 'plan_id', 'stored_at']).execute();
  const report = await latestReport(ctx, plan_id);
  return [
    ...rows.map((row) => describe(row)),
    ...(report
      ? [{ type: report.type, plan_id: report.plan_id, stored_at: report.stored_at }]
      : []),
  ];
}

function describe(row: { type: string; plan_id: string; stored_at: number }) {
  return { type: row.type, plan_id: row.plan_id || null, stored_at: isoTime(row.stored_at) };
}

/** `sessionId` picks that session's incident report, if it has one, instead of the latest. */
export async function readContext(ctx: Context, address: ContextAddress, sessionId?: string) {
  const { type, plan_id } = address;
  const report = type === INCIDENT_REPORT && (await latestReport(ctx, plan_id, sessionId));
  if (report) return report;
  const { query } = await contextsInView(ctx, plan_id);
  const row = await query.selectAll().where('type', '=', type).limit(1).executeTakeFirst();
  if (row) return { ...describe(row), data: fromJson(row.data) };
  const types = (await listContexts(ctx, plan_id)).map((context) => context.type);
  const advice = didYouMean(type, types) || ' See memory_context list for what there is.';
  throw missing('CONTEXT_NOT_FOUND', `type: nothing is stored as "${type}".${advice}`, {
    field: 'type',
  });
}

async function latestReport(ctx: Context, plan_id: string | undefined, sessionId?: string) {
  const own = sessionId && (await incidentReportsOf(ctx.store, sessionId)).at(-1);
  const { total, reports } = await ctx.call(listIncidentReports, { plan_id, limit: 1 });
  const data = own || reports[0];
  if (!data) return undefined;
  const address = { type: INCIDENT_REPORT, plan_id: data.plan_id || null };
  return { ...address, stored_at: data.timestamp, total_reports: total, data };
}
