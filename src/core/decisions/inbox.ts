import { sql } from 'kysely';
import * as z from 'zod';
import { name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { pageArguments, pageFields, readCursor, takePage } from '../../engine/replies.ts';
import { isoTime } from '../../kernel/clock.ts';
import type { DecisionRow } from '../../store/schema/decisions.ts';
import type { Reader } from '../../store/sql.ts';
import {
  DECISION_KINDS,
  decisionView,
  requireDecision,
  SEVERITIES,
  viewDecision,
} from '../inbox/api.ts';
import { requireTask } from '../tasks/api.ts';

const inboxItem = decisionView.extend({
  holds_up: z.number().describe('How many unfinished tasks wait for it, directly or not.'),
});
export type InboxItem = z.output<typeof inboxItem>;

const now = z.string().describe("The hub's time, to measure ages and deadlines against.");

export const listDecisions = defineOperation({
  name: 'list_decisions',
  description:
    'The inbox: what waits for a person, by severity and then by the work that it holds up. ' +
    'Closed decisions come latest first.',
  role: 'viewer',
  input: z.object({
    status: z.enum(['open', 'closed', 'all']).default('open').describe('Which decisions.'),
    kind: z.enum(DECISION_KINDS).optional().describe('Only this kind.'),
    task_id: taskId.optional().describe('Only those about this task.'),
    ...pageArguments,
  }),
  output: z.object({ ...pageFields, now, decisions: z.array(inboxItem) }),
  async handler(ctx, { status, kind, task_id, limit, cursor }) {
    const { store } = ctx;
    let query = store.db.selectFrom('decisions').selectAll();
    if (status !== 'all') query = query.where('status', status === 'open' ? '=' : '<>', 'open');
    if (kind) query = query.where('kind', '=', kind);
    if (task_id) query = query.where('task_id', '=', (await requireTask(store, task_id)).id);
    const rows = await query.orderBy('raised_at').orderBy('id').execute();
    const heldUp = await countHeldUp(store);
    rows.sort(inboxOrder(heldUp));

    const [offset = 0] = readCursor(cursor);
    const fetched = rows.slice(offset, offset + limit + 1).map((row) => toItem(row, heldUp));
    const { items, next_cursor } = takePage(
      ctx,
      fetched,
      limit,
      (_item, index) => offset + index + 1,
    );
    return { total: rows.length, now: isoTime(await store.now()), decisions: items, next_cursor };
  },
});

export const getDecision = defineOperation({
  name: 'get_decision',
  description: 'One decision, with its options and any answer.',
  role: 'viewer',
  input: z.object({ decision_id: name.describe('Such as ESC-004.') }),
  output: inboxItem.extend({ now }),
  async handler({ store }, { decision_id }) {
    const item = toItem(await requireDecision(store, decision_id), await countHeldUp(store));
    return { ...item, now: isoTime(await store.now()) };
  },
});

type HeldUp = ReadonlyMap<string, number>;

function toItem(row: DecisionRow, heldUp: HeldUp): InboxItem {
  return { ...viewDecision(row), holds_up: heldUp.get(row.id) ?? 0 };
}

function inboxOrder(heldUp: HeldUp) {
  const closedAt = (row: DecisionRow) => row.resolved_at ?? Number.MAX_SAFE_INTEGER;
  return (a: DecisionRow, b: DecisionRow) =>
    closedAt(b) - closedAt(a) ||
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    (heldUp.get(b.id) ?? 0) - (heldUp.get(a.id) ?? 0);
}

/** For each open decision: its task or its gate's tasks, and all that depend on those. */
async function countHeldUp(reader: Reader): Promise<HeldUp> {
  const { rows } = await sql<{ decision_id: string; tasks: number }>`
    with recursive held (decision_id, task_id) as (
      select decisions.id, tasks.id from decisions join tasks on tasks.id = decisions.task_id
      where decisions.status = 'open' and tasks.status not in ('complete', 'cancelled')
      union
      select decisions.id, tasks.id from decisions join tasks on tasks.gate = decisions.subject
      where decisions.status = 'open' and decisions.kind = 'gate'
        and tasks.status not in ('complete', 'cancelled')
      union
      select held.decision_id, tasks.id from held
      join links on links.needs_id = held.task_id join tasks on tasks.id = links.task_id
      where tasks.status not in ('complete', 'cancelled')
    )
    select decision_id, count(*) as tasks from held group by decision_id`.execute(reader.db);
  return new Map(rows.map(({ decision_id, tasks }) => [decision_id, tasks]));
}
