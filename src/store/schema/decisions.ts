import type { Json } from '../json.ts';
import type { Migration } from './migration.ts';

export interface DecisionOption {
  option: string;
  description: string;
  pros?: string[] | undefined;
  cons?: string[] | undefined;
  recommendation?: boolean | undefined;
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
  summary: string;
  details: string;
  options: Json<DecisionOption[]>;
  raised_by: string;
  raised_at: number;
  deadline: number | null;
  /** The option that applies by itself at `auto_resolve_at`. */
  default_option: string | null;
  auto_resolve_at: number | null;
  chosen_option: string | null;
  answer: string | null;
  resolved_by: string | null;
  resolved_at: number | null;
}

export interface DecisionTables {
  decisions: DecisionRow;
}

export const decisionsMigration: Migration = {
  name: 'decisions',
  statements: ({ key }) => [
    `create table decisions (
      id ${key} primary key,
      kind text not null,
      topic text not null,
      subject text,
      task_id ${key},
      status text not null,
      level text not null,
      severity text not null,
      summary text not null,
      details text not null,
      options text not null,
      raised_by text not null,
      raised_at bigint not null,
      deadline bigint,
      default_option text,
      auto_resolve_at bigint,
      chosen_option text,
      answer text,
      resolved_by text,
      resolved_at bigint
    )`,
    'create index decisions_by_status on decisions (status, raised_at)',
    'create index decisions_by_task on decisions (task_id) where task_id is not null',
  ],
};
