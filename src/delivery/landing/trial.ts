import {
  checksFor,
  configuredChecks,
  describeFailure,
  failureOutput,
  OwnCheckout,
} from '../../core/checks/api.ts';
import type { Context } from '../../engine/context.ts';
import { BatonError } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { listSome } from '../../kernel/text.ts';
import { git } from '../../repo/git.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckCommand, CheckResult, TaskRow } from '../../store/schema/queue.ts';
import type { Delivery } from './deliveries.ts';
import { differenceFrom, merge } from './merging.ts';
import type { LandingFailure } from './repairs.ts';

export type TrialFailure = Omit<LandingFailure, 'landedMeanwhile'>;

export type Merged =
  { conflicts: string[] } | { commit: string; changesProject: boolean; credentials: string[] };

/** The worktree in which merges are tried. It lasts for many, so ignored build output is kept. */
export class TrialCheckout {
  readonly #ctx: Context;
  #checkout: OwnCheckout | undefined;

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  /** Leaves the result checked out. It is `tip` itself if that has the work already. */
  async merge(tip: string, work: string, message: string): Promise<Merged> {
    const { path, worktree } = await this.checkOut(tip);
    const conflicts = await merge(worktree, work, { message, fastForward: false });
    if (conflicts.length > 0) return { conflicts };
    const [commit, { paths, credentials }] = await Promise.all([
      git(path, ['rev-parse', 'HEAD']),
      differenceFrom(path, tip),
    ]);
    return { commit, changesProject: !paths.every(isOwnFile), credentials };
  }

  /**
   * Runs every check that is not waived on the merge. One that the task did not choose is forgiven
   * if it fails without the task too: it may be waiting for a later task to make it pass.
   */
  async judge({ task }: Delivery, branch: string, tip: string): Promise<TrialFailure | undefined> {
    const settings = await this.#ctx.settings();
    const waived = fromJson(task.waivers).map(({ check }) => check);
    const checks = configuredChecks(settings).filter(({ name }) => !waived.includes(name));
    let failures: CheckResult[];
    try {
      failures = await this.failuresOf(checks, task, true);
    } catch (error) {
      if (!(error instanceof BatonError) || error.code !== 'SETUP_FAILED') throw error;
      // If the set-up fails without the task too, this throws: no agent is sent to repair that.
      await (await this.checkOut(tip)).prepare();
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

  async checkOut(commit: string): Promise<OwnCheckout> {
    if (this.#checkout) await this.#checkout.switchTo(commit);
    else this.#checkout = await OwnCheckout.open(this.#ctx, commit, 'landing');
    return this.#checkout;
  }

  async failuresOf(checks: CheckCommand[], task?: TaskRow, reuse = false): Promise<CheckResult[]> {
    if (checks.length === 0 || !this.#checkout) return [];
    const run = await this.#checkout.runChecks(checks, { purpose: 'landing', task, reuse });
    return fromJson(run.results).filter(({ passed }) => !passed);
  }

  async remove(): Promise<void> {
    await this.#checkout?.remove();
    this.#checkout = undefined;
  }
}
