import type { Context, Tx } from '../../engine/context.ts';
import { findAssessment, isOpen, requireAssessment } from './records.ts';
import { findByAgent, roleOf, weightedAssessors } from './roles.ts';
import { addAssessor, DEFAULT_TIME_LIMIT, openAssessment, survey } from './starting.ts';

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
