import * as z from 'zod';
import { isFinished, UNFINISHED_STATUSES } from '../../core/lifecycle.ts';
import {
  countTasks,
  prerequisitesOf,
  requirePlan,
  summariseTasks,
  taskSummary,
} from '../../core/tasks/api.ts';
import { name } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { chainLengths, longestChain } from '../../kernel/chains.ts';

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
    limit: z.int().min(1).max(20_000).default(500).describe('The most tasks, oldest first.'),
  }),
  output: z.object({
    total: z.number(),
    nodes: z.array(graphNode),
    edges: z.array(graphEdge),
    critical_path: z.array(z.string()).describe('The longest chain of unfinished tasks.'),
  }),
  async handler(ctx, { plan_id, unfinished, limit }) {
    const filter = {
      planId: plan_id && (await requirePlan(ctx.store, plan_id)).id,
      statuses: unfinished ? UNFINISHED_STATUSES : undefined,
    };
    const tasks = (await summariseTasks(ctx.store, filter, limit)).map(({ task }) => task);
    const ids = tasks.map((task) => task.task_id);
    const links = (await prerequisitesOf(ctx.store, ids)).map(({ needs_id, task_id, kind }) => {
      return { from: needs_id, to: task_id, kind };
    });
    const waves = chainLengths(ids, links);
    const open = tasks.filter((task) => !isFinished(task)).map((task) => task.task_id);
    return {
      total: await countTasks(ctx.store, filter),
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
      critical_path: longestChain(chainLengths(open, links)),
    };
  },
});
