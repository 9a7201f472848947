import * as z from 'zod';
import { stopAgent, stoppedAgent } from '../../../agents/launches/api.ts';
import { assertPerson } from '../../../core/tasks/api.ts';
import type { Context, Tx } from '../../../engine/context.ts';
import { taskId } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { pause, SECOND } from '../../../kernel/clock.ts';
import { invalidArgument, refused } from '../../../kernel/errors.ts';
import type { RunRow } from '../../../store/schema/runs.ts';
import { assertMayLaunch, detachRun } from '../detaching.ts';
import { budget, runId, workers } from '../fields.ts';
import {
  chooseRun,
  chooseRunOrLatest,
  isLive,
  patchRun,
  requireRun,
  statusOf,
} from '../records.ts';
import { isFromThisClone, requestToResume } from '../requests.ts';
import { runView, viewRun } from '../views.ts';

// These only write what is wanted. The runner, on whichever machine, reads it twice a second.

/** Ending agents and saving their work takes seconds. After this, the answer is `stopping`. */
const WAIT_FOR_END = 20 * SECOND;
const LOOK_AGAIN = SECOND / 5;

const limits = {
  workers: workers.optional(),
  budget: budget.optional().describe('The most that the whole run may cost, in dollars.'),
  no_budget: z.boolean().default(false).describe("Take the run's budget away."),
};
type Limits = z.output<z.ZodObject<typeof limits>>;

export const pauseRun = defineOperation({
  name: 'pause_run',
  description: 'Pause a run: the agents at work finish and their work lands, but no other starts.',
  role: 'admin',
  input: z.object({ run_id: runId.optional() }),
  output: runView,
  async handler(ctx, { run_id }) {
    const { id } = await chooseRun(ctx, run_id);
    const paused = await ctx.write(async (tx) => {
      const run = await requireGoingOn(tx, id);
      if (run.wanted === 'pause') return run;
      await tx.emit({ type: 'run.paused', data: { run_id: id } });
      return patchRun(tx, run, { wanted: 'pause' });
    });
    return viewRun(ctx, paused);
  },
});

export const resumeRun = defineOperation({
  name: 'resume_run',
  description:
    'Let a paused run go on. One that has ended or died starts again in the background on this machine, with what it has cost so far.',
  role: 'admin',
  input: z.object({
    run_id: runId
      .optional()
      .describe("A run's id or number. Default: the one that is going on, else the latest."),
    ...limits,
    restart: z.boolean().default(true).describe('If false, a run that has ended is refused.'),
  }),
  output: runView,
  async handler(ctx, { run_id, restart, ...given }) {
    await assertPerson(ctx, 'resumes a run or changes its limits');
    const run = await chooseRunOrLatest(ctx, run_id);
    if (restart && !isLive(ctx, run, await ctx.store.now())) await startAgain(ctx, run, given);
    else await unpause(ctx, run, given);
    return viewRun(ctx, await requireRun(ctx.store, run.id));
  },
});

export const changeRun = defineOperation({
  name: 'change_run',
  description:
    "Change a run's number of workers or its budget. No agent that is at work is stopped for it.",
  role: 'admin',
  input: z.object({ run_id: runId.optional(), ...limits }),
  output: runView,
  async handler(ctx, { run_id, ...given }) {
    await assertPerson(ctx, 'resumes a run or changes its limits');
    if (Object.keys(changesFor(given)).length === 0) {
      throw invalidArgument('workers', 'or a budget is needed, or there is nothing to change.');
    }
    const { id } = await chooseRun(ctx, run_id);
    const changed = await ctx.write(async (tx) =>
      setLimits(tx, await requireGoingOn(tx, id), given),
    );
    return viewRun(ctx, changed);
  },
});

