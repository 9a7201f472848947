import { parse } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Context } from '../../engine/context.ts';
import { sum } from '../../kernel/collections.ts';
import { invalidArgument, refused } from '../../kernel/errors.ts';
import type { Reader } from '../../store/sql.ts';
import { applyImport } from './apply.ts';
import { asName, storable, translate } from './arrivals.ts';
import { Findings } from './findings.ts';
import { type Input, readInput } from './input.ts';
import type { Delivery } from './matching.ts';
import { type Reconciled, reconcile } from './reconcile.ts';
import type { ImportReport, ImportRequest } from './schemas.ts';
import { fold } from './vocabulary.ts';

/** Reads, compares and writes. All the writing is one transaction, so it happens whole or not at all. */
export async function runImport(ctx: Context, request: ImportRequest): Promise<ImportReport> {
  const reading = new Findings();
  const input = await readInput(ctx, request, reading);
  const deliveries = await deliveriesOf(ctx, input, request, reading);

  const compare = async (reader: Reader) => {
    const findings = new Findings(reading.all);
    const sources: Reconciled[] = [];
    for (const delivery of deliveries) sources.push(await reconcile(reader, delivery, findings));
    return { sources, findings };
  };
  if (request.dry_run) {
    const { sources, findings } = await ctx.store.transact('snapshot', compare);
    return { ...reportOn(input, sources, findings), dry_run: true };
  }
  return ctx.write(async (tx) => {
    const { sources, findings } = await compare(tx);
    if (request.strict && findings.count('lost') > 0) return reportOn(input, sources, findings);
    for (const reconciled of sources) reconciled.source.plan_id = await applyImport(tx, reconciled);
    const report = { ...reportOn(input, sources, findings), applied: true };
    const { format, source, created, updated, lost } = report;
    if (created + updated > 0) {
      await tx.emit({ type: 'import.finished', data: { format, source, created, updated, lost } });
    }
    await assertNotInterrupted(ctx);
    return report;
  });
}

declare module '../../engine/events.ts' {
  interface EventData {
    'import.finished': Pick<ImportReport, 'format' | 'source' | 'created' | 'updated' | 'lost'>;
  }
}

async function assertNotInterrupted(ctx: Context): Promise<void> {
  // SQLite answers without the event loop, so a signal that has arrived is not yet known.
  await setImmediate();
  if (ctx.signal.aborted) throw refused('INTERRUPTED', 'Interrupted. Nothing was imported.');
}

async function deliveriesOf(
  ctx: Context,
  { format, sources, path, name: inputName }: Input,
  request: ImportRequest,
  findings: Findings,
): Promise<Delivery[]> {
  if (request.tag !== undefined && format !== 'taskmaster') {
    throw invalidArgument('tag', `only Task Master has tags, and ${inputName} is not its file.`);
  }
  if (request.plan !== undefined && sources.length > 1) {
    throw invalidArgument('plan', 'each tag becomes a plan of its own. Name one tag as well.');
  }
  const translation = {
    findings,
    checks: Object.keys((await ctx.settings()).checks),
    statuses: new Map(Object.entries(request.statuses).map(([word, means]) => [fold(word), means])),
  };
  return sources.map((source) => {
    const name = asName(request.plan ?? source.name ?? '') || undefined;
    const arrivals = translate(source, translation);
    if (request.plan !== undefined) for (const arrival of arrivals) arrival.plan = undefined;
    return {
      format,
      name,
      isNameFinal: request.plan !== undefined || format === 'taskmaster',
      path,
      planTitle: name ?? (asName(parse(path ?? '').name) || 'Imported tasks'),
      planDescription: storable(source.description ?? ''),
      arrivals,
      notWork: source.notWork ?? new Set(),
    };
  });
}

function reportOn(input: Input, sources: Reconciled[], findings: Findings): ImportReport {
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
    plans: sources.map(({ source, delivery, entries }) => ({
      plan_id: source.plan_id,
      title: delivery.planTitle,
      tasks: entries.length,
    })),
    lost: findings.count('lost'),
    guessed: findings.count('guessed'),
    skipped: findings.count('skipped'),
    findings: findings.all,
  };
}
