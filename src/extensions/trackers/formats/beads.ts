import * as z from 'zod';
import { isRecord } from '../../../kernel/collections.ts';
import { nestsTooDeep } from '../../../kernel/documents.ts';
import { clip, plural } from '../../../kernel/text.ts';
import type { ImportFindings } from '../findings.ts';
import type { Memory, Source, SourceTask } from '../source.ts';
import { fold, statusNamed } from '../vocabulary.ts';
import {
  contextOf,
  describe,
  fieldOf,
  passage,
  readRecord,
  records,
  word,
  words,
} from './records.ts';

const NOT_WORK_TYPES = new Set(['message', 'molecule', 'gate', 'agent', 'convoy', 'rig']);
const BLOCKING_TYPES = new Set(['blocks', 'blockedby', 'waitsfor']);

const bead = z.object({
  _type: word,
  key: word,
  value: word,
  id: word,
  title: word,
  description: passage,
  design: passage,
  acceptance_criteria: passage,
  notes: passage,
  close_reason: word,
  status: word,
  priority: word,
  issue_type: word,
  assignee: word,
  external_ref: word,
  labels: words,
  parent: word,
  ephemeral: z.boolean().optional(),
  is_template: z.boolean().optional(),
  defer_until: word,
  created_at: word,
  updated_at: word,
  comments: z.array(z.object({ author: word, text: word })).optional(),
  dependencies: records,
});
type Bead = z.output<typeof bead> & { where: string };

type WorkIds = ReadonlySet<string | undefined>;

/** `bd show --json` gives the other issue in place of the link, hence the second pair of names. */
const link = z.object({ depends_on_id: word, type: word, id: word, dependency_type: word });

export function isBead(record: unknown): boolean {
  return ['issue_type', '_type'].some((field) => fieldOf(record, field) !== undefined);
}