export const stopRun = defineOperation({
  name: 'stop_run',
  description:
    'Stop a run: its agents and checks are ended, their work is saved, and their tasks are handed back at no cost.',
  role: 'admin',
  input: z.object({
    run_id: runId.optional(),
    task_id: taskId.optional().describe("Stop only this task's agent, as stop_agent does."),
  }),
  output: z.union([runView, stoppedAgent]),
  async handler(ctx, { run_id, task_id }) {
    if (task_id !== undefined) return stopAgent(ctx, task_id);
    const { id } = await chooseRun(ctx, run_id);
    let run = await ctx.write(async (tx) => requestStop(tx, await requireRun(tx, id)));
    const deadline = performance.now() + Math.min(WAIT_FOR_END, ctx.caller.maxWaitMs);
    const mayWait = () => performance.now() < deadline && !ctx.signal.aborted;
    while (mayWait() && statusOf(ctx, run, await ctx.store.now()) === 'stopping') {
      ctx.progress({ message: `Stopping ${id}` });
      await pause(LOOK_AGAIN, ctx.signal);
      run = await requireRun(ctx.store, id);
    }
    return viewRun(ctx, run);
  },
});

async function requestStop(tx: Tx, run: RunRow): Promise<RunRow> {
  if (run.outcome !== null) throw notGoingOn(tx, run);
  if (!isLive(tx.ctx, run, tx.now)) {
    // Its machine may only be asleep or cut off. With an outcome stored, it stops when it is back.
    await tx.emit({ type: 'run.ended', data: { run_id: run.id, outcome: 'died' } });
    return patchRun(tx, run, { outcome: 'died' });
  }
  if (run.wanted === 'stop') return run;
  await tx.emit({ type: 'run.stop_requested', data: { run_id: run.id } });
  return patchRun(tx, run, { wanted: 'stop' });
}

function unpause(ctx: Context, { id }: RunRow, given: Limits): Promise<void> {
  return ctx.write(async (tx) => {
    const run = await setLimits(tx, await requireGoingOn(tx, id), given);
    if (run.wanted === 'work') return;
    await patchRun(tx, run, { wanted: 'work' });
    await tx.emit({ type: 'run.resumed', data: { run_id: id } });
  });
}

async function startAgain(ctx: Context, run: RunRow, given: Limits): Promise<void> {
  assertMayLaunch(ctx);
  if (run.outcome === 'finished') {
    throw refused('RUN_FINISHED', `${run.id} finished its work. Start a new run for new tasks.`);
  }
  const request = requestToResume(ctx, run);
  await ctx.write((tx) => setLimits(tx, run, given));
  await detachRun(ctx, { request, resumes: run.id });
  if (!isFromThisClone(ctx, run)) {
    ctx.warn(`${run.id} ran in ${run.clone} on ${run.host}. What it did not push is still there.`);
  }
}

function changesFor({ workers, budget, no_budget }: Limits): Partial<RunRow> {
  if (no_budget && budget !== undefined) throw invalidArgument('no_budget', 'cannot go with one.');
  return {
    ...(workers !== undefined && { workers }),
    ...((no_budget || budget !== undefined) && { budget_usd: budget ?? null }),
  };
}

async function setLimits(tx: Tx, run: RunRow, given: Limits): Promise<RunRow> {
  const changes = changesFor(given);
  if (Object.keys(changes).length === 0) return run;
  const changed = await patchRun(tx, run, changes);
  const { id: run_id, workers, budget_usd } = changed;
  await tx.emit({ type: 'run.changed', data: { run_id, workers, budget_usd } });
  return changed;
}

async function requireGoingOn(tx: Tx, id: string): Promise<RunRow> {
  const run = await requireRun(tx, id);
  if (isLive(tx.ctx, run, tx.now) && run.wanted !== 'stop') return run;
  throw notGoingOn(tx, run);
}

function notGoingOn(tx: Tx, run: RunRow) {
  const status = statusOf(tx.ctx, run, tx.now);
  if (status === 'stopping') {
    return refused('RUN_STOPPING', `${run.id} is stopping. Resume it once it has ended.`);
  }
  const advice = status === 'finished' ? '' : ` \`baton runs resume ${run.id}\` takes it up again.`;
  return refused('RUN_ENDED', `${run.id} has ended (${status}).${advice}`, { status });
}
