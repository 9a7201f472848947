import type { Context } from '../../engine/context.ts';
import type { Chore } from '../../engine/feature.ts';
import { HOUR, MINUTE, SECOND } from '../../kernel/clock.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { NotificationRow } from '../../store/schema/decisions.ts';
import type { Db } from '../../store/sql.ts';
import { type ChannelSettings, channelsIn, send } from './channels.ts';

/** The wait after each failed attempt. When these run out, the notification has failed. */
const RETRY_DELAYS = [5 * SECOND, 30 * SECOND, 5 * MINUTE, 30 * MINUTE, 2 * HOUR];

function dueNotifications(db: Db, now: number) {
  return db.selectFrom('notifications').selectAll().where('next_attempt_at', '<=', now);
}

/** Starts sending what is due, and does not wait for it. */
export async function startDelivery(ctx: Context): Promise<void> {
  const settings = (await ctx.settings()).notifications;
  if (channelsIn(settings).length === 0) {
    // Drop pending notifications, or they would all go out when somebody configures a channel.
    await ctx.write((tx) =>
      tx.db.deleteFrom('notifications').where('status', '=', 'pending').execute(),
    );
    return;
  }
  void ctx.caller.track(
    ctx.asBaton((own) => own.attempt('Sending notifications', () => deliverDue(own))),
  );
}

export const retryNotifications: Chore = { due: dueNotifications, run: startDelivery };

export async function deliverDue(ctx: Context): Promise<void> {
  const settings = (await ctx.settings()).notifications;
  for (;;) {
    const taken = await takeNext(ctx, settings);
    if (!taken) return;
    await deliver(ctx, settings, taken);
    if (ctx.caller.leaving.aborted) return;
  }
}

/**
 * Takes the next due notification, and hides it from other senders for as long as sending can take.
 * If this process dies, it falls due again.
 */
function takeNext(ctx: Context, settings: ChannelSettings) {
  return ctx.write(async (tx) => {
    const next = await dueNotifications(tx.db, tx.now)
      .orderBy('created_at')
      .limit(1)
      .executeTakeFirst();
    if (!next) return undefined;
    const lease = Math.ceil(settings.timeout_seconds * SECOND) + MINUTE;
    const changes = { attempts: next.attempts + 1, next_attempt_at: tx.now + lease };
    await tx.db.updateTable('notifications').set(changes).where('id', '=', next.id).execute();
    return { ...next, ...changes };
  });
}

async function deliver(ctx: Context, settings: ChannelSettings, row: NotificationRow) {
  const message = { id: row.id, workspace: ctx.repository.name, ...fromJson(row.notice) };
  const reached = fromJson(row.sent_to);
  const failures: string[] = [];
  let retryAfter = 0;
  const unreached = channelsIn(settings).filter((channel) => !reached.includes(channel));
  await Promise.all(
    unreached.map(async (channel) => {
      const failure = await send(ctx, channel, settings, message);
      if (failure === null) reached.push(channel);
      else failures.push(`${channel}: ${maskSecrets(failure.problem)}`);
      retryAfter = Math.max(retryAfter, failure?.retryAfter ?? 0);
    }),
  );

  const error = failures.sort().join('; ');
  const delay = error ? RETRY_DELAYS[row.attempts - 1] : undefined;
  const unsent = delay === undefined ? 'failed' : 'pending';
  await ctx.write(async (tx) => {
    await tx.db
      .updateTable('notifications')
      .set({
        status: error ? unsent : 'sent',
        sent_to: toJson(reached.sort()),
        last_error: error || null,
        next_attempt_at: delay === undefined ? null : tx.now + Math.max(delay, retryAfter),
      })
      .where('id', '=', row.id)
      .execute();
    if (!error || unsent !== 'failed') return;
    const data = { notification_id: row.id, subject: message.subject, error };
    await tx.emit({ type: 'notification.failed', data });
  });
}
