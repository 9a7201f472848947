import {
  COUNTERS,
  type Figures,
  getStats,
  listDifficultyProfiles,
  listIncidentReports,
  type StatsRow,
} from '../../../agents/sessions/api.ts';
import type { ResultOf } from '../../../engine/operation.ts';
import { formatDuration, SECOND } from '../../../kernel/clock.ts';
import { invalidArgument } from '../../../kernel/errors.ts';
import { plural } from '../../../kernel/text.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { incidentText, labelledLines, stateCell } from '../session-text.ts';
import { type Cell, type Column, lines, paragraphs, section, style, table } from '../terminal.ts';
import { moreItems, PAGE_FLAGS } from './browse.ts';

const FIGURES: Record<string, (figures: Figures) => Cell> = {
  TIME: ({ duration_seconds }) =>
    duration_seconds === 0 ? '0s' : formatDuration(duration_seconds * SECOND),
  DONE: (figures) => figures.steps_completed,
  PROVEN: (figures) => figures.steps_proven,
  FLAGGED: (figures) => figures.steps_flagged,
  'FIRST TRY': ({ first_try_pass_rate: rate }) =>
    rate === null ? '-' : `${Math.round(rate * 100)}%`,
  REFUSED: (figures) => figures.refused_completions,
  BLOCKED: (figures) => figures.blockers_hit,
  CALLS: (figures) => figures.tool_call_count ?? '-',
  RETRIES: (figures) => figures.tool_retries ?? '-',
  READ: (figures) => figures.files_read ?? '-',
  WROTE: (figures) => figures.files_modified ?? '-',
  DISCREP: ({ discrepancies }) =>
    discrepancies === 0 ? 0 : { text: String(discrepancies), style: style.yellow },
};

const CSV_FIELDS = [
  'id',
  'name',
  'agent_type',
  'state',
  'sessions',
  'abandoned',
  'duration_seconds',
  ...COUNTERS,
  'steps_verified',
  'first_tries',
  'first_try_pass_rate',
  'refused_completions',
  'discrepancies',
  'steps_proven',
  'steps_flagged',
] as const satisfies (keyof StatsRow)[];

function statsTable(by: string, rows: StatsRow[], totals: Figures): string {
  const isBySession = by === 'session';
  const columns: (Column | string)[] = isBySession
    ? ['SESSION', { title: 'WORKER', shrinks: true }, 'STATE']
    : [
        { title: by.toUpperCase(), shrinks: true },
        { title: 'SESSIONS', align: 'right' },
      ];
  const cellsOf = (row: Figures) => Object.values(FIGURES).map((figure) => figure(row));
  const body = rows.map((row) => [
    ...(isBySession
      ? [row.id, row.name, row.state && stateCell(row.state)]
      : [row.name, row.sessions]),
    ...cellsOf(row),
  ]);
  const total = [
    { text: 'Total', style: style.bold },
    ...(isBySession ? ['', ''] : [totals.sessions]),
  ];
  return table(
    [...columns, ...Object.keys(FIGURES).map((title): Column => ({ title, align: 'right' }))],
    [...body, [...total, ...cellsOf(totals)]],
  );
}

const incidents = operationCommand({
  name: 'incidents',
  examples: ['baton stats incidents --plan Checkout', 'baton stats incidents --task TASK-004'],
  operation: listIncidentReports,
  flags: { '--plan <plan>': 'plan_id', '--task <id>': 'task_id', ...PAGE_FLAGS },
  render(page) {
    if (page.total === 0) return 'No incident reports. Each Revisionist session writes one.';
    const reports = page.reports.map((report) =>
      section(`${report.session_id}, ${report.timestamp}`, incidentText(report)),
    );
    return paragraphs(...reports, moreItems(reports.length, page));
  },
});

const profiles = operationCommand({
  name: 'profiles',
  examples: ['baton stats profiles --plan Checkout'],
  operation: listDifficultyProfiles,
  flags: { '--plan <plan>': 'plan_id', ...PAGE_FLAGS },
  render(page) {
    if (page.total === 0) return 'No difficulty profiles. `baton plan archive PLAN` writes one.';
    const shown = page.profiles.map((profile) => {
      const score = Number(profile.complexity_score.toFixed(2));
      const text = labelledLines([
        ['Complexity', [`${score}, over ${plural(profile.total_sessions, 'session')}`]],
        ['Blockers', profile.common_blockers],
        ['Gaps', profile.skill_gaps_identified],
      ]);
      return section(`${profile.plan_id}, ${profile.created_at}`, text);
    });
    return paragraphs(...shown, moreItems(shown.length, page));
  },
});

const FORMATS = ['table', 'json', 'csv'];

function renderStats(page: ResultOf<typeof getStats>): string {
  if (page.total === 0) return 'No sessions, so there is nothing to count.';
  const isBlind = page.rows.some((row) => row.files_read === null);
  return lines(
    statsTable(page.by, page.rows, page.totals),
    isBlind &&
      style.dim('A dash under CALLS, RETRIES, READ or WROTE: no hook or tool could see that.'),
    moreItems(page.rows.length, page),
    ...page.flaky_checks.map(({ check, trees }) =>
      style.yellow(
        `Flaky: ${check} both failed and passed on ${plural(trees, 'tree')} in the last 30 days.`,
      ),
    ),
  );
}

const figures = operationCommand({
  name: 'stats',
  examples: ['baton stats', 'baton stats --by worker --plan Checkout', 'baton stats --format csv'],
  operation: getStats,
  subcommands: [incidents, profiles],
  flags: {
    '--by <what>': 'by',
    '--plan <plan>': 'plan_id',
    '--worker <name>': 'worker',
    ...PAGE_FLAGS,
  },
  extraFlags: { '--format <format>': 'One of: table, json, csv (which has every row).' },
  render: (page, { format }: { format?: string }) =>
    format === 'json' ? JSON.stringify(page, null, 2) : renderStats(page),
});

export const stats: CommandSpec = {
  ...figures,
  async run(shell, command) {
    const { format = 'table', by, plan, worker } = command.opts();
    if (!FORMATS.includes(format)) {
      throw invalidArgument('--format', `must be one of ${FORMATS.join(', ')}, not "${format}".`);
    }
    if (format !== 'csv' || shell.wantsJson) return figures.run?.(shell, command);

    const rows: StatsRow[] = [];
    let cursor: string | undefined;
    do {
      const page = await shell.call(getStats, { by, plan_id: plan, worker, limit: 10_000, cursor });
      rows.push(...page.rows);
      cursor = page.next_cursor ?? undefined;
    } while (cursor !== undefined);
    const { toCsv } = await import('../../../kernel/csv.ts');
    const cells = rows.map((row) => CSV_FIELDS.map((field) => row[field]));
    shell.print(toCsv(CSV_FIELDS, cells).trimEnd());
  },
};
