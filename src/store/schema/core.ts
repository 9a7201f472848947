import type { Generated } from 'kysely';
import type { Json } from '../json.ts';
import type { Migration } from './migration.ts';

export interface EventsTable {
  id: Generated<number>;
  at: number;
  type: string;
  task_id: string | null;
  session_id: string | null;
  actor: string;
  data: Json<Record<string, unknown>>;
}

export interface CoreTables {
  schema_version: { version: number };
  /** Single facts about the workspace, such as its id. */
  facts: { name: string; value: string };
  counters: { name: string; value: number };
  events: EventsTable;
}

export const coreMigration: Migration = {
  name: 'core',
  statements: ({ key, serial }) => [
    `create table facts (name ${key} primary key, value text not null)`,
    `create table counters (name ${key} primary key, value bigint not null)`,
    `create table events (
      id ${serial},
      at bigint not null,
      type ${key} not null,
      task_id ${key},
      session_id ${key},
      actor text not null,
      data text not null
    )`,
    'create index events_by_task on events (task_id, id) where task_id is not null',
    'create index events_by_session on events (session_id, id) where session_id is not null',
    'create index events_by_type on events (type, id)',
  ],
};
