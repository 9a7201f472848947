import { checksFor } from '../../core/checks/api.ts';
import { latestPlanNotes, openSteps, summariseTasks, tallyTasks } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { bullets, inlineCode } from '../../kernel/markdown.ts';
import { clip, oneLine, plural } from '../../kernel/text.ts';
import type { PlanRow, TaskRow } from '../../store/schema/queue.ts';
import { compiled } from '../../store/sql.ts';
import { findSession } from '../sessions/api.ts';

const MOST_STEPS = 20;
const MOST_TASKS = 5;
const RECENT_SESSIONS = 50;

const selectPlan = compiled((db, { id }: { id: string }) =>
  db.selectFrom('plans').selectAll().where('id', '=', id),
);

/** Where the work stands: all that an agent with no task has, and a task's place in its plan. */
export async function orientationSections(ctx: Context, subject: BriefSubject) {
  const { task, claim, planId, sessionId } = subject;
  const [plan] = planId ? await selectPlan(ctx.store, { id: planId }) : [];
  const sections = task
    ? [claim ? undefined : await checksSection(ctx, task), ...(await planSections(ctx, plan))]
    : [
        await (plan ? stepsSection(ctx, plan, sessionId) : queueSection(ctx)),
        ...(await planSections(ctx, plan)),
        await earlierSessionsSection(ctx, plan),
      ];
  return sections.flatMap((section): BriefSection[] => (section?.body ? [section] : []));
}

/**
 * Lists the configured checks for a task that is not yet claimed. A claimed task's checks are fixed
 * by its claim, and the queue's own section lists those.
 */
async function checksSection(ctx: Context, task: TaskRow): Promise<BriefSection> {
  const checks = checksFor(await ctx.settings(), task);
  const body = bullets(checks.map(({ name, run }) => `${name}: ${inlineCode(run)}`));
  return { topic: 'checks', title: 'Checks', body, source: 'baton.yaml' };
}

/** The description holds the decisions that the plan's tasks share, so only the layout may cut it. */
async function planSections(ctx: Context, plan: PlanRow | undefined): Promise<BriefSection[]> {
  if (!plan) return [];
  const notes = await latestPlanNotes(ctx.store, plan.id, 5);
  const lines = notes.map(({ actor, note }) => `${actor}: ${clip(oneLine(note), 600)}`);
  const section = { topic: 'notes', source: `memory_plan get ${plan.id}` } as const;
  return [
    { ...section, title: `About the plan "${plan.title}"`, body: plan.description },
    { ...section, title: 'Notes on the plan', body: bullets(lines) },
  ];
}

async function stepsSection(
  ctx: Context,
  plan: PlanRow,
  sessionId?: string,
): Promise<BriefSection> {
  const { total, remaining, byStatus } = await tallyTasks(ctx.store, plan.id);
  const session = await findSession(ctx.store, sessionId);
  const steps = await openSteps(ctx.store, plan.id, MOST_STEPS);
  const facts = [
    session && `You are its ${session.agent_type}.`,
    plan.phase && `Phase: ${plan.phase}.`,
    plan.archived_at !== null && 'It is archived.',
    `${byStatus.complete} of ${plural(total, 'step')} done.`,
  ];
  const lines = [
    facts.filter(Boolean).join(' '),
    ...steps.map(({ index, task_id, status, task, notes }) => {
      const why = status !== 'pending' && notes ? ` — ${clip(oneLine(notes), 200)}` : '';
      return `- Step ${index} (${task_id}, ${status}): ${clip(oneLine(task), 160)}${why}`;
    }),
    remaining > steps.length && `- and ${remaining - steps.length} more`,
  ];
  const body = lines.filter(Boolean).join('\n');
  const source = `memory_plan get ${plan.id}`;
  return { topic: 'task', title: `Plan ${plan.id}: ${plan.title}`, body, source };
}

async function queueSection(ctx: Context): Promise<BriefSection> {
  const { store } = ctx;
  const { total, byStatus } = await tallyTasks(store);
  const counts = Object.entries(byStatus).filter(([, count]) => count > 0);
  const tally = counts.map(([status, count]) => `${count} ${status.replace('_', ' ')}`).join(', ');
  const held = await summariseTasks(store, { statuses: ['in_progress', 'verifying'] }, MOST_TASKS);
  const ready = await summariseTasks(store, { ready: true }, MOST_TASKS);
  const lines = [
    total === 0
      ? 'There are no tasks. Add one with enqueue_task or `baton add`.'
      : `You hold no task. Tasks: ${tally}.`,
    ...held.map(
      ({ task }) => `- Held by ${task.worker_id}: ${task.task_id} ${clip(task.title, 100)}`,
    ),
    ...ready.map(({ task }) => `- Ready: ${task.task_id} ${clip(task.title, 100)}`),
    ready.length > 0 && 'Take the next with dequeue_task or `baton next`.',
  ];
  const body = lines.filter(Boolean).join('\n');
  return { topic: 'task', title: ctx.repository.name, body, source: 'list_tasks' };
}

async function earlierSessionsSection(ctx: Context, plan?: PlanRow): Promise<BriefSection> {
  const all = ctx.store.db.selectFrom('sessions').select(['id', 'seq', 'agent_type']);
  const recent = (plan ? all.where('plan_id', '=', plan.id) : all).orderBy('seq', 'desc');
  const rows = await ctx.store.db
    .selectFrom(recent.limit(RECENT_SESSIONS).as('recent'))
    .innerJoin('session_accounts', 'session_id', 'id')
    .select(['id', 'agent_type', 'summary', 'notes'])
    .where((row) => row.or([row('summary', 'is not', null), row('notes', 'is not', null)]))
    .orderBy('seq', 'desc')
    .limit(3)
    .execute();
  const lines = rows.map(({ id, agent_type, summary, notes }) => {
    const said = [summary, notes && `Next: ${notes}`].flatMap((text) => text ?? []);
    return `- ${agent_type} (${id}): ${said.map((text) => clip(oneLine(text), 600)).join('\n  ')}`;
  });
  const source = '`baton session show ID`';
  return { topic: 'notes', title: 'The latest sessions', body: lines.join('\n'), source };
}
