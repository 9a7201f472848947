import { collectToolUses, endConversation, reminderFor } from '../../agents/activity/api.ts';
import { takeMailOf } from '../../agents/launches/api.ts';
import { startClientSession } from '../../agents/sessions/api.ts';
import { runDueChores } from '../../engine/chores.ts';
import type { Context } from '../../engine/context.ts';
import { connect } from '../../hub.ts';
import { clip } from '../../kernel/text.ts';
import type { HookEvent } from './event.ts';
import { clearHookFailure, recordHookFailure } from './failures.ts';
import type { Place } from './place.ts';

/** Clients move longer context into a file, which the agent may never open. */
const LONGEST_CONTEXT = 8000;

/** A conversation starts, stops, ends or has a message. Those are rare enough to open the database. */
export async function handleLifecycleEvent(event: HookEvent, place: Place): Promise<object> {
  if (event.kind === 'start') clearHookFailure(place);
  const { connection, close } = await connect({
    root: place.root,
    role: 'agent',
    actor: event.client,
    onWarning: (message) => recordHookFailure(place, message),
  });
  try {
    return await connection.withContext(async (ctx) => {
      await collectToolUses(ctx);
      return reply(ctx, event, place);
    });
  } finally {
    await close();
  }
}

async function reply(ctx: Context, event: HookEvent, { root }: Place): Promise<object> {
  const { client, conversation: key } = event;
  if (event.kind === 'start') {
    await runDueChores(ctx);
    const { brief } = await startClientSession(ctx, { client, key, worktree: root });
    if (brief === '') return {};
    const additionalContext = clip(brief, LONGEST_CONTEXT);
    return { hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext } };
  }
  if (event.kind === 'end') await endConversation(ctx, key);
  const mail = event.replyAs && (await takeMailOf(ctx, key));
  if (mail && event.kind === 'stop') return { decision: 'block', reason: mail };
  if (mail)
    return { hookSpecificOutput: { hookEventName: event.replyAs, additionalContext: mail } };
  const reason = event.kind === 'stop' && !event.isRepeat && (await reminderFor(ctx, key));
  return reason ? { decision: 'block', reason } : {};
}
