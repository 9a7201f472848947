import type { Json } from '../json.ts';
import type { Migration } from './migration.ts';

export const HANDOFF_STATUSES = ['complete', 'partial', 'blocked', 'failed'] as const;
export type HandoffStatus = (typeof HANDOFF_STATUSES)[number];

export interface HandoffRow {
  id: string;
  /** Order of arrival. */
  seq: number;
  /** Equal for a repeat: a hash of the sender's idempotency key, else of the whole document. */
  fingerprint: string;
  session_id: string | null;
  task_id: string | null;
  plan_id: string | null;
  agent: string;
  next_agent: string;
  /** `agent` and `next_agent` with case and punctuation folded, for matching. */
  sender: string;
  receiver: string;
  next_action: string;
  status: HandoffStatus;
  phase: string;
  /** The escalation that a blocked or failed handoff raised. */
  decision_id: string | null;
  document: Json<Record<string, unknown>>;
  created_at: number;
}

/** An invalid handoff that its sender has yet to correct. */
interface RejectionRow {
  id: string;
  /** Null when the document did not say whose it was. */
  sender: string | null;
  actor: string;
  attempt: number;
  /** What was wrong and what was sent, for the person who is asked after the last attempt. */
  account: string;
  at: number;
}

export interface SessionLogRow {
  session_id: string;
  /** From the top of the session's worktree. Null until the log has been written. */
  path: string | null;
  /** The machine that has the worktree, for as long as the log is still to be written there. */
  owed_on: string | null;
}

export interface HandoffTables {
  handoffs: HandoffRow;
  handoff_rejections: RejectionRow;
  session_logs: SessionLogRow;
}

export const handoffsMigration: Migration = {
  name: 'handoffs',
  statements: ({ key }) => [
    `create table handoffs (
      id ${key} primary key,
      seq bigint not null unique,
      fingerprint ${key} not null unique,
      session_id ${key},
      task_id ${key},
      plan_id ${key},
      agent text not null,
      next_agent text not null,
      sender ${key} not null,
      receiver ${key} not null,
      next_action text not null,
      status text not null,
      phase text not null,
      decision_id ${key},
      document text not null,
      created_at bigint not null
    )`,
    'create index handoffs_by_task on handoffs (task_id, seq)',
    'create index handoffs_by_session on handoffs (session_id, seq)',
    'create index handoffs_by_plan on handoffs (plan_id, seq)',
    'create index handoffs_by_sender on handoffs (sender, seq)',
    'create index handoffs_by_receiver on handoffs (receiver, seq)',
    `create table handoff_rejections (
      id ${key} primary key,
      sender ${key},
      actor text not null,
      attempt integer not null,
      account text not null,
      at bigint not null
    )`,
    `create table session_logs (session_id ${key} primary key, path text, owed_on ${key})`,
    'create index session_logs_owed on session_logs (owed_on) where owed_on is not null',
  ],
};
