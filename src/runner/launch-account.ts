import type { Recording } from '../agents/launches/api.ts';
import { latestRunOf, viewCheckRun } from '../core/checks/api.ts';
import { findClaim, requireTask } from '../core/tasks/api.ts';
import type { Context } from '../engine/context.ts';
import { formatDuration } from '../kernel/clock.ts';
import { fromJson } from '../store/json.ts';
import type { JobRow } from '../store/schema/runner.ts';

// What Baton did after a worker's agent had ended, for the launch's transcript and record.

const CHECK_OUTPUT = 12_000;

/** Adds the results of the job's latest checks, unless they are from before `since`. */
export async function recordChecks(ctx: Context, job: JobRow, recording: Recording, since: number) {
  const run = await latestRunOf(ctx.store, { taskId: job.task_id });
  if (run?.claim_id !== job.claim_id || run.started_at < since) return;
  for (const { name, passed, duration_ms, output } of viewCheckRun(run, CHECK_OUTPUT).checks) {
    const title = `${name} ${passed ? 'passed' : 'failed'} in ${formatDuration(duration_ms)}`;
    recording.transcript.add({ kind: 'check', title, text: output, failed: !passed });
  }
}

/** One sentence on how the launch has left its task. */
export async function describeVerdict(ctx: Context, job: JobRow): Promise<string> {
  const task = await requireTask(ctx.store, job.task_id);
  const problem = fromJson(task.problem)?.message ?? 'No reason was given.';
  switch ((await findClaim(ctx.store, job.claim_id))?.state) {
    case 'completed':
      return task.status === 'in_review' ? 'Its work is held for review.' : 'The task is complete.';
    case 'held':
      return `Its work was refused. ${problem}`;
    case 'failed':
      return `The try failed. ${problem}`;
    case 'blocked':
      return `The task is blocked: ${problem}`;
    case 'cancelled':
      return 'The task was cancelled.';
    default:
      return 'The task went back to the queue.';
  }
}
