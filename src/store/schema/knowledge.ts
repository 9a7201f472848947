import type { Json } from '../json.ts';
import type { Migration } from './migration.ts';

export const FILE_KINDS = ['memory', 'log', 'branch_handoff', 'archive'] as const;
export const RECORD_KINDS = ['task', 'plan', 'handoff', 'decision', 'report'] as const;
export const SEARCH_KINDS = [...FILE_KINDS, ...RECORD_KINDS] as const;
export type FileKind = (typeof FILE_KINDS)[number];
export type RecordKind = (typeof RECORD_KINDS)[number];
export type SearchKind = FileKind | RecordKind;

/** One version of one thing that can be found. Worktrees that have the same file share it. */
interface Version {
  kind: SearchKind;
  /** A record's id, a memory's slug, or another file's path. */
  ref: string;
  /** A hash of its text. */
  version: string;
}

/** A long document is cut into passages, which are ranked apart. */
export interface PassageRow extends Version {
  id: number;
  line: number;
  title: string;
  body: string;
}

/** Which version of a file one worktree has. */
interface IndexedFileRow extends Version {
  place: string;
  path: string;
  stamp: string;
}

/** How far the index has got with one kind, in one worktree or (with no place) in the database. */
export interface MarkRow {
  place: string;
  kind: SearchKind;
  /** The last event that was seen, or a fingerprint of the files. */
  value: string;
  /** Where files are too many to look at each time, the paths that the fingerprint covers. */
  watched: Json<string[]>;
}

/** All of these are derived: without its marks, the index checks itself against everything again. */
export interface KnowledgeTables {
  search_passages: PassageRow;
  search_files: IndexedFileRow;
  search_marks: MarkRow;
}

const FTS5 = `using fts5(kind, name, body,
  content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 0')`;

/** Memories also have an index to themselves, so that a brief's cost ignores the size of the rest. */
const WORD_INDEXES = {
  sqlite: [
    `create virtual table search_words ${FTS5}`,
    `create virtual table search_memory_words ${FTS5}`,
  ],
  postgres: ['search_words', 'search_memory_words'].flatMap((table) => [
    `create table ${table} (
      id bigint primary key,
      kind text not null,
      length integer not null,
      name tsvector not null,
      words tsvector not null
    )`,
    `create index on ${table} using gin (name, words) with (gin_pending_list_limit = 128)`,
  ]),
};

export const knowledgeMigration: Migration = {
  name: 'knowledge',
  statements: ({ kind, key, serial }) => [
    `create table search_passages (
      id ${serial},
      kind ${key} not null,
      ref ${key} not null,
      version ${key} not null,
      line integer not null,
      title text not null,
      body text not null
    )`,
    'create index search_passages_by_ref on search_passages (kind, ref, version)',
    `create table search_files (
      kind ${key} not null,
      ref ${key} not null,
      place ${key} not null,
      version ${key} not null,
      path text not null,
      stamp text not null,
      primary key (kind, ref, place)
    )`,
    'create index search_files_by_place on search_files (place, kind)',
    `create table search_marks (
      place ${key} not null,
      kind ${key} not null,
      value text not null,
      watched text not null,
      primary key (place, kind)
    )`,
    ...WORD_INDEXES[kind],
  ],
};
