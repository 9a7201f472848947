import * as z from 'zod';
import { isRecord } from '../../../kernel/collections.ts';
import { invalidArgument } from '../../../kernel/errors.ts';
import { didYouMean, listSome } from '../../../kernel/text.ts';
import type { ImportFindings } from '../findings.ts';
import type { Source, SourceTask } from '../source.ts';
import { fold, statusNamed } from '../vocabulary.ts';
import { describe, fieldOf, passage, readRecord, records, word, words } from './records.ts';

/** The tag that Task Master gives to a file from before it had tags. */
const DEFAULT_TAG = 'master';

const taskRecord = z.object({
  id: word,
  title: word,
  description: passage,
  details: passage,
  acceptanceCriteria: passage,
  testStrategy: passage,
  status: word,
  priority: word,
  labels: words,
  tags: words,
  dependencies: words,
  subtasks: records,
});
type TaskRecord = z.output<typeof taskRecord>;

export function isTaskMaster(document: unknown): boolean {
  if (!isRecord(document)) return false;
  const tasks = fieldOf(document, 'tasks');
  if (!Array.isArray(tasks)) return Object.values(document).some(hasTasks);
  const uses = (...fields: string[]) =>
    tasks.some((task) => isRecord(task) && fields.some((field) => field in task));
  if (fieldOf(document, 'title') !== undefined || uses('after', 'scope', 'checks')) return false;
  return uses('details', 'testStrategy', 'dependencies', 'subtasks') || 'meta' in document;
}

/** Each tag is a source of its own, as ids repeat from one tag to the next. */
export function readTaskMaster(
  document: unknown,
  findings: ImportFindings,
  wanted?: string,
): Source[] {
  const isTagged = isRecord(document) && !hasTasks(document);
  const tags = Object.entries(isTagged ? document : { [DEFAULT_TAG]: document });
  const chosen = wanted === undefined ? tags : [findTag(tags, wanted)];
  return chosen.flatMap(([tag, content]) => {
    const entries = fieldOf(content, 'tasks');
    if (!Array.isArray(entries)) {
      if (tag !== '$schema') findings.add('BROKEN_RECORD', tag, 'is a tag with no list of tasks.');
      return [];
    }
    const description = fieldOf(fieldOf(content, 'metadata'), 'description');
    return {
      name: tag,
      description: typeof description === 'string' ? description : undefined,
      tasks: entries.flatMap((entry, index) => readFamily(entry, tag, index, findings)),
    };
  });
}

function hasTasks(content: unknown): boolean {
  return Array.isArray(fieldOf(content, 'tasks'));
}

function findTag(tags: [string, unknown][], wanted: string): [string, unknown] {
  const match =
    tags.find(([tag]) => tag === wanted) ?? tags.find(([tag]) => fold(tag) === fold(wanted));
  if (match) return match;
  const names = tags.map(([tag]) => tag);
  const advice = `It has: ${listSome(names, 20)}.${didYouMean(wanted, names)}`;
  throw invalidArgument('tag', `the file has no tag "${wanted}". ${advice}`);
}

function readFamily(
  entry: unknown,
  tag: string,
  index: number,
  findings: ImportFindings,
): SourceTask[] {
  const position = `${tag}, task ${index + 1}`;
  const record = readRecord(taskRecord, entry, { where: position, findings });
  if (!record) return [];
  const parent = toTask(record, record.id, record.id ? `${tag}/${record.id}` : position);

  const subrecords = (record.subtasks ?? []).flatMap((subtask, number) => {
    const where = `${parent.where}, subtask ${number + 1}`;
    return readRecord(taskRecord, subtask, { where, findings }) ?? [];
  });
  const siblings = new Set(subrecords.map(({ id }) => id));
  const inFull = (id: string) => (id.includes('.') ? id : `${record.id ?? index + 1}.${id}`);
  const subtasks = subrecords.map((subrecord, number) => {
    const id = inFull(subrecord.id ?? String(number + 1));
    const subtask = toTask(subrecord, id, `${tag}/${id}`);
    subtask.parent = parent;
    subtask.priority ??= parent.priority;
    subtask.after = subtask.after.map((needed) => (siblings.has(needed) ? inFull(needed) : needed));
    holdIfLeftOver(subtask, parent, findings);
    return subtask;
  });
  return [parent, ...subtasks];
}

function toTask(record: TaskRecord, id: string | undefined, where: string): SourceTask {
  return {
    id,
    where,
    title: record.title ?? '',
    description: describe(record.description, {
      Details: record.details,
      'Acceptance criteria': record.acceptanceCriteria,
      'Test strategy': record.testStrategy,
    }),
    status: record.status,
    priority: record.priority,
    labels: record.labels ?? record.tags,
    after: record.dependencies ?? [],
  };
}

/** Task Master never offers the open subtasks of a finished task, so nobody expects them done. */
function holdIfLeftOver(subtask: SourceTask, parent: SourceTask, findings: ImportFindings): void {
  const status = statusNamed(subtask.status ?? 'pending');
  const isOpen = status === 'queued' || status === 'started';
  if (!isOpen || statusNamed(parent.status ?? 'pending') !== 'complete') return;
  findings.add('CHANGED_STATUS', subtask.where, 'is open under a finished task, and was deferred.');
  subtask.status = 'deferred';
  subtask.reason = 'It was left open when its parent was finished.';
}
