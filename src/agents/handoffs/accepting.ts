import { raiseDecision, withdrawDecision } from '../../core/inbox/api.ts';
import { isHeld } from '../../core/lifecycle.ts';
import {
  blockTask,
  findCallersClaim,
  findTask,
  IS_HELD,
  lockTask,
  requeueTask,
  requireTask,
  saveHeldWork,
  type WorkByClaim,
} from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { DAY } from '../../kernel/clock.ts';
import { numberedId, sha256 } from '../../kernel/ids.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { takeNumbers } from '../../store/counters.ts';
import { toJson } from '../../store/json.ts';
import type { HandoffRow } from '../../store/schema/handoffs.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { digestOf } from './digest.ts';
import { type HandoffDocument, handoffDocument } from './document.ts';
import { HANDOFF_STOPPED, openEscalations, STOPPED_BY_HANDOFF } from './escalations.ts';
import { agentKey, HANDOFF_PREFIX } from './records.ts';
import { forgetRejections, rejectHandoff } from './rejecting.ts';
import { judge, readHandoff } from './validation.ts';
import { describeFinding } from './verdict.ts';
import { type HandoffReceipt, receiptOf } from './views.ts';

/** What a handoff belongs to. Left out, these are the call's session and the one task that it holds. */
export interface HandoffLinks {
  taskId?: string | undefined;
  planId?: string | null | undefined;
  sessionId?: string | null | undefined;
  /** Baton made the document from the short form, whose sender cannot be asked for more sections. */
  isShortForm?: boolean;
}

const FULL_FORM_ONLY = /^\/verification$|\/resolution_path$/;

/** Validates and records a handoff, given as a document or as its text, and takes its next step. */
export async function acceptHandoff(ctx: Context, given: unknown, links: HandoffLinks = {}) {
  return recordHandoff(ctx, await requireValidHandoff(ctx, given, links), links);
}

/**
 * For a call that passes work on and may carry a handoff: an invalid one refuses the call before
 * anything changes, and a valid one is recorded once the call has succeeded.
 */
export async function withHandoff<Result>(
  ctx: Context,
  given: unknown,
  links: HandoffLinks,
  work: () => Promise<Result>,
): Promise<Result> {
  const document = await requireValidHandoff(ctx, given, links);
  const result = await work();
  await ctx.attempt('Recording the handoff', () => recordHandoff(ctx, document, links));
  return result;
}

async function requireValidHandoff(ctx: Context, given: unknown, links: HandoffLinks) {
  const reading = typeof given === 'string' ? await readHandoff(given) : { document: given };
  const verdict = judge(reading, { now: await ctx.store.now() });
  if (!verdict.valid) {
    throw await rejectHandoff(ctx, reading.document, verdict, await taskOf(ctx, links));
  }
  for (const warning of verdict.warnings) {
    if (!(links.isShortForm && FULL_FORM_ONLY.test(warning.path)))
      ctx.warn(describeFinding(warning));
  }
  return handoffDocument.parse(reading.document);
}

async function recordHandoff(
  ctx: Context,
  document: HandoffDocument,
  links: HandoffLinks,
): Promise<HandoffReceipt> {
  const { agent, status, phase, idempotency_key } = document.handoff;
  const sessionId = links.sessionId ?? ctx.sessionId;
  const known = await taskOf(ctx, links);
  const isStopped = status === 'blocked' || status === 'failed';
  const saved = isStopped && known ? await prepareToStop(ctx, known) : undefined;
  const fingerprint = sha256(
    JSON.stringify(idempotency_key ? [agent, idempotency_key] : [links.taskId, document]),
  );

  return ctx.write(async (tx) => {
    await forgetRejections(tx, agent);
    const repeats = tx.db.selectFrom('handoffs').selectAll().where('fingerprint', '=', fingerprint);
    const first = await repeats.executeTakeFirst();
    if (first) {
      if (first.document !== toJson(document)) {
        ctx.warn(`${first.id} has this idempotency_key and other content, and was left as it is.`);
      }
      return receiptOf(first, true);
    }

    const task = known && (await lockTask(tx, known.id));
    const seq = await takeNumbers(tx, HANDOFF_PREFIX);
    const handoff: HandoffRow = {
      id: numberedId(HANDOFF_PREFIX, seq),
      seq,
      fingerprint,
      session_id: sessionId,
      task_id: task?.id ?? null,
      plan_id: links.planId ?? task?.plan_id ?? null,
      agent: nameOf(agent),
      next_agent: nameOf(document.next_agent),
      sender: agentKey(agent),
      receiver: agentKey(document.next_agent),
      next_action: document.next_action,
      status,
      phase: nameOf(phase),
      decision_id: null,
      document: toJson(document),
      created_at: tx.now,
    };
    if (isStopped) handoff.decision_id = await stopWork(tx, handoff, task, saved);
    else await resumeWork(tx, handoff, task);
    await tx.db.insertInto('handoffs').values(handoff).execute();
    const { id: handoff_id, next_agent } = handoff;
    const data = { handoff_id, agent: handoff.agent, next_agent, status, phase: handoff.phase };
    await tx.emit({ type: 'handoff.accepted', task, sessionId, data });
    return receiptOf(handoff, false);
  });
}

