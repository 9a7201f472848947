import { type OwnCheckout, withOwnCheckout } from '../../core/checks/api.ts';
import type { Context } from '../../engine/context.ts';
import { invalidArgument, refused } from '../../kernel/errors.ts';
import { git, isAncestor, resolveCommit, tryGit } from '../../repo/git.ts';
import { assertRecentGit } from '../../repo/git-version.ts';
import { ownGit } from '../../repo/own-git.ts';
import type { Repository } from '../../repo/repository.ts';
import { assertNotCheckedOut, findCheckoutOf } from '../../repo/worktrees.ts';
import type { JobRow } from '../../store/schema/runner.ts';
import { assertNameIsFree } from './branch-names.ts';
import { Destination, impliedBranch } from './destinations.ts';
import { adoptEarlierLandings, followedBranch, followGit, isBatonsBranch } from './following.ts';
import { listCommits } from './history.ts';
import { approvePush, Hook, type Push } from './hooks.ts';
import { findRewrite } from './notices.ts';
import { knownBranches, moveAnchors, saveBranch } from './records.ts';
import { followMovedClone } from './relocation.ts';
import { Remote } from './remote.ts';
import { TheirHistory } from './upstream/copies.ts';

export interface IntegrationChoice {
  into?: string | undefined;
  remote?: string | undefined;
}

/** The branch that work lands on. With a remote, the remote's is the real one and ours follows it. */
export class IntegrationBranch {
  readonly name: string;
  readonly remote: Remote | undefined;
  readonly destination: Destination;
  readonly #ctx: Context;
  readonly #repository: Repository;

  private constructor(ctx: Context, name: string, remote: Remote | undefined, isNamed: boolean) {
    this.#ctx = ctx;
    this.#repository = ctx.repository;
    this.name = name;
    this.remote = remote;
    this.destination = new Destination(ctx, name, isNamed);
  }

  /** Checks the choice, and changes nothing. */
  static async open(ctx: Context, choice: IntegrationChoice, planId?: string) {
    const { root } = ctx.repository;
    await assertRecentGit(root);
    const name = choice.into ?? (await impliedBranch(ctx, planId));
    if ((await tryGit(root, ['check-ref-format', '--branch', name])) !== name) {
      throw invalidArgument('into', `"${name}" is not a valid name for a branch.`);
    }
    await assertNameIsFree(root, name);
    const remoteName = choice.remote ?? (await ctx.settings()).remote;
    const remote = remoteName ? await Remote.open(root, remoteName) : undefined;
    const branch = new IntegrationBranch(ctx, name, remote, choice.into !== undefined);
    await branch.#assertNotCheckedOut();
    return branch;
  }

