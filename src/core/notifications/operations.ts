import * as z from 'zod';
import { defineOperation } from '../../engine/operation.ts';
import { byOffset, countRows, pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { isoTime, isoTimeOrNull, pause, SECOND } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import { fromJson } from '../../store/json.ts';
import type { NotificationRow } from '../../store/schema/decisions.ts';
import type { Reader } from '../../store/sql.ts';
import { channelsIn, type Message, send } from './channels.ts';
import { deliverDue } from './delivery.ts';

const notificationView = z.object({
  notification_id: z.string(),
  status: z.enum(['pending', 'sent', 'failed']),
  subject: z.string(),
  title: z.string(),
  sent_to: z.array(z.string()),
  attempts: z.number(),
  last_error: z.string().nullable(),
  created_at: z.string(),
  next_attempt_at: z.string().nullable(),
});

function viewNotification(notification: NotificationRow) {
  const { id, notice, sent_to, created_at, next_attempt_at, ...row } = notification;
  const { subject, title } = fromJson(notice);
  return {
    notification_id: id,
    subject,
    title,
    ...row,
    sent_to: fromJson(sent_to),
    created_at: isoTime(created_at),
    next_attempt_at: isoTimeOrNull(next_attempt_at),
  };
}

export const listNotifications = defineOperation({
  name: 'list_notifications',
  description: 'What Baton has sent or is still trying to send, the latest first.',
  role: 'viewer',
  input: z.object(pageArguments),
  output: z.object({ ...pageFields, notifications: z.array(notificationView) }),
  async handler(ctx, page) {
    const query = ctx.store.db.selectFrom('notifications').selectAll();
    const latestFirst = byOffset(query.orderBy('created_at', 'desc').orderBy('id'));
    const { total, items, next_cursor } = await readPage(ctx, page, latestFirst, viewNotification);
    return { total, notifications: items, next_cursor };
  },
});

export const sendNotifications = defineOperation({
  name: 'send_notifications',
  description: 'Send the notifications that are due. Baton does this by itself whenever it runs.',
  role: 'admin',
  input: z.object({
    wait_seconds: z.number().min(0).max(3600).default(0).describe('How long to stay for retries.'),
  }),
  output: z.object({ pending: z.number().describe('How many are still to be sent.') }),
  async handler(ctx, { wait_seconds }) {
    const deadline = performance.now() + wait_seconds * SECOND;
    for (;;) {
      await deliverDue(ctx);
      const pending = await countPending(ctx.store);
      if (pending === 0 || performance.now() >= deadline || ctx.signal.aborted) return { pending };
      await pause(SECOND, ctx.signal);
    }
  },
});

function countPending({ db }: Reader): Promise<number> {
  return countRows(db.selectFrom('notifications').where('next_attempt_at', 'is not', null));
}

export const testNotifications = defineOperation({
  name: 'test_notifications',
  description: 'Send a test message by each configured channel, and say what came of it.',
  role: 'admin',
  input: z.object({}),
  output: z.object({
    channels: z.array(z.object({ channel: z.string(), error: z.string().nullable() })),
  }),
  async handler(ctx) {
    const settings = (await ctx.settings()).notifications;
    if (channelsIn(settings).length === 0) {
      const advice =
        'Commit a command, webhook or webhook_env under "notifications" in baton.yaml.';
      throw refused('NO_CHANNELS', `No channel is configured. ${advice}`);
    }
    const message: Message = {
      id: randomId('notice'),
      workspace: ctx.repository.name,
      event: 'test',
      severity: 'medium',
      subject: 'test',
      title: 'A test from Baton',
      body: `${ctx.actor} is trying out notifications.`,
    };
    const attempts = channelsIn(settings).map(async (channel) => ({
      channel,
      error: (await send(ctx, channel, settings, message))?.problem ?? null,
    }));
    return { channels: await Promise.all(attempts) };
  },
});
