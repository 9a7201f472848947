import { basename, posix } from 'node:path';
import {
  blocks,
  bullets,
  markdownLink,
  markdownTable,
  maskedCode,
  maskedText,
} from '../../../kernel/markdown.ts';
import { plural } from '../../../kernel/text.ts';
import { DASHBOARD_MARK } from '../../../repo/own-files.ts';
import { BUDGETS } from '../enforcement/budget.ts';
import { type ScaledWriter, writeWithin } from '../scaled-writer.ts';
import type { Excerpt } from './carried-over.ts';
import type { DashboardFacts } from './gathering.ts';
import { logCountSentence } from './staleness.ts';

export function isGenerated(text: string): boolean {
  return text.startsWith(DASHBOARD_MARK);
}

/** It holds no time of its own, so writing it again changes nothing unless the work has changed. */
export function dashboardText(facts: DashboardFacts): string {
  const { project, archive } = facts;
  return writeWithin(BUDGETS.dashboard, (writer) =>
    blocks(
      DASHBOARD_MARK,
      `# Handoff Dashboard${project ? `: ${maskedText(project, 60)}` : ''}`,
      'Read-only. Write to your session log, a branch handoff or a memory instead: see ' +
        '[the session protocol](SESSION-PROTOCOL.md).',
      archive && `Earlier history is in ${linkTo(archive.path)}, and \`baton search\` finds it.`,
      '## Active Work',
      activeWork(facts, writer) || 'Nothing is under way.',
      '## Needs a Person',
      needsPerson(facts, writer) || 'Nothing is known to be waiting.',
      '## Recent Sessions',
      recentSessions(facts, writer) || 'There are no session logs yet.',
      '## Key ADRs',
      writer.list(facts.records, 8, ({ path, title, status }) =>
        [linkTo(path, writer.words(title, 120)), status && `(${writer.words(status, 30)})`]
          .filter(Boolean)
          .join(' '),
      ) || 'No architecture decision records were found.',
      '## Protocol Compliance',
      compliance(facts, writer) || 'There are no logs to audit yet.',
    ),
  );
}

function linkTo(path: string, label = maskedCode(path)): string {
  return markdownLink(label, posix.relative('.agents', path));
}

function table(header: string[], rows: string[][], writer: ScaledWriter, most: number): string {
  const shown = writer.some(rows, most);
  const rest = rows.length - shown.length;
  return blocks(rows.length > 0 && markdownTable(header, shown), rest > 0 && `…and ${rest} more.`);
}

function activeWork(
  { queue, branches, archive, carriedOver }: DashboardFacts,
  writer: ScaledWriter,
): string {
  const counts = Object.entries(queue?.tally.byStatus ?? {})
    .filter(([, count]) => count > 0)
    .map(([status, count]) => `${count} ${status.replace('_', ' ')}`);
  const tasks = (queue?.tasks ?? []).map(({ task_id, title, status, reason }) => [
    writer.words(task_id, 60),
    writer.words(title, 120),
    status === 'queued' ? 'ready' : status.replace('_', ' '),
    writer.words(reason ?? '', 120),
  ]);
  const rows = branches.map(({ name, date, news }) => [
    writer.code(name, 100),
    date,
    writer.words(news, 160),
  ]);
  return blocks(
    counts.length > 0 && `Tasks: ${counts.join(', ')}. \`baton status\` has the live state.`,
    table(['Task', 'Title', 'Status', 'Why'], tasks, writer, 35),
    table(['Open branch', 'Changed', 'Latest'], rows, writer, 20),
    ...carriedOver.map((excerpt) =>
      blocks(
        `### ${writer.words(excerpt.title || 'Notes', 80)} (as archived on ${archive?.date})`,
        excerptText(excerpt, writer),
      ),
    ),
  );
}

function excerptText(excerpt: Excerpt, writer: ScaledWriter): string {
  if ('items' in excerpt) return writer.list(excerpt.items, 12, (item) => writer.words(item, 240));
  const cells = (row: string[]) => row.map((cell) => writer.words(cell, 100));
  return table(cells(excerpt.header), excerpt.rows.map(cells), writer, 15);
}

function needsPerson({ queue, branches }: DashboardFacts, writer: ScaledWriter): string {
  const decisions = (queue?.decisions ?? []).toSorted((one, other) =>
    other.level.localeCompare(one.level),
  );
  const stopped = branches.flatMap(({ name, stoppage }) => (stoppage ? { name, stoppage } : []));
  return blocks(
    writer.list(
      decisions,
      15,
      ({ id, level, summary }) => `${maskedText(id, 40)} (${level}): ${writer.words(summary, 200)}`,
    ),
    decisions.length > 0 && 'Answer these with `baton inbox`.',
    writer.list(
      stopped,
      10,
      ({ name, stoppage }) => `${writer.code(name, 100)} ${writer.words(stoppage, 200)}`,
    ),
  );
}

function recentSessions({ logs, logsTotal }: DashboardFacts, writer: ScaledWriter): string {
  if (logs.length === 0) return '';
  const rows = logs
    .slice(0, 5)
    .map(({ path, log }) => [
      linkTo(path, writer.words(log?.title ?? basename(path), 80)),
      log?.date ?? '',
      writer.words(log?.branch ?? '', 60),
      writer.words(log?.summary ?? log?.objective ?? '', 200),
    ]);
  return blocks(
    markdownTable(['Session', 'Date', 'Branch', 'Outcome'], rows),
    logCountSentence(logsTotal),
  );
}

function compliance({ logs }: DashboardFacts, writer: ScaledWriter): string {
  if (logs.length === 0) return '';
  const failing = logs.filter(({ ok }) => !ok);
  const lines = writer.some(failing, 5).map(({ path, problems }) => {
    const lacks = problems.map((problem) => problem.code.replaceAll('_', ' '));
    return `${writer.code(basename(path), 100)}: ${lacks.join(', ')}`;
  });
  return blocks(
    `Of the last ${plural(logs.length, 'log')}, ${logs.length - failing.length} passed. \`baton lint-logs\` has the details.`,
    bullets(lines),
  );
}
