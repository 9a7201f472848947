import * as z from 'zod';
import { isFinished } from '../../core/lifecycle.ts';
import { findClaim, lockTask, requeueTask, requireTask } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { isoTime, isoTimeOrNull } from '../../kernel/clock.ts';
import { invalidArgument, refused } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { printable } from '../../kernel/text.ts';
import { MESSAGE_ROUTES, type MessageRow } from '../../store/schema/launches.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { alertHooks } from './delivery.ts';
import { insertMessage, LONGEST_MESSAGE, messagesOn } from './messages.ts';
import { wasStopped } from './stopping.ts';

const messageView = z.object({
  message_id: z.number(),
  task_id: z.string(),
  text: z.string().describe('Only an admin sees credentials in it.'),
  sent_by: z.string(),
  sent_at: z.string(),
  delivered_at: z.string().nullable().describe('Null while it waits.'),
  delivered_to: z.string().nullable().describe('The worker that got it.'),
  delivered_by: z
    .enum(MESSAGE_ROUTES)
    .nullable()
    .describe("In a resumed conversation, a new launch, a client's hook, or a call's reply."),
});
export type MessageView = z.output<typeof messageView>;

export function viewMessage(ctx: Context, { id, text, ...message }: MessageRow): MessageView {
  return {
    ...message,
    message_id: id,
    text: ctx.caller.role === 'admin' ? text : maskSecrets(text),
    sent_at: isoTime(message.sent_at),
    delivered_at: isoTimeOrNull(message.delivered_at),
  };
}

const words = z.string().trim().min(1).max(LONGEST_MESSAGE).optional();

export const tellAgent = defineOperation({
  name: 'tell_agent',
  description:
    'Send a message to whoever works on a task. A launched agent is interrupted for it, at no cost in attempts.',
  role: 'admin',
  input: z.object({
    task_id: taskId,
    message: words.describe('What to say.'),
    text: words.describe('Another name for message.'),
  }),
  output: messageView.extend({
    delivery: z.string().describe('How and when the message will reach an agent.'),
  }),
  async handler(ctx, input) {
    const text = printable(input.message ?? input.text ?? '').trim();
    if (text === '') throw invalidArgument('message', 'is required. Say what the agent should do.');
    const { id } = await requireTask(ctx.store, input.task_id);
    const sent = await ctx.write(async (tx) => {
      const task = await lockTask(tx, id);
      assertListening(task);
      const message = await insertMessage(tx, task, text);
      if (wasStopped(task)) await requeueTask(tx, task, 'A person sent it a message.');
      return { ...viewMessage(ctx, message), delivery: await describeDelivery(tx, task) };
    });
    await ctx.attempt("Alerting the agent's hooks", () => alertHooks(ctx));
    return sent;
  },
});

function assertListening(task: TaskRow): void {
  const { id, status } = task;
  if (status !== 'in_review' && !isFinished(task)) return;
  const advice =
    status === 'in_review' || status === 'complete'
      ? `Send it back with \`baton revise ${id} TEXT\`.`
      : `Queue it again first, with \`baton retry ${id}\`.`;
  const message = `${id} is ${status.replace('_', ' ')}, so no agent would get the message. ${advice}`;
  throw refused('NO_AGENT', message, { task_id: id, status });
}

async function describeDelivery(tx: Tx, task: TaskRow): Promise<string> {
  if (wasStopped(task)) return `${task.id} is queued again, and its next agent gets the message.`;
  const claim = await findClaim(tx, task.claim_id);
  if (claim?.state !== 'held')
    return `${task.id} is ${task.status}. Its next agent gets the message.`;
  if (task.status === 'verifying') return `${claim.worker_id} gets the message after the checks.`;
  return claim.holder === 'runner'
    ? `${claim.worker_id} is being interrupted for the message.`
    : `${claim.worker_id} gets the message through its hook or with its next call.`;
}

export const listMessages = defineOperation({
  name: 'list_messages',
  description: "What people have told a task's agents, oldest first, and when each was delivered.",
  role: 'viewer',
  input: z.object({ task_id: taskId, ...pageArguments }),
  output: z.object({ messages: z.array(messageView), ...pageFields }),
  async handler(ctx, { task_id, ...request }) {
    const rows = await messagesOn(ctx.store, (await requireTask(ctx.store, task_id)).id);
    const { items, ...page } = await readPage(ctx, request, rows, (row) => viewMessage(ctx, row));
    return { messages: items, ...page };
  },
});
