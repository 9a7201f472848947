import * as z from 'zod';
import { requireTask } from '../../core/tasks/api.ts';
import { freeForm, name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { byKey, pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { isoTime } from '../../kernel/clock.ts';
import { fromJson } from '../../store/json.ts';

export const eventView = z.object({
  event_id: z.number(),
  at: z.string(),
  type: z.string(),
  task_id: z.string().nullable(),
  session_id: z.string().nullable(),
  actor: z.string(),
  data: freeForm,
});
export type EventView = z.output<typeof eventView>;

export const listEvents = defineOperation({
  name: 'list_events',
  description: 'The event log: every change, with who made it and when.',
  role: 'viewer',
  input: z.object({
    task_id: taskId.optional().describe('Only events of this task.'),
    session_id: name.optional().describe('Only events of this session.'),
    types: z.array(name).optional().describe('Only these types, such as task.completed.'),
    after: z.int().min(0).default(0).describe('Only events with a higher event_id.'),
    order: z.enum(['oldest', 'newest']).default('oldest').describe('Which come first.'),
    ...pageArguments,
  }),
  output: z.object({ ...pageFields, events: z.array(eventView) }),
  async handler(ctx, { task_id, session_id, types, after, order, ...page }) {
    let query = ctx.store.db.selectFrom('events').where('id', '>', after);
    if (task_id) query = query.where('task_id', '=', (await requireTask(ctx.store, task_id)).id);
    if (session_id) query = query.where('session_id', '=', session_id);
    if (types?.length) query = query.where('type', 'in', types);
    const events = byKey(query.selectAll(), 'id', order === 'oldest' ? 'asc' : 'desc');
    const { total, items, next_cursor } = await readPage(
      ctx,
      page,
      events,
      ({ id, at, data, ...row }) => ({
        event_id: id,
        at: isoTime(at),
        ...row,
        data: fromJson(data),
      }),
    );
    return { total, events: items, next_cursor };
  },
});
