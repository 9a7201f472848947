import * as z from 'zod';
import { knowledgeRoot } from '../../agents/knowledge/api.ts';
import { listPlans, tallyTasks } from '../../core/tasks/api.ts';
import { applyAddressing } from '../../engine/addressing.ts';
import type { Context } from '../../engine/context.ts';
import { toPath } from '../../kernel/files.ts';
import { defineActionTool } from './action-tool.ts';

async function viewWorkspace(ctx: Context) {
  const workspace_id = await ctx.workspace.id();
  return { workspace_id, name: ctx.repository.name, workspace_path: knowledgeRoot(ctx) };
}

export const memoryWorkspace = defineActionTool({
  name: 'memory_workspace',
  description: 'The repository that this server serves. Registering it is optional.',
  fields: { workspace_path: z.string().optional().describe('A folder of this repository.') },
  actions: {
    async register(ctx, { workspace_path }) {
      if (workspace_path !== undefined && ctx.worktree !== null) {
        await applyAddressing(ctx, { project_path: toPath(workspace_path, ctx.worktree) });
      }
      return viewWorkspace(ctx);
    },
    async info(ctx) {
      const { total, plans } = await ctx.call(listPlans, { status: 'active', limit: 20 });
      return {
        ...(await viewWorkspace(ctx)),
        database: ctx.store.kind,
        counts: (await tallyTasks(ctx.store)).byStatus,
        total_active_plans: total,
        active_plans: plans.map(({ plan_id, title, phase }) => ({ plan_id, title, phase })),
      };
    },
    list: async (ctx) => ({ total: 1, workspaces: [await viewWorkspace(ctx)], next_cursor: null }),
  },
});
