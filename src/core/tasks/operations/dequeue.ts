import * as z from 'zod';
import { composeBrief } from '../../../engine/briefs/compose.ts';
import { runDueChores } from '../../../engine/chores.ts';
import type { Context } from '../../../engine/context.ts';
import { name, tag, taskId, worktree } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { takeText } from '../../../engine/replies.ts';
import { isoTime, SECOND } from '../../../kernel/clock.ts';
import { fromJson } from '../../../store/json.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import { isFinished } from '../../lifecycle.ts';
import { briefSubjectOf, type Claimed, claimByName, claimNext } from '../claiming.ts';
import { claimsHeldIn } from '../claims.ts';
import { selectPrerequisites } from '../links.ts';
import { checkoutLookups } from '../lookups.ts';
import { isRunnerClaimFor } from '../ownership.ts';
import { explainIdleness, PEEK_AT_FRONT } from '../picking.ts';
import { requireTask } from '../tasks.ts';
import { taskView, viewTask } from '../views.ts';
import {
  describeWorker,
  needsRecording,
  recordWorker,
  selectWorker,
  type WorkerProfile,
} from '../workers.ts';

const workerFields = {
  worker_id: name.describe('A name for the worker. Several processes may share one.'),
  capabilities: z.array(tag).optional().describe('What the worker has or can do.'),
};

export const registerWorker = defineOperation({
  name: 'register_worker',
  description: 'Say which tasks a worker suits. Optional: dequeue_task registers a new worker too.',
  role: 'agent',
  tool: 'all',
  input: z.object({
    ...workerFields,
    category: tag.optional().describe('Such as planning, generation or validation.'),
  }),
  output: z.object({
    worker_id: z.string(),
    category: z.string().nullable(),
    capabilities: z.array(z.string()),
  }),
  handler: (ctx, { worker_id, category, capabilities }) =>
    ctx.write(async (tx) => {
      const applicant = await describeWorker(tx, { id: worker_id, category, capabilities }, tx.now);
      await recordWorker(tx, applicant);
      const { worker } = applicant;
      return { worker_id, category: worker.category, capabilities: fromJson(worker.capabilities) };
    }),
});

const claimedTask = taskView.extend({
  claim_id: z.string(),
  session_id: z.string(),
  lease_expires_at: z.string(),
  brief: z.string(),
});

const noTask = z.object({
  task_id: z.null(),
  reason: z.string(),
  remaining: z.number().describe('Tasks that are not complete, failed or cancelled.'),
});

export const dequeueTask = defineOperation({
  name: 'dequeue_task',
  description: 'Claim the next ready task and get its brief. task_id is null if there is none.',
  role: 'agent',
  tool: 'worker',
  input: z.object({
    ...workerFields,
    worker_category: tag.optional().describe("The worker's category."),
    task_id: taskId.optional().describe('Claim this task instead of the next.'),
    wait_seconds: z.number().min(0).default(0).describe('How long to wait for a task to be ready.'),
    worktree,
  }),
  output: z.union([claimedTask, noTask]),
  lookups: (ctx, { workerId = '' }) => [
    selectWorker.lookup({ id: workerId }),
    ...checkoutLookups(ctx),
    ...(ctx.worktree === null ? [] : [PEEK_AT_FRONT]),
  ],
  async handler(ctx, input) {
    const runnerClaim = await findRunnerClaim(ctx);
    if (runnerClaim) return viewClaimedTask(ctx, runnerClaim);

    const { worker_id: id, worker_category: category, capabilities } = input;
    const profile = { id, category, capabilities };
    const deadline =
      performance.now() + Math.min(input.wait_seconds * SECOND, ctx.caller.maxWaitMs);
    for (;;) {
      const wanted =
        input.task_id === undefined ? undefined : await requireTask(ctx.store, input.task_id);
      const outcome = await tryToClaim(ctx, profile, wanted);
      if ('claim' in outcome) return viewClaimedTask(ctx, outcome);

      const timeLeft = wanted && isFinished(wanted) ? 0 : deadline - performance.now();
      if (timeLeft > 0) {
        ctx.progress({ message: 'Waiting for a task' });
        ctx.dropPreflight();
        // Leases lapse without any commit, so look again each second whatever happens.
        await ctx.store.changed(Math.min(timeLeft, SECOND), ctx.signal);
        await runDueChores(ctx);
      }
      if (timeLeft <= 0 || ctx.signal.aborted) {
        const { reason, remaining } = await explainIdleness(ctx, outcome.worker);
        return { task_id: null, reason: outcome.reason ?? reason, remaining };
      }
    }
  },
});

async function tryToClaim(ctx: Context, profile: WorkerProfile, wanted: TaskRow | undefined) {
  const applicant = await describeWorker(ctx.preflight, profile, await ctx.store.now());
  const outcome = wanted
    ? await claimByName(ctx, wanted, applicant)
    : await claimNext(ctx, applicant);
  if (outcome && 'claim' in outcome) return outcome;
  if (needsRecording(applicant)) await ctx.write((tx) => recordWorker(tx, applicant));
  return { worker: applicant.worker, reason: outcome?.reason };
}

/** An agent that a runner started is given the task that the runner claimed for it. */
async function findRunnerClaim(ctx: Context): Promise<Claimed | undefined> {
  if (ctx.caller.holder === 'runner') return undefined;
  const here = await claimsHeldIn(ctx.preflight, ctx.workspace.host, ctx.worktree);
  const claim = here.find((candidate) => isRunnerClaimFor(ctx, candidate));
  return claim && { claim, task: await requireTask(ctx.store, claim.task_id), reader: ctx.store };
}

async function viewClaimedTask(
  ctx: Context,
  { task, claim, reader }: Claimed,
): Promise<z.output<typeof claimedTask>> {
  ctx.sessionId = claim.session_id;
  if (claim.shared_checkout) {
    ctx.warn('Another task is held in this checkout. Give each agent its own `git worktree`.');
  }
  const prerequisites = await selectPrerequisites(reader, task);
  const readiness = { ready: false, reason: null, workerId: claim.worker_id, prerequisites };
  const reply = {
    ...viewTask(task, readiness),
    description: '',
    claim_id: claim.id,
    session_id: claim.session_id,
    lease_expires_at: isoTime(claim.expires_at),
    brief: await composeBrief(ctx, { ...briefSubjectOf({ task, claim }), reader }),
  };
  // The description gets the room that the brief leaves. The brief says how to read the rest.
  const { text, next_offset } = takeText(ctx, task.description, 0, reply);
  return { ...reply, description: next_offset === null ? text : `${text}…` };
}
