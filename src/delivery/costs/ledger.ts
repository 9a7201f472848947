import { sql } from 'kysely';
import type { Reader } from '../../store/sql.ts';

export interface LedgerFilter {
  planId?: string | undefined;
  taskId?: string | undefined;
  sessionId?: string | undefined;
  since?: number | undefined;
}

/** Every usage record, and one empty entry for each run that ended without any. */
export async function readLedger(reader: Reader, filter: LedgerFilter) {
  const ofClaims = await readClaims(reader, filter);
  return [
    ...ofClaims,
    ...(filter.sessionId === undefined ? await readErrands(reader, filter) : []),
  ];
}

/** The launches of reviewers and planners. Each counts as a run, under its own id. */
async function readErrands(reader: Reader, { planId, taskId, since }: LedgerFilter) {
  const plan = sql<string | null>`coalesce(tasks.plan_id, errands.plan_id)`;
  let query = reader.db
    .selectFrom('errands')
    .leftJoin('tasks', 'tasks.id', 'errands.task_id')
    .leftJoin('plans', (join) => join.on('plans.id', '=', plan))
    .selectAll('errands')
    .select(['tasks.title', 'tasks.status', 'plans.id as in_plan', 'plans.title as plan_title'])
    .where('errands.at', '>=', since ?? 0);
  if (planId !== undefined) query = query.where('plans.id', '=', planId);
  if (taskId !== undefined) query = query.where('errands.task_id', '=', taskId);
  return (await query.execute()).map(({ id, role, in_plan, title, at: _at, ...entry }) => ({
    ...entry,
    claim_id: id,
    session_id: null,
    worker_id: 'reviewers and planners',
    title: title ?? `${role}s`,
    plan_id: in_plan,
    source: (entry.cost_usd ?? entry.input_tokens) === null ? null : ('runner' as const),
  }));
}

function readClaims(reader: Reader, { planId, taskId, sessionId, since }: LedgerFilter) {
  let query = reader.db
    .selectFrom('claims')
    .innerJoin('tasks', 'tasks.id', 'claims.task_id')
    .leftJoin('plans', 'plans.id', 'tasks.plan_id')
    .leftJoin('usage_records as used', 'used.claim_id', 'claims.id')
    .select([
      'claims.id as claim_id',
      'claims.task_id',
      'claims.session_id',
      'claims.worker_id',
      'tasks.title',
      'tasks.status',
      'tasks.plan_id',
      'plans.title as plan_title',
      'used.source',
      'used.client',
      'used.model',
      'used.input_tokens',
      'used.cached_input_tokens',
      'used.output_tokens',
      'used.cost_usd',
    ])
    .where(({ eb, fn }) => eb(fn.coalesce('used.at', 'claims.ended_at'), '>=', since ?? 0));
  if (planId !== undefined) query = query.where('tasks.plan_id', '=', planId);
  if (taskId !== undefined) query = query.where('claims.task_id', '=', taskId);
  if (sessionId !== undefined) query = query.where('claims.session_id', '=', sessionId);
  return query.execute();
}

export type LedgerEntry = Awaited<ReturnType<typeof readLedger>>[number];
