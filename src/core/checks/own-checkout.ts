import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { hasDied, thisProcess } from '../../engine/leases.ts';
import { codeOf } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import { prepareWorktree } from '../../repo/checkouts.ts';
import { listEdits } from '../../repo/false-edits.ts';
import { type GitOptions, tryGit } from '../../repo/git.ts';
import {
  findLinkedWorktree,
  gitIn,
  type LinkedWorktree,
  requireLinkedWorktree,
} from '../../repo/own-git.ts';
import { FOR_AGENT, FOR_ANYTHING, type Spare } from '../../repo/pool.ts';
import { isObjectId, treeIdOf } from '../../repo/remembered.ts';
import { listThrowaways, recordThrowaway, removeWorktree } from '../../repo/removal.ts';
import { readRecipe, SetupInputs } from '../../repo/setup-inputs.ts';
import {
  listUntracked,
  recordOutput,
  restoreOutput,
  type SetupOutput,
  type SetupRequest,
} from '../../repo/setup-output.ts';
import { checkOutSubmodules } from '../../repo/submodules.ts';
import { statusAt, type WorktreeStatus } from '../../repo/worktree-state.ts';
import { addWorktree, worktreeFolder } from '../../repo/worktrees.ts';
import type { CheckCommand, CheckRunRow, TaskRow } from '../../store/schema/queue.ts';
import { worktreePoolOf } from './pooling.ts';
import { type RunPlan, runChecks } from './running.ts';

export interface OwnCheckRequest extends Pick<RunPlan, 'onBehalfOf' | 'hidden' | 'alone'> {
  purpose: string;
  task?: TaskRow | undefined;
  /** Whether a pass that the same files earned in a checkout of Baton's own counts. */
  reuse: boolean;
  signal?: AbortSignal | undefined;
}

interface OpenOptions {
  /** An agent is to run in it, so its files must never serve for a landing or a proof afterwards. */
  isForAgent?: boolean;
}

/** A detached checkout that only Baton has written to when it is opened, and that holds nobody's work. */
export class OwnCheckout {
  readonly path: string;
  readonly #ctx: Context;
  readonly #use: string;
  readonly #hiddenTests = new Set<string>();
  #isPrepared = false;
  #setupOutput: SetupOutput | undefined;
  /** The commit that it was last opened at or switched to, until anything else is done in it. */
  #untouchedAt: string | undefined;
  /** The commit whose files the latest checks left as they were, until anything else is done in it. */
  #uneditedAt: string | null = null;

  private constructor(ctx: Context, path: string, use: string) {
    this.#ctx = ctx;
    this.#use = use;
    this.path = path;
  }

  /** The caller must `remove` it. `name` starts the name of its folder. */
  static async open(ctx: Context, commit: string, name = FOR_ANYTHING, options: OpenOptions = {}) {
    const folder = await worktreeFolder(ctx.repository, await ctx.settings());
    const use = options.isForAgent ? FOR_AGENT : name;
    const spare = worktreePoolOf(ctx)?.takeSpare(use);
    // Build caches hold absolute paths, so they are of use only where they were made.
    const formerPath = spare?.use === name && !options.isForAgent ? spare.path : undefined;
    const path = formerPath ?? join(folder, randomId(`${name}-${process.pid}`));
    const checkout = new OwnCheckout(ctx, path, use);
    try {
      await checkout.#create(commit, spare);
    } catch (error) {
      await removeWorktree(ctx.repository, path);
      throw error;
    }
    return checkout;
  }

