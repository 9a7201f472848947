import {
  type AcceptanceTest,
  acceptanceTestsByTask,
  isPerson,
  requirePlan,
} from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { groupBy } from '../../kernel/collections.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { fieldsOfTask } from './merging.ts';
import type { ExportRequest } from './schemas.ts';
import { type ExportedPlan, type ExportedTask, WRITERS } from './writers.ts';

export async function runExport(ctx: Context, request: ExportRequest) {
  const plan = await ctx.store.transact('snapshot', (tx) => collectPlan(tx, request));
  const { format } = request;
  const tests = plan.tasks.flatMap(({ accept = [] }) => accept);
  if (tests.length > 0 && format === 'markdown') {
    ctx.warn('Acceptance tests are left out. Export a plan file or CSV to keep them.');
  } else if (tests.some(({ hidden }) => hidden) && !(await isPerson(ctx))) {
    ctx.warn('The content of hidden acceptance tests is left out. Only a person can export it.');
    for (const test of tests) if (test.hidden) test.content = '';
  }
  return { format, tasks: plan.tasks.length, content: WRITERS[format](plan) };
}

export async function collectPlan(
  reader: Reader,
  { plan_id, status }: Omit<ExportRequest, 'format'>,
  { usesOwnIds = false } = {},
): Promise<ExportedPlan> {
  const { db } = reader;
  const chosen = plan_id === undefined ? undefined : await requirePlan(reader, plan_id);
  let query = db.selectFrom('tasks').selectAll().orderBy('seq');
  if (chosen) query = query.where('plan_id', '=', chosen.id);
  if (status?.length) query = query.where('status', 'in', status);
  const rows = await query.execute();

  const plans = new Map(
    (await db.selectFrom('plans').selectAll().execute()).map((plan) => [plan.id, plan]),
  );
  const sharesPlan = rows.every((row) => row.plan_id === rows[0]?.plan_id);
  const only = chosen ?? (sharesPlan ? plans.get(rows[0]?.plan_id ?? '') : undefined);
  const links = await db
    .selectFrom('links')
    .innerJoin('tasks as needed', 'needed.id', 'links.needs_id')
    .select(['links.task_id', 'links.needs_id', 'needed.status'])
    .where('links.kind', '=', 'after')
    .orderBy('needed.seq')
    .execute();
  const needs = groupBy(links, (link) => link.task_id);
  const names = usesOwnIds ? new Map(rows.map(({ id }) => [id, id])) : await namesFor(reader, rows);
  const nameOf = (id: string) => names.get(id) ?? id;

  const testsOf = await acceptanceTestsByTask(reader);
  const tasks = rows.map((row) => {
    // A finished task that is left out holds nothing back, and a link to it would dangle elsewhere.
    const after = (needs.get(row.id) ?? []).filter(
      (link) => names.has(link.needs_id) || link.status !== 'complete',
    );
    return toExported(row, testsOf(row.id), {
      id: nameOf(row.id),
      after: after.map((link) => nameOf(link.needs_id)),
      parent: row.parent_id === null ? undefined : nameOf(row.parent_id),
      plan: only ? undefined : plans.get(row.plan_id ?? '')?.title,
    });
  });
  return { title: only?.title, description: only?.description || undefined, tasks };
}

/** A task goes by the id that it was imported with, unless that could mean another task too. */
async function namesFor({ db }: Reader, rows: TaskRow[]): Promise<Map<string, string>> {
  const ids = new Set((await db.selectFrom('tasks').select('id').execute()).map(({ id }) => id));
  const holders = groupBy(rows, (row) => row.external_id);
  const isClear = (name: string) => holders.get(name)?.length === 1 && !ids.has(name);
  return new Map(rows.map(({ id, external_id: name }) => [id, name && isClear(name) ? name : id]));
}

/** Whatever has its default is left out, so that the file reads like one that a person wrote. */
function toExported(
  row: TaskRow,
  accept: AcceptanceTest[],
  { id, after, parent, plan }: Pick<ExportedTask, 'id' | 'after' | 'parent' | 'plan'>,
): ExportedTask {
  const fields = fieldsOfTask(row, accept);
  const problem = row.status === 'blocked' ? fromJson(row.problem) : null;
  const status = problem?.code === 'DEFERRED' ? 'deferred' : row.status;
  const unless = <Value>(usual: Value, value: Value) => (value === usual ? undefined : value);
  const some = <Item>(items: Item[] | undefined) => (items?.length ? items : undefined);
  return {
    id,
    title: row.title,
    status: unless('queued', status),
    reason: problem?.message,
    evidence: row.evidence ?? undefined,
    priority: unless('medium', fields.priority),
    after: some(after),
    parent,
    plan,
    phase: fields.phase ?? undefined,
    labels: some(fromJson(row.labels)),
    description: unless(row.title, row.description),
    type: unless('generation', fields.type),
    kind: fields.kind ?? undefined,
    worker_category: fields.worker_category ?? undefined,
    capabilities: some(fields.capabilities),
    scope: some(fields.scope),
    checks: some(fields.checks),
    spec_refs: some(fields.spec_refs),
    story_refs: some(fields.story_refs),
    gate_dependency: fields.gate_dependency ?? undefined,
    context: Object.keys(fields.context).length > 0 ? fields.context : undefined,
    accept: some(fields.accept),
  };
}
