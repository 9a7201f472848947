import type { OwnCheckout } from '../../../core/checks/api.ts';
import type { Context } from '../../../engine/context.ts';
import { isAncestor } from '../../../repo/git.ts';
import { ownGit } from '../../../repo/own-git.ts';
import { commitAsUser } from '../../../repo/user-commits.ts';
import type { Candidate, MoveCheckout } from '../batch.ts';
import { FOLLOW_TRAILER } from '../history.ts';
import { settleMessage } from '../hooks.ts';
import { merge } from '../merging.ts';
import { TheirHistory } from './copies.ts';

/** Where the followed branch is. */
export interface UpstreamTip {
  name: string;
  commit: string;
}

/** The merge that brings the followed branch into an integration branch. */
export class UpstreamMerge implements Candidate {
  readonly task = undefined;
  bringsHistory = false;
  readonly #ctx: Context;
  readonly #upstream: UpstreamTip;
  readonly #into: string;

  constructor(ctx: Context, upstream: UpstreamTip, into: string) {
    this.#ctx = ctx;
    this.#upstream = upstream;
    this.#into = into;
  }

  async apply(checkout: OwnCheckout, tip: string, moveTo: MoveCheckout): Promise<string[]> {
    await moveTo(tip);
    const { root } = this.#ctx.repository;
    const { name, commit } = this.#upstream;
    const isInLine = (await isAncestor(root, tip, commit)) || (await isAncestor(root, commit, tip));
    this.bringsHistory = !isInLine;
    const copied =
      !isInLine && (await new TheirHistory(root, { tip, theirs: commit }).latestCopied());
    // A stand-in that descends from what was copied makes git merge only what came after.
    const standIn = ['commit-tree', `${commit}^{tree}`, '-m', `Stand in for ${name}`, '-p', commit];
    const theirs = copied ? await ownGit(root, [...standIn, '-p', copied]) : commit;
    return merge(checkout.worktree, theirs, { message: name, fastForward: false });
  }

  async commit(checkout: OwnCheckout, tip: string, tree: string): Promise<string> {
    const { name, commit } = this.#upstream;
    const message = await settleMessage(this.#ctx, checkout, {
      subjects: [`Merge branch '${name}' into ${this.#into}`, `chore: merge ${name}`],
      body: '',
      trailers: [`${FOLLOW_TRAILER}: ${name}`],
    });
    return commitAsUser(this.#ctx.repository.root, { tree, parents: [tip, commit], message });
  }
}
