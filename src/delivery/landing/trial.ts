import {
  checksFor,
  configuredChecks,
  describeFailure,
  failureOutput,
  OwnCheckout,
} from '../../core/checks/api.ts';
import type { Context } from '../../engine/context.ts';
import { BatonError, unavailable } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { listSome } from '../../kernel/text.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckCommand, CheckResult, TaskRow } from '../../store/schema/queue.ts';
import type { AcceptanceTestRow } from '../../store/schema/submissions.ts';
import { type AcceptanceTests, withAcceptanceTests } from './acceptance.ts';
import type { IntegrationBranch } from './integration.ts';
import { type Difference, differenceFrom } from './merging.ts';
import { recordChecked } from './records.ts';
import type { LandingFailure } from './repairs.ts';

/** How often the branch may move under a landing before it is given up for now. */
const MOST_ROUNDS = 5;

/** Something to put on the branch, such as a task's work. */
export interface Candidate {
  /** The task whose waivers and choice of checks apply. A revert has none. */
  task: TaskRow | undefined;
  /** Tests that land along with the change. */
  acceptanceTests?(): Promise<AcceptanceTests>;
  /** Whether the change has stopped being wanted, as when a person sends it back during its checks. */
  isWithdrawn?(): Promise<boolean>;
  /** Commits the change in the checkout, which is at the tip. Returns the paths that conflict. */
  apply(checkout: OwnCheckout, tip: string): Promise<string[]>;
  /** Writes the commit that is to land, which has this tree, and the tip as its first parent. */
  commit(checkout: OwnCheckout, tip: string, tree: string): Promise<string>;
}

export type TrialFailure = Omit<LandingFailure, 'landedMeanwhile'>;

export type TrialResult = { tip: string } & (
  | { outcome: 'landed'; commit: string }
  | { outcome: 'contained' }
  | { outcome: 'withdrawn' }
  | { outcome: 'refused'; reason: string }
  | { outcome: 'failed'; failure: TrialFailure }
);

interface Merge {
  tip: string;
  commit: string;
  /** The hidden acceptance tests that the commit has. */
  hidden: AcceptanceTestRow[];
}

/** Why a change must not land whatever its checks say. It is asked before they run. */
export type Veto = (difference: Difference) => string | undefined;

/** The only way onto an integration branch: the very commit that lands has passed the checks. */
export class Trial {
  readonly #ctx: Context;
  readonly #branch: IntegrationBranch;
  #checkout: OwnCheckout | undefined;

  constructor(ctx: Context, branch: IntegrationBranch) {
    this.#ctx = ctx;
    this.#branch = branch;
  }

