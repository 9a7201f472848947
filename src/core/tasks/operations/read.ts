import * as z from 'zod';
import type { Context } from '../../../engine/context.ts';
import { freeForm, name, taskId } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { pageArguments, pageFields, readPage } from '../../../engine/paging.ts';
import { takeText } from '../../../engine/replies.ts';
import { isoTime, isoTimeOrNull } from '../../../kernel/clock.ts';
import { clip } from '../../../kernel/text.ts';
import { fromJson } from '../../../store/json.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import type { Reader } from '../../../store/sql.ts';
import { checkRunView, latestRunOf, viewCheckRun, wholeOutputOf } from '../../checks/api.ts';
import { UNFINISHED_STATUSES } from '../../lifecycle.ts';
import { acceptanceTestsOf, acceptanceTestView, viewAcceptanceTest } from '../acceptance-tests.ts';
import { claimsOn } from '../claims.ts';
import { taskListing } from '../listing.ts';
import { requirePlan } from '../plans/records.ts';
import { countNotes, recentNotes } from '../progress.ts';
import { proofView, viewProof } from '../proof-view.ts';
import { readinessOf } from '../readiness.ts';
import { findSubmission } from '../submissions.ts';
import { requireTask } from '../tasks.ts';
import { claimView, listedTask, taskStatus, taskView, viewClaim, viewTask } from '../views.ts';

const RECENT_NOTES = 10;
const RECENT_CLAIMS = 5;
const LONG_PARTS = [
  'description',
  'notes',
  'progress',
  'check_output',
  'context',
  'accept',
] as const;
type LongPart = (typeof LONG_PARTS)[number];

const taskDetail = taskView.extend({
  subtasks: z.array(z.string()),
  accept: z.array(acceptanceTestView).describe('Its acceptance tests.'),
  error: freeForm.nullable().describe('Why it is blocked, or how it last failed.'),
  notes: z.string().nullable().describe('What its last worker left for whoever follows.'),
  waivers: z.array(z.object({ check: z.string(), reason: z.string(), by: z.string() })),
  result_commit: z.string().nullable(),
  landed_commit: z.string().nullable(),
  shipped_commit: z.string().nullable().describe('Set once its pull request is merged.'),
  created_at: z.string(),
  completed_at: z.string().nullable(),
  claims: z.array(claimView).describe('The latest first.'),
  verification: checkRunView.nullable().describe('The latest run of its checks.'),
  proof: proofView.nullable().describe('What was found out about its latest submission.'),
  progress: z.array(z.object({ at: z.string(), worker_id: z.string(), message: z.string() })),
  progress_total: z.number(),
  more: z.string().optional().describe('What was cut, and how to get it.'),
});
export type TaskDetail = z.output<typeof taskDetail>;

const taskPart = z.object({
  task_id: z.string(),
  part: z.enum(LONG_PARTS),
  text: z.string(),
  length: z.number(),
  next_offset: z.number().nullable(),
});

export const getTask = defineOperation({
  name: 'get_task',
  description: 'Read a task and why it waits. Use part and offset for text that was cut.',
  role: 'viewer',
  tool: 'worker',
  input: z.object({
    task_id: taskId,
    part: z.enum(LONG_PARTS).optional().describe('Return only this text, in full.'),
    offset: z.int().min(0).default(0).describe('Where in that text to go on from.'),
  }),
  output: z.union([taskDetail, taskPart]),
  async handler(ctx, { task_id, part, offset }) {
    const task = await requireTask(ctx.store, task_id);
    if (part === undefined)
      return describeTask(ctx.store, task, Number.isFinite(ctx.caller.replyLimit));
    const text = await readPart(ctx, task, part);
    return { task_id: task.id, part, length: text.length, ...takeText(ctx, text, offset) };
  },
});