async function taskOf(ctx: Context, links: HandoffLinks): Promise<TaskRow | undefined> {
  if (links.taskId !== undefined) return requireTask(ctx.store, links.taskId);
  const sessionId = links.sessionId ?? ctx.sessionId;
  if (sessionId === null) return undefined;
  const held = ctx.store.db.selectFrom('claims').select('task_id').where(IS_HELD);
  const [only, another] = await held.where('session_id', '=', sessionId).execute();
  return only && !another ? findTask(ctx.store, only.task_id) : undefined;
}

/** Undefined if the task is not this caller's to stop: a handoff never ends another worker's claim. */
async function prepareToStop(ctx: Context, task: TaskRow): Promise<WorkByClaim | undefined> {
  if (!isHeld(task)) return new Map();
  const claim = await findCallersClaim(ctx, task, {});
  return claim?.id === task.claim_id ? saveHeldWork(ctx, [task]) : undefined;
}

/** Puts blocked or failed work before a person, and keeps its task out of the queue meanwhile. */
async function stopWork(tx: Tx, handoff: HandoffRow, task?: TaskRow, saved?: WorkByClaim) {
  const { summary, blockers } = digestOf(handoff);
  const hasFailed = handoff.status === 'failed';
  const isCritical = blockers.some(({ severity }) => severity === 'critical');
  const cause = clip(oneLine(blockers[0]?.description || summary || handoff.next_action), 160);
  const message = `${handoff.agent} ${hasFailed ? 'failed' : 'is blocked'}: ${cause}`;
  if (task && saved && (task.status === 'queued' || saved.has(task.claim_id ?? ''))) {
    await blockTask(tx, task, { code: STOPPED_BY_HANDOFF, message }, saved);
  }
  const details = [
    summary,
    ...blockers.map(({ line }) => `- ${line}`),
    `Proposed next, for ${handoff.next_agent}: ${handoff.next_action}`,
    `The whole handoff: baton handoff show ${handoff.id}`,
  ];
  const decision = await raiseDecision(tx, {
    kind: 'escalation',
    topic: HANDOFF_STOPPED,
    subject: handoff.sender,
    task,
    level: hasFailed || isCritical ? 'L2' : 'L1',
    severity: isCritical ? 'critical' : hasFailed ? 'high' : 'medium',
    summary: message,
    details: details.filter(Boolean).join('\n'),
    options: [
      {
        option: 'resume',
        description: 'The work can go on. Say how in your answer.',
        recommendation: true,
      },
      { option: 'cancel', description: 'Drop the work.' },
    ],
    deadline: tx.now + DAY,
  });
  return decision.id;
}

/** An agent that has since got further with the same work no longer needs its blocker resolved. */
async function resumeWork(tx: Tx, handoff: HandoffRow, task: TaskRow | undefined) {
  const open = await openEscalations(tx, HANDOFF_STOPPED, handoff.sender);
  // Only a person may close an L2 question; an agent's say-so settles only its own L1 blocker.
  const overtaken = open.filter(
    ({ task_id, level }) => task_id === handoff.task_id && level === 'L1',
  );
  for (const decision of overtaken) {
    await withdrawDecision(tx, decision, `${handoff.id} reports the work ${handoff.status}.`);
  }
  if (overtaken.length > 0 && task?.status === 'blocked') await requeueTask(tx, task);
}

function nameOf(text: string): string {
  return clip(oneLine(text), 200);
}
