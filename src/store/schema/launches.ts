import type { Generated } from 'kysely';
import type { WorkerRole } from '../../kernel/settings/runner.ts';
import type { Flag } from '../json.ts';
import type { Migration } from './migration.ts';
import type { ProcessColumns } from './runner.ts';

/** One start of an agent by a runner, and the checks that followed it. */
export interface LaunchRow extends ProcessColumns {
  id: string;
  seq: number;
  run_id: string;
  role: WorkerRole;
  task_id: string | null;
  plan_id: string | null;
  /** Only a worker holds one. */
  claim_id: string | null;
  worker_id: string;
  vendor: string;
  worktree: string;
  /** Baton's folder in the runner's clone, where the transcript is. */
  state_dir: string;
  /** The file of raw output. */
  log: string;
  /** What its files take on disk once it has ended. Null after they have been deleted. */
  kept_bytes: number | null;
  /** The client's id for the conversation, if the client can resume it. */
  conversation: string | null;
  is_resumed: Flag;
  /** What the conversation has cost, over this launch and those that it continues. */
  conversation_cost_usd: number | null;
  /** The last thing that the agent did, for readers on other machines. */
  activity: string | null;
  /** Who has asked for the agent to be stopped. */
  stopped_by: string | null;
  /** One sentence on how it ended. */
  outcome: string | null;
  started_at: number;
  /** Its runner renews this. A launch that passes it has lost its runner. */
  expires_at: number;
  ended_at: number | null;
}

export const MESSAGE_ROUTES = ['conversation', 'launch', 'hook', 'call'] as const;

/** What a person said to whoever works on a task. */
export interface MessageRow {
  id: number;
  task_id: string;
  text: string;
  sent_by: string;
  sent_at: number;
  delivered_at: number | null;
  delivered_to: string | null;
  delivered_by: (typeof MESSAGE_ROUTES)[number] | null;
}

export interface LaunchTables {
  launches: Omit<LaunchRow, 'seq'> & { seq: Generated<number> };
  messages: Omit<MessageRow, 'id'> & { id: Generated<number> };
}

export const launchesMigration: Migration = {
  name: 'launches',
  statements: ({ key, serial }) => [
    `create table launches (
      seq ${serial},
      id ${key} not null unique,
      run_id ${key} not null,
      role text not null,
      task_id ${key},
      plan_id ${key},
      claim_id ${key},
      worker_id text not null,
      vendor text not null,
      host text not null,
      pid integer not null,
      worktree text not null,
      state_dir text not null,
      log text not null,
      kept_bytes bigint,
      conversation text,
      is_resumed integer not null,
      conversation_cost_usd double precision,
      activity text,
      stopped_by text,
      outcome text,
      started_at bigint not null,
      expires_at bigint not null,
      ended_at bigint
    )`,
    'create index launches_by_task on launches (task_id, seq)',
    'create index launches_by_run on launches (run_id, seq)',
    'create index launches_open on launches (seq) where ended_at is null',
    `create table messages (
      id ${serial},
      task_id ${key} not null,
      sent_by text not null,
      sent_at bigint not null,
      delivered_at bigint,
      delivered_to text,
      delivered_by text,
      text text not null
    )`,
    'create index messages_by_task on messages (task_id, id)',
    'create index messages_waiting on messages (task_id) where delivered_at is null',
  ],
};
