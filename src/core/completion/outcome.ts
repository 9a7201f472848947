import * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import { listSome } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckRunRow, ClaimRow, SavedWork, TaskRow } from '../../store/schema/queue.ts';
import type { SubmissionRow } from '../../store/schema/submissions.ts';
import { checkRunView, latestRunOf, viewCheckRun } from '../checks/api.ts';
import {
  evidence,
  findSubmission,
  forgetClaim,
  proofView,
  stateOf,
  taskState,
  viewProof,
} from '../tasks/api.ts';
import { SHARED_CHECKOUT_ADVICE } from './refusal.ts';

export const completionResult = taskState.extend({
  evidence,
  retry_count: z.number(),
  message: z.string().optional().describe('What to do next, if the task is not complete.'),
  verification: checkRunView.optional(),
  proof: proofView.optional(),
  shared_checkout: z.boolean(),
  commit: z.string().nullable().describe('A commit that holds the work, if there was any.'),
  spawned_tasks: z.array(z.string()),
});
export type CompletionResult = z.output<typeof completionResult>;

const storedReport = z.object({
  spawned: z.array(z.string()).default([]),
  outside_scope: z.array(z.string()).default([]),
});

const NEXT_STEPS: Partial<Record<TaskRow['status'], string>> = {
  verifying: 'The checks are still running. Change nothing, and repeat this call for the verdict.',
  queued: 'The task is back in the queue, with your work saved. Call dequeue_task.',
  in_review: 'The work now waits for review, and you are free. Call dequeue_task.',
  escalated: 'The task now waits for a person. Call dequeue_task.',
};

/** A task and the caller's claim on it, with whatever else about them has just been read or written. */
export interface Outcome {
  task: TaskRow;
  claim: ClaimRow | undefined;
  run?: CheckRunRow | undefined;
  submission?: SubmissionRow | null | undefined;
}

/** Built from what is stored, so that a repeated call gets the same answer as the first. */
export async function presentOutcome(ctx: Context, outcome: Outcome): Promise<CompletionResult> {
  const { task, claim } = outcome;
  const work = fromJson(claim?.work ?? null);
  const report = storedReport.parse(fromJson(claim?.report ?? null) ?? {});
  const wasChecked = claim?.state === 'completed' && claim.checks !== '[]';
  const run = wasChecked
    ? (outcome.run ?? (await latestRunOf(ctx.store, { taskId: task.id })))
    : undefined;
  const submissionId = claim?.state === 'completed' ? task.submission_id : null;
  const submission =
    outcome.submission?.id === submissionId
      ? outcome.submission
      : await findSubmission(ctx.store, submissionId);
  if (claim?.state === 'completed') forgetClaim(ctx, claim);

  if (claim?.shared_checkout) ctx.warn(SHARED_CHECKOUT_ADVICE);
  if (report.outside_scope.length > 0) {
    ctx.warn(`Changed outside the task's scope: ${listSome(report.outside_scope)}.`);
  }
  if (work) for (const warning of describeOmissions(work)) ctx.warn(warning);
  return {
    ...stateOf(task),
    evidence: task.evidence,
    retry_count: task.retry_count,
    message: NEXT_STEPS[task.status],
    verification: run?.state === 'passed' ? viewCheckRun(run, 1000) : undefined,
    proof: viewProof(submission, Number.isFinite(ctx.caller.replyLimit)) ?? undefined,
    shared_checkout: claim?.shared_checkout === 1,
    commit: work?.commit ?? null,
    spawned_tasks: report.spawned,
  };
}

function describeOmissions({ left_out, entangled = [], by_products = [] }: SavedWork): string[] {
  const others = left_out.filter((path) => !entangled.includes(path));
  const warnings = [
    others.length > 0 &&
      `Left out of the saved commit, and still in the worktree: ${listSome(others)}.`,
    entangled.length > 0 &&
      `${listSome(entangled)} had uncommitted edits before the claim, so the saved commit lacks ` +
        'your changes there and `baton land` will refuse it. A person should commit this work.',
    by_products.length > 0 &&
      `Left out, as output of the checks: ${listSome(by_products)}. Add such files to .gitignore.`,
  ];
  return warnings.filter((warning) => warning !== false);
}
