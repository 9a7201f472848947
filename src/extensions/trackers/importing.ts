import { parse } from 'node:path';
import {
  type MemoryDraft,
  memoryFiles,
  readMemory,
  storeMemory,
} from '../../agents/knowledge/api.ts';
import type { Context } from '../../engine/context.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import { sha256 } from '../../kernel/ids.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { slugify, storable } from '../../kernel/text.ts';
import type { Reader } from '../../store/sql.ts';
import { applyImport, assertNotInterrupted } from './apply.ts';
import { ImportFindings } from './findings.ts';
import { asName, translate } from './incoming-tasks.ts';
import { type Input, readInput } from './input.ts';
import type { IncomingSource } from './matching.ts';
import { type Reconciled, reconcile } from './reconcile.ts';
import { reportOn } from './report.ts';
import type { ImportReport, ImportRequest } from './schemas.ts';
import type { Source } from './source.ts';
import { fold } from './vocabulary.ts';

/** Reads, compares and writes. All the writing is one transaction, so it happens whole or not at all. */
export async function runImport(ctx: Context, request: ImportRequest): Promise<ImportReport> {
  const reading = new ImportFindings();
  return importInput(ctx, await readInput(ctx, request, reading), request, reading);
}

/** `reading` has what was found while the input was read. */
export async function importInput(
  ctx: Context,
  input: Input,
  request: ImportRequest,
  reading: ImportFindings,
): Promise<ImportReport> {
  const deliveries = await incomingSourcesOf(ctx, input, request, reading);
  const memories = await newMemories(ctx, input.sources, reading);

  const compare = async (reader: Reader) => {
    const findings = new ImportFindings(reading.all);
    const sources: Reconciled[] = [];
    for (const delivery of deliveries) sources.push(await reconcile(reader, delivery, findings));
    return { input, sources, findings, memories: memories.length };
  };
  if (request.dry_run) {
    const report = async (reader: Reader) => reportOn(reader, await compare(reader));
    return { ...(await ctx.store.transact('snapshot', report)), dry_run: true };
  }
  const report = await ctx.write(async (tx) => {
    const comparison = await compare(tx);
    if (request.strict && comparison.findings.count('lost') > 0) return reportOn(tx, comparison);
    for (const reconciled of comparison.sources)
      reconciled.source = await applyImport(tx, reconciled);
    const report = await reportOn(tx, comparison);
    const { format, source, created, updated, lost } = report;
    if (created + updated > 0) {
      await tx.emit({ type: 'import.finished', data: { format, source, created, updated, lost } });
    }
    await assertNotInterrupted(ctx);
    return { ...report, applied: true };
  });
  for (const memory of report.applied ? memories : []) {
    await ctx.attempt(`Writing the memory ${memory.slug}`, () => storeMemory(ctx, memory));
  }
  return report;
}

declare module '../../engine/events.ts' {
  interface EventData {
    'import.finished': Pick<ImportReport, 'format' | 'source' | 'created' | 'updated' | 'lost'>;
  }
}

async function incomingSourcesOf(
  ctx: Context,
  { format, sources, path, name: inputName }: Input,
  request: ImportRequest,
  findings: ImportFindings,
): Promise<IncomingSource[]> {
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
    if (source.warning) ctx.warn(source.warning);
    const name = asName(request.plan ?? source.name ?? '') || undefined;
    const arrivals = translate(source, translation);
    if (request.plan !== undefined) for (const arrival of arrivals) arrival.plan = undefined;
    return {
      format,
      name,
      isNameFinal: request.plan !== undefined || format === 'taskmaster',
      path,
      planTitle: name ?? (asName(source.title ?? parse(path ?? '').name) || 'Imported tasks'),
      planDescription: storable(source.description ?? ''),
      arrivals,
      notWork: source.notWork ?? new Set(),
    };
  });
}

/** The sources' memories that Baton lacks. One that it has is never written over. */
async function newMemories(ctx: Context, sources: Source[], findings: ImportFindings) {
  const memories = sources.flatMap((source) => source.memories ?? []);
  if (memories.length === 0) return [];
  const files = new Map(memoryFiles(ctx).map((file) => [file.slug, file]));
  const drafts: MemoryDraft[] = [];
  for (const [key, text] of new Map(memories.map((memory) => [memory.key, memory.text]))) {
    const slug = slugFor(key);
    const content = storable(text).trim();
    const file = files.get(slug);
    if (!file) drafts.push({ slug, title: asName(key), content });
    else if ((await readMemory(ctx, file)).content !== maskSecrets(content)) {
      findings.add('KEPT', `memory ${key}`, `differs from ${file.path}, which stands.`);
    }
  }
  return drafts;
}

/** Keys that differ only in what a file name cannot hold still get a file each. */
function slugFor(key: string): string {
  const slug = slugify(key, 50);
  return slug === key ? slug : `${slug || 'memory'}-${sha256(key).slice(0, 6)}`;
}
