import * as z from 'zod';
import { isFinished } from '../../../core/lifecycle.ts';
import { cancelTask, findTask } from '../../../core/tasks/api.ts';
import type { Context, Tx } from '../../../engine/context.ts';
import type { DomainEvent } from '../../../engine/events.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { isRecord } from '../../../kernel/collections.ts';
import { refused } from '../../../kernel/errors.ts';
import { clip, oneLine } from '../../../kernel/text.ts';
import { fromJson } from '../../../store/json.ts';
import type { AssessorRow } from '../../../store/schema/assessments.ts';
import { beginWork, giveUp, recordResult } from '../progress.ts';
import {
  type Assessment,
  requireAssessment,
  requireAssessor,
  requireOpenAssessment,
} from '../records.ts';
import { focusOf, prepareSequence } from '../starting.ts';
import { agentFields, agentIn, readResult, submission } from '../submission.ts';
import {
  assessmentId,
  assessorView,
  completionView,
  viewAssessor,
  viewCompletion,
} from '../views.ts';

const receipt = assessorView.extend({ assessment: completionView });

/** Changes one assessor, and answers with where it and the assessment then stand. */
async function update(
  tx: Tx,
  { assessment_id, agent }: { assessment_id?: string | undefined; agent: string },
  change: (assessor: AssessorRow, assessment: Assessment) => Promise<void>,
): Promise<z.output<typeof receipt>> {
  const before = await requireOpenAssessment(tx, assessment_id);
  await change(requireAssessor(before, agent), before);
  const after = await requireAssessment(tx, before.id);
  return { ...viewAssessor(requireAssessor(after, agent)), assessment: viewCompletion(after) };
}

export const markAssessmentStarted = defineOperation({
  name: 'mark_assessment_started',
  description: 'Say that an assessor has begun, which starts its time limit.',
  role: 'agent',
  tool: 'all',
  input: z.object({ ...agentFields, assessment_id: assessmentId }),
  output: receipt.extend({ focus: z.string().describe('What to look at.') }),
  async handler(ctx, input) {
    const agent = agentIn(input);
    const begun = await ctx.write((tx) =>
      update(tx, { ...input, agent }, (assessor, assessment) =>
        beginWork(tx, assessment, assessor),
      ),
    );
    return { ...begun, focus: focusOf(begun.agent) };
  },
});

export const submitAssessmentResult = defineOperation({
  name: 'submit_assessment_result',
  description: "Submit an assessor's score and findings. A second result replaces the first.",
  role: 'agent',
  tool: 'all',
  input: submission.extend({ assessment_id: assessmentId }),
  output: receipt,
  async handler(ctx, input) {
    const agent = agentIn(input);
    const stated = (input.assessment_handoff ?? input.handoff)?.status?.toLowerCase();
    if (stated === 'failed' || stated === 'blocked') {
      const advice = 'Call mark_assessment_failed with the reason, or send it as complete.';
      throw refused('ASSESSMENT_UNFINISHED', `The result says that it is ${stated}. ${advice}`);
    }
    const isSequential = input.assessment !== undefined && input.assessment_id === undefined;
    const joinSequence = isSequential && (await prepareSequence(ctx, agent, input.next_agent));
    return ctx.write(async (tx) => {
      if (joinSequence) await joinSequence(tx);
      return update(tx, { ...input, agent }, (assessor) =>
        recordResult(tx, assessor, readResult(input, assessor.agent)),
      );
    });
  },
});

export const markAssessmentFailed = defineOperation({
  name: 'mark_assessment_failed',
  description: 'Say that an assessor cannot finish. The others are aggregated without it.',
  role: 'agent',
  tool: 'all',
  input: z.object({
    ...agentFields,
    reason: z.string().trim().default('No reason was given.').describe('Why not.'),
    timed_out: z.boolean().optional().describe('It ran out of time.'),
    assessment_id: assessmentId,
  }),
  output: receipt,
  handler: (ctx, input) =>
    ctx.write((tx) =>
      update(tx, { ...input, agent: agentIn(input) }, async (assessor) => {
        if (assessor.status === 'complete') {
          const message = `${assessor.agent} has submitted its result. To change it, submit another.`;
          throw refused('INVALID_TRANSITION', message);
        }
        const reason = clip(oneLine(input.reason), 1000);
        await giveUp(tx, assessor, input.timed_out ? 'timed_out' : 'failed', reason);
        const task = assessor.task_id === null ? undefined : await findTask(tx, assessor.task_id);
        if (task && !isFinished(task)) await cancelTask(tx, task, reason, new Map());
      }),
    ),
});

/** A sequential result is also a valid handoff, and older prompts send it to submit_handoff. */
export async function takeResultOfHandoff(ctx: Context, { data }: DomainEvent<'handoff.accepted'>) {
  if (data.phase.toLowerCase() !== 'assessment' || data.status !== 'complete') return;
  const stored = await ctx.store.db
    .selectFrom('handoffs')
    .select('document')
    .where('id', '=', data.handoff_id)
    .executeTakeFirstOrThrow();
  const document: unknown = fromJson(stored.document);
  if (!isRecord(document) || !isRecord(document.assessment)) return;
  const { agent, next_agent } = data;
  await ctx.call(submitAssessmentResult, { agent, next_agent, assessment: document.assessment });
}
