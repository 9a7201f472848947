import type { Reader } from '../../store/sql.ts';

export interface LedgerFilter {
  planId?: string | undefined;
  taskId?: string | undefined;
  sessionId?: string | undefined;
  since?: number | undefined;
}

/** Every usage record, and one empty entry for each run that ended without any. */
export function readLedger(reader: Reader, { planId, taskId, sessionId, since }: LedgerFilter) {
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
