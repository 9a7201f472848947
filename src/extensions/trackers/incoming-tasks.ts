import { type Priority, titleFrom } from '../../core/tasks/api.ts';
import { unique } from '../../kernel/collections.ts';
import { sha256 } from '../../kernel/ids.ts';
import { formatBytes, LIMITS } from '../../kernel/limits.ts';
import { clip, didYouMean, head, oneLine, slugify, storable } from '../../kernel/text.ts';
import type { TaskProblem } from '../../store/schema/queue.ts';
import type { ImportFindings } from './findings.ts';
import type { Details, Meaning, Source, SourceTask } from './source.ts';
import { fold, priorityNamed, statusNamed } from './vocabulary.ts';

/** The longest id, label or plan title that the queue's operations accept. */
const NAME_LENGTH = 200;

/** A task in Baton's terms, with an id that is unique in its source. Links name such ids. */
export interface IncomingTask {
  id: string;
  where: string;
  title: string;
  description: string;
  status: Exclude<Meaning, 'deferred'>;
  problem: TaskProblem | undefined;
  priority: Priority;
  labels: string[];
  after: string[];
  inferred: string[];
  parent: string | undefined;
  plan: string | undefined;
  details: Details;
}

export interface Translation {
  findings: ImportFindings;
  /** What the user says that statuses mean, by their folded names. */
  statuses: ReadonlyMap<string, Meaning>;
  /** The names of the configured checks. */
  checks: readonly string[];
}

/** Puts a source's tasks into Baton's terms. Only a task with no text at all is left out. */
export function translate(source: Source, translation: Translation): IncomingTask[] {
  const statuses = new Map([...(source.statuses ?? []), ...translation.statuses]);
  const ids = assignIds(source.tasks, translation.findings);
  const arrivals: IncomingTask[] = [];
  for (const task of source.tasks) {
    const id = ids.get(task);
    if (id === undefined) continue;
    const { parent } = task;
    arrivals.push({
      id,
      where: task.where,
      ...wordingOf(task, translation.findings),
      ...statusAndProblemOf(task, statuses, translation.findings),
      priority: priorityOf(task, translation.findings),
      labels: unique((task.labels ?? []).map(asName).filter(Boolean)),
      after: unique(task.after.map(asId).filter(Boolean)),
      inferred: unique((task.inferred ?? []).map(asId)),
      parent: typeof parent === 'object' ? ids.get(parent) : asId(parent ?? '') || undefined,
      plan: asName(task.plan ?? '') || undefined,
      details: detailsOf(task, translation),
    });
  }
  return arrivals;
}

function assignIds(
  tasks: readonly SourceTask[],
  findings: ImportFindings,
): Map<SourceTask, string> {
  const ids = new Map<SourceTask, string>();
  /** For each id, what its task says. Few tasks are ever asked, and one may be asked many times. */
  const holders = new Map<string, () => string>();
  const repeats = new Map<string, number>();
  const stated = new Set(tasks.map((task) => asId(task.id ?? '')));
  for (const task of tasks) {
    if (!oneLine(task.title) && !oneLine(task.description)) {
      findings.add('BROKEN_RECORD', task.where, 'has neither a title nor a description.');
      continue;
    }
    const own = asId(task.id ?? '');
    const wanted = own || idFromTitle(task, ids);
    const holder = holders.get(wanted);
    if (own && holder && contentOf(task) === holder()) {
      findings.add('REPEATED_RECORD', task.where, 'is there twice, and was imported once.');
      continue;
    }
    let id = wanted;
    while (holders.has(id) || (id !== own && stated.has(id))) {
      repeats.set(wanted, (repeats.get(wanted) ?? 1) + 1);
      id = `${wanted}~${repeats.get(wanted)}`;
    }
    if (own && id !== own) {
      const renamed = `"${clip(task.title, 60)}" has the id of an earlier task, and became ${id}.`;
      findings.add('DUPLICATE_ID', task.where, `${renamed} Links to ${own} mean the first.`);
    }
    let content: string | undefined;
    holders.set(id, () => (content ??= contentOf(task)));
    ids.set(task, id);
  }
  return ids;
}

/** An id that survives the reordering of a list, which a line number would not. */
function idFromTitle(task: SourceTask, ids: ReadonlyMap<SourceTask, string>): string {
  const text = oneLine(task.title || task.description).normalize();
  const slug = slugify(text, 60);
  const own = slug && text.length <= 60 ? slug : `${slug || 'task'}-${sha256(text).slice(0, 6)}`;
  return asId(typeof task.parent === 'object' ? `${ids.get(task.parent)}/${own}` : own);
}

