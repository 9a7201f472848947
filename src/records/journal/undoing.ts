import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { isoTime } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';
import { confine } from '../../repo/confine.ts';
import { OWN_PATHS } from '../../repo/own-files.ts';
import { planRemoval } from '../../repo/setup/file-changes.ts';
import { bytesOf, latestArchive, unusedName } from './dashboard/archives.ts';
import { isGenerated } from './dashboard/text.ts';
import { requireDefaultBranch } from './default-branch.ts';
import { configRemoval } from './enforcement/git-config.ts';
import { hookRemoval, inspectHook } from './enforcement/hook.ts';
import { readIn, removeIn, writeIn } from './files.ts';
import { ruleEdits } from './setup.ts';

/** Goes back to one hand-written HANDOFF.md, and returns what was done. Session logs stay. */
export async function undoMigration(ctx: Context): Promise<string[]> {
  const root = ctx.requireWorktree();
  const repository = { ...ctx.repository, root };
  await requireDefaultBranch(ctx.workspace, root);
  const archive = requireRestorable(root);
  const done: string[] = [];

  const { changes, skipped } = await planRemoval(repository, ruleEdits());
  for (const { reason } of skipped) ctx.warn(reason);
  for (const { path, purpose, apply } of changes) {
    apply();
    done.push(`${path}: the ${purpose} removed`);
  }
  for (const step of [
    ...(await configRemoval(root, { keepBranch: true })),
    ...hookRemoval(repository),
  ]) {
    await step.apply();
    done.push(`${step.target}: ${step.description}`);
  }
  const hook = await inspectHook(repository);
  if (hook.kind === 'managed' && hook.isCalled) {
    ctx.warn(`Remove your \`baton guard --staged\` line from ${hook.manager}.`);
  }
  done.push(...setHandoffsAside(root));

  // Last, so that a run which is cut short can be repeated.
  writeIn(root, OWN_PATHS.dashboard, bytesOf(root, archive));
  removeIn(root, archive);
  return [...done, `${OWN_PATHS.dashboard}: restored from ${archive}`];
}

function requireRestorable(root: string): string {
  const archive = latestArchive(root)?.path;
  if (archive === undefined) {
    const message = `${OWN_PATHS.archive} holds no HANDOFF file to restore. To remove only the hook and the merge rules, run \`baton uninstall\`.`;
    throw refused('NOTHING_TO_UNDO', message);
  }
  const current = readIn(root, OWN_PATHS.dashboard);
  if (current === undefined || isGenerated(current) || current === readIn(root, archive))
    return archive;
  const message = `${OWN_PATHS.dashboard} is written by hand, and restoring ${archive} would overwrite it. Move it aside first.`;
  throw refused('WOULD_OVERWRITE', message);
}

/** Moved rather than deleted, as some of them may never have been committed. */
function setHandoffsAside(root: string): string[] {
  const folder = confine(root, OWN_PATHS.branchHandoffs).absolute;
  if (!existsSync(folder)) return [];
  const aside = unusedName(
    root,
    `${OWN_PATHS.archive}handoffs-${isoTime(Date.now()).slice(0, 10)}`,
  );
  const { absolute } = confine(root, aside);
  mkdirSync(dirname(absolute), { recursive: true });
  renameSync(folder, absolute);
  return [`${OWN_PATHS.branchHandoffs}: moved to ${aside}/`];
}
