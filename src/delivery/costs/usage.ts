import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { ErrandRow } from '../../store/schema/reviews.ts';
import type { UsageSource } from '../../store/schema/upkeep.ts';

type Figure = number | null | undefined;

/** Leave out what is not known. */
export interface Measurement {
  client?: string | null | undefined;
  model?: string | null | undefined;
  /** Including those read from a cache. */
  input_tokens?: Figure;
  cached_input_tokens?: Figure;
  output_tokens?: Figure;
  cost_usd?: Figure;
}

/** One claim, and who says what it used. */
export interface Run {
  task: TaskRow;
  claimId: string;
  source: UsageSource;
}

declare module '../../engine/events.ts' {
  interface EventData {
    'usage.recorded': Measurement & { claim_id: string; source: UsageSource };
  }
}

/**
 * Records what one claim used. The runner's measurements add up, one for each launch, and replace
 * the agent's own report, which describes the same work. Returns whether the figures now count.
 */
export async function recordUsage(tx: Tx, run: Run, measurement: Measurement): Promise<boolean> {
  const record = await insertUsage(tx, run, measurement);
  if (record) await tx.emit({ type: 'usage.recorded', task: run.task, data: record.data });
  return record !== undefined;
}

export async function insertUsage(tx: Tx, { claimId, source }: Run, measurement: Measurement) {
  const figures = figuresOf(measurement);
  if (Object.values(figures).every((figure) => figure === null)) return undefined;
  if (source === 'reported' && (await wasMeasured(tx, claimId))) return undefined;

  await tx.db
    .deleteFrom('usage_records')
    .where('claim_id', '=', claimId)
    .where('source', '=', 'reported')
    .execute();
  const { client = null, model = null } = measurement;
  const data = { claim_id: claimId, source, client, model, ...figures };
  const { id } = await tx.db
    .insertInto('usage_records')
    .values({ ...data, at: tx.now })
    .returning('id')
    .executeTakeFirstOrThrow();
  return { id, data };
}

export async function recordReportedUsage(
  tx: Tx,
  {
    task,
    data,
  }: DomainEvent<'task.completed' | 'task.in_review' | 'task.usage_reported' | 'task.run_failed'>,
): Promise<void> {
  if (!task || !data.usage) return;
  await recordUsage(tx, { task, claimId: data.claim_id, source: 'reported' }, data.usage);
}

export type Errand = Pick<ErrandRow, 'id' | 'role' | 'worker_id' | 'task_id' | 'plan_id'>;

/**
 * Records what a launch that holds no claim has used so far, in place of any earlier figures. One with
 * none is kept too, as a run of unknown cost.
 */
export async function recordErrand(tx: Tx, errand: Errand, measurement: Measurement) {
  const { client = null, model = null } = measurement;
  const row: ErrandRow = { ...errand, client, model, ...figuresOf(measurement), at: tx.now };
  await tx.db
    .insertInto('errands')
    .values(row)
    .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
    .execute();
  return row;
}

function figuresOf(measurement: Measurement) {
  return {
    input_tokens: capFigure(measurement.input_tokens),
    cached_input_tokens: capFigure(measurement.cached_input_tokens),
    output_tokens: capFigure(measurement.output_tokens),
    cost_usd: capFigure(measurement.cost_usd),
  };
}

/** Capped, so that no absurd figure can make a later sum overflow. */
function capFigure(figure: Figure): number | null {
  return typeof figure === 'number' && figure >= 0
    ? Math.min(figure, Number.MAX_SAFE_INTEGER)
    : null;
}

async function wasMeasured(tx: Tx, claimId: string): Promise<boolean> {
  const measured = await tx.db
    .selectFrom('usage_records')
    .select('id')
    .where('claim_id', '=', claimId)
    .where('source', '=', 'runner')
    .executeTakeFirst();
  return measured !== undefined;
}