/** Whether there is a whole object on each line, allowing for some lines that are broken. */
export function isJsonLines(text: string): boolean {
  const lines = text.split('\n', 50).filter((line) => line.trim() !== '');
  const hasLayout = lines.some((line) => /^\s*[[{]\s*$/.test(line)) || /^\s*\[/.test(text);
  if (lines.length < 2 || hasLayout) return false;
  const objects = lines.map(parseLine).filter(isRecord);
  // A plan on one line may have a comment above or below it.
  const isPlan = /^\s*\{\s*"tasks"/.test(text) || objects.some(({ tasks }) => Array.isArray(tasks));
  return objects.length * 3 >= lines.length && !isPlan;
}

function parseLine(line: string): unknown {
  try {
    return nestsTooDeep(line) ? undefined : JSON.parse(line.trim());
  } catch {
    return undefined;
  }
}

/** Reads the lines of `bd export`, or the parsed list of `bd list --json`. */
export function readBeads(
  input: string | unknown[],
  name: string,
  findings: ImportFindings,
): Source {
  const tasks: SourceTask[] = [];
  const memories: Memory[] = [];
  const notWork = new Set<string>();
  const beads = latestVersions(readRecords(input, findings), findings);
  const work = new Set(beads.filter((record) => !kindIfNotWork(record)).map(({ id }) => id));
  for (const record of beads) {
    const { id, where, key, value, dependencies = [] } = record;
    const kind = kindIfNotWork(record);
    if (fold(record._type ?? '') === 'memory') {
      if (key && value) memories.push({ key, text: value });
      else findings.add('BROKEN_RECORD', where, 'is a memory without a key or a value.');
    } else if (kind) {
      const links = dependencies.length > 0 ? `, with ${plural(dependencies.length, 'link')}` : '';
      findings.add('NOT_WORK', where, `is ${kind}${links}.`);
      if (id) notWork.add(id);
    } else {
      tasks.push(toTask(record, work, findings));
    }
  }
  const warning = /(^|[\\/])\.beads[\\/]/.test(name)
    ? `${name} can lag behind the beads database. For the latest: bd export | baton import -`
    : undefined;
  return { name: undefined, title: 'beads', tasks, memories, notWork, warning };
}

function readRecords(input: string | unknown[], findings: ImportFindings): Bead[] {
  const read = (data: unknown, position: string) => {
    const id = fieldOf(data, 'id');
    const where = typeof id === 'string' && id.trim() ? id : position;
    const record = readRecord(bead, data, { where, findings });
    return record ? [{ ...record, where }] : [];
  };
  if (Array.isArray(input))
    return input.flatMap((data, index) => read(data, `record ${index + 1}`));
  return input.split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    const data = parseLine(line);
    if (data !== undefined) return read(data, `line ${index + 1}`);
    findings.add('BROKEN_RECORD', `line ${index + 1}`, `is not JSON: ${clip(line, 60)}`);
    return [];
  });
}

/** A merge in git can leave two versions of one issue. Two issues with one id differ in their age. */
function latestVersions(beads: Bead[], findings: ImportFindings): Bead[] {
  const latest = new Map<string | Bead, Bead>();
  const updated = (record: Bead) => Date.parse(record.updated_at ?? '') || 0;
  for (const record of beads) {
    const key = record.id && record.created_at ? `${record.id} ${record.created_at}` : record;
    const other = latest.get(key);
    if (other) findings.add('REPEATED_RECORD', record.where, 'is there twice; the newer counts.');
    if (!other || updated(record) >= updated(other)) latest.set(key, record);
  }
  return [...latest.values()];
}

function kindIfNotWork({ _type, status, ephemeral, is_template, issue_type }: Bead) {
  if (fold(status ?? '') === 'tombstone') return 'deleted';
  if (ephemeral) return 'ephemeral';
  if (is_template) return 'a template';
  if (_type && fold(_type) !== 'issue') return `of the type ${_type}`;
  return NOT_WORK_TYPES.has(fold(issue_type ?? '')) ? `of the type ${issue_type}` : undefined;
}

function toTask(record: Bead, work: WorkIds, findings: ImportFindings): SourceTask {
  const { id, where, status, priority, labels, issue_type, assignee, external_ref } = record;
  const { after, parent, related } = linksOf(record, work, findings);
  const isPutOff =
    statusNamed(status ?? 'open') === 'queued' && Date.parse(record.defer_until ?? '') > Date.now();
  return {
    id,
    where,
    title: record.title ?? '',
    description: describe(record.description, {
      Design: record.design,
      'Acceptance criteria': record.acceptance_criteria,
      Notes: record.notes,
      Comments: record.comments?.map(({ author, text }) =>
        [author, text].filter(Boolean).join(': '),
      ),
      Outcome: fold(record.close_reason ?? '') === 'closed' ? undefined : record.close_reason,
    }),
    status: isPutOff ? 'deferred' : status,
    reason: isPutOff ? `It was deferred until ${record.defer_until}.` : undefined,
    priority,
    labels,
    after,
    parent,
    details: contextOf({ issue_type, assignee, external_ref, related }),
  };
}

function linksOf(
  { dependencies = [], parent, where }: Bead,
  work: WorkIds,
  findings: ImportFindings,
) {
  const after: string[] = [];
  const related: string[] = [];
  const parents = new Set(parent ? [parent] : []);
  for (const entry of dependencies) {
    const read = readRecord(link, typeof entry === 'string' ? { id: entry } : entry, {
      where,
      findings,
    });
    if (!read) continue;
    const target = read.depends_on_id ?? read.id;
    const type = read.type ?? read.dependency_type ?? 'blocks';
    if (!target) {
      findings.add('BROKEN_FIELD', where, 'has a link without depends_on_id.');
    } else if (BLOCKING_TYPES.has(fold(type))) {
      after.push(target);
    } else if (fold(type) === 'parentchild') {
      parents.add(target);
    } else if (fold(type) === 'conditionalblocks') {
      findings.add('UNSUPPORTED_LINK', where, `is to run only if ${target} fails.`);
    } else {
      findings.add('IDLE_LINK', where, `has a ${type} link to ${target}, kept in its context.`);
      related.push(`${type} ${target}`);
    }
  }
  const [kept, ...others] = [...parents].sort((a, b) => Number(work.has(b)) - Number(work.has(a)));
  for (const other of others)
    findings.add('UNSUPPORTED_LINK', where, `has a second parent, ${other}.`);
  return { after, related, parent: kept };
}
