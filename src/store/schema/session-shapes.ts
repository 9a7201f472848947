import * as z from 'zod';

const texts = z.array(z.string());

const counters = z.object({
  steps_completed: z.number(),
  steps_attempted: z.number(),
  files_read: z.number(),
  files_modified: z.number(),
  tool_call_count: z.number(),
  tool_retries: z.number(),
  blockers_hit: z.number(),
  scope_escalations: z.number(),
  unsolicited_context_reads: z.number(),
});

export const counter = counters.keyof();
export type Counter = z.output<typeof counter>;

export const handoffStats = counters.extend({
  duration_category: z.enum(['quick', 'moderate', 'extended']),
});
/** What Baton counted in one session. */
export type HandoffStats = z.output<typeof handoffStats>;

/** An agent may report any of the counters, and is held only to those. */
export const reportedStats = handoffStats.partial();
export type ReportedStats = z.output<typeof reportedStats>;

const statsDiscrepancy = z.object({
  metric: z.string(),
  expected: z.number().describe('What Baton counted.'),
  actual: z.number().describe('What the agent reported.'),
});
export type StatsDiscrepancy = z.output<typeof statsDiscrepancy>;

export const statsValidation = z.object({
  matches: z.boolean(),
  discrepancies: z.array(statsDiscrepancy),
  mcp_tracked: handoffStats,
  agent_reported: reportedStats,
});
export type StatsValidationResult = z.output<typeof statsValidation>;

export const finding = z.object({
  kind: z.enum(['files_not_changed', 'files_not_reported', 'checks_not_passed']),
  task_id: z.string().nullable(),
  subjects: texts.describe('The files or checks in question.'),
  message: z.string(),
});
/** A place where an agent's account of its work differs from what git or the checks showed. */
export type SessionFinding = z.output<typeof finding>;

export const sessionHandoff = z.object({
  from_agent: z.string(),
  to_agent: z.string(),
  reason: z.string(),
  data: z.record(z.string(), z.unknown()),
  at: z.string(),
});
export type SessionHandoff = z.output<typeof sessionHandoff>;

const unobserved = z
  .array(counter)
  .optional()
  .describe('Counters that nothing was in a position to increment. Their 0 is no measurement.');

export const incidentReport = z.object({
  plan_id: z.string().describe('Empty for work outside any plan.'),
  task_id: z.string().optional().describe('The failed task that a queue worker took up.'),
  session_id: z.string(),
  agent_type: z.string(),
  timestamp: z.string(),
  trigger_reason: z.string(),
  root_cause_analysis: z.string(),
  blocked_steps: texts,
  resolution_actions: texts,
  stats_snapshot: handoffStats,
  unobserved,
  recommendations: texts,
});
/** What a Revisionist met and what it did about it. */
export type IncidentReport = z.output<typeof incidentReport>;

export const difficultyProfile = z.object({
  plan_id: z.string(),
  total_sessions: z.number(),
  aggregated_stats: handoffStats,
  unobserved,
  complexity_score: z.number(),
  common_blockers: texts,
  skill_gaps_identified: texts,
  created_at: z.string(),
});
/** How hard a plan turned out to be. */
export type DifficultyProfile = z.output<typeof difficultyProfile>;
