import * as z from 'zod';
import { getBrief } from '../../agents/briefs/api.ts';
import { loadAccepting, loadShortForm } from '../../agents/handoffs/api.ts';
import {
  briefSession,
  callersOpenSession,
  callersSession,
  closeOrphanedSessions,
  finishSession,
  heldClaimsOf,
  selectSessions,
  startSession,
  summariseSession,
} from '../../agents/sessions/api.ts';
import { openSteps, requirePlan } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { freeForm, name, worktree } from '../../engine/fields.ts';
import { byKey, type PageRequest, readPage } from '../../engine/paging.ts';
import { sha256 } from '../../kernel/ids.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { defineActionTool, paging, pick } from './action-tool.ts';
import { currentPlan, planArgument } from './current-plan.ts';

interface Handoff {
  plan_id?: string | undefined;
  from_agent?: string | undefined;
  to_agent: string;
  reason: string;
  data?: Record<string, unknown> | undefined;
}

async function handOff(ctx: Context, { plan_id, data, ...short }: Handoff) {
  const session = callersOpenSession(ctx);
  if (!session) ctx.warn('No session is open, so this handoff counts for none. Call init first.');
  const planId = plan_id ? (await requirePlan(ctx.store, plan_id)).id : session?.plan_id;
  const from_agent = short.from_agent ?? session?.agent_type ?? ctx.actor;
  const { shortHandoff } = await loadShortForm();
  const { acceptHandoff } = await loadAccepting();
  const document = await shortHandoff(ctx, { ...short, from_agent, data, planId });
  // The time in the document is Baton's own, and would make each repeat look like a new handoff.
  document.handoff.idempotency_key ??= sha256(JSON.stringify([session?.id, planId, short, data]));
  const receipt = await acceptHandoff(ctx, document, { planId, isShortForm: true });
  return { ...receipt, from_agent, to_agent: short.to_agent };
}

/** Whether the agent may go on. Baton gives no step to one type of agent, so none is told to switch. */
async function validateAgent(ctx: Context, givenPlan: string | undefined) {
  const session = callersSession(ctx);
  const planId = givenPlan ? (await requirePlan(ctx.store, givenPlan)).id : session?.plan_id;
  if (session?.state !== 'open') {
    return { action: 'init', valid: false, message: 'No session is open. Call init first.' };
  }
  return {
    action: 'continue',
    valid: true,
    session_id: session.id,
    agent_type: session.agent_type,
    plan_id: planId ?? null,
    held_tasks: (await heldClaimsOf(ctx.store, session.id)).map(({ task_id }) => task_id),
    open_steps: planId ? await openSteps(ctx.store, planId, 10) : [],
  };
}

/** The plan's sessions from the first on, each with whom it handed to and how its report compared. */
async function lineageOf(ctx: Context, planId: string, page: PageRequest) {
  await closeOrphanedSessions(ctx);
  const { query } = await selectSessions(ctx.store, { plan_id: planId });
  const sessions = byKey(
    query.selectAll('sessions').select(['summary', 'artifacts', 'handoffs', 'stats_validation']),
    'seq',
    'asc',
  );
  const now = await ctx.store.now();
  const { total, items, next_cursor } = await readPage(ctx, page, sessions, (row) => ({
    ...summariseSession(row, now),
    artifacts: fromJson(row.artifacts),
    stats_validation: row.state === 'open' ? null : fromJson(row.stats_validation),
    handoffs: fromJson(row.handoffs).map(({ from_agent, to_agent, reason, at }) => {
      return { from_agent, to_agent, reason: clip(reason, 300), at };
    }),
  }));
  return { plan_id: planId, total, sessions: items, next_cursor };
}

export const memoryAgent = defineActionTool({
  name: 'memory_agent',
  description:
    'Your session: init(agent_type) returns session_id and a brief; handoff(to_agent, reason, ' +
    'data); complete(summary) returns what was counted; get_briefing; get_lineage of a plan; validate.',
  fields: {
    agent_type: name.optional().meta({
      description: 'Any name. A Revisionist session gets an incident report.',
      hint: 'Coordinator, Executor, Revisionist…',
    }),
    plan_id: planArgument,
    context: freeForm.optional().meta({
      description: 'Why the session was started. files_to_read joins its context bundle.',
      hint: 'files_to_read, trigger_reason',
    }),
    from_agent: name.optional().describe("Default: your session's agent type."),
    to_agent: name.optional().describe('Who goes on with the work.'),
    reason: z.string().trim().min(1).optional().describe('Why, and what they should do.'),
    data: freeForm.optional().meta({
      description: 'Anything else to hand over.',
      hint: 'handoff_stats, files_modified, scope_escalation',
    }),
    ...pick(finishSession.input.shape, 'summary', 'notes', 'artifacts'),
    worker_id: name
      .optional()
      .meta({ description: 'The name to take tasks under.', unlisted: true }),
    ...paging,
    worktree,
  },
  actions: {
    async init(ctx, input, need) {
      const start = pick(input, 'plan_id', 'context', 'worker_id');
      const started = await ctx.call(startSession, { agent_type: need('agent_type'), ...start });
      return { workspace_id: await ctx.workspace.id(), ...started };
    },

    validate: (ctx, { plan_id }) => validateAgent(ctx, plan_id),

    handoff: (ctx, input, need) =>
      handOff(ctx, {
        ...pick(input, 'plan_id', 'from_agent', 'data'),
        to_agent: need('to_agent'),
        reason: need('reason'),
      }),

    complete: (ctx, input) => ctx.call(finishSession, pick(input, 'summary', 'notes', 'artifacts')),

    async get_briefing(ctx, { plan_id }) {
      const session = callersSession(ctx);
      const plan = plan_id === undefined ? undefined : await requirePlan(ctx.store, plan_id);
      const isOwn = session?.state === 'open' && (!plan || plan.id === session.plan_id);
      if (isOwn) return { session_id: session.id, brief: await briefSession(ctx, session) };
      const { brief } = await ctx.call(getBrief, { plan_id });
      return { session_id: null, brief };
    },

    get_lineage: async (ctx, { plan_id, limit = 50, cursor }) =>
      lineageOf(ctx, (await currentPlan(ctx, plan_id)).id, { limit, cursor }),
  },
});
