import { claimsSinceRevert } from '../core/tasks/api.ts';
import type { Context } from '../engine/context.ts';
import { git, tryGit } from '../repo/git.ts';
import { PROJECT_FILES } from '../repo/own-files.ts';
import { fromJson } from '../store/json.ts';
import type { ClaimRow } from '../store/schema/queue.ts';

/**
 * Whether the task's latest saved work has yet to be submitted. A run that fails after a send-back
 * saves the work that it was given too, and that is nothing new unless its agent added to it.
 */
export async function isLatestWorkUnjudged(ctx: Context, taskId: string): Promise<boolean> {
  const claims = (await claimsSinceRevert(ctx.store, taskId)).filter(({ work }) => work !== null);
  const [latest] = claims;
  const judged = claims.find(({ state }) => state === 'completed');
  if (!latest || latest === judged) return false;
  const change = judged && (await patchIdOf(ctx, judged));
  return !change || change !== (await patchIdOf(ctx, latest));
}

/** The same for the same change, whatever it was made on. Undefined if this clone lacks the work. */
async function patchIdOf({ repository: { root } }: Context, claim: ClaimRow) {
  const { base, commit } = fromJson(claim.work) ?? {};
  if (!base || !commit) return undefined;
  const diff = ['diff-tree', '--patch', '--full-index', '--unified=0', base, commit];
  const patch = await tryGit(root, [...diff, '--', ...PROJECT_FILES]);
  return patch ? git(root, ['patch-id'], { input: `${patch}\n` }) : undefined;
}
