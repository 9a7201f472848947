import * as z from 'zod';
import { PRIORITIES } from '../../../core/tasks/api.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { byOffset, pageArguments, pageFields, readPage } from '../../../engine/paging.ts';
import { fromJson } from '../../../store/json.ts';
import { DOCUMENT_STATES, readDocumentStates } from '../documents/files.ts';
import { debtOf, mergeFindings } from '../findings.ts';
import { checkQualityGate, qualityGate } from '../quality-gate.ts';
import {
  assessmentsIn,
  isAwaited,
  missingFrom,
  requireAssessment,
  resultsOf,
  withAssessors,
} from '../records.ts';
import { BANDS, sectionsOf } from '../scoring.ts';
import {
  assessmentId,
  assessorView,
  completionView,
  factsView,
  summaryView,
  viewAssessor,
  viewCompletion,
  viewSummary,
} from '../views.ts';

const reading = {
  role: 'viewer',
  tool: 'all',
  input: z.object({ assessment_id: assessmentId }),
} as const;

export const checkAssessmentCompletion = defineOperation({
  ...reading,
  name: 'check_assessment_completion',
  description: 'Whether every assessor has ended, with counts.',
  output: completionView,
  handler: async (ctx, { assessment_id }) =>
    viewCompletion(await requireAssessment(ctx.store, assessment_id)),
});

export const getPendingAssessments = defineOperation({
  ...reading,
  name: 'get_pending_assessments',
  description: 'The assessors that are still awaited.',
  output: z.object({
    assessment_id: z.string(),
    total: z.number(),
    pending: z.array(assessorView),
  }),
  async handler(ctx, { assessment_id }) {
    const { id, assessors } = await requireAssessment(ctx.store, assessment_id);
    const pending = assessors.filter(isAwaited).map(viewAssessor);
    return { assessment_id: id, total: pending.length, pending };
  },
});

const texts = z.array(z.string());

export const getAggregatedAssessment = defineOperation({
  ...reading,
  name: 'get_aggregated_assessment',
  description: 'The weighted score, the recommendation and the merged findings so far.',
  output: summaryView.extend({
    next_phase: z.string().nullable(),
    is_partial: z.boolean(),
    missing: z.array(assessorView.pick({ agent: true, status: true, reason: true })),
    scores_by_section: z.record(z.string(), z.number()),
    combined_findings: z.object({ strengths: texts, weaknesses: texts, recommendations: texts }),
    critical_issues: z.array(
      z.object({
        description: z.string(),
        severity: z.enum(PRIORITIES),
        locations: texts,
        raised_by: texts,
      }),
    ),
    risks: texts,
    effort: z.record(z.string(), z.string()).describe('By assessor.'),
  }),
  async handler(ctx, { assessment_id }) {
    const assessment = await requireAssessment(ctx.store, assessment_id);
    const summary = viewSummary(assessment);
    const results = resultsOf(assessment);
    const missing = missingFrom(assessment);
    const merged = (kind: 'strengths' | 'weaknesses' | 'recommendations' | 'risks') =>
      mergeFindings(results, kind).map(({ text }) => text);
    const course = summary.chosen ?? summary.recommendation;
    const grave = debtOf(results).filter(
      ({ kinds, priority }) => kinds.includes('issues') || priority === 'critical',
    );
    return {
      ...summary,
      next_phase: course && BANDS[course].nextPhase,
      is_partial: missing.length > 0,
      missing,
      scores_by_section: Object.fromEntries(
        sectionsOf(results).map(({ section, score }) => [section, score]),
      ),
      combined_findings: {
        strengths: merged('strengths'),
        weaknesses: merged('weaknesses'),
        recommendations: merged('recommendations'),
      },
      critical_issues: grave.map(({ text, priority, locations, agents }) => ({
        description: text,
        severity: priority,
        locations,
        raised_by: agents,
      })),
      risks: merged('risks'),
      effort: Object.fromEntries(
        results.flatMap(({ agent, effort }) => (effort === null ? [] : [[agent, effort]])),
      ),
    };
  },
});

export const getAssessmentStatus = defineOperation({
  ...reading,
  name: 'get_assessment_status',
  description: "Each assessor's state, the measured facts, the documents and the quality gate.",
  output: summaryView.extend({
    assessors: z.array(assessorView),
    facts: factsView,
    documents: z.array(z.object({ path: z.string(), state: z.enum(DOCUMENT_STATES) })),
    quality_gate: qualityGate,
  }),
  async handler(ctx, { assessment_id }) {
    const assessment = await requireAssessment(ctx.store, assessment_id);
    const documents = await readDocumentStates(ctx, assessment);
    return {
      ...viewSummary(assessment),
      assessors: assessment.assessors.map(viewAssessor),
      facts: fromJson(assessment.facts),
      documents: Object.values(documents),
      quality_gate: checkQualityGate(assessment, documents),
    };
  },
});

export const listAssessments = defineOperation({
  name: 'list_assessments',
  description: 'List the assessments, the latest first.',
  role: 'viewer',
  input: z.object(pageArguments),
  output: z.object({ ...pageFields, assessments: z.array(summaryView) }),
  async handler(ctx, page) {
    const assessments = byOffset(assessmentsIn(ctx.store));
    const { total, items, next_cursor } = await readPage(ctx, page, assessments, async (row) =>
      viewSummary(await withAssessors(ctx.store, row)),
    );
    return { total, assessments: items, next_cursor };
  },
});
