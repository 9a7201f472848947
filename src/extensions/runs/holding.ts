import type { Context, Tx } from '../../engine/context.ts';
import { thisProcess } from '../../engine/leases.ts';
import { batches } from '../../kernel/collections.ts';
import { refused } from '../../kernel/errors.ts';
import { numberedId, randomId } from '../../kernel/ids.ts';
import { takeNumbers } from '../../store/counters.ts';
import { toFlag, toJson } from '../../store/json.ts';
import type { RunLineRow, RunRow } from '../../store/schema/runs.ts';
import type { Reader } from '../../store/sql.ts';
import type { RunProgress } from './progress.ts';
import { isLive, patchRun, requireRun } from './records.ts';
import { keepLocalPart, type StoredRequest, splitRequest } from './requests.ts';

// What a runner does with the record of its own run.

export type RunLine = Omit<RunLineRow, 'run_id' | 'number'>;

export interface NewRun {
  request: StoredRequest;
  planId: string | undefined;
  branch: string;
  workers: number | undefined;
  isDetached: boolean;
  progress: RunProgress;
}

export interface Heartbeat {
  progress: RunProgress;
  lines: RunLine[];
  changes: Partial<Pick<RunRow, 'plan_id' | 'wanted' | 'outcome' | 'error' | 'summary'>>;
}

function freshHold({ ctx, now }: Tx, isDetached: boolean) {
  return {
    ...thisProcess(ctx),
    clone: ctx.repository.commonDir,
    is_detached: toFlag(isDetached),
    lease_id: randomId('lease'),
    seen_at: now,
    wanted: 'work',
    outcome: null,
    error: null,
    summary: null,
  } satisfies Partial<RunRow>;
}

export async function openRun(ctx: Context, given: NewRun): Promise<RunRow> {
  const { shared, local } = splitRequest(given.request);
  const opened = await ctx.write(async (tx) => {
    const number = await takeNumbers(tx, 'RUN');
    const run: RunRow = {
      id: numberedId('RUN', number),
      number,
      request: toJson(shared),
      is_local: toFlag(local !== undefined),
      plan_id: given.planId ?? null,
      branch: given.branch,
      workers: given.workers ?? null,
      budget_usd: given.request.budget_usd ?? null,
      started_by: ctx.actor,
      started_at: tx.now,
      progress: toJson(given.progress),
      ...freshHold(tx, given.isDetached),
    };
    await tx.db.insertInto('runs').values(run).execute();
    await tx.emit({ type: 'run.started', data: { run_id: run.id } });
    return run;
  });
  if (local) keepLocalPart(ctx, opened.id, local);
  return opened;
}

/** Makes this process the runner of a run that has ended or died. */
export function takeOverRun(ctx: Context, runId: string): Promise<RunRow> {
  return ctx.write(async (tx) => {
    const run = await requireRun(tx, runId);
    if (isLive(ctx, run, tx.now)) {
      throw refused('RUN_IS_LIVE', `${run.id} is going on already, on ${run.host}.`);
    }
    await tx.emit({ type: 'run.resumed', data: { run_id: run.id } });
    return patchRun(tx, run, freshHold(tx, true));
  });
}

/** The run as it stands. Undefined once it has been given up for dead, and ended or resumed. */
export function readHeldRun({ db }: Reader, { id, lease_id }: RunRow): Promise<RunRow | undefined> {
  return db
    .selectFrom('runs')
    .selectAll()
    .where('id', '=', id)
    .where('lease_id', '=', lease_id)
    .where('outcome', 'is', null)
    .executeTakeFirst();
}

/** Writes nothing if the run is no longer this runner's. */
export async function recordHeartbeat(tx: Tx, held: RunRow, beat: Heartbeat): Promise<void> {
  const run = await readHeldRun(tx, held);
  if (!run) return;
  await patchRun(tx, run, { ...beat.changes, progress: toJson(beat.progress), seen_at: tx.now });
  if (beat.lines.length > 0) await appendLines(tx, run.id, beat.lines);
  const { outcome } = beat.changes;
  if (outcome) await tx.emit({ type: 'run.ended', data: { run_id: run.id, outcome } });
}

async function appendLines(tx: Tx, run_id: string, lines: RunLine[]): Promise<void> {
  const { last } = await tx.db
    .selectFrom('run_lines')
    .select(({ fn }) => fn.max('number').as('last'))
    .where('run_id', '=', run_id)
    .executeTakeFirstOrThrow();
  const rows = lines.map((line, index) => ({ ...line, run_id, number: (last ?? 0) + index + 1 }));
  for (const batch of batches(rows)) await tx.db.insertInto('run_lines').values(batch).execute();
}
