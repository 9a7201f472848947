import * as z from 'zod';
import { checkRunView, viewCheckRun } from '../../core/checks/api.ts';
import { claimsOn, claimView, requireTask, viewClaim } from '../../core/tasks/api.ts';
import { taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { HOUR, isoTime, isoTimeOrNull } from '../../kernel/clock.ts';
import { groupBy, isRecord } from '../../kernel/collections.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';

const CHECK_OUTPUT = 20_000;

export const listAttempts = defineOperation({
  name: 'list_attempts',
  description: "A task's claims, the latest first, each with its check runs and how it ended.",
  role: 'viewer',
  input: z.object({
    task_id: taskId,
    limit: z.int().min(1).max(10_000).default(30).describe('The most claims to return.'),
  }),
  output: z.object({
    total: z.number(),
    claims: z.array(
      claimView.extend({
        ending: z.string().nullable().describe("Why it ended, or its worker's closing notes."),
        check_runs: z.array(checkRunView).describe('The latest first.'),
      }),
    ),
  }),
  async handler({ store }, { task_id, limit }) {
    const task = await requireTask(store, task_id);
    const claims = await claimsOn(store, task.id);
    const runs = await store.db
      .selectFrom('check_runs')
      .selectAll()
      .where('task_id', '=', task.id)
      .orderBy('started_at', 'desc')
      .execute();
    const runsOf = groupBy(runs, (run) => run.claim_id);
    return {
      total: claims.length,
      claims: claims.slice(0, limit).map((claim) => ({
        ...viewClaim(claim),
        ending: endingOf(claim),
        check_runs: (runsOf.get(claim.id) ?? []).map((run) => viewCheckRun(run, CHECK_OUTPUT)),
      })),
    };
  },
});

function endingOf(claim: ClaimRow): string | null {
  const { problem, reason, notes } = fromJson(claim.report) ?? {};
  const failure = isRecord(problem) ? problem.message : undefined;
  const said = [failure, reason, notes].find((text) => typeof text === 'string');
  return said === undefined ? null : clip(said, 2000);
}

const span = claimView
  .pick({ claim_id: true, worker_id: true, state: true, started_at: true, ended_at: true })
  .extend({
    task_id: z.string(),
    title: z.string(),
    refused_at: z.array(z.string()).describe('When its completion was refused.'),
  });

export const getTimeline = defineOperation({
  name: 'get_timeline',
  description: 'Who held which task when, and how each claim ended.',
  role: 'viewer',
  input: z.object({
    hours: z.number().positive().max(87_600).optional().describe('How far back to look.'),
    limit: z
      .int()
      .min(1)
      .max(10_000)
      .default(1000)
      .describe('The most claims; the latest are kept.'),
  }),
  output: z.object({
    now: z.string(),
    total: z.number(),
    claims: z.array(span).describe('Oldest first.'),
  }),
  async handler({ store }, { hours, limit }) {
    const now = await store.now();
    const since = hours === undefined ? 0 : Math.round(now - hours * HOUR);
    const inView = store.db
      .selectFrom('claims')
      .where((claim) => claim.or([claim('ended_at', 'is', null), claim('ended_at', '>', since)]));
    const counted = await inView
      .select(({ fn }) => fn.countAll<number>().as('total'))
      .executeTakeFirst();
    const rows = await inView
      .innerJoin('tasks', 'tasks.id', 'claims.task_id')
      .select(['claims.id', 'worker_id', 'state', 'started_at', 'ended_at', 'task_id', 'title'])
      .orderBy('started_at', 'desc')
      .limit(limit)
      .execute();
    const refusals = await refusalsSince(store, rows.at(-1)?.started_at ?? now);
    const claims = rows.reverse().map(({ id, title, started_at, ended_at, ...row }) => ({
      claim_id: id,
      ...row,
      title: clip(title, 120),
      started_at: isoTime(started_at),
      ended_at: isoTimeOrNull(ended_at),
      refused_at: (refusals.get(id) ?? []).map(({ at }) => isoTime(at)),
    }));
    return { now: isoTime(now), total: counted?.total ?? 0, claims };
  },
});

async function refusalsSince(reader: Reader, since: number) {
  const events = await reader.db
    .selectFrom('events')
    .select(['at', 'data'])
    .where('type', '=', 'task.refused')
    .where('at', '>=', since)
    .orderBy('id')
    .execute();
  return groupBy(events, ({ data }) => fromJson(data).claim_id);
}
