import type { Tx } from '../../engine/context.ts';
import { randomId } from '../../kernel/ids.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, oneLine, printable } from '../../kernel/text.ts';
import { toJson } from '../../store/json.ts';
import type { Notice } from '../../store/schema/decisions.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'notification.queued': { notification_id: string; subject: string };
    'notification.failed': { notification_id: string; subject: string; error: string };
  }
}

/** Slack shows about this much of a message before it folds the rest. */
const LONGEST_BODY = 3000;

/**
 * Tells a person, by whichever channels are configured. The notice is stored with the change that it
 * is about and sent afterwards, so a crash cannot lose it and a slow receiver delays nothing.
 */
export async function notify(tx: Tx, notice: Notice): Promise<void> {
  const id = randomId('notice');
  const title = clip(maskSecrets(oneLine(notice.title)), 300);
  const body = clip(maskSecrets(printable(notice.body)), LONGEST_BODY);
  await tx.db
    .insertInto('notifications')
    .values({
      id,
      status: 'pending',
      notice: toJson({ ...notice, title, body }),
      sent_to: toJson([]),
      attempts: 0,
      created_at: tx.now,
      next_attempt_at: tx.now,
    })
    .execute();
  await tx.emit({
    type: 'notification.queued',
    data: { notification_id: id, subject: notice.subject },
  });
}
