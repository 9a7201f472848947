import * as z from 'zod';
import { isFinished, UNFINISHED_STATUSES } from '../../core/lifecycle.ts';
import {
  prerequisitesOf,
  requirePlan,
  selectTasks,
  summariseTasks,
  taskSummary,
} from '../../core/tasks/api.ts';
import { name } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { chainLengths, longestChain } from '../../kernel/chains.ts';
import { unique } from '../../kernel/collections.ts';
import type { Reader } from '../../store/sql.ts';

const graphNode = taskSummary
  .pick({ task_id: true, title: true, status: true, ready: true, evidence: true, parent: true })
  .extend({
    wave: z.number().describe('1 if it waits for no task shown, else one more than those.'),
  });

const graphEdge = z.object({
  from: z.string().describe('The task that comes first.'),
  to: z.string(),
  kind: z.enum(['after', 'subtask', 'fix']),
});

export const getGraph = defineOperation({
  name: 'get_graph',
  description: 'Tasks and the links between them, in waves, with the critical path.',
  role: 'viewer',
  input: z.object({
    plan_id: name.optional().describe('Only this plan, by id or title.'),
    unfinished: z.boolean().default(false).describe('Leave out finished tasks.'),
    limit: z
      .int()
      .min(1)
      .max(20_000)
      .default(500)
      .describe('The most tasks: those of the critical path, and then the oldest.'),
  }),
  output: z.object({
    total: z.number(),
    nodes: z.array(graphNode),
    edges: z.array(graphEdge),
    critical_path: z
      .array(z.string())
      .describe('The longest chain of unfinished tasks, whatever the limit.'),
  }),
  async handler(ctx, { plan_id, unfinished, limit }) {
    const filter = {
      planId: plan_id && (await requirePlan(ctx.store, plan_id)).id,
      statuses: unfinished ? UNFINISHED_STATUSES : undefined,
    };
    const { query } = await selectTasks(ctx.store, filter);
    const all = await query.select(['id', 'status']).orderBy('seq').execute();
    const critical_path = await longestChainAmong(
      ctx.store,
      all.flatMap((task) => (isFinished(task) ? [] : task.id)),
    );
    const ids = unique([...critical_path, ...all.map(({ id }) => id)]).slice(0, limit);
    const shown = ids.length === all.length ? filter : { ids };
    const tasks = (await summariseTasks(ctx.store, shown, limit)).map(({ task }) => task);
    const links = await linksTo(ctx.store, ids);
    const waves = chainLengths(ids, links);
    return {
      total: all.length,
      nodes: tasks.map(({ task_id, title, status, ready, evidence, parent }) => {
        return {
          task_id,
          title,
          status,
          ready,
          evidence,
          parent,
          wave: waves.get(task_id)?.length ?? 1,
        };
      }),
      edges: links.flatMap(({ from, to, kind }) =>
        kind !== 'inherited' && waves.has(from) ? { from, to, kind } : [],
      ),
      critical_path,
    };
  },
});

async function linksTo(reader: Reader, ids: string[]) {
  const links = await prerequisitesOf(reader, ids);
  return links.map(({ needs_id, task_id, kind }) => ({ from: needs_id, to: task_id, kind }));
}

async function longestChainAmong(reader: Reader, ids: string[]): Promise<string[]> {
  return longestChain(chainLengths(ids, await linksTo(reader, ids)));
}
