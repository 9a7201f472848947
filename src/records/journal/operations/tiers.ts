import { existsSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as z from 'zod';
import { name } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { missing } from '../../../kernel/errors.ts';
import { isInside, readTextFile, realPath, toPath } from '../../../kernel/files.ts';
import { countTokens } from '../../../kernel/tokens.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { requireDefaultBranch } from '../default-branch.ts';
import { logsIn } from '../logs/folder.ts';
import { sessionLogPath } from '../logs/records.ts';
import { branchFiles, logVerdict, publication } from '../views.ts';

/** These work on the files of a checkout, with or without a database. */
export const ON_FILES = { localOnly: true, offline: true } as const;

/** This many logs are read too quickly to need a progress message. */
const QUIET_LOGS = 20;

export const getSessionLog = defineOperation({
  name: 'get_session_log',
  description: "A session's log as Markdown, also for one that worked on another machine.",
  role: 'viewer',
  input: z.object({ session_id: name.describe("The session's id.") }),
  output: z.object({
    path: z.string().nullable().describe('In its worktree. Null if it has not been written.'),
    text: z.string(),
  }),
  async handler({ store }, { session_id }) {
    const { accountForLog } = await import('../logs/account.ts');
    const { logText } = await import('../logs/text.ts');
    const text = logText(await accountForLog(store, session_id));
    return { path: await sessionLogPath(store, session_id), text };
  },
});

export const lintLogs = defineOperation({
  name: 'lint_logs',
  description: 'Check that session logs have the five sections, and meet the start and end gates.',
  role: 'viewer',
  ...ON_FILES,
  input: z.object({
    paths: z
      .array(z.string())
      .default([])
      .describe('Logs, or folders of them. Default: .agents/sessions/.'),
  }),
  output: z.object({
    ok: z.boolean(),
    total: z.number(),
    passed: z.number(),
    logs: z.array(logVerdict),
  }),
  async handler(ctx, { paths }) {
    const { lintLog } = await import('../logs/lint.ts');
    const root = ctx.requireWorktree();
    const logsAt = (path: string) => {
      if (!existsSync(path))
        throw missing('FILE_NOT_FOUND', `${path} does not exist. Check the path.`);
      if (!statSync(path).isDirectory()) return [path];
      const folder = realPath(path);
      return logsIn(folder, './').map((file) => join(folder, file));
    };
    const files =
      paths.length > 0
        ? paths.flatMap((path) => logsAt(toPath(path, root)))
        : logsIn(root).map((path) => join(root, path));
    const logs = files.map((file, done) => {
      if (done >= QUIET_LOGS) ctx.progress({ message: 'Reading logs', done, total: files.length });
      const shown = isInside(root, file) ? relative(root, file) : file;
      const { log: _parts, ...verdict } = lintLog(shown, () => readTextFile(file).text);
      return verdict;
    });
    const passed = logs.filter(({ ok }) => ok).length;
    return { ok: passed === logs.length, total: logs.length, passed, logs };
  },
});

export const pruneHandoffs = defineOperation({
  name: 'prune_handoffs',
  description: 'Remove the handoffs of branches that have been merged, squashed or rebased in.',
  role: 'agent',
  ...ON_FILES,
  input: z.object({
    dry_run: z.boolean().default(false).describe('Only say what would be removed.'),
  }),
  output: z.object({
    dry_run: z.boolean(),
    pruned: z.array(branchFiles),
    kept: z.array(branchFiles),
  }),
  async handler(ctx, { dry_run }) {
    const { pruneMergedHandoffs } = await import('../branches/pruning.ts');
    const root = ctx.requireWorktree();
    await requireDefaultBranch(ctx.workspace, root);
    return { dry_run, ...(await pruneMergedHandoffs(root, dry_run)) };
  },
});

export const getDashboard = defineOperation({
  name: 'get_dashboard',
  description: 'The dashboard as it would be written now. Nothing is changed.',
  role: 'viewer',
  offline: true,
  input: z.object({}),
  output: z.object({ text: z.string(), tokens: z.number() }),
  async handler(ctx) {
    const { composeDashboard } = await import('../dashboard/publishing.ts');
    const root = ctx.worktree ?? ctx.repository.root;
    const text = await composeDashboard(ctx.workspace, root, (message) => ctx.warn(message));
    return { text, tokens: countTokens(text) };
  },
});

export const writeDashboard = defineOperation({
  name: 'write_dashboard',
  description: `Generate ${OWN_PATHS.dashboard} on the default branch. A hand-written one is archived first.`,
  role: 'agent',
  ...ON_FILES,
  input: z.object({
    prune: z.boolean().default(false).describe('Also remove the handoffs of merged branches.'),
  }),
  output: publication,
  handler: async (ctx, { prune }) =>
    (await import('../dashboard/publishing.ts')).publishDashboard(ctx, prune),
});

export const undoMigration = defineOperation({
  name: 'undo_migration',
  description: 'Restore the archived HANDOFF.md, and remove the hook and the merge rules.',
  role: 'admin',
  ...ON_FILES,
  input: z.object({}),
  output: z.object({ changes: z.array(z.string()) }),
  handler: async (ctx) => ({ changes: await (await import('../undoing.ts')).undoMigration(ctx) }),
});
