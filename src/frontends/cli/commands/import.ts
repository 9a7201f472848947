import {
  FINDING_KINDS,
  type Format,
  type ImportReport,
  importPlan,
  type Outcome,
} from '../../../extensions/trackers/api.ts';
import { groupBy } from '../../../kernel/collections.ts';
import { invalidArgument } from '../../../kernel/errors.ts';
import { toPath } from '../../../kernel/files.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { listSome, oneLine, plural } from '../../../kernel/text.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { STANDARD_INPUT, spoolInput } from '../standard-input.ts';
import { facts, indent, lines, paragraphs, type Style, style } from '../terminal.ts';

const FORMAT_NAMES: Record<Format, string> = {
  plan: 'a plan file',
  taskmaster: 'Task Master',
  beads: 'beads',
  backlog: 'Backlog.md',
  speckit: 'Spec Kit',
  checklist: 'a Markdown checklist',
  github: 'GitHub issues',
  csv: 'a table',
};

const OUTCOME_STYLES: Record<Outcome, Style> = {
  lost: style.red,
  guessed: style.yellow,
  skipped: style.dim,
};

const SHOWN: Record<Outcome, number> = { lost: 50, guessed: 10, skipped: 3 };

interface ImportFlags {
  status?: string;
  verbose?: boolean;
}

function headline(report: ImportReport): string {
  const what = `${plural(report.tasks, 'task')} from ${oneLine(report.source)}`;
  const from = `${what} (${FORMAT_NAMES[report.format]})`;
  if (report.applied) return `Imported ${from}.`;
  if (report.dry_run) return `Would import ${from}. Nothing was changed.`;
  return `Nothing was imported: --strict allows no loss, and there would be ${report.lost}.`;
}

function tally(counts: Record<string, number>): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([word, count]) => plural(count, word, word)).join(', ');
}

function renderFindings(report: ImportReport, showsAll: boolean): string[] {
  const byCode = groupBy(report.findings, (finding) => finding.code);
  return Object.entries(FINDING_KINDS).map(([code, [outcome, heading]]) => {
    const findings = byCode.get(code) ?? [];
    if (findings.length === 0) return '';
    const isWhole = showsAll || (report.dry_run && code === 'INFERRED_LINK');
    const shown = isWhole ? findings : findings.slice(0, SHOWN[outcome]);
    const hidden = findings.length - shown.length;
    return lines(
      `${OUTCOME_STYLES[outcome](`${outcome}:`)} ${heading} (${findings.length})`,
      indent(shown.map(({ where, message }) => `${style.bold(where)} ${message}`).join('\n')),
      hidden > 0 && indent(style.dim(`and ${hidden} more; --verbose lists them all`)),
      code === 'UNKNOWN_STATUS' &&
        indent('Import again with --status "WORD=queued" to release them.'),
    );
  });
}

function renderReport(report: ImportReport, { verbose = false }: ImportFlags): string {
  const { created, updated, unchanged, dependencies, subtasks, lost, guessed, skipped } = report;
  const links = `${plural(dependencies, 'dependency', 'dependencies')}, ${plural(subtasks, 'subtask')}`;
  const plans = report.plans.flatMap(({ title, tasks }) => (tasks > 0 ? title : []));
  const summary = facts([
    [plans.length > 1 ? 'Plans' : 'Plan', listSome(plans)],
    ['Tasks', tally({ new: created, updated, unchanged })],
    ['Status there', tally(report.statuses)],
    ['Links', links],
    ['Memories', report.memories > 0 && `${report.memories} new`],
    ['Differences', tally({ lost, guessed, skipped }) || 'none'],
  ]);
  return paragraphs(...renderFindings(report, verbose), lines(headline(report), indent(summary)));
}

function readStatuses(pairs: string): Record<string, string> {
  const entries = pairs.split(',').map((pair) => {
    const [, word, meaning] = /^(.+)=([^=]+)$/.exec(pair) ?? [];
    if (word && meaning) return [word, meaning];
    throw invalidArgument('--status', `"${pair}" must be WORD=MEANING, as in "Shelved=deferred".`);
  });
  return Object.fromEntries(entries);
}

export const importCommand: CommandSpec = operationCommand<typeof importPlan, ImportFlags>({
  name: 'import',
  examples: [
    'baton import plan.yaml',
    'baton import .taskmaster/tasks/tasks.json --tag checkout --dry-run',
    'bd export --include-memories | baton import -',
    'baton import tasks.csv --status "Shelved=deferred,Live=complete"',
  ],
  operation: importPlan,
  arguments: { '[path]': 'path' },
  flags: {
    '--tag <tag>': 'tag',
    '--plan <title>': 'plan',
    '--format <format>': 'format',
    '--dry-run': 'dry_run',
    '--strict': 'strict',
  },
  extraFlags: {
    '--status <pairs>':
      'What statuses mean, as WORD=MEANING joined by commas. A meaning is queued, blocked, ' +
      'deferred, complete or cancelled.',
    '--verbose': 'List everything that was skipped, guessed or lost.',
  },
  async prepare({ path = '-', ...input }, { status }) {
    const statuses = status === undefined ? undefined : readStatuses(status);
    if (path !== '-') return { ...input, statuses, path: toPath(String(path)) };
    return { ...input, statuses, path: await spoolInput(LIMITS.importBytes), name: STANDARD_INPUT };
  },
  render: renderReport,
  isNo: (report) => report.lost > 0,
});
