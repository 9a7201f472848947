import * as z from 'zod';
import { isHeld } from '../../core/lifecycle.ts';
import { claimsHeldIn, findClaim, requirePlan, requireTask } from '../../core/tasks/api.ts';
import { composeBrief } from '../../engine/briefs/compose.ts';
import type { Context } from '../../engine/context.ts';
import type { BriefSubject } from '../../engine/feature.ts';
import { name, taskId, worktree } from '../../engine/fields.ts';
import { identify } from '../../engine/identity.ts';
import { defineOperation } from '../../engine/operation.ts';
import { countTokens } from '../../kernel/tokens.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { attribute, briefSession } from '../sessions/api.ts';

const briefRequest = z.object({
  task_id: taskId.optional().describe('The brief of this task, without claiming it.'),
  plan_id: name.optional().describe('The brief of this plan, by id or title.'),
  session_id: name.optional().describe('The brief of this session. Default: yours.'),
  worker_id: name.optional().describe("The brief of this worker's session."),
  full: z.boolean().default(false).describe('Leave nothing out, however long it gets.'),
  worktree,
});

export const getBrief = defineOperation({
  name: 'get_brief',
  description: 'What you need to know now: about the task that you hold, else about the project.',
  role: 'viewer',
  input: briefRequest,
  output: z.object({ brief: z.string(), tokens: z.number() }),
  async handler(ctx, input) {
    const brief = await briefFor(ctx, input);
    return { brief, tokens: countTokens(brief) };
  },
});

async function briefFor(ctx: Context, request: z.output<typeof briefRequest>): Promise<string> {
  const { store } = ctx;
  const budget = request.full ? Number.POSITIVE_INFINITY : undefined;
  const compose = (subject: BriefSubject) => composeBrief(ctx, subject, budget);
  if (request.task_id !== undefined) {
    return compose(await aboutTask(ctx, await requireTask(store, request.task_id)));
  }
  if (request.plan_id !== undefined) {
    return compose({ planId: (await requirePlan(store, request.plan_id)).id });
  }

  const { session, problem } = await attribute(ctx, store, identify(ctx.caller, request));
  if (problem) throw problem;
  if (session && ctx.caller.role !== 'viewer') return briefSession(ctx, session, budget);
  if (session) return compose({ planId: session.plan_id });
  // An agent that took its task over MCP may ask from its shell, which is another connection.
  const [claim, another] = await claimsHeldIn(store, ctx.workspace.host, ctx.worktree);
  if (!claim || another) return compose({});
  return compose(await aboutTask(ctx, await requireTask(store, claim.task_id)));
}

async function aboutTask(ctx: Context, task: TaskRow): Promise<BriefSubject> {
  const claim = isHeld(task) ? await findClaim(ctx.store, task.claim_id) : undefined;
  return { task, claim, planId: task.plan_id };
}
