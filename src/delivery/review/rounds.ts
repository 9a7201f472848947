import { claimsOn, submissionsOf } from '../../core/tasks/api.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow, TaskRow } from '../../store/schema/queue.ts';
import type { ReviewRow, VerdictRow } from '../../store/schema/reviews.ts';
import type { SubmissionRow } from '../../store/schema/submissions.ts';
import type { Reader } from '../../store/sql.ts';
import { reviewsOf, verdictsOn } from './records.ts';

/** One time that a task's work passed its checks, with what was said about it. */
export interface Round {
  /** Counted from 1. */
  number: number;
  claim: ClaimRow;
  /** Undefined for work that an earlier release completed, or that Baton never saw. */
  submission: SubmissionRow | undefined;
  /** Undefined if the work was not held. */
  review: ReviewRow | undefined;
  verdicts: VerdictRow[];
}

/** The oldest first. */
export async function roundsOf(reader: Reader, task: TaskRow): Promise<Round[]> {
  const completed = (await claimsOn(reader, task.id)).filter(({ state }) => state === 'completed');
  const submissions = await submissionsOf(reader, task.id);
  const reviews = await reviewsOf(reader, task.id);
  const verdicts = await verdictsOn(reader, task.id);
  // Claims can start in the same millisecond. Each but the latest was ended by a verdict.
  const lastVerdict = (claim: ClaimRow) =>
    verdicts.findLast(({ claim_id }) => claim_id === claim.id)?.position ?? verdicts.length;
  completed.sort((a, b) => a.started_at - b.started_at || lastVerdict(a) - lastVerdict(b));
  return completed.map((claim, index) => {
    const review = reviews.find(({ claim_id }) => claim_id === claim.id);
    const own = submissions.filter(({ claim_id }) => claim_id === claim.id);
    const accepted = review?.submission_id ?? task.submission_id;
    return {
      number: index + 1,
      claim,
      submission: own.find(({ id }) => id === accepted) ?? own[0],
      review,
      verdicts: verdicts.filter(({ claim_id }) => claim_id === claim.id),
    };
  });
}

export interface RoundWork {
  commit: string | null;
  base: string | null;
  files: string[];
}

export function workOf({ claim, submission }: Round): RoundWork {
  if (submission) {
    return {
      commit: submission.commit_id,
      base: submission.base,
      files: fromJson(submission.files),
    };
  }
  const work = fromJson(claim.work);
  const base = work?.base ?? fromJson(claim.baseline)?.commit ?? null;
  return { commit: work?.commit ?? null, base, files: work?.files ?? [] };
}
