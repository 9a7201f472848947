import type { Context } from '../../../engine/context.ts';
import type { Workspace } from '../../../engine/workspace.ts';
import { isoTime } from '../../../kernel/clock.ts';
import { encodeLike } from '../../../kernel/decode.ts';
import { readTextIfPresent } from '../../../kernel/files.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { countTokens } from '../../../kernel/tokens.ts';
import { confine } from '../../../repo/confine.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { pruneMergedHandoffs } from '../branches/pruning.ts';
import { requireDefaultBranch } from '../default-branch.ts';
import { writeIn } from '../files.ts';
import type { Publication } from '../views.ts';
import { archiveHandoff } from './archives.ts';
import { gatherFacts } from './gathering.ts';
import { dashboardText, isGenerated } from './text.ts';

export async function composeDashboard(
  workspace: Workspace,
  root: string,
  warn: (message: string) => void,
) {
  return dashboardText(await gatherFacts(workspace, root, warn));
}

/** Writes the dashboard. A file that a person wrote is never overwritten before it is archived. */
export async function publishDashboard(ctx: Context, prune: boolean): Promise<Publication> {
  const root = ctx.requireWorktree();
  const path = OWN_PATHS.dashboard;
  await requireDefaultBranch(ctx.workspace, root, ' `baton dashboard --print` works anywhere.');
  const before = readTextIfPresent(confine(root, path).absolute, LIMITS.importBytes);
  const isHandWritten = before !== undefined && !isGenerated(before.text);
  const archive = isHandWritten
    ? {
        path: archiveHandoff(root, isoTime(Date.now()).slice(0, 10)),
        tokens: countTokens(before.text),
      }
    : null;
  const pruned = prune ? (await pruneMergedHandoffs(root)).pruned : [];
  const text = await composeDashboard(ctx.workspace, root, (message) => ctx.warn(message));
  const changed = text !== before?.text;
  if (changed) writeIn(root, path, before && !isHandWritten ? encodeLike(before, text) : text);
  return { path, tokens: countTokens(text), changed, pruned, archive };
}
