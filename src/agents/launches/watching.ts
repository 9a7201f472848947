import * as z from 'zod';
import { isPerson, requirePlan, requireTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { byKey, pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { isoTime, isoTimeOrNull } from '../../kernel/clock.ts';
import { forbidden } from '../../kernel/errors.ts';
import type { LaunchRow } from '../../store/schema/launches.ts';
import { isLocal, LAUNCH_STATES, requireLaunch, selectLaunches, stateOfLaunch } from './records.ts';
import { KEPT_DAYS } from './retention.ts';
import {
  ENTRY_KINDS,
  readExcerpt,
  type StoredEntry,
  transcriptFolder,
} from './transcript-files.ts';

export const launchView = z.object({
  launch_id: z.string(),
  run_id: z.string(),
  role: z.enum(['worker', 'reviewer', 'planner']),
  task_id: z.string().nullable(),
  plan_id: z.string().nullable(),
  worker_id: z.string(),
  host: z.string(),
  state: z.enum(LAUNCH_STATES).describe('It runs until its checks are over. Died: its runner did.'),
  resumed: z.boolean().describe("It continues an earlier launch's conversation."),
  activity: z.string().nullable().describe('What the agent did last, up to ten seconds ago.'),
  outcome: z.string().nullable(),
  started_at: z.string(),
  ended_at: z.string().nullable(),
});
export type LaunchView = z.output<typeof launchView>;

export function viewLaunch(ctx: Context, launch: LaunchRow, now: number): LaunchView {
  const { run_id, role, task_id, plan_id, worker_id, host } = launch;
  const state = stateOfLaunch(ctx, launch, now);
  return {
    launch_id: launch.id,
    ...{ run_id, role, task_id, plan_id, worker_id, host, state },
    resumed: launch.is_resumed === 1,
    // What a planner prints may be a hidden test.
    activity: role === 'planner' ? null : launch.activity,
    outcome: state === 'died' ? 'Its runner died.' : launch.outcome,
    started_at: isoTime(launch.started_at),
    ended_at: isoTimeOrNull(launch.ended_at),
  };
}

export const listLaunches = defineOperation({
  name: 'list_launches',
  description: 'The workers, reviewers and planners that runs have launched, the latest first.',
  role: 'viewer',
  input: z.object({
    task_id: taskId.optional(),
    plan_id: name.optional().describe('Only the planners of this plan, and work on its tasks.'),
    run_id: name.optional().describe('Only those of this run.'),
    ...pageArguments,
  }),
  output: z.object({ launches: z.array(launchView), ...pageFields }),
  async handler(ctx, { task_id, plan_id, run_id, ...request }) {
    const { store } = ctx;
    let query = selectLaunches(store);
    if (task_id) query = query.where('task_id', '=', (await requireTask(store, task_id)).id);
    if (plan_id) query = query.where('plan_id', '=', (await requirePlan(store, plan_id)).id);
    if (run_id) query = query.where('run_id', '=', run_id);
    const now = await store.now();
    const view = (launch: LaunchRow) => viewLaunch(ctx, launch, now);
    const { items, ...page } = await readPage(ctx, request, byKey(query, 'seq', 'desc'), view);
    return { launches: items, ...page };
  },
});

const entryView = z.object({
  kind: z.enum(ENTRY_KINDS),
  at: z.string(),
  title: z
    .string()
    .nullable()
    .describe('A tool and its target, a file, or a check and its verdict.'),
  text: z.string().describe('Plain text. Only an admin sees credentials in it.'),
  failed: z.boolean(),
});
export type EntryView = z.output<typeof entryView>;

export const getTranscript = defineOperation({
  name: 'get_transcript',
  description: "The next part of a launch's transcript: messages, tool calls, edits and checks.",
  role: 'viewer',
  input: z.object({
    launch_id: name.describe('As list_launches gives it.'),
    position: z
      .string()
      .regex(/^\d{1,12}\.\d{1,12}$/, 'must be the position of an earlier reply')
      .default('0.0')
      .describe('The position of the previous reply, to go on from there.'),
    recent: z.boolean().default(false).describe('Pass over all but the last 256 KiB or so.'),
  }),
  output: z.object({
    launch: launchView,
    entries: z.array(entryView),
    skipped: z.boolean().describe('Output before these entries was passed over, or is not kept.'),
    position: z.string(),
    more: z.boolean().describe('More is there already. A running launch may add some later.'),
    unavailable: z.string().nullable().describe('Why the transcript cannot be read here.'),
  }),
  async handler(ctx, { launch_id, position, recent }) {
    // Read before the files, so that a launch which is shown as ended has nothing more to come.
    const row = await requireLaunch(ctx.store, launch_id);
    const launch = viewLaunch(ctx, row, await ctx.store.now());
    if (row.role === 'planner') await assertMayReadPlanner(ctx);
    const unavailable = whyUnavailable(ctx, row);
    if (unavailable)
      return { launch, entries: [], skipped: false, position, more: false, unavailable };

    const [segment = 0, offset = 0] = position.split('.').map(Number);
    const excerpt = readExcerpt(transcriptFolder(ctx, row.id), { segment, offset }, recent);
    return {
      launch,
      entries: excerpt.entries.map((entry) => viewEntry(ctx, entry)),
      skipped: excerpt.hasGap,
      position: `${excerpt.next.segment}.${excerpt.next.offset}`,
      more: excerpt.hasMore,
      unavailable,
    };
  },
});

/** A planner writes hidden tests before they are stored, so their absence proves nothing. */
async function assertMayReadPlanner(ctx: Context): Promise<void> {
  if (await isPerson(ctx)) return;
  const message =
    "A planner's transcript may hold hidden acceptance tests. Only an admin reads it.";
  throw forbidden('HIDDEN_TESTS', message);
}

function whyUnavailable(ctx: Context, launch: LaunchRow): string | null {
  if (launch.kept_bytes === null) {
    return `Its transcript has been deleted. They are kept for up to ${KEPT_DAYS} days.`;
  }
  if (isLocal(ctx, launch)) return null;
  return `Its transcript is in the runner's clone on ${launch.host}. Run \`baton watch\` or \`baton serve\` there.`;
}

function viewEntry(ctx: Context, entry: StoredEntry): EntryView {
  const { title, text } = (ctx.caller.role !== 'admin' && entry.masked) || entry;
  const { kind, at, failed = false } = entry;
  return { kind, at: isoTime(at), title: title ?? null, text, failed };
}
