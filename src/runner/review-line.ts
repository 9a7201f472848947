import { findClaim, findSubmission, requireTask } from '../core/tasks/api.ts';
import { jobsOn } from '../delivery/landing/api.ts';
import {
  isTaken,
  openReviews,
  releaseReview,
  reportNoReviewer,
  takeReview,
  whileReviewing,
} from '../delivery/review/api.ts';
import type { Connection } from '../engine/connection.ts';
import type { Context } from '../engine/context.ts';
import { formatDuration } from '../kernel/clock.ts';
import { messageOf } from '../kernel/errors.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { clip, oneLine, plural } from '../kernel/text.ts';
import { fromJson } from '../store/json.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { ReviewRow, VerdictRow } from '../store/schema/reviews.ts';
import type { RunEvent, Seat } from './board.ts';
import { chooseReviewer } from './matching.ts';
import { launchReviewer, type ReviewOutcome, type ReviewTerms } from './reviewer.ts';
import { seatsFor } from './roster.ts';
import { budgetObstacle, type RunScope } from './scope.ts';
import type { Workforce } from './workforce.ts';

/** Starts a reviewer on each submission that waits for an agent, whoever its author is. */
export class ReviewLine {
  readonly #connection: Connection;
  readonly #scope: RunScope;
  readonly #workforce: Workforce;

  constructor(connection: Connection, scope: RunScope, workforce: Workforce) {
    this.#connection = connection;
    this.#scope = scope;
    this.#workforce = workforce;
  }

  /** Returns whether a review is under way, or will be once a seat is free. */
  async advance(ctx: Context): Promise<boolean> {
    const { planId } = this.#scope;
    let isPending = false;
    for (const review of await openReviews(ctx.store)) {
      if (review.waits_for !== 'agent' || ctx.signal.aborted) continue;
      const task = await requireTask(ctx.store, review.task_id);
      if (planId !== undefined && task.plan_id !== planId && task.type !== 'repair') continue;
      const obstacle = await this.#startIfPossible(ctx, task, review);
      if (obstacle) await reportNoReviewer(ctx, review, obstacle);
      else isPending = true;
    }
    return isPending;
  }

  /** Returns why this run will not review it, if time alone will not change that. */
  async #startIfPossible(ctx: Context, task: TaskRow, review: ReviewRow) {
    const { board, branch, vendors } = this.#scope;
    const now = await ctx.store.now();
    const running = this.#workforce.claimIds;
    const isClosing = running.includes(review.claim_id);
    if (isClosing || running.includes(review.submission_id)) return;
    if (isTaken(ctx, review, now)) {
      const wait = `for up to ${formatDuration(review.taken_until - now)}`;
      const message =
        review.pid === null
          ? `${task.id} waits ${wait} for the review that ${review.reviewer} has taken. \`baton review ${task.id}\` lets you decide instead.`
          : `${task.id} is being reviewed by ${review.reviewer}, in another run.`;
      board.noticeOnce(message, `review ${review.submission_id} ${review.reviewer}`);
      return;
    }
    // An approval would be refused, after the reviewer had been paid for.
    if (task.waits > 0) return 'its task has to wait again, for another task, a gate or its plan';
    const seats = seatsFor(board.seats, 'reviewer');
    if (seats.every(({ worker }) => vendors.retirement(worker.vendor))) {
      return 'no reviewer is left that can start';
    }
    const overspent = await budgetObstacle(ctx, this.#scope, task.plan_id);
    if (overspent) return overspent;

    const job = (await jobsOn(ctx.store, task.id)).find((one) => one.claim_id === review.claim_id);
    const claim = await findClaim(ctx.store, review.claim_id);
    const seat = chooseReviewer({
      author: { id: claim?.worker_id, vendor: job?.vendor },
      lastTried: review.failures > 0 ? review.reviewer : null,
      free: this.#workforce.freeSeats(now).filter((free) => seats.includes(free)),
      present: seats.filter(({ absence }) => !absence),
    });
    if (!seat) return;
    const commit = (await findSubmission(ctx.store, review.submission_id))?.commit_id;
    if (!commit && claim?.worktree === null) return 'its author named no commit';
    if (commit && !(await branch.obtain(commit, job))) {
      // Another clone's runner pushes the work only as it closes the job.
      return job?.state === 'running' ? undefined : `this clone lacks ${commit.slice(0, 12)}`;
    }
    await this.#start({ seat, task, review, commit: commit ?? (await branch.tip()) });
    return undefined;
  }

  #start(terms: Omit<ReviewTerms, 'signal'>): Promise<void> {
    const { seat, task } = terms;
    return this.#connection.withContext(async (ctx) => {
      ctx.actor = seat.worker.id;
      const review = await takeReview(ctx, terms.review);
      if (!review) return;
      const work = () => this.#carryOut(ctx, { ...terms, review });
      this.#workforce.occupy(seat, review.submission_id, ctx.attempt(`Reviewing ${task.id}`, work));
    });
  }

  async #carryOut(ctx: Context, terms: Omit<ReviewTerms, 'signal'>): Promise<void> {
    const { seat, task, review } = terms;
    const report = (tone: RunEvent['tone'], message: string) =>
      this.#scope.board.report({ tone, task_id: task.id, message });
    report('plain', `is being reviewed by ${seat.worker.id}`);
    const outcome = await whileReviewing(ctx, review, (unwanted) => {
      const signal = AbortSignal.any([ctx.signal, unwanted]);
      return launchReviewer(ctx, this.#scope, { ...terms, signal });
    }).catch((error): ReviewOutcome => {
      if (ctx.signal.aborted) return { interruption: 'the run was stopped' };
      return { failure: maskSecrets(messageOf(error)) };
    });

    if ('verdict' in outcome) {
      report(...describeVerdict(outcome.verdict, await requireTask(ctx.store, task.id), seat));
    } else if ('interruption' in outcome) {
      await releaseReview(ctx, review);
      report('notice', `was not reviewed: ${outcome.interruption}`);
    } else {
      const isLast = await releaseReview(ctx, review, outcome.failure, outcome.isFinal);
      const fate = isLast ? ' It now waits for a person.' : '';
      const output = outcome.log ? ` Output: ${outcome.log}` : '';
      report('bad', `was not reviewed. ${outcome.failure}${fate}${output}`);
    }
  }
}

function describeVerdict(given: VerdictRow, task: TaskRow, seat: Seat): [RunEvent['tone'], string] {
  const comments = fromJson(given.comments);
  const words = clip(oneLine(given.summary || (comments[0]?.body ?? '')), 200);
  const isApproved = given.verdict === 'approve';
  const isWaiting = task.status === 'in_review';
  const request = isWaiting ? 'is still not accepted' : 'sent back';
  const parts = [
    `${isApproved ? 'approved' : request} by ${seat.worker.id}`,
    comments.length > 0 && ` with ${plural(comments.length, 'comment')}`,
    isWaiting && ', and now waits for a person',
    words && `: ${words}`,
  ];
  return [isApproved ? 'good' : 'notice', parts.filter(Boolean).join('')];
}
