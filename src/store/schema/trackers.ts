import type { Json } from '../json.ts';
import type { Migration } from './migration.ts';

/** A list of tasks elsewhere, within which ids are unique: a file, or one tag of a file. */
export interface ImportSourceRow {
  id: string;
  format: string;
  /** The name that the source gives itself, if it has one. */
  name: string | null;
  /** From the top of the worktree, if it was a file. */
  path: string | null;
  plan_id: string | null;
}

/** A task as its source last had it, which tells a change there from a change in Baton. */
export interface ImportedState {
  /** Each field's value, or its hash if it is long. */
  fields: Record<string, string>;
  labels: string[];
  after: string[];
  parent: string | null;
  status: string;
}

export interface ImportedTaskRow {
  source_id: string;
  external_id: string;
  task_id: string;
  state: Json<ImportedState>;
}

export interface TrackerTables {
  import_sources: ImportSourceRow;
  imported_tasks: ImportedTaskRow;
}

export const trackersMigration: Migration = {
  name: 'trackers',
  statements: ({ key }) => [
    `create table import_sources (
      id ${key} primary key,
      format text not null,
      name text,
      path text,
      plan_id ${key}
    )`,
    `create table imported_tasks (
      source_id ${key} not null,
      external_id ${key} not null,
      task_id ${key} not null,
      state text not null,
      primary key (source_id, external_id)
    )`,
  ],
};
