import { isFinished } from '../../core/lifecycle.ts';
import { cancelTask, findSubmission, lockTask, markLanded } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { resolveCommit } from '../../repo/git.ts';
import type { LandingRow } from '../../store/schema/landings.ts';
import type { CheckResult } from '../../store/schema/queue.ts';
import type { Merge } from './batch.ts';
import { Change } from './changes.ts';
import { asPassenger, type Delivery, findDelivery, isWithdrawn } from './deliveries.ts';
import { rememberBranch } from './destinations.ts';
import { followGit } from './following.ts';
import { landedSubmissions, readLine } from './history.ts';
import type { IntegrationBranch } from './integration.ts';
import { jobsOn } from './jobs.ts';
import type { TrialFailure } from './judging.ts';
import { findLanding, forgetLanding, saveLanding } from './records.ts';
import { queueRepair } from './repairs.ts';
import { TaskLanding } from './task-landing.ts';
import { afterFailure, afterPass, batchAfter, newTrain, nextBatch, type Train } from './train.ts';
import { type Boarding, Trial } from './trial.ts';
import { releaseTasks, withLandingTurn } from './turns.ts';
import { upstreamOf } from './upstream/repairs.ts';
import { Upstream } from './upstream/upstream.ts';
import type { Landing } from './views.ts';

/** How many of the landings since a task began its repair is told of. */
const LISTED_LANDINGS = 10;

export interface LandingOptions {
  /** Tasks to try again although a repair of theirs is not complete, or a person took them out. */
  retried?: readonly string[];
  /** Land work from a shared checkout, or with files that look like credentials. */
  force?: boolean;
  /** Is told of the tasks of a batch that failed. None of them is known to be at fault yet. */
  onFailedBatch?(taskIds: string[]): void;
}

export function describeLanding(
  { task, repair }: Delivery,
  outcome: Landing['outcome'],
  details: Partial<Landing> = {},
): Landing {
  const blank = { commit: null, reason: null, repair_id: repair?.id ?? null };
  return { task_id: task.id, title: task.title, outcome, ...blank, ...details };
}

/** With `retry`, a person overrules an unfinished repair, or their own removal of the work. */
export function obstacleTo({ job, after, obstacle }: Delivery, retry = false): string | undefined {
  if (!retry || job?.state === 'running') return obstacle;
  return after.length > 0 ? `waits for ${after.join(', ')} to land` : undefined;
}

/** Where on the branch a task's work is, and the two commits whose difference it is. */
type Place = Pick<LandingRow, 'commit_id' | 'change_from' | 'change_to'>;

/** Merges complete work into the integration branch, a batch at a time, if the result passes. */
export class Lander {
  readonly upstream: Upstream;
  readonly #ctx: Context;
  readonly #branch: IntegrationBranch;
  readonly #trial: Trial;
  #train: Train = newTrain(1);

