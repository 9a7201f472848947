import {
  changePlan,
  createTasks,
  insertPlan,
  requirePlan,
  type TaskDraft,
} from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { HOUR } from '../../kernel/clock.ts';
import { numberedId } from '../../kernel/ids.ts';
import { takeNumbers } from '../../store/counters.ts';
import { fromJson, toFlag, toJson } from '../../store/json.ts';
import type { AssessmentRow, RepositoryFacts } from '../../store/schema/assessments.ts';
import { closeAssessment } from './conclusion.ts';
import {
  ASSESSMENT_PREFIX,
  type Assessment,
  findAssessment,
  isOpen,
  requireAssessment,
} from './records.ts';
import { findByAgent, roleOf, type WeightedAssessor, weightedAssessors } from './roles.ts';
import { describeFacts, SIZINGS } from './sizing.ts';

export const DEFAULT_TIME_LIMIT = HOUR;
const PHASE = 'assessment';

export interface Opening {
  seats: WeightedAssessor[];
  facts: RepositoryFacts;
  timeLimit: number;
  planId?: string | undefined;
  queuesTasks?: boolean;
  isSequential?: boolean;
}

export async function survey(ctx: Context): Promise<RepositoryFacts> {
  ctx.progress({ message: 'Measuring the repository' });
  const { measureRepository } = await import('./survey/measure.ts');
  return measureRepository(ctx.worktree ?? ctx.repository.root);
}

/** Only the latest assessment is ever open: this one replaces any that nobody has decided on. */
export async function openAssessment(tx: Tx, opening: Opening): Promise<Assessment> {
  const seq = await takeNumbers(tx, ASSESSMENT_PREFIX);
  const id = numberedId(ASSESSMENT_PREFIX, seq);
  const earlier = await findAssessment(tx);
  if (earlier && isOpen(earlier)) {
    await closeAssessment(tx, earlier, { status: 'superseded' }, `${id} replaces ${earlier.id}.`);
  }
  const assessment = await tx.db
    .insertInto('assessments')
    .values({
      id,
      seq,
      status: 'in_progress',
      is_sequential: toFlag(opening.isSequential ?? false),
      facts: toJson(opening.facts),
      time_limit: opening.timeLimit,
      plan_id: await enterPhase(tx, id, opening),
      revision: 0,
      started_at: tx.now,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  const drafts = opening.queuesTasks ? opening.seats.map((seat) => taskFor(assessment, seat)) : [];
  const taskIds = drafts.length > 0 ? await createTasks(tx, drafts) : [];
  for (const [position, seat] of opening.seats.entries()) {
    await addAssessor(tx, assessment, { ...seat, position, task_id: taskIds[position] ?? null });
  }
  const agents = opening.seats.map(({ agent }) => agent);
  await tx.emit({ type: 'assessment.started', data: { assessment_id: id, agents } });
  return requireAssessment(tx, id);
}

export async function addAssessor(
  tx: Tx,
  assessment: AssessmentRow,
  seat: WeightedAssessor & { position: number; task_id: string | null },
): Promise<void> {
  const deadline = tx.now + timeToBegin(assessment, seat);
  await tx.db
    .insertInto('assessors')
    .values({ ...seat, assessment_id: assessment.id, status: 'pending', deadline })
    .execute();
}

/** A task may wait its turn behind the others, as it does when there is only one worker. */
export function timeToBegin(assessment: AssessmentRow, { task_id }: { task_id: string | null }) {
  const { time_limit, facts } = assessment;
  return task_id ? Math.max(time_limit, SIZINGS[fromJson(facts).size].longest) : time_limit;
}

async function enterPhase(tx: Tx, id: string, { planId, queuesTasks }: Opening) {
  if (planId !== undefined) {
    return (await changePlan(tx, await requirePlan(tx, planId), { phase: PHASE })).id;
  }
  return queuesTasks
    ? (await insertPlan(tx, { title: `Assessment ${id}`, phase: PHASE })).id
    : null;
}

export function focusOf(agent: string): string {
  return roleOf(agent)?.focus ?? 'whatever falls to that role';
}

function taskFor(assessment: AssessmentRow, { agent }: WeightedAssessor): TaskDraft {
  const facts = describeFacts(fromJson(assessment.facts));
  const shape = {
    agent,
    score: 7,
    findings: { strengths: ['…'], weaknesses: ['…'], recommendations: ['…'] },
    details: { critical_issues: [{ description: '…', location: 'path:line' }] },
    effort: '…',
    risks: ['…'],
  };
  const paragraphs = [
    `Assess this repository as its ${agent}. Look at ${focusOf(agent)}. Change no files, and ` +
      'report only what you saw.',
    ['Baton measured:', ...facts.map(([label, value]) => `- ${label}: ${value}`)].join('\n'),
    'Score your area from 1 to 10: 8 or more is healthy, 6 needs improvements, 4 needs rework, ' +
      'and less is beyond repair. Each recommendation may become a task. The result has this shape:',
    JSON.stringify(shape),
    'Send it to submit_assessment_result or pipe it to `baton assess submit`, then complete this ' +
      'task. With neither of those, give it to complete_task as output.assessment.',
  ];
  return {
    title: `Assess the repository: ${agent}`,
    description: paragraphs.join('\n\n'),
    type: 'validation',
    priority: 'high',
    plan_id: assessment.plan_id ?? undefined,
    phase: PHASE,
    labels: [PHASE],
    context: { assessment_id: assessment.id },
  };
}

/**
 * The sequential format has no call to start with: its first result opens the assessment, and each
 * names the assessor to follow. Returns the step that does so, for the write that takes the result.
 */
export async function prepareSequence(ctx: Context, agent: string, next: string | undefined) {
  const agents = [agent, ...(next !== undefined && roleOf(next) ? [next] : [])];
  const known = await findAssessment(ctx.store);
  const facts = known && isOpen(known) ? undefined : await survey(ctx);
  return async (tx: Tx): Promise<void> => {
    const latest = await findAssessment(tx);
    if (facts && !(latest && isOpen(latest))) {
      const seats = weightedAssessors(agents);
      await openAssessment(tx, { seats, facts, timeLimit: DEFAULT_TIME_LIMIT, isSequential: true });
    }
    const assessment = await requireAssessment(tx);
    if (!assessment.is_sequential || !isOpen(assessment)) return;
    const newcomers = weightedAssessors(agents).filter(
      (seat) => !findByAgent(assessment.assessors, seat.agent),
    );
    for (const [index, seat] of newcomers.entries()) {
      const position = assessment.assessors.length + index;
      await addAssessor(tx, assessment, { ...seat, position, task_id: null });
    }
  };
}
