import {
  listNotifications,
  sendNotifications,
  testNotifications,
} from '../../../core/notifications/api.ts';
import { plural } from '../../../kernel/text.ts';
import { operationCommand } from '../command.ts';
import { lines, style, table } from '../terminal.ts';
import { moreItems } from './browse.ts';

const STATUS_STYLES = { pending: style.yellow, sent: style.green, failed: style.red };

const listing = operationCommand({
  name: 'list',
  examples: ['baton notify list --limit 10'],
  operation: listNotifications,
  flags: { '--limit <count>': 'limit', '--cursor <cursor>': 'cursor' },
  render(page) {
    if (page.total === 0)
      return 'Nothing has been sent. Try your channels with `baton notify test`.';
    const rows = page.notifications.map(({ created_at, status, attempts, title, last_error }) => [
      created_at,
      { text: status, style: STATUS_STYLES[status] },
      attempts,
      title,
      last_error,
    ]);
    const columns = [
      'WHEN',
      'STATUS',
      'TRIES',
      { title: 'TITLE', shrinks: true },
      { title: 'ERROR', shrinks: true },
    ];
    return lines(table(columns, rows), moreItems(rows.length, page));
  },
});

export const notify = {
  name: 'notify',
  summary: 'See and test the notifications that tell a person of the inbox.',
  examples: ['baton notify', 'baton notify test'],
  run: listing.run,
  subcommands: [
    listing,
    operationCommand({
      name: 'test',
      examples: ['baton notify test'],
      operation: testNotifications,
      render: ({ channels }) =>
        table(
          [{}, {}],
          channels.map(({ channel, error }) => [
            channel,
            { text: error ?? 'sent', style: error ? style.red : style.green },
          ]),
        ),
      isNo: ({ channels }) => channels.some(({ error }) => error !== null),
    }),
    operationCommand({
      name: 'send',
      examples: ['baton notify send --wait 60'],
      operation: sendNotifications,
      flags: { '--wait <seconds>': 'wait_seconds' },
      render: ({ pending }) =>
        pending === 0
          ? 'Nothing is left to send.'
          : `${plural(pending, 'notification')} still to send.`,
      isNo: ({ pending }) => pending > 0,
    }),
  ],
};
