import { groupBy, sum } from '../../kernel/collections.ts';
import type { Reader } from '../../store/sql.ts';
import type { ImportFindings } from './findings.ts';
import type { Input } from './input.ts';
import type { Reconciled } from './reconcile.ts';
import type { ImportReport } from './schemas.ts';

interface Comparison {
  input: Input;
  sources: Reconciled[];
  findings: ImportFindings;
  memories: number;
}

/** The report of an import, as one that was neither applied nor a dry run. */
export async function reportOn(
  reader: Reader,
  { input, sources, findings, memories }: Comparison,
): Promise<ImportReport> {
  const entries = sources.flatMap((source) => source.entries);
  const having = (status: string) => entries.filter(({ arrival }) => arrival.status === status);
  const created = entries.filter((entry) => !entry.known).length;
  const updated = sum(sources.map((source) => source.updates.length));
  return {
    format: input.format,
    source: input.name,
    dry_run: false,
    applied: false,
    tasks: entries.length,
    created,
    updated,
    unchanged: entries.length - created - updated,
    dependencies: sum(entries.map((entry) => entry.after.length)),
    subtasks: entries.filter((entry) => entry.parent !== null).length,
    statuses: {
      queued: having('queued').length,
      blocked: having('blocked').length,
      complete: having('complete').length,
      cancelled: having('cancelled').length,
    },
    plans: await plansOf(reader, sources),
    memories,
    lost: findings.count('lost'),
    guessed: findings.count('guessed'),
    skipped: findings.count('skipped'),
    findings: findings.all,
  };
}

async function plansOf(reader: Reader, sources: Reconciled[]): Promise<ImportReport['plans']> {
  const active = reader.db
    .selectFrom('plans')
    .select(['id', 'title'])
    .where('archived_at', 'is', null);
  const ids = new Map((await active.execute()).map(({ id, title }) => [title, id]));
  return sources.flatMap(({ source, delivery, entries }) =>
    [...groupBy(entries, ({ arrival }) => arrival.plan)].map(([named, members]) => {
      const title = named ?? delivery.planTitle;
      const own = named === undefined ? source.plan_id : null;
      return { plan_id: own ?? ids.get(title) ?? null, title, tasks: members.length };
    }),
  );
}
