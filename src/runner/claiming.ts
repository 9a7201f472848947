import { join } from 'node:path';
import {
  describeWorker,
  type Held,
  lockTask,
  rememberClaim,
  startClaim,
  whyNotClaimable,
} from '../core/tasks/api.ts';
import {
  insertJob,
  isInThisClone,
  jobsOn,
  rememberBranch,
  taskBranchFor,
} from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { thisProcess } from '../engine/leases.ts';
import { sha256 } from '../kernel/ids.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { slugify } from '../kernel/text.ts';
import { fromJson } from '../store/json.ts';
import type { TaskRow } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';
import { findHeadStart, type HeadStart, isCurrent } from './head-start.ts';
import type { Worker } from './roster.ts';
import type { RunScope } from './scope.ts';

export interface ClaimedJob extends Held {
  job: JobRow;
  headStart: HeadStart;
}

/** The hash keeps apart ids that differ only in case or signs, and those of an earlier database. */
export function worktreeNameFor(task: TaskRow): string {
  const hash = sha256(`${task.id} ${task.created_at}`).slice(0, 6);
  const title = slugify(maskSecrets(task.title), 30);
  return [slugify(task.id, 20), title, hash].filter(Boolean).join('-');
}

export function profileOf({ id, category, capabilities }: Worker) {
  return { id, category: category ?? undefined, capabilities: fromJson(capabilities) };
}

/**
 * Claims the task and records its job in one transaction, so that no crash leaves a claim that the
 * next run cannot recognise. Undefined if somebody was quicker. Points `ctx` at the job's worktree.
 */
export async function claimJob(ctx: Context, scope: RunScope, wanted: TaskRow, worker: Worker) {
  const settings = await ctx.settings();
  const earlier = (await jobsOn(ctx.store, wanted.id)).find((job) => isInThisClone(ctx, job));
  const name = worktreeNameFor(wanted);
  const worktree = earlier?.worktree ?? join(scope.folder, name);
  const branch = earlier?.branch ?? (await taskBranchFor(ctx.repository.root, name));
  const headStart = await findHeadStart(ctx, scope, wanted);
  if (!headStart) return undefined;
  ctx.worktree = worktree;
  ctx.actor = worker.id;

  const claimed = await ctx.write(async (tx): Promise<ClaimedJob | undefined> => {
    const task = await lockTask(tx, wanted.id);
    const applicant = await describeWorker(tx, profileOf(worker), tx.now);
    // If another runner has had the task since it was chosen, the choice has to be made again.
    if (task.claim_id !== wanted.claim_id) return undefined;
    if (await whyNotClaimable(tx, task, applicant.worker)) return undefined;
    if (!(await isCurrent(tx, task, headStart))) return undefined;
    const held = await startClaim(tx, task, applicant, { settings, baseline: null });
    const job: JobRow = {
      claim_id: held.claim.id,
      task_id: task.id,
      state: 'running',
      vendor: worker.vendor,
      ...thisProcess(ctx),
      clone: ctx.repository.commonDir,
      worktree,
      branch,
      target: scope.branch.name,
      sealed_commit: null,
      started_at: tx.now,
    };
    await insertJob(tx, job);
    await rememberBranch(tx, task, job.target, settings.runner.into);
    return { ...held, job, headStart };
  });
  if (claimed) rememberClaim(ctx, claimed.claim);
  return claimed;
}
