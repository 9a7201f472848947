import {
  findDecision,
  promoteDecision,
  raiseDecision,
  withdrawDecision,
} from '../../core/inbox/api.ts';
import { findSubmission, lockTask, recordSubmission } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { formatDuration } from '../../kernel/clock.ts';
import { randomId } from '../../kernel/ids.ts';
import { blocks, bullets, inlineCode, inlineText, quoted } from '../../kernel/markdown.ts';
import { listSome } from '../../kernel/text.ts';
import { fromJson, toFlag, toJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { ReviewRow } from '../../store/schema/reviews.ts';
import type { ProofFlag, SubmissionRow } from '../../store/schema/submissions.ts';
import { placeOf } from './comments.ts';
import { WAIT_FOR_AGENT } from './policy.ts';
import { openReviewOf, openReviews, patchReview } from './records.ts';
import { editsSince } from './staleness.ts';

export const REVIEW_TOPIC = 'review';

const LISTED_FLAGS = 20;

export async function openReview(tx: Tx, { task, data }: DomainEvent<'task.in_review'>) {
  if (!task) return;
  const submission = await submissionOf(tx, task, data.claim_id);
  const isForAgent = data.reviewers.includes('agent');
  const review: ReviewRow = {
    submission_id: submission.id,
    task_id: task.id,
    claim_id: data.claim_id,
    waits_for: 'agent',
    needs_person: toFlag(data.reviewers.includes('person')),
    reason: data.reason,
    decision_id: null,
    failures: 0,
    reviewer: null,
    host: null,
    pid: null,
    worktree: null,
    connection_id: null,
    taken_until: 0,
    overdue_at: tx.now + WAIT_FOR_AGENT,
    requested_at: tx.now,
  };
  await tx.db.insertInto('reviews').values(review).execute();
  if (isForAgent) await handToPersonIfEdited(tx, { task });
  else await handToPerson(tx, review);
}

/** A remote worker that names no commit has made no submission, and a verdict needs one to name. */
async function submissionOf(tx: Tx, task: TaskRow, claimId: string): Promise<SubmissionRow> {
  const latest = await findSubmission(tx, task.submission_id);
  if (latest?.claim_id === claimId) return latest;
  const empty: SubmissionRow = {
    id: randomId('sub'),
    task_id: task.id,
    claim_id: claimId,
    commit_id: null,
    base: null,
    files: toJson<string[]>([]),
    task_version: task.version,
    explanation: null,
    proof: null,
    created_at: tx.now,
  };
  await recordSubmission(tx, empty);
  return empty;
}

/** From here on, only a person's verdict counts. `why` is added to the reason for the review. */
export async function handToPerson(tx: Tx, review: ReviewRow, why?: string): Promise<void> {
  const reason = [review.reason, why].filter(Boolean).join(' ');
  const changes = { waits_for: 'person', needs_person: 1, reason, taken_until: 0 } as const;
  await askPerson(tx, await patchReview(tx, review, changes));
}

/** Puts the review in the inbox, unless it is there. A question at L1 notifies nobody yet. */
export async function askPerson(
  tx: Tx,
  review: ReviewRow,
  { why, level }: { why?: string; level?: 'L1' } = {},
): Promise<ReviewRow> {
  const overdue_at = level ? review.overdue_at : null;
  const asked = await findDecision(tx, review.decision_id);
  if (asked?.level === 'L1' && !level) await promoteDecision(tx, asked);
  if (asked) return patchReview(tx, review, { overdue_at });
  const task = await lockTask(tx, review.task_id);
  const submission = await findSubmission(tx, review.submission_id);
  const flags = fromJson(submission?.proof ?? null)?.flags ?? [];
  const { id } = await raiseDecision(tx, {
    kind: 'review',
    topic: REVIEW_TOPIC,
    subject: review.submission_id,
    task,
    level,
    severity: flags.length > 0 ? 'high' : 'medium',
    summary: `Review ${task.id}: ${task.title}`,
    details: blocks(
      inlineText([review.reason, why].filter(Boolean).join(' ')),
      bullets(flags.slice(0, LISTED_FLAGS).map(describeFlag)),
      submission?.explanation && `Its author says:\n\n${quoted(submission.explanation)}`,
      `See ${inlineCode(`baton review ${task.id}`)} and ${inlineCode(`baton diff ${task.id}`)}.`,
    ),
    options: [
      { option: 'approve', description: 'Complete the task, so that its work can land' },
      { option: 'reject', description: 'Send the work back to an agent, with your reason' },
    ],
  });
  return patchReview(tx, review, { decision_id: id, overdue_at });
}

export function describeFlag(flag: ProofFlag): string {
  const place = flag.path === null ? '' : `${inlineCode(placeOf({ ...flag, path: flag.path }))}: `;
  return `${place}${inlineText(flag.message)}`;
}

/** Ends the review. Returns its question if that is still open, for the caller to close. */
export async function endReview(tx: Tx, review: ReviewRow) {
  await patchReview(tx, review, { waits_for: null, overdue_at: null, taken_until: 0 });
  const decision = await findDecision(tx, review.decision_id);
  return decision?.status === 'open' ? decision : undefined;
}

export async function dropReview(tx: Tx, { task }: DomainEvent): Promise<void> {
  const review = task && (await openReviewOf(tx, task.id));
  const question = review && (await endReview(tx, review));
  const why =
    task?.status === 'cancelled' ? 'The task was cancelled.' : 'A revert took the task back.';
  if (question) await withdrawDecision(tx, question, why);
}

/** No agent may approve work that was done for other words than the task now has. */
export async function handToPersonIfEdited(tx: Tx, { task }: Pick<DomainEvent, 'task'>) {
  const review = task?.status === 'in_review' ? await openReviewOf(tx, task.id) : undefined;
  if (!task || review?.waits_for !== 'agent') return;
  const submission = await findSubmission(tx, review.submission_id);
  const edits = await editsSince(tx, task, submission?.task_version ?? task.version);
  if (edits.length === 0) return;
  await handToPerson(tx, review, `The task was edited after the work (${listSome(edits)}).`);
}

/** The review stays open to agents too, so whichever comes first gives the verdict. */
export function askAboutOverdueReviews(ctx: Context): Promise<void> {
  return ctx.write(async (tx) => {
    const why =
      `No agent has reviewed it in ${formatDuration(WAIT_FOR_AGENT)}. Decide yourself, or see ` +
      'that `baton run` has a reviewer free.';
    for (const review of await openReviews(tx)) {
      if (review.overdue_at !== null && review.overdue_at <= tx.now) {
        await askPerson(tx, review, { why });
      }
    }
  });
}
