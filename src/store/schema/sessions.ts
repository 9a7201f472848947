import type { Migration } from './migration.ts';

export interface SessionRow {
  id: string;
  agent_type: string;
  worker_id: string | null;
  started_at: number;
  ended_at: number | null;
}

export interface SessionTables {
  sessions: SessionRow;
}

export const sessionsMigration: Migration = {
  name: 'sessions',
  statements: ({ key }) => [
    `create table sessions (
      id ${key} primary key,
      agent_type text not null,
      worker_id ${key},
      started_at bigint not null,
      ended_at bigint
    )`,
  ],
};
