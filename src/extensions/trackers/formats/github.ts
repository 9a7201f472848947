import * as z from 'zod';
import { isRecord } from '../../../kernel/collections.ts';
import type { ImportFindings } from '../findings.ts';
import type { Source, SourceTask } from '../source.ts';
import { fold, priorityNamed } from '../vocabulary.ts';
import { contextOf, fieldOf, readRecord, word } from './records.ts';

/** How many issues `gh issue list` gives unless it is told otherwise. */
const DEFAULT_LIMIT = 30;

const PROSE_LINK = /\b(?:blocked by|depends on)[\s:*_-]{0,10}((?:#\d+\b(?:\s|,|&|and\b){0,10})+)/gi;
const PRIORITY_LABEL = /^(?:prio(?:rity)?\W*(.+)|(.+?)\W?priority|(p\d\b.*))$/i;

const reference = z.object({ number: word, url: word, state: word });
type Reference = z.output<typeof reference>;

const references = z.array(reference).optional();

const issue = z.object({
  number: word,
  title: word,
  body: word,
  state: word,
  stateReason: word,
  url: word,
  html_url: word,
  labels: z
    .array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]))
    .optional(),
  assignees: z.array(z.object({ login: word })).optional(),
  milestone: z.object({ title: word }).optional(),
  parent: reference.optional(),
  blockedBy: references,
  blocking: references,
  subIssues: references,
});
type Issue = z.output<typeof issue>;

export function isIssue(record: unknown): boolean {
  return fieldOf(record, 'number') !== undefined && fieldOf(record, 'tasks') === undefined;
}

/** Reads `gh issue list --json`, with whichever fields were asked for. */
export function readGithub(entries: unknown[], findings: ImportFindings): Source {
  const issues = entries.flatMap((entry, index) => {
    const number = fieldOf(entry, 'number');
    const where = typeof number === 'number' ? `#${number}` : `issue ${index + 1} of the list`;
    const record = readRecord(issue, withoutConnections(entry), { where, findings });
    if (!record) return [];
    if (!fieldOf(entry, 'pull_request'))
      return [{ ...record, url: record.html_url ?? record.url, where }];
    findings.add('NOT_WORK', where, 'is a pull request.');
    return [];
  });
  const repository = repositoryOf(issues[0]?.url);
  const idOf = ({ number = '', url }: Reference) => {
    const own = repositoryOf(url) ?? repository;
    return own === repository || repository === undefined ? number : `${own}#${number}`;
  };
  const pairs = issues.map((record) => ({ record, task: toTask(record, idOf(record)) }));
  const tasks = new Map(pairs.map(({ task }) => [task.id, task]));

  for (const { record, task } of pairs) {
    for (const blocker of record.blockedBy ?? []) {
      const isMet = !tasks.has(idOf(blocker)) && fold(blocker.state ?? '') === 'closed';
      if (isMet)
        findings.add('IDLE_LINK', task.where, `waited for #${blocker.number}, which is closed.`);
      else task.after.push(idOf(blocker));
    }
    if (record.parent) task.parent = idOf(record.parent);
    for (const blocked of record.blocking ?? []) tasks.get(idOf(blocked))?.after.push(idOf(record));
    for (const subIssue of record.subIssues ?? []) {
      const child = tasks.get(idOf(subIssue));
      const code = fold(subIssue.state ?? '') === 'closed' ? 'IDLE_LINK' : 'DANGLING_LINK';
      if (child) child.parent ??= task.id;
      else
        findings.add(
          code,
          task.where,
          `has the sub-issue #${subIssue.number}, which is not in the list.`,
        );
    }
    const stated = new Set(record.blockedBy?.map(idOf));
    task.inferred = linksInProse(record.body ?? '').filter((id) => !stated.has(id));
  }
  const warning =
    entries.length === DEFAULT_LIMIT
      ? `gh lists ${DEFAULT_LIMIT} open issues by default. For all, add --state all --limit 10000.`
      : undefined;
  const oldestFirst = pairs.sort((a, b) => Number(a.record.number) - Number(b.record.number));
  return {
    name: repository,
    title: 'GitHub issues',
    tasks: oldestFirst.map(({ task }) => task),
    warning,
  };
}

/** GraphQL wraps a list as `{nodes: […]}`. */
function withoutConnections(entry: unknown): unknown {
  if (!isRecord(entry)) return entry;
  const fields = Object.entries(entry).map(([key, value]) => [
    key,
    fieldOf(value, 'nodes') ?? value,
  ]);
  return Object.fromEntries(fields);
}

function repositoryOf(url: string | undefined): string | undefined {
  return /\/([^/]+\/[^/]+)\/issues\/\d+$/.exec(url ?? '')?.[1];
}

function toTask(record: Issue & { where: string }, id: string): SourceTask {
  const { where, title = '', body = '', state = 'open', stateReason = '', labels = [] } = record;
  const isDropped =
    fold(state) === 'closed' && ['notplanned', 'duplicate'].includes(fold(stateReason));
  const priorities = labels.map((label) => PRIORITY_LABEL.exec(label)?.slice(1).find(Boolean));
  return {
    id,
    where,
    title,
    description: body,
    status: isDropped ? 'cancelled' : state,
    priority: priorities.find((priority) => priority && priorityNamed(priority)),
    labels,
    after: [],
    details: contextOf({
      url: record.url,
      milestone: record.milestone?.title,
      assignees: record.assignees?.flatMap(({ login }) => login ?? []),
    }),
  };
}

function linksInProse(body: string): string[] {
  const outsideCode = body.split('```').filter((_part, index) => index % 2 === 0);
  const prose = outsideCode.join('\n').replace(/\b(?:not|no longer) blocked by/gi, '');
  return [...prose.matchAll(PROSE_LINK)].flatMap(([, numbers]) => numbers?.match(/\d+/g) ?? []);
}
