import type { Tx } from '../../engine/context.ts';
import { HOUR, MINUTE } from '../../kernel/clock.ts';
import { takeNumbers } from '../../store/counters.ts';
import type { HealthSampleTable, VersionRow } from '../../store/schema/rollbacks.ts';
import type { Reader } from '../../store/sql.ts';
import { APPROVED_STATUSES } from './records.ts';

const KEPT = HOUR;
const BASELINE_SAMPLES = 20;
const FEWEST_OWN_SAMPLES = 3;

export type Sample = Omit<HealthSampleTable, 'id'>;

function versionsIn(reader: Reader) {
  return reader.db.selectFrom('deployed_versions').selectAll();
}

export async function noteVersion(tx: Tx, version: string, at: number): Promise<VersionRow> {
  const known = await versionsIn(tx).where('version', '=', version).executeTakeFirst();
  if (known) return known;
  const seq = await takeNumbers(tx, 'version order');
  const row = { version, seq, first_seen_at: at, last_healthy_at: null };
  await tx.db.insertInto('deployed_versions').values(row).execute();
  return row;
}

/** Keeps each version's last hour, so that monitoring can report for ever in constant space. */
export async function storeSample(tx: Tx, known: VersionRow, sample: Sample): Promise<void> {
  const { version, at } = sample;
  await tx.db.insertInto('health_samples').values(sample).execute();
  await tx.db
    .deleteFrom('health_samples')
    .where('version', '=', version)
    .where('at', '<', Math.min(at, tx.now) - KEPT)
    .execute();
  if (!sample.healthy || at <= (known.last_healthy_at ?? 0)) return;
  await tx.db
    .updateTable('deployed_versions')
    .set({ last_healthy_at: at })
    .where('version', '=', version)
    .execute();
}

/**
 * The samples that bear on a moment, oldest first. Later ones count, as they may show a recovery,
 * but not those dated in the future: one wrong clock would hide all real trouble until then.
 */
export function samplesAround(tx: Tx, version: string, at: number): Promise<Sample[]> {
  return tx.db
    .selectFrom('health_samples')
    .selectAll()
    .where('version', '=', version)
    .where('at', '>=', at - 15 * MINUTE)
    .where('at', '<=', Math.max(at, tx.now))
    .orderBy('at')
    .orderBy('id')
    .execute();
}

function soundVersions(reader: Reader) {
  const condemned = reader.db
    .selectFrom('rollbacks')
    .select('from_version')
    .where('status', 'in', APPROVED_STATUSES);
  return versionsIn(reader)
    .where('last_healthy_at', 'is not', null)
    .where('version', 'not in', condemned)
    .orderBy('last_healthy_at', 'desc')
    .orderBy('seq', 'desc')
    .limit(1);
}

/** The last other version that was seen healthy and has not itself been rolled back. */
export async function findTarget(reader: Reader, from: string): Promise<string | null> {
  const target = await soundVersions(reader).where('version', '<>', from).executeTakeFirst();
  return target?.version ?? null;
}

/** The version that Baton heard of last, unless it has been rolled back: then the one restored. */
export async function liveVersion(reader: Reader): Promise<string | undefined> {
  const reverted = reader.db
    .selectFrom('rollbacks')
    .select('from_version')
    .where('status', '=', 'completed');
  const standing = versionsIn(reader).where('version', 'not in', reverted);
  return (await standing.orderBy('seq', 'desc').limit(1).executeTakeFirst())?.version;
}

/** A version that first appeared after this moment, which makes the moment old news. */
export async function findSuccessor(reader: Reader, known: VersionRow, at: number) {
  const later = versionsIn(reader).where('seq', '>', known.seq).where('first_seen_at', '>', at);
  return (await later.limit(1).executeTakeFirst())?.version;
}

/** The usual p95: that of the last sound version before this one, else this one's own. */
export async function baselineP95(reader: Reader, known: VersionRow): Promise<number | undefined> {
  const earlier = await soundVersions(reader).where('seq', '<', known.seq).executeTakeFirst();
  const inherited = earlier && (await medianP95(reader, earlier.version, 1));
  return inherited ?? medianP95(reader, known.version, FEWEST_OWN_SAMPLES);
}

async function medianP95(reader: Reader, version: string, fewest: number) {
  const samples = await reader.db
    .selectFrom('health_samples')
    .select('response_time_p95_ms as p95')
    .where('version', '=', version)
    .where('healthy', '=', 1)
    .where('response_time_p95_ms', 'is not', null)
    .orderBy('at', 'desc')
    .limit(BASELINE_SAMPLES)
    .execute();
  const sorted = samples.flatMap(({ p95 }) => p95 ?? []).sort((a, b) => a - b);
  return sorted.length < fewest ? undefined : sorted[Math.floor(sorted.length / 2)];
}
