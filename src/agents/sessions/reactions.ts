import { claimsOn, findClaim } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent, EventHandlers } from '../../engine/events.ts';
import { lazy } from '../../engine/feature.ts';
import { fromJson } from '../../store/json.ts';
import { countThisCall, countWork } from './calls.ts';
import { extendBundle, filesToRead } from './file-use.ts';
import { addFindings, findingsInCompletion } from './findings.ts';
import { isMending, noteTakenTask, reportIncidents } from './incidents.ts';
import { recordBlocker } from './lessons.ts';
import { joinPlan } from './lifecycle.ts';
import { addCounts, findSession, requireSession } from './records.ts';

/**
 * Steps are counted from the queue's events, so that a change of status counts the same whichever
 * operation made it.
 */
export const sessionReactions: EventHandlers<Tx> = {
  'task.claimed': onClaimed,
  'task.completed': onHandedIn,
  'task.in_review': onHandedIn,
  'handoff.accepted': lazy(async () => (await import('./self-reports.ts')).noteHandoff),

  async 'task.refused'(tx, { task, sessionId, data }) {
    const isFirstTry = data.attempt === 1 && !(await isMending(tx, sessionId, task));
    await addCounts(tx, sessionId, {
      refused_completions: 1,
      first_tries: Number(isFirstTry),
      tool_retries: Number(isRunners(tx) && data.attempt > 1),
    });
  },

  async 'task.run_failed'(tx, { task, sessionId, data }) {
    // A lapse says nothing of the task, and is undone if its worker comes back.
    if (!task || data.cause === 'lapsed') return;
    const problem = fromJson(task.problem);
    // A validator that finds fault has not failed at its own work.
    const isVerdict = problem?.code === 'NEGATIVE_VERDICT';
    const isUntried = !isVerdict && (await findClaim(tx, data.claim_id))?.attempts === 0;
    const isFirstTry = isUntried && !(await isMending(tx, sessionId, task));
    await addCounts(tx, sessionId, { first_tries: Number(isFirstTry), blockers_hit: 1 });
    if (problem) await recordBlocker(tx, task, problem, sessionId);
  },

  async 'task.blocked'(tx, { task, sessionId, data }) {
    // A person taking a task away from its worker is not a blocker of the task.
    if (!task || data.problem.code === 'TAKEN_BACK') return;
    const blocked = tx.ctx.sessionId ?? sessionId;
    await addCounts(tx, blocked, { blockers_hit: 1 });
    await recordBlocker(tx, task, data.problem, blocked);
  },

  async 'decision.raised'(tx, { sessionId, data }) {
    if (data.escalation_type === 'scope') await addCounts(tx, sessionId, { scope_escalations: 1 });
  },

  async 'plan.created'(tx, { sessionId, data }) {
    const session = await findSession(tx, sessionId);
    if (session?.plan_id === null) await joinPlan(tx, session, data.plan_id);
  },

  'plan.archived': lazy(async () => (await import('./profiles.ts')).profilePlan),
};

async function onClaimed(tx: Tx, { task, sessionId, data }: DomainEvent<'task.claimed'>) {
  if (!task || sessionId === null) return;
  if (!data.for_checking) await countWork(tx, sessionId, { steps_attempted: 1 });
  await extendBundle(tx, sessionId, filesToRead(fromJson(task.context), data.worktree));
  await noteTakenTask(tx, sessionId, task);
}

/** An agent's second `complete_task` is counted as a call. A runner, which submits for it, makes none. */
function isRunners(tx: Tx): boolean {
  return tx.ctx.caller.holder === 'runner';
}

/** Work counts for its session when its checks pass, since the session may be over by the approval. */
async function onHandedIn(tx: Tx, event: DomainEvent<'task.completed' | 'task.in_review'>) {
  const { type, task, claim, sessionId, data } = event;
  if (!task || sessionId === null || 'reviewed' in data) return;
  const claims = type === 'task.in_review' ? await claimsOn(tx, task.id) : [];
  const isRevision = claims.some(({ id, state }) => state === 'completed' && id !== data.claim_id);
  const hadFailed = await isMending(tx, sessionId, task);
  const isFirstTry = Number(task.attempts === 0 && !hadFailed && !isRevision);

  await countWork(tx, sessionId, {
    steps_completed: 1,
    steps_verified: Number(data.evidence === 'verified'),
    first_tries: isFirstTry,
    first_try_passes: isFirstTry,
    tool_retries: Number(isRunners(tx) && Boolean(claim?.attempts)),
    scope_escalations: Number(data.outside_scope.length > 0),
  });
  const findings = claim ? findingsInCompletion(claim) : [];
  await addFindings(tx, sessionId, findings);
  for (const { message } of findings) tx.afterCommit.push(() => tx.ctx.warn(message));

  // A queue worker's session may go on for hours, and the lesson is wanted now.
  if (hadFailed) {
    await countThisCall(tx);
    await reportIncidents(tx, await requireSession(tx, sessionId), task.id);
  }
}
