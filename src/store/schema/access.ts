import type { Migration } from './migration.ts';

export interface TokenRow {
  id: string;
  /** The SHA-256 of the secret, which is random and long enough to need no slow hash. */
  hash: string;
  /** The name that events record for calls made with it. */
  name: string;
  role: 'viewer' | 'agent' | 'admin';
  created_by: string;
  created_at: number;
  expires_at: number | null;
  last_used_at: number | null;
  revoked_at: number | null;
}

export interface AccessTables {
  tokens: TokenRow;
}

export const accessMigration: Migration = {
  name: 'access',
  statements: ({ key }) => [
    `create table tokens (
      id ${key} primary key,
      hash ${key} not null unique,
      name text not null,
      role text not null,
      created_by text not null,
      created_at bigint not null,
      expires_at bigint,
      last_used_at bigint,
      revoked_at bigint
    )`,
  ],
};
