import { join } from 'node:path';
import {
  checksFor,
  configuredChecks,
  describeFailure,
  failureOutput,
  runChecks,
} from '../../core/checks/api.ts';
import { reachableWorktree } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { BatonError } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { listSome } from '../../kernel/text.ts';
import { prepareWorktree } from '../../repo/checkouts.ts';
import { git } from '../../repo/git.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckCommand, CheckResult, ClaimRow, TaskRow } from '../../store/schema/queue.ts';
import type { Delivery } from './deliveries.ts';
import { differenceFrom, merge, ownGit } from './merging.ts';
import type { LandingFailure } from './repairs.ts';
import { addWorktree, removeWorktree } from './worktrees.ts';

/** The process id in the name lets a clean-up tell a leftover from one that is in use. */
export const TRIAL_FOLDER = /^landing-(\d+)_[0-9a-f]+$/;

export type TrialFailure = Omit<LandingFailure, 'landedMeanwhile'>;

export type Merged =
  { conflicts: string[] } | { commit: string; changesProject: boolean; credentials: string[] };

/** The worktree in which merges are tried. It lasts for many, so ignored build output is kept. */
export class TrialCheckout {
  readonly #ctx: Context;
  readonly #path: string;
  #exists = false;

  constructor(ctx: Context, folder: string) {
    this.#ctx = ctx;
    this.#path = join(folder, randomId(`landing-${process.pid}`));
  }

  /** Leaves the result checked out. It is `tip` itself if that has the work already. */
  async merge(tip: string, work: string, message: string): Promise<Merged> {
    await this.checkOut(tip);
    const conflicts = await merge(this.#path, work, { message, fastForward: false });
    if (conflicts.length > 0) return { conflicts };
    const [commit, { paths, credentials }] = await Promise.all([
      git(this.#path, ['rev-parse', 'HEAD']),
      differenceFrom(this.#path, tip),
    ]);
    return { commit, changesProject: !paths.every(isOwnFile), credentials };
  }

  /**
   * Runs every check that is not waived on the merge. One that the task did not choose is forgiven
   * if it fails without the task too: it may be waiting for a later task to make it pass.
   */
  async judge(
    { task, claim }: Delivery,
    branch: string,
    tip: string,
  ): Promise<TrialFailure | undefined> {
    const settings = await this.#ctx.settings();
    const waived = fromJson(task.waivers).map(({ check }) => check);
    const checks = configuredChecks(settings).filter(({ name }) => !waived.includes(name));
    let failures: CheckResult[];
    try {
      const reuse = checks.length > 0 && (await hasNoIgnoredFiles(this.#ctx, claim));
      failures = await this.failuresOf(checks, task, reuse);
    } catch (error) {
      if (!(error instanceof BatonError) || error.code !== 'SETUP_FAILED') throw error;
      // If the set-up fails without the task too, this throws: no agent is sent to repair that.
      await this.checkOut(tip);
      await prepareWorktree(this.#ctx.repository, this.#path, settings, this.#ctx.signal);
      const reason = `breaks the set-up command when merged into ${branch}`;
      const output = maskSecrets(String(error.details.output));
      return { reason, conflicts: [], failedChecks: [], output };
    }
    if (failures.length === 0) return undefined;

    const failedChecks = failures.map(({ name }) => name);
    if (!checksFor(settings, task).some(({ name }) => failedChecks.includes(name))) {
      await this.checkOut(tip);
      const before = await this.failuresOf(configuredChecks(settings, failedChecks));
      if (before.length === failures.length) return undefined;
    }
    const reason = `fails when merged into ${branch}: ${listSome(failures.map(describeFailure))}`;
    return { reason, conflicts: [], failedChecks, output: failureOutput(failures, 2500) };
  }

  async checkOut(commit: string): Promise<void> {
    if (!this.#exists) {
      await addWorktree(this.#ctx.repository, this.#path, { commit });
      this.#exists = true;
      return;
    }
    await ownGit(this.#path, ['reset', '--quiet', '--hard', commit]);
    await ownGit(this.#path, ['clean', '-ffdq']);
  }

  /** The set-up runs each time, because any landing may change what has to be installed. */
  async failuresOf(checks: CheckCommand[], task?: TaskRow, reuse = false): Promise<CheckResult[]> {
    if (checks.length === 0) return [];
    const ctx = this.#ctx;
    const settings = await ctx.settings();
    const prepare = () => prepareWorktree(ctx.repository, this.#path, settings, ctx.signal);
    const request = { purpose: 'landing', worktree: this.#path, task };
    const run = await runChecks(ctx, request, { checks, reuse, prepare });
    return fromJson(run.results).filter(({ passed }) => !passed);
  }

  async remove(): Promise<void> {
    if (this.#exists) await removeWorktree(this.#ctx.repository, this.#path);
    this.#exists = false;
  }
}

/**
 * Whether the claim's worktree has no ignored files. If it has, the task's checks may have passed
 * only thanks to a file that its commit does not hold.
 */
async function hasNoIgnoredFiles(ctx: Context, claim: ClaimRow | undefined): Promise<boolean> {
  const worktree = claim && reachableWorktree(ctx, claim);
  const listing = ['ls-files', '--others', '--ignored', '--exclude-standard', '--directory'];
  return typeof worktree === 'string' && (await git(worktree, listing)) === '';
}
