import { approveHeldWork } from '../../core/completion/api.ts';
import { findDecision, resolveDecision, withdrawDecision } from '../../core/inbox/api.ts';

import { lockTask, requeueTask, requireTask } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { codeOf, invalidArgument, refused } from '../../kernel/errors.ts';
import { toJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type {
  LineComment,
  ReviewerKind,
  ReviewRow,
  VerdictRow,
} from '../../store/schema/reviews.ts';
import type { Reader } from '../../store/sql.ts';

import { attachExcerpts, type GivenComment } from './comments.ts';
import { askPerson, endReview, handToPerson, REVIEW_TOPIC } from './holding.ts';
import { assertNotLaunched } from './impartiality.ts';
import { MOST_ROUNDS, roundsWithoutAgreement } from './policy.ts';
import { insertVerdict, openReviewOf, verdictsOn } from './records.ts';
import { type Round, roundsOf, workOf } from './rounds.ts';
import {
  alreadyJudged,
  assertUnedited,
  describeVerdict,
  requireRound,
  superseded,
} from './staleness.ts';

export interface Ruling<Comment = GivenComment> {
  verdict: VerdictRow['verdict'];
  by: ReviewerKind;
  /** Default: the caller. */
  reviewer?: string | undefined;
  summary: string;
  comments: readonly Comment[];
  /** What the reviewer looked at. Default: the latest submission, and the task as its author had it. */
  submissionId?: string | undefined;
  taskVersion?: number | undefined;
}

/** Records a verdict and carries it out, both or neither. */
export async function giveVerdict(ctx: Context, found: TaskRow, ruling: Ruling) {
  const round = await roundUnderReview(ctx.store, found, ruling);
  const isStrict = ruling.by === 'person';
  const comments = await attachExcerpts(ctx, round && workOf(round), ruling.comments, { isStrict });
  // The excerpts are of this submission, so no later one may take its place.
  const submissionId = round?.submission?.id;
  return ctx.write(async (tx) =>
    applyVerdict(tx, await lockTask(tx, found.id), { ...ruling, comments, submissionId }),
  );
}

/** Undefined for a complete task that nobody worked on here. Refuses a verdict that comes too late. */
async function roundUnderReview(reader: Reader, task: TaskRow, ruling: Ruling<unknown>) {
  const rounds = await roundsOf(reader, task);
  const latest = rounds.at(-1);
  const { submissionId, verdict, by } = ruling;
  const seen = submissionId === undefined ? latest : requireRound(task, rounds, submissionId);
  if (seen && latest && seen !== latest) throw superseded(task, seen, latest);

  const isReopening = task.status === 'complete' && verdict === 'revise' && by === 'person';
  if (task.status !== 'in_review' && !isReopening) throw notInReview(task, latest);
  if (by === 'agent' && latest?.review?.waits_for === 'person') {
    const first = latest.verdicts.at(-1);
    if (first) throw alreadyJudged(task, first, 'It now waits for a person.');
    await assertTermsUnchanged(reader, task, latest, ruling);
    const message = `${task.id} waits for a person's verdict, which no agent's can replace.`;
    throw refused('NEEDS_PERSON', message, { task_id: task.id });
  }
  await assertTermsUnchanged(reader, task, latest, ruling);
  return latest;
}

/** A person may well edit a task and then send its work back, so only an approval is void then. */
function assertTermsUnchanged(
  reader: Reader,
  task: TaskRow,
  round: Round | undefined,
  { verdict, by, taskVersion }: Ruling<unknown>,
): Promise<void> {
  const isSendingBack = by === 'person' && verdict === 'revise';
  const submitted = isSendingBack ? undefined : round?.submission?.task_version;
  const advice =
    by === 'agent'
      ? 'A person decides now.'
      : `Read it again. If the work still does, \`baton approve ${task.id} --override WHY\`; ` +
        `if not, \`baton revise ${task.id} TEXT\`.`;
  return assertUnedited(reader, task, taskVersion ?? submitted ?? task.version, advice);
}

function notInReview(task: TaskRow, latest: Round | undefined) {
  const first = latest?.verdicts.at(-1);
  const reopen = task.status === 'complete' && `\`baton revise ${task.id} TEXT\` sends it back.`;
  if (first) return alreadyJudged(task, first, reopen || undefined);
  const advice = reopen || '`baton review` lists what waits.';
  const message = `${task.id} is ${task.status}, and not in review. ${advice}`;
  return refused('NOT_IN_REVIEW', message, { task_id: task.id, status: task.status });
}

async function applyVerdict(tx: Tx, task: TaskRow, ruling: Ruling<LineComment>) {
  const { verdict, by, summary } = ruling;
  const round = await roundUnderReview(tx, task, ruling);
  if (by === 'person') await assertNotLaunched(tx, task.id);
  const earlier = task.status === 'complete' ? round?.verdicts.at(-1) : undefined;
  if (earlier) tx.afterCommit.push(() => tx.ctx.warn(`Before you, ${describeVerdict(earlier)}`));
  const given = await insertVerdict(tx, task, {
    claim_id: round?.claim.id ?? null,
    submission_id: round?.submission?.id ?? null,
    verdict,
    reviewer: ruling.reviewer ?? tx.ctx.actor,
    reviewer_kind: by,
    summary,
    comments: toJson<LineComment[]>([...ruling.comments]),
    landed_commit: task.landed_commit,
  });

  const review = task.status === 'in_review' ? round?.review : undefined;
  const referral = review && by === 'agent' && (await whyAPersonDecides(tx, review, given));
  if (referral) {
    await handToPerson(tx, review, referral);
    return { task, given };
  }
  const question = review && (await endReview(tx, review));
  if (question && by === 'agent') await withdrawDecision(tx, question, describeVerdict(given));
  else if (question) {
    const option = verdict === 'approve' ? 'approve' : 'reject';
    await resolveDecision(tx, question, { option, answer: summary || null });
  }
  const moved =
    verdict === 'approve' ? await approveHeldWork(tx, task) : await requeueTask(tx, task, summary);
  return { task: moved, given };
}

async function whyAPersonDecides(tx: Tx, review: ReviewRow, given: VerdictRow) {
  if (given.verdict === 'approve') {
    return review.needs_person ? `${given.reviewer} has approved it.` : undefined;
  }
  const rounds = roundsWithoutAgreement(await verdictsOn(tx, review.task_id));
  if (rounds < MOST_ROUNDS) return undefined;
  return `After ${rounds} rounds, ${given.reviewer} still asks for changes.`;
}

/** Carries out `approve` and `reject`. The question of a review that has ended needs nothing more. */
export async function applyAnswer(tx: Tx, { task, data }: DomainEvent<'decision.resolved'>) {
  if (data.topic !== REVIEW_TOPIC || !task || !(await openReviewOf(tx, task.id))) return;
  const verdict = data.option === 'approve' ? 'approve' : 'revise';
  if (verdict === 'revise' && !data.answer) {
    throw invalidArgument('reason', 'is required, so that the agent knows what to change.');
  }
  await applyVerdict(tx, task, {
    verdict,
    by: 'person',
    summary: [data.answer, data.override].filter(Boolean).join('\n'),
    comments: [],
    submissionId: data.subject ?? undefined,
    taskVersion: data.override === undefined ? undefined : task.version,
  });
}

/** The question that `approve` and `reject` mean by a task's id. */
export async function questionAbout(ctx: Context, name: string) {
  const found = await requireTask(ctx.store, name).catch((error: unknown) => {
    if (codeOf(error) !== 'TASK_NOT_FOUND') throw error;
  });
  if (!found) return undefined;
  return ctx.write(async (tx) => {
    const review = await openReviewOf(tx, found.id);
    if (!review) throw notInReview(found, (await roundsOf(tx, found)).at(-1));
    // A person need not wait for the agent whose turn it is.
    const { decision_id } = await askPerson(tx, review, { level: 'L1' });
    return findDecision(tx, decision_id);
  });
}

/** Retrying work that is in review or complete sends it back, and the note is the verdict. */
export async function recordRetry(tx: Tx, { task, data }: DomainEvent<'task.requeued'>) {
  if (!task || (data.from !== 'in_review' && data.from !== 'complete')) return;
  const round = (await roundsOf(tx, task)).at(-1);
  const claim_id = round?.claim.id ?? null;
  const last = (await verdictsOn(tx, task.id)).at(-1);
  const review = await openReviewOf(tx, task.id);
  if (!review && last?.verdict === 'revise' && last.claim_id === claim_id) return;
  if (review) await assertNotLaunched(tx, task.id);
  const summary = data.note ?? '';
  await insertVerdict(tx, task, {
    claim_id,
    submission_id: round?.submission?.id ?? null,
    verdict: 'revise',
    reviewer: tx.ctx.actor,
    reviewer_kind: 'person',
    summary,
    comments: toJson<LineComment[]>([]),
    landed_commit: data.landed_commit ?? null,
  });
  const question = review && (await endReview(tx, review));
  if (question) await resolveDecision(tx, question, { option: 'reject', answer: data.note });
}
