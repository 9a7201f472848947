import * as z from 'zod';
import { isGateApproved } from '../../core/gates/api.ts';
import { isFinished } from '../../core/lifecycle.ts';
import { createTasks, titleFrom } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { name } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { DAY, HOUR, isoTimeOrNull } from '../../kernel/clock.ts';
import { missing } from '../../kernel/errors.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import type { RecurringTask } from '../../kernel/settings/protocols.ts';
import { didYouMean } from '../../kernel/text.ts';
import { TASK_STATUSES } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';

type Maintenance = Settings['maintenance'];

const NO_GATE = 'NONE';

const USUAL_TASKS: Record<string, RecurringTask> = {
  health: {
    every: '1w',
    priority: 'low',
    description:
      "Check the project's health\n\nRun the checks, and read the logs and error reports since the " +
      'last time. Queue a task for each fault that you find.',
  },
  dependencies: {
    every: '30d',
    priority: 'low',
    description:
      'Update the dependencies\n\nTake security fixes and compatible updates. Queue a task for ' +
      'each update that would break something.',
  },
};

function tasksIn(maintenance: Maintenance): Map<string, RecurringTask> {
  return new Map(Object.entries(maintenance.tasks ?? USUAL_TASKS));
}

function intervalOf({ every }: RecurringTask): number {
  const count = Number.parseInt(every, 10);
  if (/w/i.test(every)) return count * 7 * DAY;
  return count * (/d/i.test(every) ? DAY : HOUR);
}

async function isInForce(reader: Reader, { after_gate }: Maintenance): Promise<boolean> {
  return after_gate === NO_GATE || isGateApproved(reader, after_gate);
}

/** Each round is found again by its external id, which is indexed. */
function keyOf(name: string): string {
  return `maintenance:${name}`;
}

function latestRound(reader: Reader, name: string) {
  const rounds = reader.db.selectFrom('tasks').selectAll().where('external_id', '=', keyOf(name));
  return rounds.orderBy('seq', 'desc').limit(1).executeTakeFirst();
}

/** Rounds never pile up: there is none while the last is unfinished, and one for any number missed. */
async function queueRound(tx: Tx, name: string, task: RecurringTask): Promise<string[]> {
  const last = await latestRound(tx, name);
  if (last && !isFinished(last)) return [];
  const { description, priority, worker_category } = task;
  const marks = { labels: ['maintenance'], external_id: keyOf(name) };
  return createTasks(tx, [{ description, priority, worker_category, ...marks }]);
}

/** Brings the schedule in line with the settings, and queues what is due or asked for. */
async function keepSchedule(ctx: Context, wanted?: string): Promise<string[]> {
  const { maintenance } = await ctx.settings();
  return ctx.write(async (tx) => {
    const isOn = await isInForce(tx, maintenance);
    const before = await tx.db.deleteFrom('schedules').returningAll().execute();
    const queued: string[] = [];
    for (const [name, task] of tasksIn(maintenance)) {
      const last = before.find((row) => row.name === name)?.last_due_at;
      const isDue = isOn && (last === undefined || last + intervalOf(task) <= tx.now);
      if (isDue || name === wanted) queued.push(...(await queueRound(tx, name, task)));
      if (!isOn) continue;
      const last_due_at = last === undefined || isDue || name === wanted ? tx.now : last;
      const row = { name, last_due_at, due_at: last_due_at + intervalOf(task) };
      await tx.db.insertInto('schedules').values(row).execute();
    }
    return queued;
  });
}

export async function queueDueMaintenance(ctx: Context): Promise<void> {
  await keepSchedule(ctx);
}

export async function followGate(
  ctx: Context,
  { data }: DomainEvent<'gate.approved' | 'gate.reopened'>,
): Promise<void> {
  if (data.gate === (await ctx.settings()).maintenance.after_gate) await ctx.asBaton(keepSchedule);
}

/** With no gate to wait for, the first sign that there is anybody to do the work starts it. */
export async function startUngated(ctx: Context): Promise<void> {
  if ((await ctx.settings()).maintenance.after_gate === NO_GATE) await ctx.asBaton(keepSchedule);
}

export const runMaintenance = defineOperation({
  name: 'run_maintenance',
  description:
    'Put the recurring tasks of baton.yaml in force, queue those that are due, and list them.',
  role: 'agent',
  input: z.object({ name: name.optional().describe('Queue this one now, due or not.') }),
  output: z.object({
    waits_for_gate: z.string().nullable().describe('Null once maintenance has started.'),
    queued: z.array(z.string()),
    tasks: z.array(
      z.object({
        name: z.string(),
        title: z.string(),
        every: z.string(),
        next_due_at: z.string().nullable(),
        latest: z.object({ task_id: z.string(), status: z.enum(TASK_STATUSES) }).nullable(),
      }),
    ),
  }),
  async handler(ctx, input) {
    const { maintenance } = await ctx.settings();
    const tasks = tasksIn(maintenance);
    if (input.name !== undefined && !tasks.has(input.name)) throw noSuchTask(input.name, tasks);
    const queued = await keepSchedule(ctx, input.name);
    const schedules = await ctx.store.db.selectFrom('schedules').selectAll().execute();
    const views = [...tasks].map(async ([name, { description, every }]) => {
      const latest = await latestRound(ctx.store, name);
      return {
        name,
        title: titleFrom(description),
        every,
        next_due_at: isoTimeOrNull(schedules.find((row) => row.name === name)?.due_at ?? null),
        latest: latest ? { task_id: latest.id, status: latest.status } : null,
      };
    });
    return {
      waits_for_gate: (await isInForce(ctx.store, maintenance)) ? null : maintenance.after_gate,
      queued,
      tasks: await Promise.all(views),
    };
  },
});

function noSuchTask(given: string, tasks: Map<string, RecurringTask>) {
  const names = [...tasks.keys()];
  const advice = `There are: ${names.join(', ') || 'none'}.${didYouMean(given, names)}`;
  const message = `name: there is no recurring task "${given}". ${advice}`;
  return missing('SCHEDULE_NOT_FOUND', message, { field: 'name' });
}
