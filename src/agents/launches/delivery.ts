import { findCallersClaim, requireTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import type { Call } from '../../engine/feature.ts';
import type { MessageRow } from '../../store/schema/launches.ts';
import type { ClaimRow, TaskRow } from '../../store/schema/queue.ts';
import { findClientSession, findSession, heldClaimsOf } from '../sessions/api.ts';
import { lowerMailFlag, raiseMailFlag } from './mail-flags.ts';
import {
  LONGEST_MESSAGE,
  markDelivered,
  type Receipt,
  waitingMessages,
  wordMessages,
} from './messages.ts';
import { claimsWithMail } from './waiting.ts';

// How a message reaches an agent that was started by hand, which Baton cannot interrupt.

/** Tells the hooks of this machine's agents that a message waits for them. */
export async function alertHooks(ctx: Context): Promise<void> {
  for (const claim of await claimsWithMail(ctx.store.db).execute()) {
    const session = await findSession(ctx.store, claim.session_id);
    if (session?.client_key && claim.host === ctx.workspace.host) {
      raiseMailFlag(ctx.repository.stateDir, session.client_key);
    }
  }
}

/** What a hook is to tell the agent in this conversation. Empty if there is nothing. */
export async function takeMailOf(ctx: Context, conversation: string): Promise<string> {
  // Lowered first, so that a message which arrives meanwhile raises it again.
  lowerMailFlag(ctx.repository.stateDir, conversation);
  const session = await findClientSession(ctx.store, conversation);
  for (const claim of session ? await heldClaimsOf(ctx.store, session.id) : []) {
    const words = claim.holder !== 'runner' && (await takeMail(ctx, claim, 'hook'));
    if (!words) continue;
    await alertHooks(ctx);
    return words;
  }
  return '';
}

/** A warning is the one part of a reply that every front end shows, with an error too. */
export async function deliverWithReply(ctx: Context, call: Call): Promise<void> {
  if (ctx.caller.role === 'viewer' || call.operation.role === 'admin') return;
  for (const claim of await claimsWithMail(ctx.store.db).execute()) {
    if (!(await isHolder(ctx, call, await requireTask(ctx.store, claim.task_id), claim))) continue;
    const words = await takeMail(ctx, claim, 'call');
    if (words) return ctx.warn(words);
  }
}

async function isHolder(ctx: Context, call: Call, task: TaskRow, claim: ClaimRow) {
  if (ctx.caller.isStrangerTo(claim.token_id)) return false;
  const { claimId, taskId, workerId } = call.identity;
  if (claimId !== undefined) return claimId === claim.id;
  if ((await findCallersClaim(ctx, task, { worker_id: workerId }))?.id !== claim.id) return false;
  if (claim.holder !== 'shell' || workerId !== undefined) return true;
  // A nameless shell or a token may be a person's, whose look at the task must not use the message up.
  const { name, role } = call.operation;
  return name === 'dequeue_task' || (role === 'agent' && taskId === task.id);
}

/** The refusal of work that was done without a message. A runner hands the message over by itself. */
export async function objectToCompletion(ctx: Context, claim: ClaimRow) {
  const code = 'MESSAGE_WAITING';
  const message = 'A message came before the work was accepted.';
  if (claim.holder === 'runner') return { code, message };
  const words = await takeMail(ctx, claim, 'call');
  return words ? { code, message: `${message} Act on it, and finish again.\n${words}` } : undefined;
}

/** Takes as many of the claim's messages as one reply has room for. The rest go with the next. */
async function takeMail(ctx: Context, claim: ClaimRow, route: Receipt['route']) {
  const taken: MessageRow[] = [];
  for (const message of await waitingMessages(ctx.store, claim.task_id)) {
    if (taken.length > 0 && wordMessages([...taken, message]).length > LONGEST_MESSAGE) break;
    taken.push(message);
  }
  const task = await requireTask(ctx.store, claim.task_id);
  return wordMessages(await markDelivered(ctx, taken, { task, workerId: claim.worker_id, route }));
}
