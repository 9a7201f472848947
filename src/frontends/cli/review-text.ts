import {
  placeOf,
  type ReviewDetail,
  type RoundView,
  type VerdictView,
  type WaitingReview,
} from '../../delivery/review/api.ts';
import { formatDuration } from '../../kernel/clock.ts';
import { listSome, oneLine, plural } from '../../kernel/text.ts';
import { proofText } from './proof-text.ts';
import { statusText } from './task-text.ts';
import { facts, indent, lines, paragraphs, prose, section, style, table } from './terminal.ts';

function waitsFor({ waits_for, reviewer }: Pick<WaitingReview, 'waits_for' | 'reviewer'>): string {
  if (waits_for === 'person') return 'you';
  return reviewer ? `${reviewer}, who has it now` : 'an agent';
}

export function waitingText(reviews: WaitingReview[], now: string): string {
  const rows = reviews.map((review) => {
    const flags = review.proof?.flags.length ?? 0;
    return [
      { text: review.task_id, style: style.bold },
      review.title,
      flags > 0 ? { text: String(flags), style: style.yellow } : '',
      review.files_changed,
      review.round,
      formatDuration(Math.max(1000, Date.parse(now) - Date.parse(review.submitted_at))),
      waitsFor(review),
    ];
  });
  const title = { title: 'TITLE', shrinks: true };
  return table(['TASK', title, 'FLAGS', 'FILES', 'ROUND', 'AGE', 'WAITS FOR'], rows);
}

export function reviewText(review: ReviewDetail): string {
  const { task_id, commit, files, edited, waits_for } = review;
  const work = commit ? `${commit.slice(0, 12)}, ${plural(files.length, 'file')}` : 'no change';
  return paragraphs(
    lines(
      `${style.bold(task_id)}  ${oneLine(review.title)}  ${statusText(review)}`,
      facts([
        ['Waits for', waits_for && `${waitsFor(review)}. ${review.reason}`],
        ['Work', `${work}, by ${review.author} (round ${review.round})`],
        ['Files', listSome(files, 10)],
        ['Evidence', review.evidence],
        ['Submission', review.submission_id],
        ['Landed', review.landed_commit?.slice(0, 12)],
        ['Follow-ups', waits_for && listSome(review.follow_ups)],
      ]),
    ),
    edited.length > 0 &&
      style.yellow(`The task's ${listSome(edited)} changed after this work was done.`),
    review.description !== review.title && section('Asked', prose(review.description)),
    section('Proof', proofText(review.proof)),
    section("The author's explanation", review.explanation && prose(review.explanation)),
    section("The author's notes", review.notes && prose(review.notes)),
    section('Verdicts', paragraphs(...review.verdicts.map(verdictText))),
    ...review.earlier_rounds.toReversed().map(earlierText),
    style.dim(nextSteps(review)),
  );
}

function earlierText({ round, author, verdicts }: RoundView): string {
  return section(`Round ${round}, by ${oneLine(author)}`, paragraphs(...verdicts.map(verdictText)));
}

function verdictText({ verdict, reviewer, by, summary, comments }: VerdictView): string {
  const deed = verdict === 'approve' ? style.green('approved') : style.yellow('asked for changes');
  const remarks = comments.map((comment) =>
    lines(
      `${style.cyan(oneLine(placeOf(comment)))}: ${prose(comment.body)}`,
      comment.excerpt && style.dim(prose(comment.excerpt)),
    ),
  );
  return lines(`${oneLine(reviewer)} (${by}) ${deed}`, indent(lines(prose(summary), ...remarks)));
}

function nextSteps({ task_id: id, status, is_latest, earlier_rounds }: ReviewDetail): string {
  const earlier = earlier_rounds.at(-1)?.submission_id;
  const revise = `\`baton revise ${id} TEXT [--at FILE:LINE]\``;
  return lines(
    `Read it with \`baton diff ${id}\`.`,
    earlier && `\`baton diff ${id} --since ${earlier}\` shows only what is new in this round.`,
    is_latest && status === 'in_review' && `Then \`baton approve ${id}\`, or ${revise}.`,
    is_latest && status === 'complete' && `${revise} sends it back.`,
  );
}