  /** For commands that may change its files. */
  get worktree(): LinkedWorktree {
    this.#markTouched();
    return requireLinkedWorktree(this.#ctx.repository.commonDir, this.path);
  }

  /** Runs git here, with no hooks and with no way to reach another checkout. */
  git(args: string[], options?: GitOptions): Promise<string> {
    return gitIn(this.worktree, args, options);
  }

  /** The tree of the commit that is checked out. */
  tree(): Promise<string> {
    const commit = this.#untouchedAt;
    if (commit === undefined) return this.git(['rev-parse', 'HEAD^{tree}']);
    return treeIdOf(this.#ctx.repository.root, commit);
  }

  /** Leaves the commit's files, and nothing else but what the set-up made or `worktrees.keep` names. */
  async switchTo(commit: string): Promise<void> {
    this.#isPrepared = false;
    this.#markTouched();
    // Whatever ran here may have deleted the folder, or left git's files locked.
    const isSwitched =
      (await this.isWhole()) &&
      (await this.#reset(commit).then(
        () => true,
        () => false,
      ));
    if (isSwitched) return;
    await removeWorktree(this.#ctx.repository, this.path);
    await this.#create(commit);
  }

  /**
   * As `switchTo`, for a checkout that was switched only a moment ago. If nothing has been done in it
   * since, and the commit has the same tree, no file needs to be looked at again.
   */
  async stepTo(commit: string): Promise<void> {
    const { root } = this.#ctx.repository;
    const isSame = this.#untouchedAt && (await this.tree()) === (await treeIdOf(root, commit));
    if (!isSame) return this.switchTo(commit);
    await this.git(['update-ref', '--no-deref', 'HEAD', commit]);
    this.#markUntouched(commit);
  }

  /**
   * Copies the listed files and runs the set-up, unless what it made for an earlier commit still
   * stands. Throws `SETUP_FAILED`.
   */
  async prepare(signal: AbortSignal = this.#ctx.signal): Promise<void> {
    this.#markTouched();
    if (this.#isPrepared) return;
    const settings = await this.#ctx.settings();
    const run = () => prepareWorktree(this.#ctx.repository, this.path, settings, signal);
    if (settings.worktrees.setup === undefined) await run();
    else {
      const recipe = await readRecipe(this.#ctx.repository, settings);
      await this.#setUp({ worktree: this.worktree, settings, recipe, run });
    }
    this.#isPrepared = true;
  }

  /** Prepares the checkout first, unless a pass is reused. */
  runChecks(checks: readonly CheckCommand[], request: OwnCheckRequest): Promise<CheckRunRow> {
    const { purpose, task, ...terms } = request;
    for (const { path } of terms.hidden ?? []) this.#hiddenTests.add(path);
    const prepare = () => this.prepare(terms.signal);
    const status = this.#untouchedAt === undefined ? undefined : statusAt(this.#untouchedAt);
    const onStatus = ({ state, changes, own }: WorktreeStatus) => {
      if ([...changes, ...own].every(({ isUntracked }) => isUntracked))
        this.#uneditedAt = state.commit;
    };
    const plan = { ...terms, checks, prepare, status, onStatus, isOwnCheckout: true };
    return runChecks(this.#ctx, { purpose, task, worktree: this.path }, plan);
  }

  /** The tracked files that differ from the commit. */
  async editedSince(commit: string): Promise<string[]> {
    if (commit === this.#untouchedAt || commit === this.#uneditedAt) return [];
    return (await listEdits(this.worktree, commit)).real;
  }

  /** False once the folder or its `.git` has been deleted or replaced. */
  async isWhole(): Promise<boolean> {
    const recorded = findLinkedWorktree(this.#ctx.repository.commonDir, this.path);
    if (!recorded || !existsSync(join(this.path, '.git'))) return false;
    return (await tryGit(this.path, ['rev-parse', '--absolute-git-dir'])) === recorded.gitDir;
  }

  async remove(): Promise<void> {
    const pool = worktreePoolOf(this.#ctx);
    if (!pool || !(await this.isWhole())) {
      await removeWorktree(this.#ctx.repository, this.path);
      return;
    }
    for (const test of this.#hiddenTests) rmSync(join(this.path, test), { force: true });
    await pool.recycle(this.path);
  }

  async #create(commit: string, spare?: Spare): Promise<void> {
    const { path } = this;
    const { repository } = this.#ctx;
    const pool = worktreePoolOf(this.#ctx);
    const { keep } = (await this.#ctx.settings()).worktrees;
    this.#setupOutput = undefined;
    const spared = spare?.path === path ? this.#spared(keep) : [];
    recordThrowaway(repository, { path, ...thisProcess(this.#ctx) });
    if (pool) await pool.add(path, { commit, use: this.#use, spare, spared });
    else await addWorktree(repository, path, { commit });
    this.#markUntouched(commit);
  }

  async #reset(commit: string): Promise<void> {
    const settings = await this.#ctx.settings();
    // Not `reset`, which would move a branch that a check had switched to.
    await this.git(['checkout', '--quiet', '--force', '--detach', commit, '--']);
    const output = this.#setupOutput;
    if (output) {
      const recipe = await readRecipe(this.#ctx.repository, settings);
      const isSuited = await output.inputs.areSameIn(this.worktree, recipe, output.roots);
      if (!isSuited || !restoreOutput(this.path, output)) this.#setupOutput = undefined;
    }
    await this.#clean(settings.worktrees.keep);
    this.#markUntouched(commit);
  }

  #markTouched(): void {
    this.#untouchedAt = undefined;
    this.#uneditedAt = null;
  }

  #markUntouched(commit: string): void {
    this.#untouchedAt = isObjectId(commit) ? commit : undefined;
  }

  async #clean(keep: string[]): Promise<void> {
    await this.git(['clean', '-ffdxq', ...this.#spared(keep)]);
    await checkOutSubmodules(this.#ctx.repository, this.worktree, { discard: true });
  }

  async #setUp(request: SetupRequest): Promise<void> {
    const { worktree, settings, recipe } = request;
    const earlier = this.#setupOutput;
    if (await earlier?.inputs.areSameIn(worktree, recipe, earlier.roots)) return;
    this.#setupOutput = undefined;
    if (earlier) await this.#clean(settings.worktrees.keep);
    const run = () => this.#keepingTrackedFiles(request.run);
    // What a set-up makes inside a submodule is not recorded, and would be cleaned away.
    if (existsSync(join(this.path, '.gitmodules'))) return run();
    const pool = worktreePoolOf(this.#ctx);
    if (pool) this.#setupOutput = await pool.setUp({ ...request, run });
    else {
      const inputs = await SetupInputs.read(worktree, settings, recipe);
      await run();
      this.#setupOutput = await recordOutput(request, inputs, await listUntracked(worktree));
    }
  }

  /** An installer may rewrite a lock file, and the checks are to judge the one that is committed. */
  async #keepingTrackedFiles(install: () => Promise<void>): Promise<void> {
    const edited = await this.editedSince('HEAD');
    await install();
    const rewritten = (await this.editedSince('HEAD')).filter((path) => !edited.includes(path));
    if (rewritten.length === 0) return;
    await this.git(['checkout-index', '--force', '-z', '--stdin'], { input: rewritten.join('\0') });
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
  options?: OpenOptions,
): Promise<T> {
  const checkout = await OwnCheckout.open(ctx, commit, FOR_ANYTHING, options);
  try {
    return await work(checkout);
  } finally {
    await ctx.attempt(`Removing ${checkout.path}`, () => checkout.remove());
  }
}

/** Whether a checkout could not be made ready for a reason that may lie in its commit. */
export function isFaultOfCommit(error: unknown): boolean {
  return ['SETUP_FAILED', 'SUBMODULE_FAILED'].includes(codeOf(error) ?? '');
}

/** A process that is killed leaves its own checkouts behind. */
export async function removeAbandonedCheckouts(ctx: Context): Promise<void> {
  for (const throwaway of listThrowaways(ctx.repository)) {
    if (hasDied(ctx, throwaway)) await removeWorktree(ctx.repository, throwaway.path);
  }
}
