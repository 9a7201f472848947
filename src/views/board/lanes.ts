import * as z from 'zod';
import {
  gateName,
  levelOf,
  proofLevel,
  readinessOf,
  requirePlan,
  selectTasks,
  summariseTask,
  type TaskFilter,
  taskSummary,
} from '../../core/tasks/api.ts';
import { name } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { countRows } from '../../engine/paging.ts';
import { isoTime } from '../../kernel/clock.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { Reader } from '../../store/sql.ts';

const LANES = ['waiting', 'ready', 'running', 'review', 'stuck', 'done'] as const;
type Lane = (typeof LANES)[number];

/** Every task is in exactly one lane. */
const MEMBERS: Record<Lane, TaskFilter> = {
  waiting: { ready: false },
  ready: { ready: true },
  running: { statuses: ['in_progress', 'verifying'] },
  review: { statuses: ['in_review'] },
  stuck: { statuses: ['blocked', 'escalated', 'failed'] },
  done: { statuses: ['complete', 'cancelled'] },
};

/** What matters most comes first: the next to be offered, the longest held, the latest to end. */
const ORDER = {
  waiting: ['waits', 'asc'],
  ready: ['priority', 'asc'],
  running: ['updated_at', 'asc'],
  review: ['updated_at', 'asc'],
  stuck: ['updated_at', 'desc'],
  done: ['updated_at', 'desc'],
} as const;

const card = taskSummary.omit({ description: true, dependencies: true }).extend({
  attempts: z.number().describe('Refusals in the current run.'),
  proof: proofLevel,
  flags: z.number().describe('How many proof raised on its latest submission.'),
  updated_at: z.string(),
});

export const getLane = defineOperation({
  name: 'get_lane',
  description: 'Any stretch of one lane of the board, by position, so that a page can scroll it.',
  role: 'viewer',
  input: z.object({
    lane: z.enum(LANES).describe('Stuck is blocked, escalated or failed; done includes cancelled.'),
    plan_id: name.optional().describe('Only tasks of this plan, by id or title.'),
    text: name.optional().describe('Only tasks whose id, imported id or title has this text.'),
    gate: name.optional().describe('Only tasks behind this gate.'),
    unasked: z
      .boolean()
      .default(false)
      .describe('Only blocked tasks that no open decision is about.'),
    offset: z.int().min(0).default(0).describe('How many tasks to skip.'),
    limit: z.int().min(1).max(10_000).default(50).describe('The most tasks to return.'),
  }),
  output: z.object({ total: z.number(), tasks: z.array(card) }),
  async handler({ store }, { lane, plan_id, text, gate, unasked, offset, limit }) {
    const planId = plan_id && (await requirePlan(store, plan_id)).id;
    const filter = { ...MEMBERS[lane], planId, text };
    const [column, direction] = ORDER[lane];
    let { query } = await selectTasks(store, filter);
    if (gate) query = query.where('gate', '=', gateName(gate));
    if (unasked)
      query = query.where('status', '=', 'blocked').where('id', 'not in', askedAbout(store));
    const rows = await query
      .select(['id', 'title', 'status', 'priority', 'retry_count', 'evidence', 'external_id'])
      .select(['plan_id', 'parent_id', 'waits', 'gate', 'scope', 'route', 'problem'])
      .select(['attempts', 'landed_commit', 'updated_at'])
      .select(({ selectFrom }) =>
        selectFrom('submissions')
          .select('proof')
          .whereRef('submissions.id', '=', 'tasks.submission_id')
          .as('proof'),
      )
      .orderBy(column, direction)
      .orderBy('seq', direction)
      .limit(limit)
      .offset(offset)
      .execute();
    const readiness = await readinessOf(store, rows);
    const tasks = rows.map((row) => {
      const summary = summariseTask({ ...row, description: '' }, readiness(row));
      const { description, dependencies, ...shown } = summary;
      const proof = fromJson(row.proof);
      return {
        ...shown,
        title: clip(row.title, 200),
        attempts: row.attempts,
        proof: levelOf(proof),
        flags: proof?.flags.length ?? 0,
        updated_at: isoTime(row.updated_at),
      };
    });
    return { total: await countRows(query), tasks };
  },
});

function askedAbout({ db }: Reader) {
  const open = db.selectFrom('decisions').where('status', '=', 'open');
  return open.select('task_id').where('task_id', 'is not', null);
}
