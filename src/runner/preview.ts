import {
  describeRoute,
  findTasks,
  readinessOf,
  requirePlan,
  workerSuits,
} from '../core/tasks/api.ts';
import { IntegrationBranch } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { groupBy } from '../kernel/collections.ts';
import { worktreeFolder } from '../repo/worktrees.ts';
import { getGraph } from '../views/overview/api.ts';
import type { RunRequest } from './request.ts';
import { buildRoster } from './roster.ts';

const MOST_TASKS = 2000;

export type RunPreview = Awaited<ReturnType<typeof previewRun>>;

/** What a run would do, found without creating a branch, a worktree or a claim. */
export async function previewRun(ctx: Context, request: RunRequest) {
  const workers = await buildRoster(ctx, request);
  const planId = request.plan_id && (await requirePlan(ctx.store, request.plan_id)).id;
  const branch = await IntegrationBranch.open(ctx, request, planId);
  const wanted = { plan_id: request.plan_id, unfinished: true, limit: MOST_TASKS };
  const { total, nodes } = request.goal
    ? { total: 0, nodes: [] }
    : await ctx.call(getGraph, wanted);
  const ids = nodes.map(({ task_id }) => task_id);
  const rows = new Map((await findTasks(ctx.store, ids)).map((task) => [task.id, task]));
  const readiness = await readinessOf(ctx.store, [...rows.values()]);

  const obstacleTo = (id: string, wave: number): string | null => {
    const task = rows.get(id);
    if (!task) return null;
    const { ready, reason, workerId } = readiness(task);
    if (workerId) return `is held by ${workerId}`;
    if (task.status !== 'queued') return `is ${task.status}`;
    if (
      !workers.some(
        (worker) => worker.settings.role === 'worker' && workerSuits(worker, task.route),
      )
    ) {
      return `needs a worker with ${describeRoute(task.route)}`;
    }
    // In later waves, waiting for the earlier ones goes without saying.
    return !ready && (wave === 1 || task.gate !== null) ? reason : null;
  };
  const waves = [...groupBy(nodes, ({ wave }) => wave)].sort(([a], [b]) => a - b);
  return {
    branch: branch.name,
    remote: branch.remote?.name ?? null,
    folder: await worktreeFolder(ctx.repository, await ctx.settings()),
    checks: Object.keys((await ctx.settings()).checks),
    workers: workers.map(({ id, settings: { count: _count, ...settings } }) => ({
      worker_id: id,
      ...settings,
    })),
    goal: request.goal ?? null,
    total,
    waves: waves.map(([wave, tasks]) =>
      tasks.map(({ task_id, title }) => ({ task_id, title, obstacle: obstacleTo(task_id, wave) })),
    ),
  };
}
