import type { ResultOf } from '../../../engine/operation.ts';
import { toPath } from '../../../kernel/files.ts';
import { listSome, oneLine, plural } from '../../../kernel/text.ts';
import {
  checkBudget,
  getDashboard,
  guardDashboard,
  lintLogs,
  type Publication,
  pruneHandoffs,
  runMergeDriver,
  undoMigration,
  writeDashboard,
  writeWorkflow,
} from '../../../records/journal/api.ts';
import { compressStatusFile } from '../../../records/status-file/api.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { indent, lines, paragraphs, prose, style, table } from '../terminal.ts';

/** People type a path from the folder that they are in; operations read one from the worktree's top. */
function fromHere({ path, ...input }: Record<string, unknown>) {
  return typeof path === 'string' ? { ...input, path: toPath(path) } : input;
}

export const budget = operationCommand({
  name: 'budget',
  examples: ['baton budget', 'baton budget .agents/handoffs/feature/login'],
  operation: checkBudget,
  arguments: { '[file]': 'path' },
  flags: { '--limit <tokens>': 'limit' },
  prepare: fromHere,
  render({ path, tokens, limit, ok }) {
    const verdict = ok ? style.green('within') : style.red('over');
    return `${oneLine(path)} has ${plural(tokens, 'token')}: ${verdict} its budget of ${plural(limit, 'token')}.`;
  },
  isNo: ({ ok }) => !ok,
});

export const guard = operationCommand({
  name: 'guard',
  examples: ['baton guard --base origin/main', 'baton guard --staged'],
  operation: guardDashboard,
  flags: { '--base <ref>': 'base', '--staged': 'staged' },
  prepare(input) {
    const index = process.env.GIT_INDEX_FILE;
    return { ...input, index_file: index && toPath(index) };
  },
  render({ ok, violations }, { staged }: { staged?: boolean }) {
    if (ok) return staged ? '' : 'The dashboard is in order.';
    return paragraphs(
      ...violations.map(({ message }) => `${style.red('refused:')} ${prose(message)}`),
    );
  },
  isNo: ({ ok }) => !ok,
});

export const lint = operationCommand({
  name: 'lint-logs',
  examples: ['baton lint-logs', 'baton lint-logs .agents/sessions/2025-03-04-session-07.md'],
  operation: lintLogs,
  arguments: { '[paths...]': 'paths' },
  prepare: ({ paths }) => ({
    paths: Array.isArray(paths) ? paths.map((path) => toPath(path)) : [],
  }),
  render: renderLint,
  isNo: ({ ok }) => !ok,
});

function renderLint({ total, passed, logs }: ResultOf<typeof lintLogs>): string {
  if (total === 0) return 'There are no session logs.';
  const reports = logs.map(({ path, ok, problems, warnings }) => {
    const remarks = lines(
      ...problems.map(({ message }) => oneLine(message)),
      ...warnings.map((warning) => style.yellow(`warning: ${warning}`)),
    );
    return (
      remarks &&
      lines(`${ok ? style.green('PASS') : style.red('FAIL')} ${oneLine(path)}`, indent(remarks))
    );
  });
  return paragraphs(...reports, `${passed} of ${plural(total, 'log')} passed.`);
}

function renderPublication({ path, tokens, changed, pruned, archive }: Publication): string {
  const branches = oneLine(listSome(pruned.map(({ branch }) => branch)));
  return lines(
    archive &&
      `Archived the hand-written file (${plural(archive.tokens, 'token')}) as ${archive.path}.`,
    pruned.length > 0 && `Removed the handoffs of what has been merged: ${branches}.`,
    changed ? `Wrote ${path} (${plural(tokens, 'token')}).` : `${path} is up to date.`,
    archive &&
      style.dim(
        'Commit both. `baton init` adds the hook and the merge rules; `baton migrate --undo` goes back.',
      ),
  );
}

export const dashboard: CommandSpec = {
  name: 'dashboard',
  summary: 'After a merge: generate .agents/HANDOFF.md, and remove merged handoffs.',
  examples: ['baton dashboard', 'baton dashboard --print'],
  configure: (command) => command.option('--print', 'Print it instead, on any branch.'),
  async run(shell, command) {
    if (command.opts().print) {
      const page = await shell.call(getDashboard, {});
      return shell.show(page, () => prose(page.text));
    }
    const publication = await shell.call(writeDashboard, { prune: true });
    shell.show(publication, () => renderPublication(publication));
  },
};

export const migrate: CommandSpec = {
  name: 'migrate',
  summary: 'Archive a hand-written .agents/HANDOFF.md, and put the dashboard in its place.',
  examples: ['baton migrate', 'baton migrate --undo'],
  configure: (command) => command.option('--undo', undoMigration.description),
  async run(shell, command) {
    if (command.opts().undo) {
      const undone = await shell.call(undoMigration, {});
      return shell.show(undone, () => lines(...undone.changes));
    }
    const publication = await shell.call(writeDashboard, {});
    shell.show(publication, () =>
      lines(
        !publication.archive && 'There is no hand-written file to archive.',
        renderPublication(publication),
      ),
    );
  },
};

export const compress = operationCommand({
  name: 'compress',
  examples: ['baton compress', 'baton compress notes/STATUS.md --if-needed'],
  operation: compressStatusFile,
  arguments: { '[file]': 'path' },
  flags: { '--if-needed': 'if_needed' },
  prepare: fromHere,
  render: ({ path, lines: length, compression }) =>
    compression
      ? prose(compression.notice)
      : `Nothing in ${oneLine(path)} (${plural(length, 'line')}) is due for the archive.`,
});

export const prune = operationCommand({
  name: 'prune',
  examples: ['baton prune', 'baton prune --dry-run'],
  operation: pruneHandoffs,
  flags: { '--dry-run': 'dry_run' },
  render({ dry_run, pruned, kept }) {
    const rows = [...pruned, ...kept].map(({ branch, state, files }) => [
      state === 'open' ? 'kept' : dry_run ? 'would remove' : 'removed',
      branch,
      state,
      plural(files.length, 'file'),
    ]);
    return lines(
      table([{}, { shrinks: true }, {}, {}], rows),
      pruned.length === 0 && 'There is nothing to prune.',
      pruned.length > 0 && !dry_run && style.dim('Commit the removal.'),
    );
  },
});

export const workflow = operationCommand({
  name: 'workflow',
  examples: ['baton workflow'],
  operation: writeWorkflow,
  render: ({ path }) =>
    `Wrote ${path}. Set the repository variable BATON_PACKAGE to Baton's git URL, then commit the file.`,
});

export const mergeDriver = operationCommand({
  name: 'merge-driver',
  examples: ['baton merge-driver handoff-aggregate base.md ours.md theirs.md'],
  operation: runMergeDriver,
  arguments: { '<driver>': 'driver', '<base>': 'base', '<ours>': 'ours', '<theirs>': 'theirs' },
  render: () => '',
});
