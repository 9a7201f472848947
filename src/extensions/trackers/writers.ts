import { stringify } from 'yaml';
import { groupBy } from '../../kernel/collections.ts';
import { toCsv } from '../../kernel/csv.ts';
import { inlineText, quoted } from '../../kernel/markdown.ts';
import type { ExportRequest } from './schemas.ts';
import type { Details } from './source.ts';

/** A task as a plan file has it. */
export interface ExportedTask extends Details {
  id: string;
  title: string;
  status: string | undefined;
  reason: string | undefined;
  evidence: string | undefined;
  priority: string | undefined;
  after: string[] | undefined;
  parent: string | undefined;
  plan: string | undefined;
  labels: string[] | undefined;
  description: string | undefined;
}

export interface ExportedPlan {
  /** Set if the tasks are all of one plan. Otherwise each names its own. */
  title: string | undefined;
  description: string | undefined;
  tasks: ExportedTask[];
}

/** `baton import` reads back what each of these writes. */
export const WRITERS: Record<ExportRequest['format'], (plan: ExportedPlan) => string> = {
  yaml: (plan) => stringify(plan, { lineWidth: 0, aliasDuplicateObjects: false }),
  json: (plan) => `${JSON.stringify(plan, null, 2)}\n`,
  csv: writeTable,
  markdown: writeChecklist,
};

const USUAL_COLUMNS = [
  'id',
  'title',
  'status',
  'evidence',
  'priority',
  'after',
  'parent',
  'plan',
  'labels',
  'description',
] as const;
const RARE_COLUMNS = [
  'reason',
  'phase',
  'type',
  'worker_category',
  'capabilities',
  'scope',
  'checks',
  'spec_refs',
  'story_refs',
  'gate_dependency',
  'context',
  'kind',
  'accept',
] as const;

function writeTable({ title, tasks }: ExportedPlan): string {
  const used = RARE_COLUMNS.filter((column) => tasks.some((task) => task[column] !== undefined));
  const columns = [...USUAL_COLUMNS, ...used];
  const rows = tasks.map((task) => {
    const { status = 'queued', priority = 'medium', plan = title } = task;
    const filled = { ...task, status, priority, plan };
    return columns.map((column) => cellOf(filled[column]));
  });
  return toCsv(columns, rows);
}

function cellOf(value: ExportedTask[keyof ExportedTask]): string | undefined {
  if (typeof value !== 'object') return value;
  const isPlain = (item: unknown) =>
    typeof item === 'string' && /^[^,;|\s[{]+$/.test(item) && !/^([-–—]|none|n\/a)$/i.test(item);
  return Array.isArray(value) && value.every(isPlain) ? value.join(', ') : JSON.stringify(value);
}

const MARKS: Record<string, string> = { complete: 'x', cancelled: '-' };

function writeChecklist({ title, description, tasks }: ExportedPlan): string {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const children = groupBy(tasks, (task) => byId.get(task.parent ?? ''));
  const listOf = (members: ExportedTask[], margin = ''): string[] =>
    members.flatMap((task) => [
      ...itemOf(task).map((line) => margin + line),
      ...listOf(children.get(task) ?? [], `${margin}  `),
    ]);

  const blocks: string[] = [];
  for (const [plan, members] of unheadedFirst(
    children.get(undefined) ?? [],
    (task) => task.plan ?? title,
  )) {
    if (plan !== undefined) blocks.push(`# ${inlineText(plan)}`);
    if (description) blocks.push(quoted(description));
    for (const [phase, steps] of unheadedFirst(members, (task) => task.phase)) {
      if (phase !== undefined) blocks.push(`## ${inlineText(phase)}`);
      blocks.push(listOf(steps).join('\n'));
    }
  }
  return blocks.map((block) => `${block}\n`).join('\n');
}

/** Tasks without a heading come first, or they would seem to be under the one before. */
function unheadedFirst(
  tasks: ExportedTask[],
  headingOf: (task: ExportedTask) => string | undefined,
) {
  const groups = [...groupBy(tasks, headingOf)];
  return groups.sort(([a], [b]) => Number(b === undefined) - Number(a === undefined));
}

function itemOf({
  id,
  title,
  status,
  evidence,
  priority,
  after,
  labels,
  description,
}: ExportedTask) {
  const mark = MARKS[status ?? ''];
  const facts = { id, status: mark ? undefined : status, evidence, priority, after, labels };
  const notes = Object.entries(facts).flatMap(([name, fact]) => {
    const values = [fact ?? []].flat().map(noteText);
    return values.length > 0 ? `${name}: ${values.join(', ')}` : [];
  });
  const body = description ? quoted(description).split('\n') : [];
  return [
    `- [${mark ?? ' '}] ${inlineText(title)} (${notes.join('; ')})`,
    ...body.map((line) => `  ${line}`),
  ];
}

/** Escapes what would end a note or a value in it. The semicolon of an entity ends neither. */
function noteText(value: string): string {
  return inlineText(value).replace(/[(),]|(?<!&lt|&amp);/g, '\\$&');
}