async function describeTask(reader: Reader, task: TaskRow, isTight: boolean): Promise<TaskDetail> {
  const readiness = (await readinessOf(reader, [task]))(task);
  const run = await latestRunOf(reader, { taskId: task.id });
  const notes = await recentNotes(reader, task.id, RECENT_NOTES);
  const progress_total = await countNotes(reader, task.id);

  const cut = new Set<LongPart>(progress_total > notes.length ? ['progress'] : []);
  const fit = (part: LongPart, text: string, length: number) => {
    if (text.length > length) cut.add(part);
    return clip(text, length);
  };
  // A person's terminal has no size limit, but it is no place for a megabyte of log either.
  const scale = isTight ? 1 : 5;
  const verification = run ? viewCheckRun(run, 1200 * scale) : null;
  const results = run ? fromJson(run.results) : [];
  if (
    results.some(({ log, output }, index) => log || output !== verification?.checks[index]?.output)
  )
    cut.add('check_output');
  const { output: _shownWithItsCheck, ...error } = fromJson(task.problem) ?? { output: null };
  const tests = await acceptanceTestsOf(reader, task.id);
  const roomForTest = Math.ceil((1000 * scale) / tests.length);
  if (tests.some(({ hidden, content }) => !hidden && content.length > roomForTest))
    cut.add('accept');
  const detail = {
    ...viewTask(task, readiness),
    description: fit('description', task.description, 4200 * scale),
    subtasks: readiness.prerequisites
      .filter(({ kind }) => kind === 'subtask')
      .map((link) => link.needs_id),
    accept: tests.map((test) => viewAcceptanceTest(test, roomForTest)),
    error: task.problem && error,
    notes: task.notes && fit('notes', task.notes, 1000 * scale),
    waivers: fromJson(task.waivers),
    result_commit: task.result_commit,
    landed_commit: task.landed_commit,
    shipped_commit: task.shipped_commit,
    created_at: isoTime(task.created_at),
    completed_at: isoTimeOrNull(task.completed_at),
    claims: (await claimsOn(reader, task.id)).slice(0, RECENT_CLAIMS * scale).map(viewClaim),
    verification,
    proof: viewProof(await findSubmission(reader, task.submission_id), isTight),
    progress: notes.map(({ at, actor, message }) => ({
      at: isoTime(at),
      worker_id: actor,
      message: fit('progress', message, 200 * scale),
    })),
    progress_total,
  };
  if (cut.size === 0) return detail;
  return {
    ...detail,
    more: `Some text was left out. Ask for it with part: ${[...cut].join(' or ')}.`,
  };
}

async function readPart(ctx: Context, task: TaskRow, part: LongPart): Promise<string> {
  const reader = ctx.store;
  if (part === 'progress') {
    const notes = await recentNotes(reader, task.id, await countNotes(reader, task.id));
    return notes.map(({ at, actor, message }) => `${isoTime(at)} ${actor}: ${message}`).join('\n');
  }
  if (part === 'check_output') {
    const run = await latestRunOf(reader, { taskId: task.id });
    const results = run ? fromJson(run.results) : [];
    return results
      .map((result) => `$ ${result.command}\n${wholeOutputOf(ctx, result)}`)
      .join('\n\n');
  }
  if (part === 'accept') {
    const tests = await acceptanceTestsOf(reader, task.id);
    const views = tests.map((test) => viewAcceptanceTest(test, Number.POSITIVE_INFINITY));
    return views.map(({ path, content }) => `==> ${path} <==\n${content ?? '(hidden)'}`).join('\n');
  }
  return task[part] ?? '';
}

export const listTasks = defineOperation({
  name: 'list_tasks',
  description: 'List tasks, oldest first; with ready, in the order in which they will be offered.',
  role: 'viewer',
  tool: 'all',
  input: z.object({
    status: taskStatus.optional().describe('Only tasks with this status.'),
    unfinished: z.boolean().optional().describe('Leave out complete, failed and cancelled tasks.'),
    ready: z.boolean().optional().describe('Only queued tasks that can start now, or that cannot.'),
    plan_id: name.optional().describe('Only tasks of this plan, by id or title.'),
    parent: taskId.optional().describe('Only subtasks of this task.'),
    label: name.optional().describe('Only tasks with this label.'),
    text: name.optional().describe('Only tasks whose id or title has this text.'),
    ...pageArguments,
  }),
  output: z.object({ ...pageFields, tasks: z.array(listedTask) }),
  async handler(ctx, { status, unfinished, ready, plan_id, parent, label, text, ...page }) {
    const filter = {
      statuses: status ? [status] : unfinished ? UNFINISHED_STATUSES : undefined,
      ready,
      planId: plan_id && (await requirePlan(ctx.store, plan_id)).id,
      parentId: parent && (await requireTask(ctx.store, parent, 'parent')).id,
      label,
      text,
    };
    const tasks = taskListing(ctx.store, filter);
    const { total, items, next_cursor } = await readPage(ctx, page, tasks, ({ task }) => task);
    return { total, tasks: items, next_cursor };
  },
});