  /** Call this within `withLandingTurn`, and `close` when there is no more to land. */
  async land(candidate: Candidate, veto?: Veto): Promise<TrialResult> {
    for (let round = 0; round < MOST_ROUNDS; round += 1) {
      const result = await this.#tryOnTip(candidate, veto).catch(async (error) => {
        if (await this.#wasDisturbed()) return undefined;
        throw error;
      });
      // `git log --all` shows any worker what a checkout is at, which may include hidden tests.
      if (result?.outcome === 'failed') await this.#checkOut(result.tip);
      if (result) return result;
    }
    throw unavailable(
      'BRANCH_BUSY',
      `${this.#branch.name} kept moving, or Baton's checkout kept being deleted, while ` +
        `${candidate.task?.id ?? 'the change'} was checked. Try again.`,
    );
  }

  /** Runs the checks on the branch as it is. The record tells later refusals what failed before. */
  async failuresOnBranch(): Promise<CheckResult[]> {
    const general = generalChecks(await this.#ctx.settings());
    return failuresOf(await this.#checkOut(await this.#branch.tip()), general);
  }

  async close(): Promise<void> {
    await this.#checkout?.remove();
    this.#checkout = undefined;
  }

  /** Undefined if the branch moved meanwhile, so that what was checked is not what would land. */
  async #tryOnTip(candidate: Candidate, veto?: Veto): Promise<TrialResult | undefined> {
    const { name } = this.#branch;
    const tip = await this.#branch.tip();
    const checkout = await this.#checkOut(tip);
    const conflicts = await candidate.apply(checkout, tip);
    const difference =
      conflicts.length > 0
        ? { paths: conflicts, credentials: [] }
        : await differenceFrom(checkout.path, tip);
    if (difference.paths.length === 0) return { tip, outcome: 'contained' };
    const reason = veto?.(difference);
    if (reason) return { tip, outcome: 'refused', reason };
    if (conflicts.length > 0) {
      const failure = fault(`conflicts with ${name} in ${listSome(conflicts)}`, { conflicts });
      return { tip, outcome: 'failed', failure };
    }

    const tests = (await candidate.acceptanceTests?.()) ?? { binding: [], overruled: [] };
    const hidden = tests.binding.filter((test) => test.hidden);
    try {
      const merged = { tip, tree: await checkout.git(['rev-parse', 'HEAD^{tree}']) };
      const tree = await withAcceptanceTests(checkout.path, merged, tests);
      const commit = await candidate.commit(checkout, tip, tree);
      await checkout.switchTo(commit);
      const changesProject = tree !== merged.tree || !difference.paths.every(isOwnFile);
      const failure =
        changesProject && (await this.#judge(checkout, candidate.task, { tip, commit, hidden }));
      if (failure)
        return (await this.#wasDisturbed()) ? undefined : { tip, outcome: 'failed', failure };
      if (await candidate.isWithdrawn?.()) return { tip, outcome: 'withdrawn' };
      await this.#ctx.write((tx) => recordChecked(tx, commit));
      const hasMoved = await this.#branch.advance(tip, commit, checkout);
      return hasMoved ? { tip, outcome: 'landed', commit } : undefined;
    } catch (error) {
      const failure = await this.#blame(error, tip);
      // A build may quote a hidden test, and the output would go to whoever repairs the work.
      return {
        tip,
        outcome: 'failed',
        failure: hidden.length > 0 ? { ...failure, output: '' } : failure,
      };
    }
  }

  /**
   * Runs every check that is not waived. One that the task did not choose is forgiven if it fails
   * without the task too: it may be waiting for a later task to make it pass.
   */
  async #judge(checkout: OwnCheckout, task: TaskRow | undefined, { tip, commit, hidden }: Merge) {
    const { name: branch } = this.#branch;
    const settings = await this.#ctx.settings();
    const waived = task ? fromJson(task.waivers).map(({ check }) => check) : [];
    const all = task ? configuredChecks(settings) : generalChecks(settings);
    const checks = all.filter(({ name }) => !waived.includes(name));
    if (checks.length === 0) return undefined;
    const failures = await failuresOf(checkout, checks, task, hidden);
    const failedChecks = failures.map(({ name }) => name);
    const edited = await checkout.editedSince(commit);

    const chosen = task ? checksFor(settings, task) : checks;
    let isForgiven = !chosen.some(({ name }) => failedChecks.includes(name));
    if (isForgiven && failures.length > 0 && edited.length === 0) {
      await checkout.switchTo(tip);
      const before = await failuresOf(checkout, configuredChecks(settings, failedChecks));
      isForgiven = before.length === failures.length;
      await checkout.switchTo(commit);
    }
    if (!isForgiven) {
      const reason = `fails when merged into ${branch}: ${listSome(failures.map(describeFailure))}`;
      return fault(reason, { failedChecks, output: failureOutput(failures, 2500) });
    }
    if (edited.length === 0) return undefined;
    return fault(
      `has not passed when merged into ${branch}: the checks change ${listSome(edited)}`,
      {
        output: 'Run the checks, and keep the changes that they make.',
      },
    );
  }

  /** Throws the error again unless the change is its cause: no agent is sent to repair the rest. */
  async #blame(error: unknown, tip: string): Promise<TrialFailure> {
    if (!(error instanceof BatonError) || (await this.#wasDisturbed())) throw error;
    const part = { SETUP_FAILED: 'the set-up command', SUBMODULE_FAILED: 'a submodule' }[
      error.code
    ];
    if (part === undefined) throw error;
    await (await this.#checkOut(tip)).prepare();
    const output = maskSecrets(String(error.details.output ?? error.message));
    return fault(`breaks ${part} when merged into ${this.#branch.name}`, { output });
  }

  /** What happened in a checkout that somebody deleted meanwhile says nothing about the work. */
  async #wasDisturbed(): Promise<boolean> {
    return this.#checkout !== undefined && !(await this.#checkout.isWhole());
  }

  async #checkOut(commit: string): Promise<OwnCheckout> {
    if (this.#checkout) await this.#checkout.switchTo(commit);
    else this.#checkout = await OwnCheckout.open(this.#ctx, commit, 'landing');
    return this.#checkout;
  }
}

/** The checks that make sense without a task. */
function generalChecks(settings: Settings): CheckCommand[] {
  return configuredChecks(settings).filter(({ run }) => !run.includes('BATON_TASK_ID'));
}

function fault(reason: string, details: Partial<TrialFailure>): TrialFailure {
  return { reason, conflicts: [], failedChecks: [], output: '', ...details };
}

/** A pass is reused only for a task's landing. The branch alone is checked in order to learn more. */
async function failuresOf(
  checkout: OwnCheckout,
  checks: CheckCommand[],
  task?: TaskRow,
  hidden?: AcceptanceTestRow[],
) {
  if (checks.length === 0) return [];
  const reuse = task !== undefined;
  const run = await checkout.runChecks(checks, { purpose: 'landing', task, reuse, hidden });
  return fromJson(run.results).filter(({ passed }) => !passed);
}
