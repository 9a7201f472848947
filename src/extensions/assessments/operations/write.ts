import * as z from 'zod';
import type { Context } from '../../../engine/context.ts';
import type { DomainEvent } from '../../../engine/events.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { refused } from '../../../kernel/errors.ts';
import { writeDocuments } from '../documents/files.ts';
import { describeMissing, requireAssessment, resultsOf } from '../records.ts';
import { assessmentId } from '../views.ts';

export const writeAssessmentDocuments = defineOperation({
  name: 'write_assessment_documents',
  description: "Write an assessment's four documents from the results that it has.",
  role: 'admin',
  input: z.object({
    assessment_id: assessmentId,
    force: z.boolean().optional().describe('Also replace files that somebody has edited.'),
  }),
  output: z.object({
    assessment_id: z.string(),
    written: z.array(z.string()),
    kept: z.array(z.string()).describe('Left as they were, because somebody has edited them.'),
  }),
  async handler(ctx, { assessment_id, force }) {
    const assessment = await requireAssessment(ctx.store, assessment_id);
    if (resultsOf(assessment).length === 0) {
      const lack = `${assessment.id} has no result from ${describeMissing(assessment)}`;
      throw refused('NO_RESULTS', `${lack}, so there is nothing to write yet.`);
    }
    return { assessment_id: assessment.id, ...(await writeDocuments(ctx, assessment, { force })) };
  },
});

export async function refreshDocuments(
  ctx: Context,
  { actor, data }: DomainEvent<'assessment.concluded' | 'assessment.decided'>,
): Promise<void> {
  // A time-out is noticed by whichever call comes next, and one that reads must change no file.
  if (actor === 'baton') return;
  const assessment = await requireAssessment(ctx.store, data.assessment_id);
  if (resultsOf(assessment).length === 0) return;
  await ctx.attempt('Writing the documents', () => writeDocuments(ctx, assessment));
}
