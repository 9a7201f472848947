import { handBackUnlessVerifying, requireTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { DAY } from '../../kernel/clock.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { endClientSession, findClientSession, heldClaimsOf } from '../sessions/api.ts';
import { isFirstTime } from './receipts.ts';

async function claimsOfConversation(ctx: Context, key: string) {
  const session = await findClientSession(ctx.store, key);
  return session ? heldClaimsOf(ctx.store, session.id) : [];
}

/**
 * The reminder for an agent that stops while it holds a task. It is given once for each claim,
 * because the agent may be stopping to ask its user something.
 */
export async function reminderFor(ctx: Context, key: string): Promise<string | undefined> {
  const reminders: string[] = [];
  for (const claim of await claimsOfConversation(ctx, key)) {
    // An agent that a runner started was told to stop, and the runner completes its task.
    if (claim.holder === 'runner') continue;
    if (await ctx.write((tx) => isFirstTime(tx, `reminder ${claim.id}`, 30 * DAY))) {
      reminders.push(remind(await requireTask(ctx.store, claim.task_id)));
    }
  }
  return reminders.join('\n') || undefined;
}

function remind({ id, title, status }: TaskRow): string {
  const held = `Baton: you still hold ${id} (${clip(oneLine(title), 80)}).`;
  if (status === 'verifying') {
    return `${held} Its checks are running. Call complete_task again to get the verdict.`;
  }
  return (
    `${held} If it is done, call complete_task. If you cannot go on, call update_task_status with ` +
    '"blocked", or with "queued" to hand it back. If you are waiting for your user, just stop.'
  );
}

/**
 * Hands back the conversation's tasks, and closes its session. Its server may outlive it, as when the
 * user clears the conversation, and would go on renewing claims that nobody remembers.
 */
export async function endConversation(ctx: Context, key: string): Promise<void> {
  for (const known of await claimsOfConversation(ctx, key)) {
    if (known.holder === 'runner') continue;
    await handBackUnlessVerifying(ctx, known.id, 'Its conversation ended.');
  }
  await endClientSession(ctx, key);
}
