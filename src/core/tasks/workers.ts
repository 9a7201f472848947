import { type SqlBool, sql } from 'kysely';
import type { Tx } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { fromJson, toJson } from '../../store/json.ts';
import { HELD, type WorkerRow } from '../../store/schema/queue.ts';
import { compiled, type Reader } from '../../store/sql.ts';
import { WORKER_PRESENCE } from './rules.ts';

/** What a call says about its worker. What it leaves out stays as registered. */
export interface WorkerProfile {
  id: string;
  category?: string | undefined;
  capabilities?: string[] | undefined;
}

export const selectWorker = compiled((db, { id }: { id: string }) =>
  db.selectFrom('workers').selectAll().where('id', '=', id),
);

const upsert = compiled((db, { id, category, capabilities, registered_at, seen_at }: WorkerRow) =>
  db
    .insertInto('workers')
    .values({ id, category, capabilities, registered_at, seen_at })
    .onConflict((conflict) =>
      conflict.column('id').doUpdateSet({ category, capabilities, seen_at }),
    ),
);

export interface Applicant {
  worker: WorkerRow;
  stored: WorkerRow | undefined;
}

/** The worker as this call describes it, without writing anything. */
export async function describeWorker(reader: Reader, profile: WorkerProfile, now: number) {
  const [stored] = await selectWorker(reader, { id: profile.id });
  const capabilities = profile.capabilities && toJson<string[]>(unique(profile.capabilities));
  const worker: WorkerRow = {
    id: profile.id,
    category: profile.category ?? stored?.category ?? null,
    capabilities: capabilities ?? stored?.capabilities ?? toJson([]),
    registered_at: stored?.registered_at ?? now,
    seen_at: now,
  };
  return { worker, stored } satisfies Applicant;
}

function isChanged({ worker, stored }: Applicant): boolean {
  return worker.category !== stored?.category || worker.capabilities !== stored.capabilities;
}

/** A busy worker calls many times a second, and its presence need not be written that often. */
export function needsRecording(applicant: Applicant): boolean {
  const age = applicant.worker.seen_at - (applicant.stored?.seen_at ?? 0);
  return isChanged(applicant) || age > WORKER_PRESENCE / 30;
}

export async function recordWorker(tx: Tx, applicant: Applicant): Promise<void> {
  if (!needsRecording(applicant)) return;
  const { worker } = applicant;
  await upsert(tx, worker);
  if (!isChanged(applicant)) return;
  const data = { category: worker.category, capabilities: fromJson(worker.capabilities) };
  await tx.emit({ type: 'worker.registered', actor: worker.id, sessionId: null, data });
}

/** Workers that hold a task or have called lately, the latest first. */
export async function presentWorkers(reader: Reader, now: number) {
  const holders = reader.db.selectFrom('claims').select('worker_id').where(sql.raw<SqlBool>(HELD));
  const rows = await reader.db
    .selectFrom('workers')
    .selectAll()
    .select((worker) => worker('id', 'in', holders).as('is_busy'))
    .where((worker) =>
      worker.or([worker('seen_at', '>', now - WORKER_PRESENCE), worker('id', 'in', holders)]),
    )
    .orderBy('seen_at', 'desc')
    .execute();
  return rows.map((row) => ({ ...row, is_busy: Boolean(row.is_busy) }));
}
