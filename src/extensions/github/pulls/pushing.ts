import { withOwnCheckout } from '../../../core/checks/api.ts';
import { approvePush, Hook, type Remote } from '../../../delivery/landing/api.ts';
import type { Context } from '../../../engine/context.ts';
import { refused } from '../../../kernel/errors.ts';
import { sha256 } from '../../../kernel/ids.ts';
import { shellQuote } from '../../../kernel/text.ts';
import { isAncestor, resolveCommit } from '../../../repo/git.ts';
import { ownGit } from '../../../repo/own-git.ts';
import { findCheckoutOf } from '../../../repo/worktrees.ts';

export interface Transfer {
  remote: Remote;
  branch: string;
  /** Where the remote has the branch now. */
  from: string | undefined;
  to: string;
  /** What is there belongs to a pull request that was merged, so nothing is lost with it. */
  isSpent: boolean;
}

/** In git and not in the database, as one clone must not overwrite what another has pushed. */
function pushedRef(branch: string): string {
  return `refs/baton/pushed/${sha256(branch).slice(0, 16)}`;
}

export async function isOwnPush(ctx: Context, branch: string, commit: string): Promise<boolean> {
  return (await resolveCommit(ctx.repository.root, pushedRef(branch))) === commit;
}

/** Replaces commits only if this clone pushed them or they were merged, and never a newer push. */
export async function push(ctx: Context, { remote, branch, from, to, isSpent }: Transfer) {
  if (from === to) return;
  const { root } = ctx.repository;
  const losesCommits = from !== undefined && !(await isAncestor(root, from, to));
  if (losesCommits && !isSpent && !(await isOwnPush(ctx, branch, from))) {
    const [ours, theirs] = [branch, `${remote.name}/${branch}`].map(shellQuote);
    throw refused(
      'BRANCH_DIVERGED',
      `Somebody else has pushed to ${branch} on ${remote.name}, so Baton did not. Run ` +
        `\`git switch ${ours} && git merge ${theirs} && git switch -\`, and then \`baton pr\`.`,
    );
  }
  const hook = await Hook.find(ctx, 'pre-push');
  if (hook) {
    const update = { remote: remote.name, branch, from, to };
    await withOwnCheckout(ctx, to, (checkout) => approvePush(ctx, hook, checkout, update));
  }
  ctx.progress({ message: `Pushing ${branch}` });
  if (!(await remote.swapBranch(branch, from, to))) {
    throw refused('PUSH_REFUSED', `${branch} moved on ${remote.name} just now. Try again.`);
  }
  await ownGit(root, ['update-ref', pushedRef(branch), to]);
}

/** Takes up what a maintainer has pushed, such as a suggestion, so that later work builds on it. */
export async function fastForward(ctx: Context, branch: string, to: string): Promise<void> {
  const { root } = ctx.repository;
  const ref = `refs/heads/${branch}`;
  const local = await resolveCommit(root, ref);
  if (local === undefined || local === to || !(await isAncestor(root, local, to))) return;
  if (await findCheckoutOf(ctx.repository, branch)) return;
  await ownGit(root, ['update-ref', '-m', 'baton: follow the pull request', ref, to, local]);
}
