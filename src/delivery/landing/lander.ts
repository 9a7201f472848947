import { isFinished } from '../../core/lifecycle.ts';
import {
  allowsCredentials,
  cancelTask,
  findSubmission,
  lockTask,
  markLanded,
} from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { listSome } from '../../kernel/text.ts';
import { git, resolveCommit } from '../../repo/git.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { fromJson } from '../../store/json.ts';
import type { LandingRow } from '../../store/schema/landings.ts';
import type { CheckResult } from '../../store/schema/queue.ts';
import { Change } from './changes.ts';
import { type Delivery, findDelivery, isWithdrawn } from './deliveries.ts';
import { rememberBranch } from './destinations.ts';
import { followGit } from './following.ts';
import { heldWorkBeneath } from './held-work.ts';
import { landedSubmissions } from './history.ts';
import type { IntegrationBranch } from './integration.ts';
import { jobsOn } from './jobs.ts';
import type { Difference } from './merging.ts';
import { findLanding, forgetLanding, saveLanding } from './records.ts';
import { queueRepair } from './repairs.ts';
import { TaskLanding } from './task-landing.ts';
import { Trial, type TrialFailure, type Veto } from './trial.ts';
import { withLandingTurn } from './turns.ts';
import type { Landing } from './views.ts';

export interface LandingOptions {
  /** Try again although an earlier failure's repair is not complete, or a person took it out. */
  retry?: boolean;
  /** Land work from a shared checkout, or with files that look like credentials. */
  force?: boolean;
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

/** Merges complete work into the integration branch, one task at a time, if the result passes. */
export class Lander {
  readonly #ctx: Context;
  readonly #branch: IntegrationBranch;
  readonly #trial: Trial;

  constructor(ctx: Context, branch: IntegrationBranch) {
    this.#ctx = ctx;
    this.#branch = branch;
    this.#trial = new Trial(ctx, branch);
  }

  /** Undefined if there is nothing to land, as when another process has just done so. */
  land(taskId: string, options: LandingOptions = {}): Promise<Landing | undefined> {
    return withLandingTurn(this.#ctx, this.#branch.name, async () => {
      const tip = await this.#branch.tip();
      await followGit(this.#ctx);
      const found = await findDelivery(this.#ctx.store, taskId);
      if (!found) return undefined;
      const reason =
        obstacleTo(found, options.retry) ??
        (await this.#branch.destination.obstacles([found.task])).get(taskId);
      if (reason) return describeLanding(found, 'waiting', { reason });
      const delivery = await this.#withCommitAtHand(found);
      if (!delivery) return describeLanding(found, 'refused', { reason: explainAbsence(found) });
      const earlier = await this.#findUnrecordedLanding(delivery, tip);
      return earlier ? this.#record(delivery, 'contained', earlier) : this.#try(delivery, options);
    });
  }

  failuresOnBranch(): Promise<CheckResult[]> {
    return this.#trial.failuresOnBranch();
  }

  close(): Promise<void> {
    return this.#trial.close();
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

  async #try(delivery: Delivery, { force }: LandingOptions): Promise<Landing | undefined> {
    const candidate = new TaskLanding(this.#ctx, delivery, this.#branch.name);
    const held = await heldWorkBeneath(this.#ctx, delivery, await this.#branch.tip());
    const carries = held && `was done on top of the work of ${held}, which is not approved`;
    const veto: Veto = (difference) =>
      force ? undefined : (objectionTo(delivery, difference) ?? carries);
    const result = await this.#trial.land(candidate, veto);
    const { tip } = result;
    switch (result.outcome) {
      case 'landed': {
        const { commit } = result;
        return this.#record(delivery, 'landed', {
          commit_id: commit,
          change_from: tip,
          change_to: commit,
        });
      }
      case 'contained':
        return this.#record(delivery, 'contained', {
          commit_id: tip,
          ...(await this.#changeOf(delivery)),
        });
      case 'withdrawn':
        return undefined;
      case 'refused':
        return refuse(delivery, result.reason);
      case 'failed':
        return this.#sendBack(delivery, tip, result.failure);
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

  async #record(delivery: Delivery, outcome: Landing['outcome'], place: Place): Promise<Landing> {
    const { task, repair } = delivery;
    const { name: branch } = this.#branch;
    const commit = place.commit_id;
    const usual = (await this.#ctx.settings()).runner.into;
    await this.#ctx.write(async (tx) => {
      await saveLanding(tx, { task_id: task.id, branch, anchor: commit, removal: null, ...place });
      await rememberBranch(tx, task, branch, usual);
      await markLanded(tx, task.id, commit);
      const spare = repair && (await lockTask(tx, repair.id));
      if (spare && !isFinished(spare)) {
        await cancelTask(tx, spare, `${task.id} has landed without it.`, new Map());
      }
    });
    await this.#ctx.attempt(`Reading ${branch}`, () => followGit(this.#ctx));
    await this.#branch.remote?.withdrawJobs(await jobsOn(this.#ctx.store, task.id));
    return describeLanding(delivery, outcome, { commit });
  }

  async #sendBack(delivery: Delivery, tip: string, fault: TrialFailure) {
    // A check that was stopped has shown nothing about the work.
    this.#ctx.signal.throwIfAborted();
    const { task, commit, repair: earlierRepair } = delivery;
    const { reason } = fault;
    if (earlierRepair && !isFinished(earlierRepair)) {
      return describeLanding(delivery, 'failed', { reason });
    }
    const log = ['log', '--first-parent', '--no-show-signature', '--max-count=10', '--format=%s'];
    const subjects = await git(this.#ctx.repository.root, [...log, `${commit}..${tip}`, '--']);
    const landedMeanwhile = subjects.split('\n').filter(Boolean);
    const branch = this.#branch.name;
    const failed = { ...fault, task, commit, branch, tip, earlierRepair, landedMeanwhile };
    const repair = await this.#ctx.write(async (tx) => {
      if (await isWithdrawn(tx, delivery)) return undefined;
      await forgetLanding(tx, { task });
      return queueRepair(tx, failed);
    });
    return repair && describeLanding(delivery, 'failed', { reason, repair_id: repair.id });
  }
}

function objectionTo(
  { task, claim }: Delivery,
  { paths, credentials }: Difference,
): string | undefined {
  if (claim?.shared_checkout === 1 && !paths.every(isOwnFile)) {
    return 'was done in a checkout shared with other tasks, so their changes are mixed with it';
  }
  const entangled = fromJson(claim?.work ?? null)?.entangled ?? [];
  if (entangled.length > 0) {
    return `lacks its changes to ${listSome(entangled)}, which had uncommitted edits before it began`;
  }
  // A submission has been judged by its added lines. Only work from before there were any has not.
  const isJudged = task.submission_id !== null || allowsCredentials(task);
  if (credentials.length === 0 || isJudged) return undefined;
  return `adds what looks like credentials: ${listSome(credentials)}`;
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
