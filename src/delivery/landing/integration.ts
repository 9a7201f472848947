import type { Context } from '../../engine/context.ts';
import { invalidArgument, refused } from '../../kernel/errors.ts';
import { isAncestor, resolveCommit, tryGit } from '../../repo/git.ts';
import { ownGit } from '../../repo/own-git.ts';
import { listWorktrees, type Repository } from '../../repo/repository.ts';
import type { JobRow } from '../../store/schema/runner.ts';
import { Remote } from './remote.ts';

export interface IntegrationChoice {
  into?: string | undefined;
  remote?: string | undefined;
}

/** The branch that work lands on. With a remote, the remote's is the real one and ours follows it. */
export class IntegrationBranch {
  readonly name: string;
  readonly remote: Remote | undefined;
  readonly #repository: Repository;

  private constructor(repository: Repository, name: string, remote: Remote | undefined) {
    this.#repository = repository;
    this.name = name;
    this.remote = remote;
  }

  /** Checks the choice, and changes nothing. */
  static async open(ctx: Context, choice: IntegrationChoice): Promise<IntegrationBranch> {
    const { repository } = ctx;
    const settings = await ctx.settings();
    const name = choice.into ?? settings.runner.into;
    if ((await tryGit(repository.root, ['check-ref-format', '--branch', name])) !== name) {
      throw invalidArgument('into', `"${name}" is not a valid name for a branch.`);
    }
    const remoteName = choice.remote ?? settings.remote;
    const remote = remoteName ? await Remote.open(repository.root, remoteName) : undefined;
    const branch = new IntegrationBranch(repository, name, remote);
    await branch.#assertNotCheckedOut();
    return branch;
  }

  get #ref(): string {
    return `refs/heads/${this.name}`;
  }

  /**
   * Creates the branch at `from`, which is the current commit by default. One of Baton's own that
   * has been merged since is brought up to there, so that new work does not start from old code.
   */
  async establish(from: string | undefined): Promise<string> {
    const { root } = this.#repository;
    const start = await resolveCommit(root, from ?? 'HEAD');
    if (start === undefined) {
      if (from !== undefined) throw invalidArgument('from', `"${from}" is not a commit.`);
      throw refused('NO_COMMITS', 'Work needs a commit to start from. Make the first one.');
    }
    const shared = await this.#read();
    // Work that landed here before a remote was named must not be left behind.
    const known = shared ?? (await resolveCommit(root, this.#ref));
    const mayFollow = from !== undefined || this.name.startsWith('baton/');
    const isBehind = known === undefined || (mayFollow && (await isAncestor(root, known, start)));
    const wanted = isBehind ? start : known;
    if (wanted !== shared) await this.advance(shared, wanted);
    const tip = await this.tip();
    await this.follow(tip);
    return tip;
  }

  async tip(): Promise<string> {
    const tip = await this.#read();
    if (tip !== undefined) return tip;
    throw refused('BRANCH_GONE', `${this.name} was deleted. Run the command again to create it.`);
  }

  /** Moves the branch by compare-and-swap. False if it is no longer at `from`. */
  async advance(from: string | undefined, to: string): Promise<boolean> {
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
    if (local === tip || (await this.#checkout())) return;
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

  async #checkout(): Promise<string | undefined> {
    const worktrees = await listWorktrees(this.#repository);
    return worktrees.find(({ branch }) => branch === this.name)?.path;
  }

  /** Moving a branch under its checkout would make that checkout look as if it undid the work. */
  async #assertNotCheckedOut(): Promise<void> {
    const path = await this.#checkout();
    if (path === undefined) return;
    throw refused(
      'BRANCH_CHECKED_OUT',
      `${this.name} is checked out in ${path}, and Baton never moves a branch that is in use. ` +
        'Run `git switch --detach` there, or name another branch with --into.',
    );
  }
}
