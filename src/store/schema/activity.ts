import type { Migration } from './migration.ts';

/** Something from a hook that has been acted on, and must not be again. */
interface HookReceiptsTable {
  key: string;
  expires_at: number;
}

export interface ActivityTables {
  hook_receipts: HookReceiptsTable;
}

export const activityMigration: Migration = {
  name: 'activity',
  statements: ({ key }) => [
    `create table hook_receipts (key ${key} primary key, expires_at bigint not null)`,
    'create index hook_receipts_by_expiry on hook_receipts (expires_at)',
  ],
};
