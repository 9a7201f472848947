import { Option } from 'commander';
import {
  CLIENT_NAMES,
  type InitOptions,
  type InitReport,
  loadDoctor,
  loadInit,
  loadUninstall,
  type SetupReport,
} from '../../../clients/api.ts';
import { invalid } from '../../../kernel/errors.ts';
import { plural } from '../../../kernel/text.ts';
import type { SetupFinding } from '../../../repo/setup/changes.ts';
import { TOOL_SETS } from '../../mcp/tools.ts';
import type { CommandSpec } from '../command.ts';
import {
  facts,
  indent,
  lines,
  paragraphs,
  prose,
  type Style,
  section,
  style,
  table,
} from '../terminal.ts';

const DRY_RUN = ['--dry-run', 'Show the changes as a diff, and make none.'] as const;

export const init: CommandSpec = {
  name: 'init',
  summary: "Connect this repository's coding clients to Baton, and find its checks and set-up.",
  examples: ['baton init', 'baton init --clients claude,codex --dry-run'],
  configure(command) {
    const clients = `Any of ${CLIENT_NAMES.join(', ')}. Default: those that are in use.`;
    command.option('--clients <names>', clients, (value, earlier: string[] = []) => [
      ...earlier,
      ...value.split(',').filter((name) => name.trim()),
    ]);
    command.addOption(
      new Option('--tools <set>', 'The tools to give agents. Default: all.').choices(TOOL_SETS),
    );
    command.option('--command <command>', 'How clients start Baton. Default: baton.');
    command.option(...DRY_RUN);
  },
  async run(shell, command) {
    const setup = await loadInit();
    const { workspace } = await shell.connection();
    const report = await setup.init(workspace, command.opts<InitOptions>());
    shell.show(report, () => describeInit(report));
    if (!report.is_complete) shell.exitCode = 1;
  },
};

export const doctor: CommandSpec = {
  name: 'doctor',
  summary:
    'Try the server, the hooks, the database and the checks in a fresh worktree, and say how to mend what fails.',
  examples: ['baton doctor', 'baton doctor --skip-checks'],
  configure(command) {
    command.option('--skip-checks', 'Do not try a fresh worktree, with the set-up and the checks.');
  },
  async run(shell, command) {
    const { diagnose } = await loadDoctor();
    const findings = await diagnose(await shell.connection(), {
      ...command.opts<{ skipChecks?: boolean }>(),
      signal: shell.interrupted,
      onProgress: shell.progress.show,
    });
    const ok = findings.every(({ status }) => status !== 'failed');
    shell.show({ ok, findings }, () => describeFindings(findings));
    if (!ok) shell.exitCode = 1;
  },
};

export const uninstall: CommandSpec = {
  name: 'uninstall',
  summary: 'Take back what init changed. The queue, the logs and edited settings are kept.',
  examples: ['baton uninstall --dry-run', 'baton uninstall'],
  configure(command) {
    command.option(...DRY_RUN);
  },
  async run(shell, command) {
    const setup = await loadUninstall();
    const { workspace } = await shell.connection();
    const report = await setup.uninstall(workspace, command.opts<{ dryRun?: boolean }>().dryRun);
    shell.show(report, () => paragraphs(describeChanges(report), prose(lines(...report.advice))));
    if (!report.is_complete) shell.exitCode = 1;
  },
};

export const hook: CommandSpec = {
  name: 'hook',
  summary: "Handle one of a coding client's hook events, read from standard input.",
  examples: ['baton hook claude < event.json'],
  configure(command) {
    command.argument('<client>', `One of: ${CLIENT_NAMES.join(', ')}.`);
  },
  // A client's call takes a short cut in main.ts. This is for one with flags in front.
  async run(shell, command) {
    if (process.stdin.isTTY) {
      throw invalid('NO_INPUT', 'A coding client runs this, with an event on standard input.');
    }
    const { serveHook } = await import('../hook.ts');
    await serveHook(command.processedArgs[0], shell.root);
  },
};

function describeInit(report: InitReport): string {
  const approvals = report.clients.map(({ title, approval }) => `${title}: ${approval}`);
  const last = report.dry_run
    ? []
    : ['`baton doctor` tries it all. `baton add "A task"` starts the queue.'];
  return paragraphs(
    report.root !== process.cwd() && prose(`At the top of the repository, ${report.root}:`),
    describeChanges(report),
    section('Checks', facts(Object.entries(report.checks))),
    section('Set-up of each new worktree', prose(report.setup ?? '')),
    section('Still to do in each client', lines(...approvals)),
    section('Next', prose(lines(...report.advice, ...last))),
  );
}

const ACTION_STYLES = {
  create: style.green,
  update: style.yellow,
  configure: style.yellow,
  delete: style.red,
};

function describeChanges({ changes, skipped, dry_run }: SetupReport): string {
  const rows = changes.map(({ action, path, purpose }) => [
    { text: action, style: ACTION_STYLES[action] },
    path,
    { text: purpose, style: style.dim },
  ]);
  const summary = section(
    dry_run ? 'Would change' : 'Changed',
    table([{}, {}, { shrinks: true }], rows),
  );
  return paragraphs(
    ...changes.map(({ diff }) => diff && colourDiff(diff)),
    changes.length > 0 ? summary : 'Nothing to change.',
    section('Left alone', prose(lines(...skipped.map(({ reason }) => reason)))),
  );
}

function colourDiff(diff: string): string {
  return prose(diff)
    .replace(/^\+.*/gm, style.green)
    .replace(/^-.*/gm, style.red)
    .replace(/^@@.*/gm, style.cyan);
}

const STATUS_STYLES: Record<SetupFinding['status'], Style> = {
  ok: style.green,
  warning: style.yellow,
  failed: style.red,
};

function describeFindings(findings: SetupFinding[]): string {
  const width = Math.max(...findings.map(({ subject }) => subject.length));
  const described = findings.map((finding) => {
    const { status, subject, detail } = finding;
    const line = `${STATUS_STYLES[status](status.padEnd(7))}  ${prose(`${subject.padEnd(width)}  ${detail}`)}`;
    return status === 'ok'
      ? line
      : lines(line, indent(style.bold(prose(finding.remedy)), width + 11));
  });
  const count = (status: SetupFinding['status']) =>
    findings.filter((found) => found.status === status).length;
  const total = `${plural(count('failed'), 'failure')}, ${plural(count('warning'), 'warning')}.`;
  return paragraphs(lines(...described), total);
}
