import * as z from 'zod';
import type { EventType } from '../../engine/events.ts';
import { defineOperation } from '../../engine/operation.ts';
import { countRows } from '../../engine/paging.ts';
import { isoTime } from '../../kernel/clock.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { eventView } from '../overview/api.ts';

/** The events that are worth reporting to a person who was away. */
const NOTABLE = [
  'task.completed',
  'task.landed',
  'task.refused',
  'task.run_failed',
  'task.blocked',
  'task.abandoned',
  'decision.resolved',
  'rollback.started',
  'rollback.ended',
] as const satisfies EventType[];

export const getDigest = defineOperation({
  name: 'get_digest',
  description:
    'What happened since an event: completions, landings, refusals, crashes, answers, rollbacks.',
  role: 'viewer',
  input: z.object({
    after: z
      .int()
      .min(0)
      .default(0)
      .describe('The last event that was seen; the counts start there.'),
    types: z.array(z.enum(NOTABLE)).optional().describe('List only these types.'),
    limit: z.int().min(1).max(10_000).default(30).describe('The most events to list.'),
  }),
  output: z.object({
    latest_event_id: z.number().describe('The `after` of the next visit.'),
    counts: z.partialRecord(z.enum(NOTABLE), z.number()).describe('Of those that are new.'),
    total: z.number().describe('How many events there are to list, new or not.'),
    events: z
      .array(eventView.extend({ title: z.string().nullable().describe("Its task's title.") }))
      .describe('The latest first, whether new or not.'),
  }),
  async handler({ store: { db } }, { after, types, limit }) {
    const latest = await db
      .selectFrom('events')
      .select(({ fn }) => fn.max('id').as('id'))
      .executeTakeFirst();
    const counts = await db
      .selectFrom('events')
      .select(({ fn }) => ['type', fn.countAll<number>().as('count')])
      .where('type', 'in', NOTABLE)
      .where('id', '>', after)
      .groupBy('type')
      .execute();
    const wanted = db.selectFrom('events').where('type', 'in', types?.length ? types : NOTABLE);
    const listed = wanted.select('id').orderBy('id', 'desc').limit(limit);
    const rows = await db
      .selectFrom('events')
      .leftJoin('tasks', 'tasks.id', 'events.task_id')
      .selectAll('events')
      .select('tasks.title')
      .where('events.id', 'in', listed)
      .orderBy('events.id', 'desc')
      .execute();
    return {
      latest_event_id: latest?.id ?? 0,
      counts: Object.fromEntries(counts.map(({ type, count }) => [type, count])),
      total: await countRows(wanted),
      events: rows.map(({ id, at, data, title, ...row }) => ({
        event_id: id,
        at: isoTime(at),
        ...row,
        data: fromJson(data),
        title: title && clip(title, 120),
      })),
    };
  },
});
