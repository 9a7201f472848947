import * as z from 'zod';
import { requirePlan } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { freeForm, name } from '../../engine/fields.ts';
import { readWorktreeState } from '../../repo/worktree-state.ts';
import { toJson } from '../../store/json.ts';
import type { SessionRow } from '../../store/schema/sessions.ts';
import { attribute } from './attribution.ts';
import { extendBundle, filesToRead } from './file-use.ts';
import { isRevisionist, noteBlockedSteps } from './incidents.ts';
import { DEFAULT_AGENT_TYPE, joinPlan, openSession, takeOwnership } from './lifecycle.ts';
import { patchAccount, patchSession } from './records.ts';

export const sessionStart = z.object({
  agent_type: name
    .default(DEFAULT_AGENT_TYPE)
    .describe('Any name, such as Coordinator, Executor, Reviewer, Revisionist or Archivist.'),
  plan_id: name.optional().describe('The plan to work on, by id or title.'),
  worker_id: name.optional().describe('The name under which it takes tasks.'),
  context: freeForm.default({}).describe('Why it was started. files_to_read joins its bundle.'),
});
type SessionStart = z.output<typeof sessionStart>;

/** Opens a session at its agent's request. */
export async function beginSession(ctx: Context, start: SessionStart): Promise<SessionRow> {
  const baseline = ctx.worktree === null ? undefined : await readWorktreeState(ctx.worktree);
  return ctx.write(async (tx) => {
    const plan = start.plan_id === undefined ? undefined : await requirePlan(tx, start.plan_id);
    const workerId = start.worker_id ?? ctx.caller.workerId;
    const draft = { agentType: start.agent_type, workerId, planId: plan?.id, baseline };
    const prepared = await adoptPrepared(tx, start.agent_type, workerId);
    const opened = prepared ?? (await openSession(tx, { origin: 'agent', ...draft }));
    const session = plan ? await joinPlan(tx, opened, plan.id) : opened;
    ctx.sessionId = session.id;
    await patchAccount(tx, session.id, { context: toJson(start.context) });
    await extendBundle(tx, session.id, filesToRead(start.context, ctx.worktree));
    if (isRevisionist(session)) await noteBlockedSteps(tx, session);
    return session;
  });
}

/** A hook or a runner may have opened this agent's session before the agent could ask for one. */
async function adoptPrepared(tx: Tx, agentType: string, workerId: string | undefined) {
  const { session } = await attribute(tx.ctx, tx, { workerId });
  if (session?.origin === 'runner') return session;
  if (session?.origin !== 'hook' || session.steps_attempted > 0) return undefined;
  return patchSession(tx, session.id, {
    ...takeOwnership(tx, session.id),
    origin: 'agent',
    agent_type: agentType,
    opened_as: agentType,
    worker_id: workerId ?? null,
  });
}
