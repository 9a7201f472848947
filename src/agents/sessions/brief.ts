import { findTask } from '../../core/tasks/api.ts';
import { composeBrief } from '../../engine/briefs/compose.ts';
import type { Context } from '../../engine/context.ts';
import type { SessionRow } from '../../store/schema/sessions.ts';
import { heldClaimsOf, patchSession } from './records.ts';

/** The brief of the task that the session took last and still holds, else of its plan or the queue. */
export async function briefSession(
  ctx: Context,
  session: SessionRow,
  budget?: number,
): Promise<string> {
  const claim = (await heldClaimsOf(ctx.store, session.id)).at(-1);
  const task = claim && (await findTask(ctx.store, claim.task_id));
  if (!session.briefed) await ctx.write((tx) => patchSession(tx, session.id, { briefed: 1 }));
  const planId = task ? task.plan_id : session.plan_id;
  return composeBrief(ctx, { task, claim, planId, sessionId: session.id }, budget);
}
