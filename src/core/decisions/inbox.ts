import { sql } from 'kysely';
import * as z from 'zod';
import { name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { byOffset, countRows, pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { isoTime } from '../../kernel/clock.ts';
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
    subject: name.optional().describe('Only those about this gate, plan, rollback or assessment.'),
    ...pageArguments,
  }),
  output: z.object({ ...pageFields, now, decisions: z.array(inboxItem) }),
  async handler(ctx, { status, kind, task_id, subject, ...page }) {
    const { store } = ctx;
    let query = store.db.selectFrom('decisions');
    if (status !== 'all') query = query.where('status', status === 'open' ? '=' : '<>', 'open');
    if (kind) query = query.where('kind', '=', kind);
    if (subject) query = query.where('subject', '=', subject);
    if (task_id) query = query.where('task_id', '=', (await requireTask(store, task_id)).id);
    const ranked = query
      .leftJoin(heldUpCounts, 'decision_id', 'id')
      .selectAll('decisions')
      .select(({ fn, lit }) => fn.coalesce('held_tasks', lit(0)).as('holds_up'))
      .orderBy(sql`resolved_at is null`, 'desc')
      .orderBy('resolved_at', 'desc')
      .orderBy(severityRank)
      .orderBy('holds_up', 'desc')
      .orderBy('raised_at')
      .orderBy('id');
    // The total is counted without the join, which walks the task graph.
    const decisions = { ...byOffset(ranked), count: () => countRows(query) };
    const { total, items, next_cursor } = await readPage(ctx, page, decisions, (row) => ({
      ...viewDecision(row),
      holds_up: row.holds_up,
    }));
    return { total, now: isoTime(await store.now()), decisions: items, next_cursor };
  },
});

export const getDecision = defineOperation({
  name: 'get_decision',
  description: 'One decision, with its options and any answer.',
  role: 'viewer',
  input: z.object({ decision_id: name.describe('Such as ESC-004.') }),
  output: inboxItem.extend({ now }),
  async handler({ store }, { decision_id }) {
    const decision = await requireDecision(store, decision_id);
    const counted = await store.db
      .selectFrom(heldUpCounts)
      .select('held_tasks')
      .where('decision_id', '=', decision.id)
      .executeTakeFirst();
    const holds_up = counted?.held_tasks ?? 0;
    return { ...viewDecision(decision), holds_up, now: isoTime(await store.now()) };
  },
});

const severityRank = sql`case severity ${sql.join(
  SEVERITIES.map((severity, rank) => sql`when ${sql.lit(severity)} then ${sql.lit(rank)}`),
  sql` `,
)} end`;

/** How many unfinished tasks each open decision holds up: its own, its gate's or its plan's, and their dependents. */
const heldUpCounts = sql<{ decision_id: string; held_tasks: number }>`(
    with recursive held (decision_id, task_id) as (
      select decisions.id, tasks.id from decisions join tasks on tasks.id = decisions.task_id
      where decisions.status = 'open' and tasks.status not in ('complete', 'cancelled')
      union
      select decisions.id, tasks.id from decisions join tasks on tasks.gate = decisions.subject
      where decisions.status = 'open' and decisions.kind = 'gate'
        and tasks.status not in ('complete', 'cancelled')
      union
      select decisions.id, tasks.id from decisions join tasks on tasks.plan_id = decisions.subject
      where decisions.status = 'open' and decisions.kind = 'plan' and tasks.status <> 'cancelled'
      union
      select held.decision_id, tasks.id from held
      join links on links.needs_id = held.task_id join tasks on tasks.id = links.task_id
      where tasks.status not in ('complete', 'cancelled')
    )
    select decision_id, count(*) as held_tasks from held group by decision_id
  )`.as('held_up');
