import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { hasDied, thisProcess } from '../../engine/leases.ts';
import { scopeMatcher } from '../../kernel/globs.ts';
import { randomId } from '../../kernel/ids.ts';
import { prepareWorktree } from '../../repo/checkouts.ts';
import { type GitOptions, splitEntries, tryGit } from '../../repo/git.ts';
import {
  findLinkedWorktree,
  gitIn,
  type LinkedWorktree,
  requireLinkedWorktree,
} from '../../repo/own-git.ts';
import { listThrowaways, recordThrowaway, removeWorktree } from '../../repo/removal.ts';
import { SetupOutput } from '../../repo/setup-output.ts';
import { checkOutSubmodules } from '../../repo/submodules.ts';
import { addWorktree, worktreeFolder } from '../../repo/worktrees.ts';
import type { CheckCommand, CheckRunRow, TaskRow } from '../../store/schema/queue.ts';
import { type RunPlan, runChecks } from './running.ts';

export interface OwnCheckRequest extends Pick<RunPlan, 'onBehalfOf' | 'hidden' | 'alone'> {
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
  #setupOutput: SetupOutput | undefined;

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

  /** Leaves the commit's files, and nothing else but what the set-up made or `worktrees.keep` names. */
  async switchTo(commit: string): Promise<void> {
    this.#isPrepared = false;
    // Whatever ran here may have deleted the folder, or left git's files locked.
    const isSwitched =
      (await this.isWhole()) &&
      (await this.#reset(commit).then(
        () => true,
        () => false,
      ));
    if (isSwitched) return;
    await this.remove();
    await this.#create(commit);
  }

  /**
   * Copies the listed files and runs the set-up, unless what it made for an earlier commit still
   * stands. Throws `SETUP_FAILED`.
   */
  async prepare(signal: AbortSignal = this.#ctx.signal): Promise<void> {
    if (this.#isPrepared) return;
    const settings = await this.#ctx.settings();
    const { setup, keep } = settings.worktrees;
    const run = () => prepareWorktree(this.#ctx.repository, this.path, settings, signal);
    if (setup === undefined) await run();
    else await this.#setUp(setup, keep, run);
    this.#isPrepared = true;
  }

  /** Prepares the checkout first, unless a pass is reused. */
  runChecks(checks: readonly CheckCommand[], request: OwnCheckRequest): Promise<CheckRunRow> {
    const { purpose, task, ...terms } = request;
    const prepare = () => this.prepare(terms.signal);
    const plan = { ...terms, checks, prepare, isOwnCheckout: true };
    return runChecks(this.#ctx, { purpose, task, worktree: this.path }, plan);
  }

  /** The tracked files that differ from the commit. */
  async editedSince(commit: string): Promise<string[]> {
    const diff = ['-c', 'diff.autoRefreshIndex=true', 'diff', '--name-only', '--no-renames', '-z'];
    return splitEntries(await this.git([...diff, commit, '--']));
  }

  /** False once the folder or its `.git` has been deleted or replaced. */
  async isWhole(): Promise<boolean> {
    const recorded = findLinkedWorktree(this.#ctx.repository.commonDir, this.path);
    if (!recorded || !existsSync(join(this.path, '.git'))) return false;
    return (await tryGit(this.path, ['rev-parse', '--absolute-git-dir'])) === recorded.gitDir;
  }

  async remove(): Promise<void> {
    await removeWorktree(this.#ctx.repository, this.path);
  }

  async #create(commit: string): Promise<void> {
    this.#setupOutput = undefined;
    recordThrowaway(this.#ctx.repository, { path: this.path, ...thisProcess(this.#ctx) });
    await addWorktree(this.#ctx.repository, this.path, { commit });
  }

  async #reset(commit: string): Promise<void> {
    const { setup, keep } = (await this.#ctx.settings()).worktrees;
    // Not `reset`, which would move a branch that a check had switched to.
    await this.git(['checkout', '--quiet', '--force', '--detach', commit, '--']);
    const output = this.#setupOutput;
    if (output && !((await output.suits(setup)) && output.restore())) this.#setupOutput = undefined;
    await this.git(['clean', '-ffdxq', ...this.#spared(keep)]);
    await checkOutSubmodules(this.#ctx.repository, this.worktree, { discard: true });
  }

  async #setUp(command: string, keep: string[], run: () => Promise<void>): Promise<void> {
    const edited = await this.editedSince('HEAD');
    const added = await this.git(['clean', '--dry-run', '-ffdx', ...this.#spared(keep)]);
    // A caller may have laid other files over the commit, and the set-up may read those.
    const isPristine = edited.length === 0 && added === '';
    if (isPristine && this.#setupOutput) return;
    this.#setupOutput = undefined;
    await run();
    // An installer may rewrite a lock file, and the checks are to judge the one that is committed.
    const rewritten = (await this.editedSince('HEAD')).filter((path) => !edited.includes(path));
    if (rewritten.length > 0) {
      const restore = ['checkout-index', '--force', '-z', '--stdin'];
      await this.git(restore, { input: rewritten.join('\0') });
    }
    // What a set-up makes inside a submodule is not recorded, and would be cleaned away.
    if (isPristine && !existsSync(join(this.path, '.gitmodules'))) {
      this.#setupOutput = await SetupOutput.record(this.worktree, command, scopeMatcher(keep));
    }
  }

  /** The arguments that make `git clean` pass over the caches and the set-up's output. */
  #spared(keep: string[]): string[] {
    const made = this.#setupOutput?.roots.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`);
    const caches = keep.map((cache) => cache.replace(/^\.\//, '/'));
    return [...caches, ...(made ?? [])].map((pattern) => `--exclude=${pattern}`);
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