  constructor(ctx: Context, branch: IntegrationBranch, onFailedChecks?: () => void) {
    this.#ctx = ctx;
    this.#branch = branch;
    this.#trial = new Trial(ctx, branch, onFailedChecks);
    this.upstream = new Upstream(ctx, branch, this.#trial);
  }

  /** Which of the tasks, given in their `boardingOrder`, to try next. */
  async nextBatch(waiting: readonly string[]): Promise<string[]> {
    const { batch } = (await this.#ctx.settings()).landing;
    if (batch !== this.#train.most) this.#train = newTrain(batch);
    return nextBatch(this.#train, waiting);
  }

  /** Which of them would be tried next, if this batch passed. */
  batchAfter(batch: readonly string[], waiting: readonly string[]): string[] {
    return batchAfter(this.#train, batch, waiting);
  }

  /**
   * Tries the first task, together with those of the others that merge cleanly on top of it, and
   * returns what that settled. It may be nothing: the batch failed, or another process was quicker.
   * Whatever goes wrong in any other way concerns the first task.
   */
  land(
    [taskId = '', ...others]: readonly string[],
    options: LandingOptions = {},
  ): Promise<Landing[]> {
    return withLandingTurn(this.#ctx, this.#branch.name, async () => {
      const tip = await this.#branch.tip();
      await followGit(this.#ctx);
      const found = await findDelivery(this.#ctx.store, taskId);
      if (!found) return [];
      const reason =
        obstacleTo(found, options.retried?.includes(taskId)) ?? (await this.#misplacement(found));
      if (reason) return [describeLanding(found, 'waiting', { reason })];
      const delivery = await this.#withCommitAtHand(found);
      if (!delivery) return [describeLanding(found, 'refused', { reason: explainAbsence(found) })];
      const earlier = await this.#findUnrecordedLanding(delivery, tip);
      if (earlier) return this.#record('contained', [[delivery, earlier]]);
      return this.#try(delivery, others, tip, options);
    });
  }

  failuresOnBranch(): Promise<CheckResult[]> {
    return this.#trial.failuresOnBranch();
  }

  close(): Promise<void> {
    return this.#trial.close();
  }

  async #misplacement({ task }: Delivery): Promise<string | undefined> {
    return (await this.#branch.destination.obstacles([task])).get(task.id);
  }

  /** Git may have collected the commit with the session logs, once the task's branch was removed. */
  async #withCommitAtHand(delivery: Delivery): Promise<Delivery | undefined> {
    for (const commit of unique([
      delivery.commit,
      delivery.task.result_commit ?? delivery.commit,
    ])) {
      if (await this.#branch.obtain(commit, delivery.job)) return { ...delivery, commit };
    }
    return undefined;
  }

  /** A process that dies just after it has moved the branch leaves the landing for this to find. */
  async #findUnrecordedLanding({ task, commit, repair, removed }: Delivery, tip: string) {
    if (removed) return undefined;
    const { root } = this.#ctx.repository;
    const own = (await landedSubmissions(root, [tip, `^${commit}`])).find(
      ({ submitted, taskId }) => taskId === task.id && submitted === (task.result_commit ?? commit),
    );
    const before = own && (await resolveCommit(root, `${own.commit}^`));
    if (!own || !before) return undefined;
    if (repair && !(await new Change(root, before, own.commit).isIntactIn(tip))) return undefined;
    return { commit_id: own.commit, change_from: before, change_to: own.commit };
  }

  /** The task's work, if nothing stands in its way but tasks that are in the batch already. */
  async #findCompany(taskId: string, aboard: string[], tip: string, { retried }: LandingOptions) {
    const found = await findDelivery(this.#ctx.store, taskId);
    const after = found && asPassenger(found, obstacleTo(found, retried?.includes(taskId))).after;
    if (!found || !after?.every((id) => aboard.includes(id))) return undefined;
    const delivery = !(await this.#misplacement(found)) && (await this.#withCommitAtHand(found));
    return delivery && !(await this.#findUnrecordedLanding(delivery, tip)) ? delivery : undefined;
  }

  /** What people did on the followed branch is looked for in merges on the first-parent line. */
  async #landsAlone({ task }: Delivery): Promise<boolean> {
    return (await upstreamOf(this.#ctx.store, task)) !== undefined;
  }

  async #try(
    first: Delivery,
    others: string[],
    start: string,
    options: LandingOptions,
  ): Promise<Landing[]> {
    const deliveries = new Map<Merge['candidate'], Delivery>();
    const candidateFor = (delivery: Delivery, tip: string) => {
      const terms = { branch: this.#branch.name, tip, force: options.force === true };
      const candidate = new TaskLanding(this.#ctx, delivery, terms);
      deliveries.set(candidate, delivery);
      return candidate;
    };
    const board: Boarding = async (batch, tip) => {
      if (await this.#landsAlone(first)) return;
      for (const id of others) {
        const aboard = batch.tasks.map((task) => task.id);
        const delivery = await this.#findCompany(id, aboard, tip, options);
        if (!delivery || (await this.#landsAlone(delivery))) continue;
        await batch.offer(candidateFor(delivery, tip));
      }
    };
    const result = await this.#trial.land(candidateFor(first, start), board);
    switch (result.outcome) {
      case 'landed': {
        this.#train = afterPass(this.#train, taskIdsOf(result.merges));
        const places = result.merges.map(({ candidate, from, commit }): [Delivery, Place] => [
          deliveries.get(candidate) ?? first,
          { commit_id: commit, change_from: from, change_to: commit },
        ]);
        return this.#record('landed', places);
      }
      case 'contained':
        return this.#record('contained', [
          [first, { commit_id: result.tip, ...(await this.#changeOf(first)) }],
        ]);
      case 'withdrawn':
        return [];
      case 'refused':
        return [refuse(first, result.reason)];
      case 'failed_together':
        this.#train = afterFailure(this.#train, taskIdsOf(result.merges));
        options.onFailedBatch?.(taskIdsOf(result.merges));
        return [];
      case 'failed':
        // A conflict costs no run of the checks, so it is no reason for smaller batches.
        if (result.failure.conflicts.length === 0) {
          this.#train = afterFailure(this.#train, [first.task.id]);
        }
        return this.#sendBack(first, result.tip, result.failure);
    }
  }

  /** Work that got there without a landing of its own: by its repair, or by a person's merge. */
  async #changeOf({ task, repair }: Delivery): Promise<Omit<Place, 'commit_id'>> {
    const { store } = this.#ctx;
    const repaired = repair && (await findLanding(store, repair.id));
    if (repaired) return { change_from: repaired.change_from, change_to: repaired.change_to };
    const submission = await findSubmission(store, task.submission_id);
    return { change_from: submission?.base ?? null, change_to: task.result_commit };
  }

  async #record(outcome: Landing['outcome'], places: [Delivery, Place][]): Promise<Landing[]> {
    const { name: branch, remote } = this.#branch;
    const usual = (await this.#ctx.settings()).runner.into;
    const tasks = places.map(([{ task }]) => task);
    await this.#ctx.write(async (tx) => {
      for (const [{ task, repair }, place] of places) {
        const commit = place.commit_id;
        await saveLanding(tx, {
          task_id: task.id,
          branch,
          anchor: commit,
          removal: null,
          ...place,
        });
        await rememberBranch(tx, task, branch, usual);
        await markLanded(tx, task.id, commit);
        const spare = repair && (await lockTask(tx, repair.id));
        if (spare && !isFinished(spare)) {
          await cancelTask(tx, spare, `${task.id} has landed without it.`, new Map());
        }
      }
      await releaseTasks(tx, tasks);
    });
    await this.#ctx.attempt(`Reading ${branch}`, () => followGit(this.#ctx));
    if (remote) {
      const jobs = await Promise.all(tasks.map(({ id }) => jobsOn(this.#ctx.store, id)));
      await remote.withdrawJobs(jobs.flat());
    }
    return places.map(([delivery, { commit_id }]) =>
      describeLanding(delivery, outcome, { commit: commit_id }),
    );
  }

  async #sendBack(delivery: Delivery, tip: string, fault: TrialFailure): Promise<Landing[]> {
    // A check that was stopped has shown nothing about the work.
    this.#ctx.signal.throwIfAborted();
    const { task, commit, repair: earlierRepair } = delivery;
    const { reason } = fault;
    if (earlierRepair && !isFinished(earlierRepair)) {
      return [describeLanding(delivery, 'failed', { reason })];
    }
    const line = await readLine(this.#ctx.repository.root, [tip, `^${commit}`]);
    const landedMeanwhile = line.slice(0, LISTED_LANDINGS).map(({ subject }) => subject);
    const branch = this.#branch.name;
    const failed = { ...fault, task, commit, branch, tip, earlierRepair, landedMeanwhile };
    const repair = await this.#ctx.write(async (tx) => {
      if (await isWithdrawn(tx, delivery)) return undefined;
      await forgetLanding(tx, { task });
      return queueRepair(tx, failed);
    });
    return repair ? [describeLanding(delivery, 'failed', { reason, repair_id: repair.id })] : [];
  }
}

function taskIdsOf(merges: readonly Merge[]): string[] {
  return merges.flatMap(({ candidate }) => candidate.task?.id ?? []);
}

function refuse(delivery: Delivery, why: string): Landing {
  const override = `baton land ${delivery.task.id} --force`;
  const reason = `${why}. See \`git show ${delivery.commit.slice(0, 12)}\`; \`${override}\` lands it`;
  return describeLanding(delivery, 'refused', { reason });
}

function explainAbsence({ commit, claim }: Delivery): string {
  const origin = claim ? ` It was made on ${claim.host}.` : '';
  return (
    `has its work in ${commit.slice(0, 12)}, which this clone lacks.${origin} Land it there, or ` +
    'set "remote" in baton.yaml so that clones exchange their work'
  );
}
