import type { Migration } from './migration.ts';

export const taskVersionsMigration: Migration = {
  name: 'task versions',
  statements: () => [
    'alter table tasks add column asked_version integer not null default 1',
    'alter table claims add column task_version integer not null default 1',
  ],
};
