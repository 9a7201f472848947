import * as z from 'zod';
import { requirePlan, requireTask } from '../../core/tasks/api.ts';
import { freeForm, name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { byKey, pageArguments, pageFields, readPage } from '../../engine/paging.ts';
import { isRecord } from '../../kernel/collections.ts';
import { fromJson } from '../../store/json.ts';
import { handoffsMatching, requireHandoff } from './records.ts';
import { handoffVerdict } from './verdict.ts';
import { handoffReceipt, handoffSummary, summaryOf } from './views.ts';

/**
 * A field that is advertised with its type but takes anything, so that a wrong value reaches the
 * handoff's own validation, which reports every violation and counts the attempt.
 */
function advertised(type: 'string' | 'object' | 'array', hint: string) {
  const open = { type: 'object', additionalProperties: {} };
  const shape = { string: { type }, object: open, array: { type, items: open } }[type];
  return z
    .unknown()
    .optional()
    .meta({ ...shape, hint, description: hint });
}

/** These say where and who the caller is, and are no part of the document. */
const ADDRESSING = /^(project_id|project_path|workspace_id|worktree|worker_id|_?session_id)$/;

export const submitHandoff = defineOperation({
  name: 'submit_handoff',
  description:
    'Pass work to the next agent. An invalid handoff is refused with every violation; the third ' +
    'in a row is escalated. Blocked and failed ones go to the inbox.',
  role: 'agent',
  tool: 'all',
  input: z.looseObject({
    handoff: advertised(
      'object',
      'required: {agent, timestamp (ISO 8601), status (complete|partial|blocked|failed), phase, project}',
    ),
    next_agent: advertised('string', 'required'),
    next_action: advertised('string', 'required'),
    summary: advertised('string', 'what was done'),
    files_created: advertised('array', '{path, purpose}'),
    verification: advertised('object', '{commands_executed: [{command, exit_code}]}'),
    blockers: advertised('array', '{description, severity, resolution_path}'),
    task_id: taskId.optional().describe('Default: the one task that your session holds.'),
  }),
  output: handoffReceipt,
  async handler(ctx, { task_id, ...given }) {
    const { acceptHandoff } = await import('./accepting.ts');
    const fields = Object.entries(given).filter(([key]) => !ADDRESSING.test(key));
    const { handoff } = given;
    // Some models put the whole document, or its text, in the one argument that has its name.
    const isWrapped = typeof handoff === 'string' || (isRecord(handoff) && 'handoff' in handoff);
    const document = isWrapped && fields.length === 1 ? handoff : Object.fromEntries(fields);
    return acceptHandoff(ctx, document, { taskId: task_id });
  },
});

export const checkHandoff = defineOperation({
  name: 'validate_handoff',
  description: 'Check a handoff without recording it or counting an attempt.',
  role: 'viewer',
  offline: true,
  input: z.object({
    document: z.unknown().describe('The handoff, or its text.'),
    strict: z.boolean().default(false).describe('Warnings also make it invalid.'),
  }),
  output: handoffVerdict,
  async handler(_ctx, { document, strict }) {
    const { judge, readHandoff } = await import('./validation.ts');
    const reading = typeof document === 'string' ? await readHandoff(document) : { document };
    return judge(reading, { strict });
  },
});

export const listHandoffs = defineOperation({
  name: 'list_handoffs',
  description: 'List the handoffs that were accepted, newest first.',
  role: 'viewer',
  input: z.object({
    task_id: taskId.optional().describe('Only those of this task.'),
    plan_id: name.optional().describe('Only those of this plan.'),
    of_session: name.optional().describe('Only those of this session.'),
    ...pageArguments,
  }),
  output: z.object({ ...pageFields, handoffs: z.array(handoffSummary) }),
  async handler(ctx, { task_id, plan_id, of_session, ...page }) {
    const { store } = ctx;
    const filter = {
      taskId: task_id && (await requireTask(store, task_id)).id,
      planId: plan_id && (await requirePlan(store, plan_id)).id,
      sessionId: of_session,
    };
    const handoffs = byKey(handoffsMatching(store, filter).selectAll(), 'seq', 'desc');
    const { total, items, next_cursor } = await readPage(ctx, page, handoffs, summaryOf);
    return { total, handoffs: items, next_cursor };
  },
});

export const getHandoff = defineOperation({
  name: 'get_handoff',
  description: 'Show one handoff, with its whole document.',
  role: 'viewer',
  input: z.object({ handoff_id: name.describe("The handoff's id, or its number.") }),
  output: handoffSummary.extend({ document: freeForm }),
  async handler(ctx, { handoff_id }) {
    const handoff = await requireHandoff(ctx.store, handoff_id);
    return { ...summaryOf(handoff), document: fromJson(handoff.document) };
  },
});