  get #ref(): string {
    return `refs/heads/${this.name}`;
  }

  /**
   * Creates the branch at `from`, which is the current commit by default. One of Baton's own that
   * has been merged since is brought up to there, so that new work does not start from old code.
   * One that builds on a history that was since rewritten starts again, and its work lands anew.
   */
  async establish(from: string | undefined): Promise<string> {
    const ctx = this.#ctx;
    const { root } = this.#repository;
    const start = await resolveCommit(root, from ?? 'HEAD');
    if (start === undefined) {
      if (from !== undefined) throw invalidArgument('from', `"${from}" is not a commit.`);
      throw refused('NO_COMMITS', 'Work needs a commit to start from. Make the first one.');
    }
    await followMovedClone(ctx);
    const shared = await this.#read();
    // Work that landed here before a remote was named must not be left behind.
    const known = shared ?? (await resolveCommit(root, this.#ref));
    const recorded = (await knownBranches(ctx.store)).find(({ name }) => name === this.name);
    if (known) await adoptEarlierLandings(ctx, this.name, known);
    await followGit(ctx);

    const mayFollow = from !== undefined || isBatonsBranch(this.name);
    const isMerged = known === undefined || (mayFollow && (await isAncestor(root, known, start)));
    const copy = known && !isMerged ? await this.#findSquash(known, start) : undefined;
    const isBehind = isMerged || copy !== undefined;
    const rewrite =
      known && !isBehind && recorded ? await findRewrite(ctx, recorded, known) : undefined;
    const rebuild = rewrite?.canRebuild ? rewrite : undefined;
    const wanted = isBehind || !known ? start : (rebuild?.onto ?? known);
    if ((rebuild || copy) && known)
      await ownGit(root, ['update-ref', `refs/baton/replaced/${known}`, known]);
    const carried = copy ? await listCommits(root, [known ?? start, `^${start}`]) : [];
    if (wanted !== shared) {
      await this.askPrePushHook(shared, wanted);
      const hasMoved = await this.swap(shared, wanted);
      if (hasMoved && copy) await ctx.write((tx) => moveAnchors(tx, this.name, carried, copy));
    }
    const tip = await this.tip();
    await this.follow(tip);
    await this.#record(
      isBehind || rebuild ? wanted : (recorded?.start ?? tip),
      rewrite && !rebuild ? rewrite.fork : undefined,
    );
    await followGit(ctx, rebuild && { branch: this.name, fork: rebuild.fork });
    if (rebuild && known) {
      ctx.warn(
        `${this.name} was built on commits that have since been rewritten, so it starts again from ` +
          `${wanted.slice(0, 7)}, and its work lands anew. It was at ${known.slice(0, 7)}.`,
      );
    }
    return tip;
  }

  /**
   * The commit by which `start` has all of the branch, after a squash or a rebase. A branch that has
   * been pushed cannot start again without being forced on others, so it merges that commit instead.
   */
  async #findSquash(tip: string, start: string): Promise<string | undefined> {
    const { root } = this.#repository;
    const follows = followedBranch(await this.#ctx.settings(), this.name) !== undefined;
    if (!follows || this.remote || !isBatonsBranch(this.name)) return undefined;
    if ((await git(root, ['for-each-ref', `refs/remotes/*/${this.name}`])) !== '') return undefined;
    return new TheirHistory(root, { tip, theirs: start }).findCopyOf(tip);
  }

  /** `lostFork` is a commit that the default branch has dropped, and that this one still builds on. */
  async #record(start: string, lostFork: string | undefined): Promise<void> {
    const { name, remote } = this;
    const { ref } = (await this.#ctx.workspace.settingsInForce()).defaultBranch;
    const shared = ref && (await tryGit(this.#repository.root, ['merge-base', start, ref]));
    const branch = { name, remote: remote?.name ?? null, start, fork: lostFork ?? shared ?? null };
    await this.#ctx.write((tx) => saveBranch(tx, branch));
  }

  async tip(): Promise<string> {
    const tip = await this.#read();
    if (tip !== undefined) return tip;
    throw refused('BRANCH_GONE', `${this.name} was deleted. Run the command again to create it.`);
  }

  /** Moves the branch by compare-and-swap. False if it is no longer at `from`. */
  async swap(from: string | undefined, to: string): Promise<boolean> {
    if (this.remote) {
      const hasMoved = await this.remote.swapBranch(this.name, from, to);
      if (hasMoved) await this.follow(to);
      return hasMoved;
    }
    await this.#assertNotCheckedOut();
    return this.#swapLocal(from, to);
  }

  /** Brings the local branch up to the remote's, unless it is in use or has commits of its own. */
  async follow(tip: string): Promise<void> {
    if (!this.remote) return;
    const { root } = this.#repository;
    const local = await resolveCommit(root, this.#ref);
    if (local === tip || (await findCheckoutOf(this.#repository, this.name))) return;
    if (local === undefined || (await isAncestor(root, local, tip))) {
      await this.#swapLocal(local, tip);
    }
  }

  /** Whether this clone has the commit, after fetching it if a job elsewhere has published it. */
  async obtain(commit: string, job: JobRow | undefined): Promise<boolean> {
    const isHere = async () => (await resolveCommit(this.#repository.root, commit)) !== undefined;
    if (await isHere()) return true;
    if (job) await this.remote?.fetchJob(job);
    return isHere();
  }

  /** Comes before every `swap`. Throws `PUSH_REFUSED`. `checkout` is at `to`. */
  async askPrePushHook(
    from: string | undefined,
    to: string,
    checkout?: OwnCheckout,
  ): Promise<void> {
    if (!this.remote) return;
    const push: Push = { remote: this.remote.name, branch: this.name, from, to };
    const ctx = this.#ctx;
    const hook = await Hook.find(ctx, 'pre-push');
    const unpushed = ['rev-list', '-1', push.to, '--not', `--remotes=${push.remote}`, '--'];
    if (!hook || (await git(this.#repository.root, unpushed)) === '') return;
    const ask = (where: OwnCheckout) => approvePush(ctx, hook, where, push);
    await (checkout ? ask(checkout) : withOwnCheckout(ctx, push.to, ask));
  }

  #read(): Promise<string | undefined> {
    return this.remote?.fetchBranch(this.name) ?? resolveCommit(this.#repository.root, this.#ref);
  }

  async #swapLocal(from: string | undefined, to: string): Promise<boolean> {
    const { root } = this.#repository;
    try {
      await ownGit(root, ['update-ref', '-m', 'baton: land', this.#ref, to, from ?? '']);
      return true;
    } catch (error) {
      if ((await resolveCommit(root, this.#ref)) === from) throw error;
      return false;
    }
  }

  #assertNotCheckedOut(): Promise<void> {
    return assertNotCheckedOut(this.#repository, this.name, 'name another branch with --into');
  }
}
