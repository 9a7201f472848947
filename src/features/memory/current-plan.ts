import type { Context } from '../../engine/context.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import type { PlanRow } from '../../store/schema/queue.ts';
import { requirePlan } from '../plans/records.ts';
import { name } from '../queue/fields.ts';
import { findSession } from '../sessions/records.ts';

export const planArgument = name.optional().describe("By id or title. Default: your session's.");

export async function currentPlan(ctx: Context, given: string | undefined): Promise<PlanRow> {
  const id = given ?? (await findSession(ctx.store, ctx.sessionId))?.plan_id;
  if (id) return requirePlan(ctx.store, id);
  throw invalidArgument(
    'plan_id',
    'is required, as your session is on no plan. See memory_plan list.',
  );
}
