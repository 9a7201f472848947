import { join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { hasDied, thisProcess } from '../../engine/leases.ts';
import { randomId } from '../../kernel/ids.ts';
import { prepareWorktree } from '../../repo/checkouts.ts';
import { type GitOptions, git, splitEntries } from '../../repo/git.ts';
import { gitIn, type LinkedWorktree, requireLinkedWorktree } from '../../repo/own-git.ts';
import { listThrowaways, recordThrowaway, removeWorktree } from '../../repo/removal.ts';
import { checkOutSubmodules } from '../../repo/submodules.ts';
import { addWorktree, worktreeFolder } from '../../repo/worktrees.ts';
import type { CheckCommand, CheckRunRow, TaskRow } from '../../store/schema/queue.ts';
import { type RunPlan, runChecks } from './running.ts';

export interface OwnCheckRequest extends Pick<RunPlan, 'onBehalfOf' | 'hidden'> {
  purpose: string;
  task?: TaskRow | undefined;
  /** Whether a pass that the same files earned in a checkout of Baton's own counts. */
  reuse: boolean;
  signal?: AbortSignal | undefined;
}

/** A detached checkout that only Baton has written to, and that is thrown away after use. */
export class OwnCheckout {
  readonly path: string;
  readonly #ctx: Context;
  #isPrepared = false;

  private constructor(ctx: Context, path: string) {
    this.#ctx = ctx;
    this.path = path;
  }

  /** The caller must `remove` it. `name` starts the name of its folder. */
  static async open(ctx: Context, commit: string, name = 'checkout'): Promise<OwnCheckout> {
    const folder = await worktreeFolder(ctx.repository, await ctx.settings());
    const checkout = new OwnCheckout(ctx, join(folder, randomId(`${name}-${process.pid}`)));
    try {
      await checkout.#create(commit);
    } catch (error) {
      await checkout.remove();
      throw error;
    }
    return checkout;
  }

  get worktree(): LinkedWorktree {
    return requireLinkedWorktree(this.#ctx.repository.commonDir, this.path);
  }

  /** Runs git here, with no hooks and with no way to reach another checkout. */
  git(args: string[], options?: GitOptions): Promise<string> {
    return gitIn(this.worktree, args, options);
  }

  /** Leaves the commit's files, and nothing else but what `worktrees.keep` names. */
  async switchTo(commit: string): Promise<void> {
    this.#isPrepared = false;
    try {
      await this.#reset(commit);
    } catch {
      // Whatever ran here may have deleted the folder, or left git's files locked.
      await this.remove();
      await this.#create(commit);
    }
  }

  /** Copies the listed files and runs the set-up, once for each switch. Throws `SETUP_FAILED`. */
  async prepare(signal: AbortSignal = this.#ctx.signal): Promise<void> {
    if (this.#isPrepared) return;
    const settings = await this.#ctx.settings();
    const before = settings.worktrees.setup === undefined ? undefined : await this.editedFiles();
    await prepareWorktree(this.#ctx.repository, this.path, settings, signal);
    // An installer may rewrite a lock file, and the checks are to judge the one that is committed.
    const rewritten = before && (await this.editedFiles()).filter((path) => !before.includes(path));
    if (rewritten?.length) {
      await this.git(['checkout-index', '--force', '-z', '--stdin'], {
        input: rewritten.join('\0'),
      });
    }
    this.#isPrepared = true;
  }

  /** Prepares the checkout first, unless a pass is reused. */
  runChecks(checks: readonly CheckCommand[], request: OwnCheckRequest): Promise<CheckRunRow> {
    const { purpose, task, ...terms } = request;
    const prepare = () => this.prepare(terms.signal);
    const plan = { ...terms, checks, prepare, isOwnCheckout: true };
    return runChecks(this.#ctx, { purpose, task, worktree: this.path }, plan);
  }

  /** The tracked files that differ from the commit that is checked out. */
  async editedFiles(): Promise<string[]> {
    const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no'];
    return splitEntries(await this.git(status)).map((entry) => entry.slice(3));
  }

  async remove(): Promise<void> {
    await removeWorktree(this.#ctx.repository, this.path);
  }

  async #create(commit: string): Promise<void> {
    recordThrowaway(this.#ctx.repository, { path: this.path, ...thisProcess(this.#ctx) });
    await addWorktree(this.#ctx.repository, this.path, { commit });
  }

  async #reset(commit: string): Promise<void> {
    const { repository } = this.#ctx;
    const { keep } = (await this.#ctx.settings()).worktrees;
    const found = await git(this.path, ['rev-parse', '--absolute-git-dir']);
    if (found !== this.worktree.gitDir) throw new Error(`${this.path} has lost its .git`);
    // Not `reset`, which would move a branch that a check had switched to.
    await this.git(['checkout', '--quiet', '--force', '--detach', commit, '--']);
    await this.git(['clean', '-ffdxq', ...keep.map((cache) => `--exclude=${cache}`)]);
    await checkOutSubmodules(repository, this.worktree, { discard: true });
  }
}

export async function withOwnCheckout<T>(
  ctx: Context,
  commit: string,
  work: (checkout: OwnCheckout) => Promise<T>,
): Promise<T> {
  const checkout = await OwnCheckout.open(ctx, commit);
  try {
    return await work(checkout);
  } finally {
    await ctx.attempt(`Removing ${checkout.path}`, () => checkout.remove());
  }
}

/** A process that is killed leaves its own checkouts behind. */
export async function removeAbandonedCheckouts(ctx: Context): Promise<void> {
  for (const throwaway of listThrowaways(ctx.repository)) {
    if (hasDied(ctx, throwaway)) await removeWorktree(ctx.repository, throwaway.path);
  }
}
