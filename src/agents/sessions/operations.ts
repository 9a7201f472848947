import * as z from 'zod';
import { requirePlan, requireTask } from '../../core/tasks/api.ts';
import { name, taskId, worktree } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { byKey, byOffset, pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { fromJson } from '../../store/json.ts';
import { difficultyProfile, incidentReport } from '../../store/schema/session-shapes.ts';
import { SESSION_STATES } from '../../store/schema/sessions.ts';
import type { Reader } from '../../store/sql.ts';
import { briefSession } from './brief.ts';
import { callersSession, noSession } from './calls.ts';
import { endSession } from './ending.ts';
import {
  type SessionFacts,
  sessionFacts,
  sessionSummary,
  sessionView,
  summariseSession,
} from './facts.ts';
import { closeOrphanedSessions } from './liveness.ts';
import { sessionsOfPlan } from './records.ts';
import { beginSession, sessionStart } from './starting.ts';

const planId = name.optional().describe('Only those of this plan, by id or title.');
const ofTask = taskId.optional().describe('Only those of sessions that took this task.');

export const startSession = defineOperation({
  name: 'start_session',
  description: 'Open a session, and get its brief.',
  role: 'agent',
  input: sessionStart.extend({ worktree }),
  output: z.object({
    session_id: z.string(),
    agent_type: z.string(),
    plan_id: z.string().nullable(),
    brief: z.string(),
  }),
  async handler(ctx, input) {
    await closeOrphanedSessions(ctx);
    const session = await beginSession(ctx, input);
    const { id, agent_type, plan_id } = session;
    return { session_id: id, agent_type, plan_id, brief: await briefSession(ctx, session) };
  },
});

export const finishSession = defineOperation({
  name: 'end_session',
  description: 'End your session. Tasks that it still holds go back to the queue.',
  role: 'agent',
  input: z.object({
    session_id: name.optional().describe('Needed only if several sessions could be meant.'),
    worker_id: name.optional().describe('The worker whose session it is.'),
    summary: z.string().optional().describe('What was done.'),
    notes: z.string().optional().describe('What the next session should know.'),
    artifacts: z.array(z.string()).optional().describe('What the session produced.'),
    worktree,
  }),
  output: sessionView,
  async handler(ctx, { summary, notes, artifacts }) {
    const session = callersSession(ctx);
    if (!session) throw noSession();
    await endSession(ctx, session.id, { cause: 'finished', summary, notes, artifacts });
    const facts = await sessionFacts(ctx.store, session.id);
    for (const warning of session.state === 'open' ? describeDiscrepancies(facts) : []) {
      ctx.warn(warning);
      // A reply's warnings reach only the agent that is being warned about.
      if (ctx.caller.holder !== 'shell') ctx.caller.warn(`${session.id}: ${warning}`);
    }
    return facts;
  },
});

function describeDiscrepancies({ stats_validation, findings }: SessionFacts): string[] {
  const counted = (stats_validation?.discrepancies ?? []).map(
    ({ metric, expected, actual }) =>
      `Stats discrepancy in ${metric}: the agent reported ${actual}; Baton counted ${expected}.`,
  );
  return [
    ...counted,
    ...findings.flatMap((one) =>
      one.task_id === null || one.kind === 'checks_not_passed' ? one.message : [],
    ),
  ];
}

export const getSession = defineOperation({
  name: 'get_session',
  description: 'Read a session: what was counted, what its agent claimed, and how they differ.',
  role: 'viewer',
  input: z.object({ session_id: name.describe("The session's id.") }),
  output: sessionView,
  async handler(ctx, { session_id }) {
    await closeOrphanedSessions(ctx);
    return sessionFacts(ctx.store, session_id);
  },
});

interface SessionFilter {
  plan_id?: string | undefined;
  task_id?: string | undefined;
}

/** The sessions of a plan and of a task, each with its account. */
export async function selectSessions(reader: Reader, filter: SessionFilter) {
  const plan = filter.plan_id === undefined ? undefined : await requirePlan(reader, filter.plan_id);
  let query = plan ? sessionsOfPlan(reader, plan.id) : reader.db.selectFrom('sessions');
  if (filter.task_id !== undefined) {
    const task = await requireTask(reader, filter.task_id);
    const takers = reader.db
      .selectFrom('claims')
      .select('session_id')
      .where('task_id', '=', task.id);
    query = query.where('id', 'in', takers);
  }
  // Wrapped, because an async function would try to await the builder itself.
  return { query: query.innerJoin('session_accounts', 'session_id', 'id') };
}

export const listSessions = defineOperation({
  name: 'list_sessions',
  description: 'List sessions with their counters, the latest first.',
  role: 'viewer',
  input: z.object({
    state: z.enum(SESSION_STATES).optional().describe('Only sessions in this state.'),
    worker: name.optional().describe('Only those of this worker.'),
    plan_id: planId,
    task_id: ofTask,
    ...pageArguments,
  }),
  output: z.object({ ...pageFields, sessions: z.array(sessionSummary) }),
  async handler(ctx, { state, worker, limit, cursor, ...filter }) {
    await closeOrphanedSessions(ctx);
    let { query } = await selectSessions(ctx.store, filter);
    if (state) query = query.where('state', '=', state);
    if (worker) query = query.where(({ fn }) => fn.coalesce('worker_id', 'opened_as'), '=', worker);
    const sessions = byKey(query.selectAll('sessions').select('summary'), 'seq', 'desc');
    const now = await ctx.store.now();
    const { total, items, next_cursor } = await readPage(ctx, { limit, cursor }, sessions, (row) =>
      summariseSession(row, now),
    );
    return { total, sessions: items, next_cursor };
  },
});

async function selectTasks(reader: Reader, { plan_id, task_id }: SessionFilter) {
  let tasks = reader.db.selectFrom('tasks').select('tasks.id');
  if (plan_id) tasks = tasks.where('plan_id', '=', (await requirePlan(reader, plan_id)).id);
  if (task_id) tasks = tasks.where('tasks.id', '=', (await requireTask(reader, task_id)).id);
  return { tasks };
}

export const listIncidentReports = defineOperation({
  name: 'list_incident_reports',
  description: 'List the reports of Revisionist sessions, the latest first.',
  role: 'viewer',
  input: z.object({ plan_id: planId, task_id: ofTask, ...pageArguments }),
  output: z.object({ ...pageFields, reports: z.array(incidentReport) }),
  async handler(ctx, { limit, cursor, ...filter }) {
    await closeOrphanedSessions(ctx);
    const { query } = await selectSessions(ctx.store, filter);
    let reports = ctx.store.db
      .selectFrom('incident_reports')
      .select(['id', 'report'])
      .where('session_id', 'in', query.select('sessions.id'));
    if (filter.task_id !== undefined || filter.plan_id !== undefined) {
      const { tasks } = await selectTasks(ctx.store, filter);
      reports = reports.where((row) =>
        row.or([row('task_id', '=', ''), row('task_id', 'in', tasks)]),
      );
    }
    const { total, items, next_cursor } = await readPage(
      ctx,
      { limit, cursor },
      byKey(reports, 'id', 'desc'),
      (row) => fromJson(row.report),
    );
    return { total, reports: items, next_cursor };
  },
});

export const listDifficultyProfiles = defineOperation({
  name: 'list_difficulty_profiles',
  description: 'List the difficulty profiles of archived plans, the latest first.',
  role: 'viewer',
  input: z.object({ plan_id: planId, ...pageArguments }),
  output: z.object({ ...pageFields, profiles: z.array(difficultyProfile) }),
  async handler(ctx, { plan_id, ...page }) {
    let query = ctx.store.db.selectFrom('difficulty_profiles').select('profile');
    if (plan_id) query = query.where('plan_id', '=', (await requirePlan(ctx.store, plan_id)).id);
    const profiles = byOffset(query.orderBy('created_at', 'desc').orderBy('plan_id'));
    const { total, items, next_cursor } = await readPage(ctx, page, profiles, (row) =>
      fromJson(row.profile),
    );
    return { total, profiles: items, next_cursor };
  },
});
