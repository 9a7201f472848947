import * as z from 'zod';
import { spending } from '../../delivery/costs/api.ts';
import { WORKER_ROLES } from '../../kernel/settings/runner.ts';
import { fromJson } from '../../store/json.ts';
import type { RunRow } from '../../store/schema/runs.ts';

const seat = z.object({
  worker_id: z.string(),
  role: z.enum(WORKER_ROLES),
  absence: z.string().nullable().describe('Why it can take no task.'),
  work: z
    .object({
      task_id: z.string().nullable().describe('Null for a planner.'),
      title: z.string(),
      phase: z.string(),
      attempt: z.number(),
      since: z.string(),
      activity: z.string().nullable(),
      spending,
    })
    .nullable(),
});

/** How a run stood at its runner's last heartbeat. The sums cover the times before a resume too. */
export const runProgress = z.object({
  is_preparing: z.boolean().describe('It has yet to look at the queue, as during the preflight.'),
  seats: z.array(seat),
  tasks_done: z.number(),
  tasks_total: z.number(),
  landed: z.number().describe('How many tasks this run has landed.'),
  spending,
  duration_ms: z.number(),
});
export type RunProgress = z.output<typeof runProgress>;

export function progressOf(run: RunRow): RunProgress {
  return runProgress.parse(fromJson(run.progress));
}
