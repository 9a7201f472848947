import * as z from 'zod';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { name } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { HOUR, MINUTE } from '../../kernel/clock.ts';
import { forbidden } from '../../kernel/errors.ts';
import type { DecisionRow } from '../../store/schema/decisions.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import {
  assertOpen,
  decisionView,
  findDecision,
  openDecisions,
  QUESTION,
  raiseDecision,
  requireDecision,
  resolveDecision,
  viewDecision,
  withdrawDecision,
} from '../inbox/api.ts';
import { claimArguments } from '../tasks/api.ts';
import { readChoice } from './choices.ts';
import {
  checkEscalation,
  describeDefaults,
  type Escalation,
  escalationFields,
} from './escalation-format.ts';
import { prepareToAsk, resumeIfAnswered, waitForAnswer } from './waiting.ts';

const escalationState = decisionView
  .pick({ status: true, level: true, task_id: true, auto_resolution: true, outcome: true })
  .extend({ escalation_id: z.string() });

function stateOf(decision: DecisionRow): z.output<typeof escalationState> {
  const { decision_id, status, level, task_id, auto_resolution, outcome } = viewDecision(decision);
  return { escalation_id: decision_id, status, level, task_id, auto_resolution, outcome };
}

export const createEscalation = defineOperation({
  name: 'create_escalation',
  description:
    'Ask for a decision. Needs summary and options (one recommended). ' +
    'task_id blocks that task until the answer; take other work.',
  role: 'agent',
  tool: 'worker',
  input: escalationFields.extend({
    escalation: escalationFields
      .optional()
      .meta({ description: 'The same fields, as one object.', opaque: true }),
    worker_id: claimArguments.worker_id.meta({ unlisted: true }),
    claim_id: claimArguments.claim_id.meta({ unlisted: true }),
  }),
  output: escalationState.extend({
    created: z.boolean().describe('False if this question had been asked already.'),
    filled_in: z
      .string()
      .optional()
      .describe('What Baton chose for the fields that were left out.'),
  }),
  async handler(ctx, { escalation: nested, worker_id, claim_id, ...flat }) {
    const fields = { ...flat, ...nested };
    const escalation = checkEscalation(fields, await ctx.store.now());
    const asker = await prepareToAsk(ctx, escalation.task_id, { worker_id, claim_id });
    const riseAfter = (await ctx.settings()).escalations.rise_after_minutes * MINUTE;
    ctx.actor = escalation.from_agent ?? ctx.actor;

    return ctx.write(async (tx) => {
      const earlier = await findRepeat(tx, escalation, asker?.task);
      if (earlier) return { ...stateOf(earlier), created: false };
      const decision = await raiseQuestion(tx, escalation, asker?.task, riseAfter);
      if (asker) await waitForAnswer(tx, asker, decision);
      return {
        ...stateOf(decision),
        created: true,
        filled_in: describeDefaults(fields, escalation),
      };
    });
  },
});

/** The same question while it is open, or under the same id at any time. */
async function findRepeat(reader: Reader, escalation: Escalation, task: TaskRow | undefined) {
  const named = await findDecision(reader, escalation.id?.toUpperCase() ?? null);
  return [named, ...(await openDecisions(reader, task?.id))].find(
    (decision) =>
      decision?.topic === QUESTION &&
      decision.summary === escalation.summary &&
      decision.task_id === (task?.id ?? null),
  );
}

async function raiseQuestion(
  tx: Tx,
  escalation: Escalation,
  task: TaskRow | undefined,
  riseAfter: number,
) {
  const { deadline, autoResolution } = escalation;
  const isOverdue = deadline <= tx.now;
  if (isOverdue) tx.ctx.warn('The deadline has passed already.');
  // Even a question that is late gives its reader some time before anything happens by itself.
  const due = isOverdue ? tx.now + riseAfter : deadline;
  const hours = autoResolution?.afterHours;
  return raiseDecision(tx, {
    id: await usableId(tx, escalation.id),
    kind: 'escalation',
    topic: QUESTION,
    task,
    level: escalation.level,
    severity: escalation.severity ?? 'medium',
    escalationType: escalation.type ?? 'decision',
    summary: escalation.summary,
    details: escalation.details ?? '',
    impact: escalation.impact,
    options: escalation.options,
    deadline,
    risesAt: Math.min(due, Math.round(tx.now + riseAfter)),
    autoResolution: autoResolution && {
      option: autoResolution.option,
      at: hours === undefined ? due : Math.round(tx.now + hours * HOUR),
    },
  });
}

/** Agents cannot know which ids are free, so a question whose id is taken is given another. */
async function usableId(tx: Tx, given: string | undefined): Promise<string | undefined> {
  const id = given?.toUpperCase();
  if (id === undefined || id === 'ESC-XXX') return undefined;
  if (/^ESC-[A-Z\d-]{1,40}$/.test(id) && !(await findDecision(tx, id))) return id;
  tx.ctx.warn(`The id ${given} is taken, or is not like ESC-042. Use the escalation_id instead.`);
  return undefined;
}

export const resolveEscalation = defineOperation({
  name: 'resolve_escalation',
  description: 'Settle an L1 escalation. Only a person settles L2 or L3.',
  role: 'agent',
  tool: 'all',
  input: z.object({
    escalation_id: name.describe('As create_escalation returned it.'),
    option: z.string().trim().optional().describe('The name of the chosen option.'),
    answer: z
      .string()
      .trim()
      .optional()
      .describe('A note on the option, or the whole answer to a question.'),
  }),
  output: escalationState,
  handler: (ctx, { escalation_id, ...reply }) =>
    ctx.write(async (tx) => {
      const decision = await requireDecision(tx, escalation_id, 'escalation_id');
      assertOpen(decision);
      // Whatever the caller's role: a model may be driving a connection that has an admin's token.
      if (decision.kind !== 'escalation' || decision.level !== 'L1') {
        throw forbidden(
          'NEEDS_PERSON',
          `Only a person can decide ${decision.id}, with \`baton inbox\`. Take other work meanwhile.`,
          { decision_id: decision.id, level: decision.level },
        );
      }
      await resolveDecision(tx, decision, readChoice(decision, reply));
      return stateOf(await requireDecision(tx, decision.id));
    }),
});

export async function resumeAskingTask(tx: Tx, { task, data }: DomainEvent<'decision.resolved'>) {
  if (data.topic === QUESTION && task)
    await resumeIfAnswered(tx, task, `${data.decision_id} was answered.`);
}

/** A task that somebody queues again by other means no longer waits for its questions. */
export async function withdrawQuestions(tx: Tx, { task }: DomainEvent<'task.requeued'>) {
  for (const decision of task ? await openDecisions(tx, task.id) : []) {
    if (decision.topic === QUESTION)
      await withdrawDecision(tx, decision, 'Its task was queued again.');
  }
}
