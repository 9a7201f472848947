import type { Flag, Json } from '../json.ts';
import type { Migration } from './migration.ts';

export const SPEC_TYPES = ['openapi', 'prisma', 'json_schema', 'zod', 'markdown'] as const;
export type SpecType = (typeof SPEC_TYPES)[number];

export interface SpecRow {
  name: string;
  type: SpecType;
  /** The main file, from the top of the repository. */
  path: string;
  /** The version in force. */
  version: number;
  /** A hash for each of that version's files, so that telling a change needs none of their text. */
  hashes: Json<Record<string, string>>;
  locked: Flag;
}

export interface SpecVersionRow extends Omit<SpecRow, 'locked'> {
  status: 'accepted' | 'proposed' | 'rejected' | 'withdrawn';
  reason: string | null;
  author: string;
  created_at: number;
  /** For a revision of a locked spec. */
  decision_id: string | null;
  /** The text of the main file, and of each that it refers to. */
  files: Json<Record<string, string>>;
}

export interface SpecTables {
  specs: SpecRow;
  spec_versions: SpecVersionRow;
}

export const specsMigration: Migration = {
  name: 'specs',
  statements: ({ key }) => [
    `create table specs (
      name ${key} primary key,
      type text not null,
      path text not null,
      version integer not null,
      hashes text not null,
      locked integer not null
    )`,
    `create table spec_versions (
      name ${key} not null,
      version integer not null,
      type text not null,
      path text not null,
      hashes text not null,
      status text not null,
      reason text,
      author text not null,
      created_at bigint not null,
      decision_id text,
      files text not null,
      primary key (name, version)
    )`,
  ],
};
