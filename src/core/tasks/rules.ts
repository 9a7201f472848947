import { MINUTE, SECOND } from '../../kernel/clock.ts';
import { unique } from '../../kernel/collections.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { Holder, TaskRow, WorkerRow } from '../../store/schema/queue.ts';

export const ATTEMPTS_PER_RUN = 3;
export const RUNS_PER_TASK = 3;

/** After this long with no call, hook or change in the worktree, a claim is no longer renewed. */
export const IDLE_LIMIT = 60 * MINUTE;

/** How long a failed task is kept for an idle worker that has not tried it. */
export const FIRST_REFUSAL = 5 * SECOND;

/** A worker that has not called for this long is taken to be gone. */
export const WORKER_PRESENCE = 5 * MINUTE;

/** Most urgent first. The database stores the position. */
export const PRIORITIES = ['critical', 'high', 'medium', 'low'] as const;
export type Priority = (typeof PRIORITIES)[number];

export function rankOf(priority: Priority): number {
  return PRIORITIES.indexOf(priority);
}

export function priorityAt(rank: number): Priority {
  return PRIORITIES[rank] ?? 'medium';
}

export function leaseFor(holder: Holder, configuredSeconds: number | undefined): number {
  if (configuredSeconds !== undefined) return Math.round(configuredSeconds * SECOND);
  return holder === 'shell' ? 30 * MINUTE : 5 * MINUTE;
}

/** The route of tasks that any worker may take. */
export const OPEN_ROUTE = '';

export function routeFor(category: string | null, capabilities: readonly string[]): string {
  if (category === null && capabilities.length === 0) return OPEN_ROUTE;
  return JSON.stringify([category, unique(capabilities).sort()]);
}

export function workerSuits(worker: Pick<WorkerRow, 'category' | 'capabilities'>, route: string) {
  if (route === OPEN_ROUTE) return true;
  const [category, capabilities]: [string | null, string[]] = JSON.parse(route);
  const offered = fromJson(worker.capabilities);
  const hasCategory = category === null || category === worker.category;
  return hasCategory && capabilities.every((capability) => offered.includes(capability));
}

/** What a route asks of a worker, in words: `category planning and capabilities sql, rust`. */
export function describeRoute(route: string): string {
  const [category, capabilities]: [string | null, string[]] = JSON.parse(route);
  const needs = [
    category !== null && `category ${category}`,
    capabilities.length > 0 && `capabilities ${capabilities.join(', ')}`,
  ];
  return needs.filter(Boolean).join(' and ');
}

/** What a failed run does to its task. */
export function afterFailedRun(task: TaskRow, workerId: string, recoverable: boolean) {
  const retry_count = task.retry_count + 1;
  const changes = {
    priority: Math.max(0, task.priority - 1),
    attempts: 0,
    retry_count,
    failed_by: toJson<string[]>(unique([...fromJson(task.failed_by), workerId])),
  } satisfies Partial<TaskRow>;
  return { isSpent: !recoverable || retry_count >= RUNS_PER_TASK, changes };
}
