import * as z from 'zod';
import { name } from '../../engine/fields.ts';
import { isoTime, isoTimeOrNull } from '../../kernel/clock.ts';
import { fromJson } from '../../store/json.ts';
import {
  ASSESSMENT_STATUSES,
  ASSESSOR_STATUSES,
  type AssessorRow,
  PROJECT_SIZES,
  RECOMMENDATIONS,
  type RepositoryFacts,
} from '../../store/schema/assessments.ts';
import { type Assessment, isAwaited, resultsOf } from './records.ts';
import { judge } from './scoring.ts';

export const assessmentId = name
  .optional()
  .meta({ description: 'Its id or number. Default: the latest.', unlisted: true });

export const assessorView = z.object({
  agent: z.string(),
  weight: z.number(),
  status: z.enum(ASSESSOR_STATUSES),
  score: z.number().nullable(),
  reason: z.string().nullable().describe('Why there is no result.'),
  task_id: z.string().nullable(),
  started_at: z.string().nullable(),
  ended_at: z.string().nullable(),
  deadline: z.string().nullable(),
});
export type AssessorView = z.output<typeof assessorView>;

export function viewAssessor(assessor: AssessorRow): AssessorView {
  const result = fromJson(assessor.result);
  return {
    agent: assessor.agent,
    weight: assessor.weight / 100,
    status: assessor.status,
    score: result && result.score / 100,
    reason: assessor.reason,
    task_id: assessor.task_id,
    started_at: isoTimeOrNull(assessor.started_at),
    ended_at: isoTimeOrNull(assessor.ended_at),
    deadline: isoTimeOrNull(assessor.deadline),
  };
}

export const completionView = z.object({
  assessment_id: z.string(),
  status: z.enum(ASSESSMENT_STATUSES),
  is_complete: z.boolean().describe('No assessor is awaited, though some may have no result.'),
  total: z.number(),
  completed: z.number(),
  pending: z.number(),
  in_progress: z.number(),
  failed: z.number(),
  timed_out: z.number(),
  decision_id: z.string().nullable().describe("The recommendation's place in the inbox."),
});

export function viewCompletion(assessment: Assessment): z.output<typeof completionView> {
  const { id, status, assessors, decision_id } = assessment;
  const count = (wanted: AssessorRow['status']) =>
    assessors.filter((assessor) => assessor.status === wanted).length;
  return {
    assessment_id: id,
    status,
    is_complete: !assessors.some(isAwaited),
    total: assessors.length,
    completed: count('complete'),
    pending: count('pending'),
    in_progress: count('in_progress'),
    failed: count('failed'),
    timed_out: count('timed_out'),
    decision_id,
  };
}

export const summaryView = completionView.extend({
  aggregated_score: z.number().nullable().describe('The weighted mean of those who finished.'),
  recommendation: z.enum(RECOMMENDATIONS).nullable(),
  rationale: z.string().nullable(),
  chosen: z.enum(RECOMMENDATIONS).nullable().describe('What a person approved.'),
  plan_id: z.string().nullable(),
  started_at: z.string(),
});
export type SummaryView = z.output<typeof summaryView>;

export function viewSummary(assessment: Assessment): SummaryView {
  const verdict = judge(resultsOf(assessment));
  return {
    ...viewCompletion(assessment),
    aggregated_score: verdict?.score ?? null,
    recommendation: verdict?.recommendation ?? null,
    rationale: verdict?.rationale ?? null,
    chosen: assessment.chosen,
    plan_id: assessment.plan_id,
    started_at: isoTime(assessment.started_at),
  };
}

export const factsView = z.object({
  commit: z.string().nullable(),
  size: z.enum(PROJECT_SIZES),
  lines: z.number().describe('Lines of source files that are not blank.'),
  source_files: z.number(),
  languages: z.array(z.object({ language: z.string(), files: z.number(), lines: z.number() })),
  folders: z.array(z.object({ folder: z.string(), lines: z.number() })),
  test_files: z.number(),
  test_lines: z.number(),
  ci: z.array(z.string()),
  manifests: z.array(z.object({ path: z.string(), dependencies: z.number().nullable() })),
  areas: z.array(z.enum(['frontend', 'backend', 'data'])),
}) satisfies z.ZodType<RepositoryFacts>;
