import { OwnCheckout } from '../../core/checks/api.ts';
import type { Context } from '../../engine/context.ts';
import { BatonError, codeOf, unavailable } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { listSome } from '../../kernel/text.ts';
import type { CheckResult } from '../../store/schema/queue.ts';
import { Batch, type Candidate, type Merge } from './batch.ts';
import type { IntegrationBranch } from './integration.ts';
import { failuresOf, fault, generalChecks, judge, type TrialFailure } from './judging.ts';
import { recordChecked } from './records.ts';
import { holdTasks, releaseTasks } from './turns.ts';

/** How often the branch may move under a landing before it is given up for now. */
const MOST_ROUNDS = 5;

/** Offers the batch whatever else is to be checked with its first candidate. */
export type Boarding = (batch: Batch, tip: string) => Promise<void>;

type Outcome =
  | { outcome: 'landed'; commit: string; merges: Merge[] }
  | { outcome: 'contained' }
  | { outcome: 'withdrawn' }
  | { outcome: 'refused'; reason: string }
  /** The first candidate is at fault. */
  | { outcome: 'failed'; failure: TrialFailure }
  /** One of several is, and it is not known which. */
  | { outcome: 'failed_together'; merges: Merge[] };

export type TrialResult = { tip: string } & Outcome;

/** The only way onto an integration branch: the very commit that lands has passed the checks. */
export class Trial {
  readonly #ctx: Context;
  readonly #branch: IntegrationBranch;
  /** Is told of a failure at once, before the second run that has to wait for every other check. */
  readonly #onFailedChecks: (() => void) | undefined;
  #checkout: OwnCheckout | undefined;
  /** The tree of the last batch that failed. Its culprit, once the rest have landed, has the same. */
  #failedTree: string | undefined;

  constructor(ctx: Context, branch: IntegrationBranch, onFailedChecks?: () => void) {
    this.#onFailedChecks = onFailedChecks;
    this.#ctx = ctx;
    this.#branch = branch;
  }

  /** Call this within `withLandingTurn`, and `close` when there is no more to land. */
  async land(candidate: Candidate, board?: Boarding): Promise<TrialResult> {
    for (let round = 0; round < MOST_ROUNDS; round += 1) {
      const tip = await this.#branch.tip();
      const result = await this.#tryOn(tip, candidate, board).catch(async (error) => {
        if (await this.#wasDisturbed()) return undefined;
        throw error;
      });
      if (!result) continue;
      // `git log --all` shows any worker what a checkout is at, which may include hidden tests.
      if (!['landed', 'contained'].includes(result.outcome)) await this.#checkOut(tip);
      return { tip, ...result };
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
  async #tryOn(tip: string, first: Candidate, board?: Boarding): Promise<Outcome | undefined> {
    const checkout = this.#checkout ?? (await this.#checkOut(tip));
    const batch = new Batch(this.#ctx, checkout, tip);
    const failed = (failure: TrialFailure): Outcome =>
      batch.merges.length > 1
        ? { outcome: 'failed_together', merges: batch.merges }
        : { outcome: 'failed', failure };
    try {
      const rejection = await batch.add(first);
      if (rejection?.outcome === 'conflicts') {
        const { paths: conflicts } = rejection;
        const reason = `conflicts with ${this.#branch.name} in ${listSome(conflicts)}`;
        return failed(fault(reason, { conflicts }));
      }
      if (rejection) return rejection;
      await board?.(batch, tip);
      const { commit, tree } = await batch.seal();
      const failure = await this.#check(batch, checkout, { tip, commit, tree });
      if (failure) return (await this.#wasDisturbed()) ? undefined : failed(failure);
      return await this.#move(batch, checkout, { tip, commit });
    } catch (error) {
      // A hook, here or on the remote, may object to just one task, which must not hold up the others.
      const isPushRefused = ['PUSH_REFUSED', 'REMOTE_FAILED'].includes(codeOf(error) ?? '');
      if (batch.merges.length > 1 && isPushRefused) {
        return { outcome: 'failed_together', merges: batch.merges };
      }
      const failure = await this.#blame(error, tip);
      // A build may quote a hidden test, and the output would go to whoever repairs the work.
      return failed(batch.hiddenTests.length > 0 ? { ...failure, output: '' } : failure);
    }
  }

  /** A lone candidate's failure sends an agent, so it counts only if it comes again on a quiet machine. */
  async #check(
    batch: Batch,
    checkout: OwnCheckout,
    { tree, ...place }: { tip: string; commit: string; tree: string },
  ) {
    const settings = await this.#ctx.settings();
    const { tasks, hiddenTests: hidden } = batch;
    const run = async (alone: boolean) => {
      await checkout.stepTo(place.commit);
      const proposal = { ...place, branch: this.#branch.name, tasks, hidden, alone };
      return batch.changesProject ? judge(checkout, settings, proposal) : undefined;
    };
    const isLone = batch.merges.length === 1;
    if (isLone && tree === this.#failedTree) return run(true);
    const failure = await run(false);
    if (!failure?.failedChecks.length || (await this.#wasDisturbed())) return failure;
    this.#onFailedChecks?.();
    if (isLone) return run(true);
    this.#failedTree = tree;
    return failure;
  }

  async #move(
    { merges, tasks }: Batch,
    checkout: OwnCheckout,
    { tip, commit }: { tip: string; commit: string },
  ): Promise<Outcome | undefined> {
    const branch = this.#branch;
    await branch.askPrePushHook(tip, commit, checkout);
    // One transaction, so that a send-back either comes in time to be seen here or is refused.
    const isWanted = await this.#ctx.write(async (tx) => {
      for (const { candidate } of merges) if (await candidate.isWithdrawn?.(tx)) return false;
      await holdTasks(tx, branch.name, tasks);
      await recordChecked(tx, commit);
      return true;
    });
    if (!isWanted) return { outcome: 'withdrawn' };
    if (await branch.swap(tip, commit)) return { outcome: 'landed', commit, merges };
    await this.#ctx.write((tx) => releaseTasks(tx, tasks));
    return undefined;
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
