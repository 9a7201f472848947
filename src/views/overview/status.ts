import * as z from 'zod';
import { openDecisions } from '../../core/inbox/api.ts';
import {
  countProven,
  countTasks,
  IS_HELD,
  presentWorkers,
  summariseTasks,
  tallyLandings,
  tallyTasks,
  taskStatus,
} from '../../core/tasks/api.ts';
import { branchNotices, branchNoticesView } from '../../delivery/landing/api.ts';
import type { Context } from '../../engine/context.ts';
import { defineOperation } from '../../engine/operation.ts';
import { isoTime, MINUTE } from '../../kernel/clock.ts';
import { clip } from '../../kernel/text.ts';
import { findStaleness } from '../../records/journal/api.ts';
import { describeLocation } from '../../store/location.ts';
import { readRecap, recap } from './recap.ts';

/** Status is read at a glance: each list stops here, beside its true total. */
const SHOWN = 10;

/** A held task whose worker has shown no sign of life for this long is flagged. */
const STALLED_AFTER = 15 * MINUTE;

const taskLine = z.object({
  task_id: z.string(),
  title: z.string(),
  reason: z.string().nullable(),
});

const activeWorker = z.object({
  worker_id: z.string(),
  task_id: z.string(),
  title: z.string(),
  status: taskStatus,
  attempts: z.number(),
  since: z.string(),
  last_active_at: z.string(),
  stalled: z.boolean(),
});

export const getStatus = defineOperation({
  name: 'get_status',
  description: 'The state of the work at a glance: counts, workers, and what waits for a person.',
  role: 'viewer',
  tool: 'all',
  input: z.object({}),
  output: z.object({
    workspace: z.string(),
    database: z.string(),
    now: z.string(),
    checks: z.array(z.string()).describe('The names of the checks in force.'),
    total: z.number(),
    remaining: z.number(),
    ready: z.number(),
    waiting: z.number(),
    counts: z.record(taskStatus, z.number()),
    evidence: z.object({ verified: z.number(), reported: z.number(), none: z.number() }),
    proven: z.number().describe('Complete tasks with no flag, and a test that failed first.'),
    landed: z.number().describe('Complete tasks whose work is on an integration branch.'),
    unlanded: z.number().describe('Complete tasks with work that is not.'),
    ...branchNoticesView.omit({ after_merge: true }).shape,
    stale_dashboard: z.string().optional().describe('Why it is stale, and what to do. For people.'),
    workers: z.object({
      active_total: z.number(),
      active: z.array(activeWorker),
      idle_total: z.number(),
      idle: z.array(z.object({ worker_id: z.string(), category: z.string().nullable() })),
    }),
    decisions_total: z.number(),
    decisions: z.array(
      z.object({
        decision_id: z.string(),
        kind: z.string(),
        level: z.string(),
        task_id: z.string().nullable(),
        summary: z.string(),
      }),
    ),
    blocked: z.array(taskLine),
    next: z.array(taskLine),
    recap: recap.nullable().describe('What happened while you were away. Agents are not sent it.'),
  }),
  async handler(ctx) {
    const { store } = ctx;
    const now = await store.now();
    const { total, remaining, byStatus, byEvidence } = await tallyTasks(store);
    const ready = await countTasks(store, { ready: true });
    const decisions = await openDecisions(store);
    const idle = (await presentWorkers(store, now)).filter((worker) => !worker.is_busy);
    const notices = await ctx.attempt('Reading the branches', () => branchNotices(ctx));
    const isForAgent = Number.isFinite(ctx.caller.replyLimit);
    const stale = isForAgent
      ? undefined
      : await ctx.attempt('Reading the dashboard', () => findStaleness(ctx.workspace));
    const isRemote = ctx.worktree === null;
    return {
      workspace: ctx.repository.name,
      database: isRemote ? store.kind : describeLocation(store.location),
      now: isoTime(now),
      checks: await checksInForce(ctx),
      total,
      remaining,
      ready,
      waiting: byStatus.queued - ready,
      counts: byStatus,
      evidence: byEvidence,
      proven: await countProven(store),
      ...(await tallyLandings(store)),
      ...(notices ?? { cautions: [], removals: [] }),
      stale_dashboard: stale && `${stale.detail} ${stale.remedy}`,
      workers: {
        active_total: byStatus.in_progress + byStatus.verifying,
        active: await activeWorkers(ctx, now),
        idle_total: idle.length,
        idle: idle.slice(0, SHOWN).map(({ id, category }) => ({ worker_id: id, category })),
      },
      decisions_total: decisions.length,
      decisions: decisions.slice(0, SHOWN).map(({ id, kind, level, task_id, summary }) => {
        return { decision_id: id, kind, level, task_id, summary: clip(summary, 200) };
      }),
      blocked: toLines(await summariseTasks(store, { statuses: ['blocked'] }, SHOWN / 2)),
      next: toLines(await summariseTasks(store, { ready: true }, SHOWN / 2)),
      recap: isForAgent ? null : await readRecap(ctx, now),
    };
  },
});

function toLines(rows: Awaited<ReturnType<typeof summariseTasks>>) {
  return rows.map(({ task }) => ({
    task_id: task.task_id,
    title: clip(task.title, 80),
    reason: task.reason,
  }));
}

async function activeWorkers(ctx: Context, now: number): Promise<z.output<typeof activeWorker>[]> {
  const rows = await ctx.store.db
    .selectFrom('claims')
    .innerJoin('tasks', 'tasks.id', 'claims.task_id')
    .select([
      'worker_id',
      'task_id',
      'title',
      'status',
      'tasks.attempts',
      'started_at',
      'active_at',
    ])
    .where(IS_HELD)
    .execute();
  rows.sort((a, b) => a.started_at - b.started_at);
  const shown = Number.isFinite(ctx.caller.replyLimit) ? rows.slice(0, SHOWN) : rows;
  return shown.map(({ started_at, active_at, title, ...row }) => ({
    ...row,
    title: clip(title, 80),
    since: isoTime(started_at),
    last_active_at: isoTime(active_at),
    stalled: row.status === 'in_progress' && now - active_at > STALLED_AFTER,
  }));
}

/** Broken settings must not hide the state of the work, so here they are only a warning. */
async function checksInForce(ctx: Context): Promise<string[]> {
  const inForce = await ctx.attempt('Reading the settings', () => ctx.workspace.settingsInForce());
  if (inForce?.hasUncommittedEdits) {
    const branch = inForce.defaultBranch.name;
    ctx.warn(
      `baton.yaml has uncommitted settings, which are not in force until committed on ${branch}.`,
    );
  }
  return Object.keys(inForce?.settings.checks ?? {});
}
