import type { Context, Tx } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import type { MessageRow } from '../../store/schema/launches.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { compiled, type Reader } from '../../store/sql.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'message.sent': { message_id: number };
    'message.delivered': { message_id: number; worker_id: string };
  }
}

/** It must fit, beside a brief, in a tool's result and in what a hook may inject. */
export const LONGEST_MESSAGE = 4000;

export const selectMessages = compiled((db, { taskId }: { taskId: string }) =>
  db.selectFrom('messages').selectAll().where('task_id', '=', taskId).orderBy('id'),
);

/** The oldest first. */
export function messagesOn(reader: Reader, taskId: string): Promise<MessageRow[]> {
  return selectMessages(reader, { taskId });
}

export async function waitingMessages(reader: Reader, taskId: string): Promise<MessageRow[]> {
  return (await messagesOn(reader, taskId)).filter(isWaiting);
}

export function isWaiting({ delivered_at }: MessageRow): boolean {
  return delivered_at === null;
}

export async function insertMessage(tx: Tx, task: TaskRow, text: string): Promise<MessageRow> {
  const message = await tx.db
    .insertInto('messages')
    .values({ task_id: task.id, text, sent_by: tx.ctx.actor, sent_at: tx.now })
    .returningAll()
    .executeTakeFirstOrThrow();
  await tx.emit({ type: 'message.sent', task, data: { message_id: message.id } });
  return message;
}

export interface Receipt {
  task: TaskRow;
  workerId: string;
  route: NonNullable<MessageRow['delivered_by']>;
}

/** Returns those that nobody else has delivered in the meantime. */
export async function markDelivered(
  ctx: Context,
  messages: MessageRow[],
  { task, workerId, route }: Receipt,
): Promise<MessageRow[]> {
  if (messages.length === 0) return [];
  return ctx.write(async (tx) => {
    const delivered = await tx.db
      .updateTable('messages')
      .set({ delivered_at: tx.now, delivered_to: workerId, delivered_by: route })
      .where(
        'id',
        'in',
        messages.map(({ id }) => id),
      )
      .where('delivered_at', 'is', null)
      .returningAll()
      .execute();
    for (const { id } of delivered) {
      const data = { message_id: id, worker_id: workerId };
      await tx.emit({ type: 'message.delivered', task, data });
    }
    return delivered.sort((one, other) => one.id - other.id);
  });
}

/** As an agent reads them. */
export function wordMessages(messages: MessageRow[]): string {
  return messages
    .map(({ sent_by, task_id, text }) => `Message from ${sent_by} about ${task_id}:\n${text}`)
    .join('\n\n');
}

/**
 * What one agent was told holds for its successors and its reviewers too. A message that still waits
 * is left out of its holder's brief, which may be cut, and is handed over whole beside it.
 */
export function messageSections(messages: MessageRow[], { claim }: BriefSubject): BriefSection[] {
  const shown = messages.filter((message) => !(claim?.state === 'held' && isWaiting(message)));
  const [first] = shown;
  if (!first) return [];
  const body = shown
    .reverse()
    .map(({ sent_by, text }) => `From ${sent_by}: ${text}`)
    .join('\n\n');
  const title = 'Messages about this task, the latest first';
  return [{ topic: 'answers', title, body, source: `baton brief ${first.task_id} --full` }];
}
