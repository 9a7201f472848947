import * as z from 'zod';
import { requirePlan } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { isoTime } from '../../kernel/clock.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { LINE_TONES, type RunLineRow, type RunRow } from '../../store/schema/runs.ts';
import { progressOf, runProgress } from './progress.ts';
import { isLive, RUN_STATUSES, statusOf } from './records.ts';

const AIM_LENGTH = 120;

export const runView = z.object({
  run_id: z.string(),
  status: z.enum(RUN_STATUSES),
  is_live: z.boolean(),
  title: z.string().nullable().describe("Its plan's title, or the start of its goal."),
  plan_id: z.string().nullable(),
  branch: z.string(),
  workers: z.number().describe('How many agents may work at once.'),
  budget_usd: z.number().nullable(),
  started_by: z.string(),
  started_at: z.string(),
  ended_at: z.string().nullable().describe('For a run that died, its last sign of life.'),
  host: z.string(),
  pid: z.number(),
  is_detached: z.boolean(),
  is_local: z
    .boolean()
    .describe('It has --exec or --skip-permissions, so only its own clone can start it again.'),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  ...runProgress.shape,
});
export type RunView = z.output<typeof runView>;

export async function viewRun(ctx: Context, run: RunRow): Promise<RunView> {
  const now = await ctx.store.now();
  const is_live = isLive(ctx, run, now);
  const progress = progressOf(run);
  const { goal, workers } = fromJson(run.request);
  const plan = run.plan_id === null ? undefined : await requirePlan(ctx.store, run.plan_id);
  const seats = progress.seats.length;
  return {
    run_id: run.id,
    status: statusOf(ctx, run, now),
    is_live,
    title: plan?.title ?? (typeof goal === 'string' ? clip(oneLine(goal), AIM_LENGTH) : null),
    plan_id: run.plan_id,
    branch: run.branch,
    workers: run.workers ?? Math.min(seats, Number(workers ?? seats)),
    budget_usd: run.budget_usd,
    started_by: run.started_by,
    started_at: isoTime(run.started_at),
    ended_at: is_live ? null : isoTime(run.seen_at),
    host: run.host,
    pid: run.pid,
    is_detached: run.is_detached === 1,
    is_local: run.is_local === 1,
    error: fromJson(run.error),
    ...progress,
    duration_ms: progress.duration_ms + (is_live ? Math.max(0, now - run.seen_at) : 0),
  };
}

export const lineView = z.object({
  number: z.number(),
  at: z.string(),
  tone: z.enum(LINE_TONES),
  task_id: z.string().nullable(),
  message: z.string(),
});

export function viewLine({ number, at, tone, task_id, message }: RunLineRow) {
  return { number, at: isoTime(at), tone, task_id, message };
}

/** The document that `baton run --json` prints. These are the fields that the page shows. */
export const summaryView = z.looseObject({
  commits_to_merge: z.number(),
  remaining: z.object({
    total: z.number(),
    tasks: z.array(
      z.object({
        task_id: z.string(),
        title: z.string(),
        status: z.string(),
        reason: z.string().nullable(),
      }),
    ),
  }),
});
