import { findSession } from '../../agents/sessions/api.ts';
import { requirePlan } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { name } from '../../engine/fields.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import type { PlanRow } from '../../store/schema/queue.ts';

export const planArgument = name.optional().describe("By id or title. Default: your session's.");

export async function currentPlan(ctx: Context, given: string | undefined): Promise<PlanRow> {
  const id = given ?? (await findSession(ctx.store, ctx.sessionId))?.plan_id;
  if (id) return requirePlan(ctx.store, id);
  throw invalidArgument(
    'plan_id',
    'is required, as your session is on no plan. See memory_plan list.',
  );
}
