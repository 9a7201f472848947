import { claimsOn, findClaim } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent, EventHandlers } from '../../engine/events.ts';
import { fromJson } from '../../store/json.ts';
import { countThisCall } from './calls.ts';
import { extendBundle, filesToRead } from './file-use.ts';
import { addFindings, findingsInCompletion } from './findings.ts';
import { reportIncident, takeUpFailedTask } from './incidents.ts';
import { recordBlocker } from './lessons.ts';
import { joinPlan } from './lifecycle.ts';
import { profilePlan } from './profiles.ts';
import { addCounts, findSession, requireSession } from './records.ts';
import { noteHandoff } from './self-reports.ts';

/**
 * Steps are counted from the queue's events, so that a change of status counts the same whichever
 * operation made it.
 */
export const sessionReactions: EventHandlers<Tx> = {
  'task.claimed': onClaimed,
  'task.completed': onHandedIn,
  'task.in_review': onHandedIn,
  'handoff.accepted': noteHandoff,

  async 'task.refused'(tx, { task, sessionId, data }) {
    const isFirstTry = data.attempt === 1 && task?.retry_count === 0;
    await addCounts(tx, sessionId, { refused_completions: 1, first_tries: Number(isFirstTry) });
  },

  async 'task.run_failed'(tx, { sessionId, data }) {
    if (data.cause !== 'reported' || data.run > 1) return;
    const claim = await findClaim(tx, data.claim_id);
    if (claim?.attempts === 0) await addCounts(tx, sessionId, { first_tries: 1 });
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

  'plan.archived': profilePlan,
};

async function onClaimed(tx: Tx, { task, sessionId, data }: DomainEvent<'task.claimed'>) {
  if (!task || sessionId === null) return;
  if (!data.for_checking) await addCounts(tx, sessionId, { steps_attempted: 1 });
  await extendBundle(tx, sessionId, filesToRead(fromJson(task.context), data.worktree));
  if (task.retry_count > 0) await takeUpFailedTask(tx, sessionId, task);
}

/** Work counts for its session when its checks pass, since the session may be over by the approval. */
async function onHandedIn(tx: Tx, event: DomainEvent<'task.completed' | 'task.in_review'>) {
  const { type, task, sessionId, data } = event;
  if (!task || sessionId === null || 'reviewed' in data) return;
  const claims = type === 'task.in_review' ? await claimsOn(tx, task.id) : [];
  const isRevision = claims.some(({ id, state }) => state === 'completed' && id !== data.claim_id);
  const isFirstTry = Number(task.attempts === 0 && task.retry_count === 0 && !isRevision);
  await addCounts(tx, sessionId, {
    steps_completed: 1,
    steps_verified: Number(data.evidence === 'verified'),
    first_tries: isFirstTry,
    first_try_passes: isFirstTry,
    scope_escalations: Number(data.outside_scope.length > 0),
  });
  const claim = await findClaim(tx, data.claim_id);
  const findings = claim ? findingsInCompletion(claim) : [];
  await addFindings(tx, sessionId, findings);
  for (const { message } of findings) tx.afterCommit.push(() => tx.ctx.warn(message));

  // A queue worker's session may go on for hours, and the lesson is wanted now.
  if (task.retry_count > 0) {
    await countThisCall(tx);
    await reportIncident(tx, await requireSession(tx, sessionId));
  }
}
