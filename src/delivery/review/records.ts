import { type SqlBool, sql } from 'kysely';
import type { Tx } from '../../engine/context.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow, TaskRow } from '../../store/schema/queue.ts';
import {
  OPEN_REVIEW,
  type ReviewerKind,
  type ReviewRow,
  type VerdictRow,
} from '../../store/schema/reviews.ts';
import { compiled, type Reader } from '../../store/sql.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'review.taken': { submission_id: string };
    /** A reviewer that the runner launched ended without a verdict. */
    'review.failed': { submission_id: string; reason: string };
    'review.verdict': Pick<VerdictRow, 'submission_id' | 'verdict' | 'summary'> & {
      by: ReviewerKind;
      comments: number;
    };
  }
}

const IS_OPEN = sql.raw<SqlBool>(OPEN_REVIEW);

/** The oldest first. */
export function openReviews(reader: Reader): Promise<ReviewRow[]> {
  const open = reader.db.selectFrom('reviews').selectAll().where(IS_OPEN);
  return open.orderBy('requested_at').orderBy('task_id').execute();
}

/** The latest first. */
export function reviewsOf(reader: Reader, taskId: string): Promise<ReviewRow[]> {
  const all = reader.db.selectFrom('reviews').selectAll().where('task_id', '=', taskId);
  return all.orderBy('requested_at', 'desc').execute();
}

/** A task has one exactly while it is in review. */
export async function openReviewOf(reader: Reader, taskId: string) {
  return (await reviewsOf(reader, taskId)).find(({ waits_for }) => waits_for !== null);
}

export function patchReview(tx: Tx, review: ReviewRow, changes: Partial<ReviewRow>) {
  return tx.db
    .updateTable('reviews')
    .set(changes)
    .where('submission_id', '=', review.submission_id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

export const selectVerdicts = compiled((db, { taskId }: { taskId: string }) =>
  db.selectFrom('verdicts').selectAll().where('task_id', '=', taskId).orderBy('position'),
);

/** The oldest first. */
export function verdictsOn(reader: Reader, taskId: string): Promise<VerdictRow[]> {
  return selectVerdicts(reader, { taskId });
}

/** Whether the claim's work was on the integration branch when it was sent back. */
export async function hadLanded(reader: Reader, claim: ClaimRow): Promise<boolean> {
  const verdicts = await verdictsOn(reader, claim.task_id);
  return verdicts.some(({ claim_id, landed_commit }) => claim_id === claim.id && landed_commit);
}

export type VerdictDraft = Omit<VerdictRow, 'position' | 'task_id' | 'at'>;

export async function insertVerdict(tx: Tx, task: TaskRow, draft: VerdictDraft) {
  const position = (await verdictsOn(tx, task.id)).length;
  const row: VerdictRow = { ...draft, position, task_id: task.id, at: tx.now };
  await tx.db.insertInto('verdicts').values(row).execute();
  const { submission_id, verdict, reviewer_kind: by } = row;
  const summary = clip(oneLine(row.summary), 300);
  const data = { submission_id, verdict, by, summary, comments: fromJson(row.comments).length };
  await tx.emit({ type: 'review.verdict', task, actor: row.reviewer, data });
  return row;
}
