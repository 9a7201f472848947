import { basename } from 'node:path';
import * as z from 'zod';
import { parseYaml } from '../../../kernel/documents.ts';
import { messageOf } from '../../../kernel/errors.ts';
import type { ImportFindings } from '../findings.ts';
import type { Source, SourceTask } from '../source.ts';
import { statusNamed } from '../vocabulary.ts';
import { contextOf, describe, readRecord, word, wordList, words } from './records.ts';

export interface TaskFile {
  path: string;
  text: string;
  /** What the folder that it is in says of it. */
  standing?: 'complete' | 'draft' | 'archived' | undefined;
}

const FRONT_MATTER = /^\s*---[ \t]*\n([\s\S]*?)\n---[ \t]*(?:\n|$)/;
const MARKER = /^[ \t]*<!-- (?:SECTION:\w+|AC|DOD|COMMENTS?):(?:BEGIN|END) -->[ \t]*\n?/gm;

const frontMatter = z.object({
  id: word,
  title: word,
  status: word,
  priority: word,
  type: word,
  milestone: word,
  assignee: words,
  labels: wordList,
  dependencies: wordList,
  parent_task_id: word,
  references: words,
  documentation: words,
  onStatusChange: word,
});

export function isBacklogTask(text: string): boolean {
  const fields = FRONT_MATTER.exec(text)?.[1] ?? '';
  return /^id *:/im.test(fields) && /^status *:/im.test(fields) && !/^tasks *:/im.test(fields);
}

export async function readBacklog(
  files: Iterable<TaskFile>,
  findings: ImportFindings,
): Promise<Source> {
  const tasks: SourceTask[] = [];
  for (const file of files) {
    const task = await readTask(file, findings);
    if (task) tasks.push(task);
  }
  const ids = new Map(tasks.toReversed().map(({ id = '' }) => [numberOf(id), id]));
  const stated = new Set(tasks.map(({ id }) => id));
  const resolve = (link: string) => (stated.has(link) ? link : (ids.get(numberOf(link)) ?? link));
  for (const task of tasks) {
    task.after = task.after.map(resolve);
    if (typeof task.parent === 'string') task.parent = resolve(task.parent);
  }
  return { name: undefined, title: 'Backlog', tasks };
}

/** Links keep the prefix and padding of the day when they were made. Drafts count separately. */
function numberOf(id: string): string {
  const number = /^\D*(\d[\d.]*)$/.exec(id)?.[1]?.replace(/\b0+(?=\d)/g, '');
  if (number === undefined) return id;
  return /^draft/i.test(id) ? `draft ${number}` : number;
}

async function readTask({ path, text, standing }: TaskFile, findings: ImportFindings) {
  const match = FRONT_MATTER.exec(text);
  if (!match) {
    const isTask = /^[a-z]+-\d/i.test(basename(path)) || text.trimStart().startsWith('---');
    findings.add(
      isTask ? 'BROKEN_RECORD' : 'NOT_WORK',
      path,
      'has no front matter between --- lines.',
    );
    return undefined;
  }
  const data = await parseFrontMatter(match[1] ?? '', path, findings);
  const record =
    data === undefined ? undefined : readRecord(frontMatter, data, { where: path, findings });
  if (!record) return undefined;

  const id = record.id ?? /^[a-z]+-\d+(\.\d+)*/i.exec(basename(path))?.[0];
  const where = id ?? path;
  if (record.onStatusChange) findings.add('COMMAND', where, 'has an onStatusChange command.');
  const body = text.slice(match[0].length).replace(MARKER, '');
  const { type, milestone, assignee } = record;
  return {
    id,
    where,
    title: record.title ?? '',
    description: describe(body.replace(/^\s*## Description[ \t]*\n/i, ''), {
      References: record.references,
      Documentation: record.documentation,
    }),
    status: statusOf(record.status, standing),
    priority: record.priority,
    labels: record.labels,
    after: record.dependencies ?? [],
    parent: record.parent_task_id,
    details: contextOf({ type, milestone, assignee }),
  } satisfies SourceTask;
}

function statusOf(status: string | undefined, standing: TaskFile['standing']) {
  const meaning = statusNamed(status ?? '');
  const isOver = meaning === 'complete' || meaning === 'cancelled';
  return isOver ? status : (standing ?? status);
}

async function parseFrontMatter(
  text: string,
  path: string,
  findings: ImportFindings,
): Promise<unknown> {
  const parse = (yaml: string) => parseYaml(`\n${yaml}`, 'Its front matter', { keepsDigits: true });
  try {
    return await parse(text);
  } catch (error) {
    const repaired = await parse(quoteValues(text)).catch(() => undefined);
    if (repaired === undefined) findings.add('BROKEN_RECORD', path, messageOf(error));
    else findings.add('REPAIRED', path, 'has front matter that is valid only with quotes added.');
    return repaired;
  }
}

/** Backlog.md has written `@name` and titles with a colon without the quotes that YAML needs. */
function quoteValues(yaml: string): string {
  const quoteLine = (line: string) => {
    const [, lead, value] = /^(\w+: +| *- +)(\S.*)$/.exec(line.trimEnd()) ?? [];
    if (lead === undefined || value === undefined || /^["'>|]/.test(value)) return line;
    if (value.startsWith('[') && !lead.startsWith('title')) {
      return lead + value.replace(/(?<=[[,] ?)@[^,\]]*/g, (name) => JSON.stringify(name.trim()));
    }
    return /^[@`*[{%]|: /.test(value) ? lead + JSON.stringify(value) : line;
  };
  return yaml.split('\n').map(quoteLine).join('\n');
}