function contentOf({ where, parent, ...fields }: SourceTask): string {
  return JSON.stringify([fields, typeof parent === 'object' ? parent.where : parent]);
}

/** A task may have only sections, such as its acceptance criteria, and their headings name no task. */
function firstStatementIn(body: string): string {
  const line = body.split('\n').find((one) => /^(?!## ).*\S/.test(one)) ?? '';
  return line.replace(/^\s*[-*] (\[[ x]\] )?/i, '');
}

function wordingOf(task: SourceTask, findings: ImportFindings) {
  const fullTitle = oneLine(storable(task.title));
  const body = storable(task.description).trim();
  const title = titleFrom(fullTitle || firstStatementIn(body)) || titleFrom(oneLine(body));
  // A title that is too long for a list is kept whole at the top of the description.
  const lead = fullTitle === title && body ? '' : fullTitle;
  let description = [lead, body].filter(Boolean).join('\n\n');
  if (Buffer.byteLength(description) > LIMITS.textBytes) {
    const limit = formatBytes(LIMITS.textBytes);
    findings.add(
      'BROKEN_FIELD',
      task.where,
      `its text is over the limit of ${limit}, and was cut.`,
    );
    const { read } = new TextEncoder().encodeInto(description, new Uint8Array(LIMITS.textBytes));
    description = head(description, read);
  }
  return { title, description };
}

function statusAndProblemOf(
  { status: given = '', reason, where }: SourceTask,
  statuses: ReadonlyMap<string, Meaning | 'started'>,
  findings: ImportFindings,
): Pick<IncomingTask, 'status' | 'problem'> {
  const meaning = given.trim() ? (statuses.get(fold(given)) ?? statusNamed(given)) : 'queued';
  const held = (code: string, fallback: string) => ({
    status: 'blocked' as const,
    problem: { code, message: clip(storable(reason ?? fallback), 2000) },
  });
  switch (meaning) {
    case undefined:
      findings.add('UNKNOWN_STATUS', where, `has the unknown status "${given}", and is held back.`);
      return held('UNKNOWN_STATUS', `It was imported with the unknown status "${given}".`);
    case 'deferred':
      return held('DEFERRED', `It was ${given.toLowerCase()} when it was imported.`);
    case 'blocked':
      return held('BLOCKED', `It was ${given.toLowerCase()} when it was imported.`);
    case 'started':
      findings.add('CHANGED_STATUS', where, `was "${given}", and is queued as no worker holds it.`);
      return { status: 'queued', problem: undefined };
    default:
      return { status: meaning, problem: undefined };
  }
}

function priorityOf({ priority: given, where }: SourceTask, findings: ImportFindings): Priority {
  const priority = given?.trim() ? priorityNamed(given) : 'medium';
  if (priority) return priority;
  findings.add('UNKNOWN_PRIORITY', where, `has the unknown priority "${given}", and got medium.`);
  return 'medium';
}

/** A file chooses among the configured checks by name. Anything else there is never run. */
function detailsOf(
  { details = {}, where }: SourceTask,
  { checks, findings }: Translation,
): Details {
  const unknown = details.checks?.find((name) => !checks.includes(name));
  if (unknown !== undefined) {
    const problem = `"${unknown}" is not a check in baton.yaml, so all checks apply.`;
    findings.add('BROKEN_FIELD', where, problem + didYouMean(unknown, checks));
  }
  const hasRoom = Buffer.byteLength(JSON.stringify(details.context ?? {})) <= LIMITS.textBytes;
  if (!hasRoom) {
    const limit = formatBytes(LIMITS.textBytes);
    findings.add('BROKEN_FIELD', where, `its context is over the limit of ${limit}.`);
  }
  const name = (text: string | undefined) => asName(text ?? '') || undefined;
  return {
    ...details,
    type: name(details.type),
    phase: name(details.phase),
    worker_category: name(details.worker_category),
    gate_dependency: name(details.gate_dependency),
    context: hasRoom ? details.context : undefined,
    checks: unknown === undefined ? details.checks : undefined,
  };
}

export function asName(text: string): string {
  return text && clip(oneLine(storable(text)), NAME_LENGTH);
}

/** Long ids that start alike stay distinct, and there is room left to number a duplicate. */
function asId(text: string): string {
  const id = text && oneLine(storable(text));
  return id.length <= 180 ? id : `${head(id, 160)}-${sha256(id).slice(0, 12)}`;
}
