import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';

export interface DecisionOption {
  option: string;
  description: string;
  pros?: string[] | undefined;
  cons?: string[] | undefined;
  recommendation?: boolean | undefined;
}

export interface DecisionImpact {
  blocked_agents?: string[] | undefined;
  timeline_impact_days?: number | undefined;
  cost_impact_usd?: number | undefined;
}

export interface DecisionRow {
  id: string;
  /** Which inbox heading it stands under: escalation, gate, spec_change, rollback, assessment. */
  kind: string;
  /** What raised it. The feature that did so acts on the answer. */
  topic: string;
  /** What it is about, in that feature's terms: a gate's name, a rollback's id. */
  subject: string | null;
  task_id: string | null;
  status: 'open' | 'resolved' | 'withdrawn';
  level: 'L1' | 'L2' | 'L3';
  severity: 'critical' | 'high' | 'medium';
  /** What sort of problem an escalation is: blocker, decision, resource, technical or scope. */
  escalation_type: string | null;
  summary: string;
  details: string;
  impact: Json<DecisionImpact> | null;
  options: Json<DecisionOption[]>;
  raised_by: string;
  raised_at: number;
  deadline: number | null;
  /** The option that applies by itself at `auto_resolve_at`. */
  default_option: string | null;
  auto_resolve_at: number | null;
  /** When an L1 that is still unanswered becomes an L2. */
  rises_at: number | null;
  chosen_option: string | null;
  answer: string | null;
  /** What the approval of a gate demands. */
  conditions: Json<string[]> | null;
  /** Why it was approved in spite of what stood in its way. */
  override: string | null;
  /** Whether the default option was applied because nobody answered. */
  automatic: Flag;
  resolved_by: string | null;
  resolved_at: number | null;
}

/** A gate that has no row has not been requested. */
export interface GateRow {
  name: string;
  title: string;
  status: 'verifying' | 'checks_failed' | 'pending' | 'approved' | 'rejected';
  /** What the requester wants the approver to know. */
  summary: string | null;
  requested_by: string;
  /** The checks that had to pass, as configured at the request. */
  required_checks: Json<string[]>;
  check_run_id: string | null;
  /** Holds who decided, when, and in what words. */
  decision_id: string | null;
  conditions: Json<string[]>;
  /** What stood in the way of an approval that was given all the same, and why it was. */
  override: Json<{ reason: string; obstacles: string[] }> | null;
}

export interface Notice {
  /** Such as `decision.raised`. */
  event: string;
  severity: DecisionRow['severity'];
  title: string;
  body: string;
  /** The id of what it is about. */
  subject: string;
}

export type Channel = 'command' | 'webhook';

export interface NotificationRow {
  id: string;
  status: 'pending' | 'sent' | 'failed';
  notice: Json<Notice>;
  /** A retry leaves these out. */
  sent_to: Json<Channel[]>;
  attempts: number;
  last_error: string | null;
  created_at: number;
  /** Null once there is nothing left to try. A sender moves it on, which keeps others off. */
  next_attempt_at: number | null;
}

export interface DecisionTables {
  decisions: DecisionRow;
  /** Which task was added to answer a question of which other. */
  clarifications: { task_id: string; requesting_task_id: string };
  gates: GateRow;
  notifications: NotificationRow;
}

export const decisionsMigration: Migration = {
  name: 'decisions',
  statements: ({ key }) => [
    `create table decisions (
      id ${key} primary key,
      kind text not null,
      topic text not null,
      subject ${key},
      task_id ${key},
      status text not null,
      level text not null,
      severity text not null,
      escalation_type text,
      summary text not null,
      details text not null,
      impact text,
      options text not null,
      raised_by text not null,
      raised_at bigint not null,
      deadline bigint,
      default_option text,
      auto_resolve_at bigint,
      rises_at bigint,
      chosen_option text,
      answer text,
      automatic integer not null default 0,
      resolved_by text,
      resolved_at bigint
    )`,
    'create index decisions_by_status on decisions (status, raised_at)',
    'create index decisions_by_task on decisions (task_id, resolved_at)',
    `create table clarifications (task_id ${key} primary key, requesting_task_id ${key} not null)`,
    'create index clarifications_by_requester on clarifications (requesting_task_id)',
    `create table gates (
      name ${key} primary key,
      title text not null,
      status text not null,
      summary text,
      requested_by text not null,
      required_checks text not null,
      check_run_id text,
      decision_id text,
      conditions text not null,
      override text
    )`,
    `create table notifications (
      id ${key} primary key,
      status text not null,
      notice text not null,
      sent_to text not null,
      attempts integer not null,
      last_error text,
      created_at bigint not null,
      next_attempt_at bigint
    )`,
    'create index notifications_due on notifications (next_attempt_at)',
  ],
};

export const decisionTermsMigration: Migration = {
  name: 'decision terms',
  statements: () => [
    'alter table decisions add column conditions text',
    'alter table decisions add column override text',
  ],
};
