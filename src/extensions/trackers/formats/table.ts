import { taskFields } from '../../../core/tasks/api.ts';
import { unguardCell } from '../../../kernel/csv.ts';
import { nestsTooDeep } from '../../../kernel/documents.ts';
import { invalid } from '../../../kernel/errors.ts';
import { clip, listSome, nearest } from '../../../kernel/text.ts';
import type { ImportFindings } from '../findings.ts';
import type { Source, SourceTask } from '../source.ts';
import { fold, spellings } from '../vocabulary.ts';
import { readPlannedTask } from './plan-file.ts';
import { fieldOf, splitList } from './records.ts';
import { splitRows } from './table-rows.ts';

const DELIMITERS = [',', ';', '\t', '|'];

/** How far down the header may be, below titles and notes. */
const HEADER_WITHIN = 30;

/** The plan file's fields, with what spreadsheets and other trackers call them. */
const COLUMNS = spellings({
  id: 'key, issue key, task id, ticket, ticket id, number, no, nr, #, ref',
  title: 'task, tasks, name, summary, task name, task title, subject, item, to do, what',
  description: 'details, detail, body, notes, note, desc',
  acceptance_criteria: 'acceptance, criteria, done when, definition of done',
  status: 'state',
  done: 'complete, completed',
  reason: 'blocked reason',
  evidence: 'baton evidence',
  priority: 'prio',
  after: 'dependencies, dependency, depends on, depends, deps, blocked by, predecessors, requires',
  parent: 'parent id, parent key, parent task, parent issue, subtask of',
  labels: 'label, tags, tag',
  plan: 'plan title',
  phase: 'section',
  type: 'task type',
  worker_category: 'worker',
  capabilities: 'capability',
  scope: 'globs',
  checks: 'check names',
  spec_refs: 'specs',
  story_refs: 'stories',
  gate_dependency: 'gate',
  context: 'context json',
});

const LISTS = new Set([
  'after',
  'labels',
  'capabilities',
  'scope',
  'checks',
  'spec_refs',
  'story_refs',
]);
const PASSAGES = new Set(['description', 'acceptance_criteria']);

interface Header {
  /** Counted from 0. */
  line: number;
  delimiter: string;
  /** How many of its columns Baton knows. */
  known: number;
}

/** The line and delimiter that give the most known columns, one of which names the task. */
export function findHeader(text: string): Header | undefined {
  let best: Header | undefined;
  for (const [line, content] of text.split('\n', HEADER_WITHIN).entries()) {
    for (const delimiter of DELIMITERS) {
      const cells = content
        .split(delimiter, 1000)
        .map((cell) => fieldNamed(cell.replaceAll('"', '')));
      const fields = new Set(cells.filter(Boolean));
      const namesTask = fields.has('title') || fields.has('description');
      // A line with one word may be a title above the header, and a colon makes it YAML.
      if (!namesTask || (fields.size === 1 && content.includes(':'))) continue;
      const known = fields.size + (cells.length > 1 ? 0.5 : 0);
      if (known > (best?.known ?? 0) && (best?.known ?? 0) < 2) best = { line, delimiter, known };
    }
  }
  return best && { ...best, known: Math.floor(best.known) };
}

function fieldNamed(heading: string) {
  return COLUMNS.get(fold(heading.slice(0, 100).replace(/\(.*\)/, '')));
}

/** Reads CSV or TSV. A column that Baton does not know is kept in each task's context. */
export function readTable(text: string, name: string, findings: ImportFindings): Source {
  const header = findHeader(text);
  const lines = text.split('\n', header?.line ?? 1);
  const start = lines.reduce((offset, line) => offset + line.length + 1, 0);
  const [headings, ...rows] = header ? splitRows(text.slice(start), header.delimiter) : [];
  if (!header || !Array.isArray(headings)) {
    const problem = `has no header with a "title" column; it starts with: ${clip(lines[0] ?? '', 80)}`;
    throw invalid(
      'UNKNOWN_FORMAT',
      `${name} ${problem}. Name the column that holds the tasks "title".`,
    );
  }
  for (const [index, line] of lines.entries()) {
    const isSaid = /[\p{L}\p{N}]/u.test(line) && !/^"?sep=/i.test(line);
    if (isSaid) findings.add('NOT_WORK', `row ${index + 1}`, `is above the header: ${line}`);
  }

  const columns = columnsOf(headings, findings);
  const repeatedHeader = headings.join();
  const tasks = rows.flatMap((row, index): SourceTask[] => {
    const where = `row ${header.line + index + 2}`;
    if (typeof row === 'string') {
      findings.add('BROKEN_RECORD', where, `has a quote that is not closed: ${row}`);
      return [];
    }
    const isFiller = row.every((cell) => /^[\s:-]*$/.test(cell));
    if (isFiller || row.join() === repeatedHeader) return [];
    const extra = row.slice(headings.length).filter(Boolean);
    if (extra.length > 0) {
      const advice = `Put quotes around text that holds "${header.delimiter}".`;
      findings.add(
        'BROKEN_RECORD',
        where,
        `has more cells than the header: ${listSome(row, 8)}. ${advice}`,
      );
      return [];
    }
    const task = readPlannedTask(recordOf(columns, row), where, findings)?.task;
    return task ? [task] : [];
  });
  return { name: undefined, tasks };
}

