import * as z from 'zod';
import { pendingFollowUps } from '../../core/completion/api.ts';
import { evidence, proofView, taskState } from '../../core/tasks/api.ts';
import { isoTime } from '../../kernel/clock.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { REVIEWER_KINDS, VERDICTS, type VerdictRow } from '../../store/schema/reviews.ts';

import { riskOf } from './policy.ts';
import { type Round, workOf } from './rounds.ts';

const reviewerKind = z.enum(REVIEWER_KINDS);

const commentView = z.object({
  path: z.string(),
  line: z.number().nullable().describe('Null for a comment on the whole file.'),
  side: z.enum(['new', 'old']),
  body: z.string(),
  excerpt: z.string().nullable().describe('The line with its neighbours, as they were then.'),
});

export const verdictView = z.object({
  verdict: z.enum(VERDICTS),
  reviewer: z.string(),
  by: reviewerKind,
  summary: z.string(),
  comments: z.array(commentView),
  at: z.string(),
});
export type VerdictView = z.output<typeof verdictView>;

export function viewVerdict(row: VerdictRow): VerdictView {
  const { verdict, reviewer, reviewer_kind: by, summary } = row;
  return { verdict, reviewer, by, summary, comments: fromJson(row.comments), at: isoTime(row.at) };
}

export const roundView = z.object({
  round: z.number().describe('Counted from 1. Each is one submission that passed its checks.'),
  submission_id: z.string().nullable().describe('Null for work that an earlier release completed.'),
  claim_id: z.string(),
  author: z.string(),
  submitted_at: z.string(),
  commit: z.string().nullable().describe('Null if nothing changed, or Baton never saw the work.'),
  base: z.string().nullable(),
  files: z.array(z.string()),
  notes: z.string().nullable().describe("The author's notes."),
  proof: proofView.pick({ old_tests: true, new_tests: true, flags: true }).nullable(),
  explanation: z.string().nullable().describe("The author's answer to what proof found."),
  follow_ups: z.array(z.string()).describe('The tasks that approving it adds.'),
  verdicts: z.array(verdictView).describe('The oldest first.'),
});
export type RoundView = z.output<typeof roundView>;

/** `before` has the rounds that came earlier, whose follow-ups may still be pending. */
export function viewRound(round: Round, before: Round[]): RoundView {
  const { claim, submission } = round;
  const notes = fromJson(claim.report)?.notes;
  const followUps = pendingFollowUps([...before, round].map(({ claim }) => claim).reverse());
  return {
    round: round.number,
    submission_id: submission?.id ?? null,
    claim_id: claim.id,
    author: claim.worker_id,
    submitted_at: isoTime(claim.ended_at ?? claim.started_at),
    ...workOf(round),
    notes: typeof notes === 'string' ? notes : null,
    proof: fromJson(submission?.proof ?? null),
    explanation: submission?.explanation ?? null,
    follow_ups: followUps.map(({ title, description }) => title ?? description),
    verdicts: round.verdicts.map(viewVerdict),
  };
}

export const reviewState = taskState.extend({
  title: z.string(),
  kind: z.string().nullable(),
  plan_id: z.string().nullable(),
  evidence,
  waits_for: reviewerKind
    .nullable()
    .describe('Whose verdict is wanted. Null if nobody has to give one.'),
  reviewer: z.string().nullable().describe('The agent that is reviewing it just now.'),
  reason: z.string().nullable().describe('Why it was held.'),
  decision_id: z.string().nullable().describe('Its question in the inbox, if a person was asked.'),
  risk: z.number().describe('Only for sorting: the higher, the more reason for doubt.'),
});

export function viewReviewState(
  task: TaskRow,
  round: Round,
  now: number,
): z.output<typeof reviewState> {
  const { review, submission, verdicts } = round;
  const { id: task_id, status, title, kind, plan_id, evidence } = task;
  const proof = fromJson(submission?.proof ?? null);
  const { files } = workOf(round);
  return {
    task_id,
    status,
    title,
    kind,
    plan_id,
    evidence,
    waits_for: review?.waits_for ?? null,
    reviewer: review && review.taken_until > now ? review.reviewer : null,
    reason: review?.reason ?? null,
    decision_id: review?.decision_id ?? null,
    risk: riskOf({ proof, evidence, verdicts, files: files.length }),
  };
}

export const waitingReview = reviewState.extend({
  ...roundView.pick({ round: true, submission_id: true, author: true, submitted_at: true }).shape,
  proof: roundView.shape.proof,
  files_changed: z.number(),
});
export type WaitingReview = z.output<typeof waitingReview>;

export const verdictResult = taskState.extend({
  submission_id: z.string().nullable(),
  verdict: z.enum(VERDICTS),
  message: z.string().describe('What happens next.'),
});

export function presentVerdict({ task, given }: { task: TaskRow; given: VerdictRow }) {
  const { submission_id, verdict } = given;
  const message = NEXT_STEPS[task.status] ?? '';
  return { task_id: task.id, status: task.status, submission_id, verdict, message };
}

const NEXT_STEPS: Partial<Record<TaskRow['status'], string>> = {
  complete: 'The task is complete, and its work can land.',
  queued: 'The task is back in the queue, and its next brief opens with the comments.',
  in_review: 'The task now waits for a person, who will see this verdict.',
};
