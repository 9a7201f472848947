import * as z from 'zod';
import { isHeld } from '../../core/lifecycle.ts';
import {
  blockTask,
  findClaim,
  lockTask,
  requireTask,
  saveHeldWork,
  taskStatus,
} from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { pause, SECOND } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';
import { fromJson } from '../../store/json.ts';
import type { LaunchRow } from '../../store/schema/launches.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { patchLaunch, requireLaunch, runningLaunches } from './records.ts';

const STOPPED = 'STOPPED';

/** How long a runner gets to end the agent, before the task is taken from it all the same. */
const TIME_TO_STOP = 10 * SECOND;
const LOOK_EVERY = 100;

export function wasStopped(task: TaskRow): boolean {
  return task.status === 'blocked' && fromJson(task.problem)?.code === STOPPED;
}

/** Saves the claim's work, and blocks its task so that no run takes it up again by itself. */
export async function blockStoppedTask(ctx: Context, claimId: string, by: string): Promise<void> {
  const claim = await findClaim(ctx.store, claimId);
  if (claim?.state !== 'held') return;
  const saved = await saveHeldWork(ctx, [await requireTask(ctx.store, claim.task_id)]);
  await ctx.write(async (tx) => {
    const task = await lockTask(tx, claim.task_id);
    if (task.claim_id !== claimId || !isHeld(task)) return;
    const advice = `\`baton tell ${task.id} TEXT\` or \`baton retry ${task.id}\` takes it up again`;
    await blockTask(
      tx,
      task,
      { code: STOPPED, message: `${by} stopped its agent. ${advice}.` },
      saved,
    );
  });
}

export const stoppedAgent = z.object({
  task_id: z.string(),
  status: taskStatus,
  worker_id: z.string().describe('The agent that was stopped.'),
  message: z.string().describe('What has become of the task.'),
});

/** Stops the agent that works on a task or reviews it. Any run goes on with its other tasks. */
export async function stopAgent(
  ctx: Context,
  name: string,
): Promise<z.output<typeof stoppedAgent>> {
  const before = await requireTask(ctx.store, name);
  const claim = isHeld(before) ? await findClaim(ctx.store, before.claim_id) : undefined;
  const launch = (await runningLaunches(ctx)).find(({ task_id }) => task_id === before.id);
  const worker_id = claim?.worker_id ?? launch?.worker_id;
  if (worker_id === undefined) {
    const message = `No agent is at work on ${before.id}, which is ${before.status.replace('_', ' ')}.`;
    throw refused('NO_AGENT', message, { task_id: before.id, status: before.status });
  }
  // While the checks run there is no process to wait for.
  if (launch) await askRunnerToStop(ctx, launch, before.status === 'verifying' ? 0 : TIME_TO_STOP);
  if (claim) await blockStoppedTask(ctx, claim.id, ctx.actor);

  const task = await requireTask(ctx.store, before.id);
  const isHandStarted = claim !== undefined && claim.holder !== 'runner';
  const message = describeStop(task, { worker_id, isHandStarted, role: launch?.role });
  return { task_id: task.id, status: task.status, worker_id, message };
}

/** The work is saved only once the agent has ended, so that its last edits are in it. */
async function askRunnerToStop(ctx: Context, { id }: LaunchRow, wait: number): Promise<void> {
  await ctx.write((tx) => patchLaunch(tx, id, { stopped_by: ctx.actor }));
  for (let waited = 0; waited < wait && !ctx.signal.aborted; waited += LOOK_EVERY) {
    if ((await requireLaunch(ctx.store, id)).ended_at !== null) return;
    await pause(LOOK_EVERY, ctx.signal);
  }
}

interface Stop {
  worker_id: string;
  isHandStarted: boolean;
  role: LaunchRow['role'] | undefined;
}

function describeStop(task: TaskRow, { worker_id, isHandStarted, role }: Stop): string {
  const { id, status } = task;
  if (role === 'reviewer')
    return `${worker_id} was stopped. The review of ${id} is now a person's.`;
  if (!wasStopped(task))
    return `${id} was ${status.replace('_', ' ')} before ${worker_id} stopped.`;
  const ending = isHandStarted
    ? `${worker_id} has lost its claim, but runs on until you end it, as Baton did not start it`
    : `${worker_id} was stopped, and its work is saved`;
  return `${ending}. ${id} waits for \`baton tell ${id} TEXT\` or \`baton retry ${id}\`.`;
}

export const stopAgentOperation = defineOperation({
  name: 'stop_agent',
  description:
    "Stop one task's agent and save its work. The task is blocked until it is retried or told something.",
  role: 'admin',
  input: z.object({ task_id: taskId }),
  output: stoppedAgent,
  handler: (ctx, { task_id }) => stopAgent(ctx, task_id),
});