interface Column {
  heading: string;
  field: string | undefined;
}

/** Of two columns for a field with one value, such as Title and Name, the field's own name wins. */
function columnsOf(headings: string[], findings: ImportFindings): Column[] {
  const taken = new Set(headings.map(fold));
  return headings.map((heading, index) => {
    const field = fieldNamed(heading);
    const meant = field
      ? undefined
      : nearest(heading, ['dependencies', 'depends on', 'priority', 'status']);
    if (meant)
      findings.add(
        'BROKEN_FIELD',
        'the header',
        `"${heading}" is not a column. Did you mean "${meant}"?`,
      );
    if (!field) return { heading: heading || `column ${index + 1}`, field };
    const isFree = fold(heading) === fold(field) || !taken.has(fold(field));
    taken.add(fold(field));
    return {
      heading,
      field: isFree || LISTS.has(field) || PASSAGES.has(field) ? field : undefined,
    };
  });
}

function recordOf(columns: Column[], row: string[]): Record<string, unknown> {
  const values = new Map<string, string>();
  const lists = new Map<string, unknown[]>();
  const others = new Map<string, string>();
  for (const [index, { heading, field }] of columns.slice(0, row.length).entries()) {
    // A spreadsheet keeps leading zeros by saving 007 as ="007".
    const cell = unguardCell((row[index] ?? '').trim().replace(/^="([^"]*)"$/, '$1'));
    if (cell === '') continue;
    if (field === undefined) others.set(heading, cell);
    else if (LISTS.has(field)) {
      const list = lists.get(field) ?? [];
      for (const item of itemsOf(cell, field)) list.push(item);
      lists.set(field, list);
    } else
      values.set(
        field,
        values.has(field) && PASSAGES.has(field) ? `${values.get(field)}\n\n${cell}` : cell,
      );
  }
  const { done, context, ...fields } = Object.fromEntries(values);
  const stated = context === undefined ? {} : (parseCell(context) ?? { context });
  return {
    // Some trackers fill the column with the day on which the task was finished.
    status: done && /^\d+[-/.]\d/.test(done) ? 'done' : done,
    ...fields,
    ...Object.fromEntries(lists),
    ...liftOwnColumns(Object.fromEntries(others), stated),
  };
}

/** Other tools' tables have columns named kind and accept too, so only the value shows Baton's. */
function liftOwnColumns(others: Record<string, unknown>, stated: object) {
  const kind = taskFields.kind.safeParse(fold(String(fieldOf(others, 'kind')))).data;
  const cell = parseCell(String(fieldOf(others, 'accept')));
  const accept = Array.isArray(cell) ? cell : undefined;
  const isLifted = (column: string) =>
    (fold(column) === 'kind' && kind) || (fold(column) === 'accept' && accept);
  const rest = Object.entries(others).filter(([column]) => !isLifted(column));
  return { kind, accept, context: { ...Object.fromEntries(rest), ...stated } };
}

function itemsOf(cell: string, field: string): unknown[] {
  const parsed = parseCell(cell);
  if (Array.isArray(parsed)) return parsed;
  if (/^(?:[-–—]|none|n\/a)$/i.test(cell)) return [];
  // `T1 T2` is two ids, where `Write docs` is one task's title.
  const isIds = (item: string) =>
    field === 'after' && item.split(/\s+/).every((part) => /\d/.test(part));
  return splitList(cell).flatMap((item) => (isIds(item) ? item.split(/\s+/) : item));
}

/** A list or an object that is written as JSON, which an export does where commas would mislead. */
function parseCell(cell: string): object | undefined {
  try {
    return /^[[{]/.test(cell) && !nestsTooDeep(cell) ? JSON.parse(cell) : undefined;
  } catch {
    return undefined;
  }
}
