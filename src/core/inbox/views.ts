import * as z from 'zod';
import { isoTime, isoTimeOrNull } from '../../kernel/clock.ts';
import { fromJson } from '../../store/json.ts';
import type { DecisionRow } from '../../store/schema/decisions.ts';

export const DECISION_KINDS = [
  'escalation',
  'gate',
  'spec_change',
  'rollback',
  'assessment',
  'review',
  'plan',
] as const;
const DECISION_STATUSES = ['open', 'resolved', 'withdrawn'] as const;
export const LEVELS = ['L1', 'L2', 'L3'] as const;

/** The topic of escalations that agents raise, as opposed to Baton. */
export const QUESTION = 'question';

/** Most urgent first. */
export const SEVERITIES = ['critical', 'high', 'medium'] as const;

export const decisionOption = z.object({
  option: z.string().trim().min(1).max(100).describe('A short name to answer with, such as A.'),
  description: z.string().trim().min(1),
  pros: z.array(z.string()).optional(),
  cons: z.array(z.string()).optional(),
  recommendation: z.boolean().optional().describe('True for the one that the asker would choose.'),
});

export const decisionImpact = z.object({
  blocked_agents: z.array(z.string()).optional(),
  timeline_impact_days: z.number().optional(),
  cost_impact_usd: z.number().optional(),
});

export const decisionOutcome = z.object({
  option: z.string().nullable(),
  answer: z.string().nullable().describe('Free text: the whole answer, or a note on the option.'),
  conditions: z.array(z.string()).optional().describe('What the approval of a gate demands.'),
  override: z.string().optional().describe('Why it was approved in spite of obstacles.'),
  by: z.string(),
  at: z.string(),
  automatic: z.boolean().describe('Nobody answered, so the default option was applied.'),
});

export const decisionView = z.object({
  decision_id: z.string(),
  kind: z.string().describe(`One of ${DECISION_KINDS.join(', ')}.`),
  topic: z.string().describe('What raised it. An agent raised a `question`.'),
  subject: z.string().nullable().describe("What it is about, such as a gate's name."),
  status: z.enum(DECISION_STATUSES),
  level: z.enum(LEVELS),
  severity: z.enum(SEVERITIES),
  type: z.string().nullable(),
  task_id: z.string().nullable(),
  summary: z.string(),
  details: z.string(),
  impact: decisionImpact.nullable(),
  options: z.array(decisionOption),
  raised_by: z.string(),
  raised_at: z.string(),
  deadline: z.string().nullable(),
  rises_at: z.string().nullable().describe('When an unanswered L1 becomes an L2.'),
  auto_resolution: z.object({
    enabled: z.boolean(),
    default_option: z.string().nullable(),
    at: z.string().nullable(),
  }),
  outcome: decisionOutcome.nullable(),
});
export type DecisionView = z.output<typeof decisionView>;

export function viewDecision(row: DecisionRow): DecisionView {
  const { kind, topic, subject, status, level, severity, task_id, summary, details, raised_by } =
    row;
  return {
    decision_id: row.id,
    kind,
    topic,
    subject,
    status,
    level,
    severity,
    type: row.escalation_type,
    task_id,
    summary,
    details,
    impact: fromJson(row.impact),
    options: fromJson(row.options),
    raised_by,
    raised_at: isoTime(row.raised_at),
    deadline: isoTimeOrNull(row.deadline),
    rises_at: isoTimeOrNull(row.rises_at),
    auto_resolution: {
      enabled: row.auto_resolve_at !== null,
      default_option: row.default_option,
      at: isoTimeOrNull(row.auto_resolve_at),
    },
    outcome: viewOutcome(row),
  };
}

function viewOutcome(row: DecisionRow): DecisionView['outcome'] {
  if (row.resolved_at === null || row.resolved_by === null) return null;
  const conditions = fromJson(row.conditions) ?? [];
  return {
    option: row.chosen_option,
    answer: row.answer,
    ...(conditions.length > 0 && { conditions }),
    ...(row.override !== null && { override: row.override }),
    by: row.resolved_by,
    at: isoTime(row.resolved_at),
    automatic: row.automatic === 1,
  };
}

/** What was decided, by whom and when, in a sentence or two. */
export function describeOutcome({ status, options, outcome }: DecisionView): string {
  if (!outcome) return 'It has no answer yet.';
  const { option, answer, by, at, automatic } = outcome;
  if (status === 'withdrawn') return `It was withdrawn at ${at}: ${answer}`;
  if (option === null) return `${by} answered at ${at}: "${answer}"`;
  const meaning = options.find((candidate) => candidate.option === option)?.description;
  const choice = meaning ? `${option} (${meaning.replace(/\.$/, '')})` : option;
  if (automatic) return `Nobody answered, so the default applied at ${at}: ${choice}.`;
  return [
    `${by} chose ${choice} at ${at}${answer ? `: "${answer}"` : '.'}`,
    ...(outcome.conditions ?? []).map((condition) => `On condition: "${condition}"`),
    ...(outcome.override ? [`In spite of obstacles, because: "${outcome.override}"`] : []),
  ].join(' ');
}
