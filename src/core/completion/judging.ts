import type { Context, Tx } from '../../engine/context.ts';
import type { Judgement, SubmittedWork } from '../../engine/feature.ts';
import { unique } from '../../kernel/collections.ts';
import { randomId } from '../../kernel/ids.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { Evidence, SavedWork, TaskProblem, TaskRow } from '../../store/schema/queue.ts';
import type { Proof, SubmissionRow } from '../../store/schema/submissions.ts';
import { acceptanceTestsOf, type Held, lockTask, recordSubmission } from '../tasks/api.ts';
import { acceptWork, type Offer } from './acceptance.ts';
import { hasChangedUnder, refuseOutdatedWork } from './edited-tasks.ts';
import type { Outcome } from './outcome.ts';
import { refuseJudgedWork } from './refusal.ts';
import type { Report } from './report.ts';
import { returnToWorker } from './returning.ts';

export async function draftSubmission(
  ctx: Context,
  { task, claim }: Held,
  work: SavedWork | null,
  report: Report,
): Promise<SubmissionRow> {
  return {
    id: randomId('sub'),
    task_id: task.id,
    claim_id: claim.id,
    commit_id: work?.commit ?? null,
    base: work?.base ?? fromJson(claim.baseline)?.commit ?? null,
    files: toJson<string[]>(work?.files.filter((path) => !work.left_out.includes(path)) ?? []),
    task_version: task.version,
    explanation: report.explanation ?? null,
    proof: null,
    created_at: await ctx.store.now(),
  };
}

/** Asks each feature in turn what it makes of work whose checks have passed. */
export async function judgeOffer(
  ctx: Context,
  { claim, submission }: Offer,
  facts: Omit<SubmittedWork, 'claim' | 'submission'>,
): Promise<Judgement> {
  let judgement: Judgement = {};
  if (!submission) return judgeUnseen(ctx, facts.task);
  for (const { judgeSubmission } of ctx.workspace.features) {
    if (!judgeSubmission || judgement.refusal) continue;
    const added = await judgeSubmission(ctx, { ...facts, claim, submission }, judgement);
    judgement = { ...judgement, ...added };
  }
  return judgement;
}

async function judgeUnseen(ctx: Context, task: TaskRow): Promise<Judgement> {
  const judgement: Judgement = {};
  for (const { judgeUnseenWork } of ctx.workspace.features) {
    if (judgeUnseenWork) Object.assign(judgement, await judgeUnseenWork(ctx));
  }
  // Otherwise a remote agent could get round them by naming no commit.
  if ((await acceptanceTestsOf(ctx.preflight, task.id)).length === 0) return judgement;
  return {
    hold: 'Its acceptance tests could not be run, because Baton cannot see the work.',
    reviewers: unique([...(judgement.reviewers ?? []), 'person' as const]),
  };
}

/** Carries out the judgement: the task is complete, waits for review, or its worker hears why not. */
export async function applyJudgement(
  tx: Tx,
  offer: Offer,
  evidence: Evidence,
  { proof, refusal, ...review }: Judgement,
): Promise<Outcome | { refusal: TaskProblem }> {
  const task = await lockTask(tx, offer.claim.task_id);
  const submission = offer.submission && {
    ...offer.submission,
    proof: proof ? toJson<Proof>(proof) : null,
  };
  // The task may have been edited while its checks ran.
  const isOutdated = hasChangedUnder(offer.claim, task);
  if (!refusal && !isOutdated) {
    const held = await acceptWork(tx, task, { ...offer, submission }, evidence, review);
    return { ...held, submission };
  }
  await returnToWorker(tx, task);
  if (submission) await recordSubmission(tx, submission);
  return {
    refusal:
      refusal && !isOutdated
        ? await refuseJudgedWork(tx, offer, refusal, proof)
        : await refuseOutdatedWork(tx, offer.claim),
  };
}

/** The run of the checks that a feature has made in a checkout of its own, if one has. */
export async function checkElsewhere(
  ctx: Context,
  { claim, submission }: Offer,
  terms: Pick<SubmittedWork, 'task' | 'checks' | 'signal'>,
) {
  if (!submission) return undefined;
  for (const feature of ctx.workspace.features) {
    const run = await feature.checkElsewhere?.(ctx, { ...terms, claim, submission });
    if (run) return run;
  }
  return undefined;
}
