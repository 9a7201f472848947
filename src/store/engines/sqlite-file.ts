import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  rmSync,
  statfsSync,
  statSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { DatabaseSync, DatabaseSyncInstance } from '@photostructure/sqlite';
import { type BatonError, codeOf, messageOf, unavailable } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import { VERSION_TABLE } from './engine.ts';

export type SqliteHandle = DatabaseSyncInstance;

/** Earlier releases can corrupt a write-ahead log that several processes share. */
const OLDEST_SAFE_SQLITE = [3, 51, 3];
/** `node:sqlite` prints an experimental warning before this release. */
const OLDEST_STABLE_NODE = [24, 15, 0];

function isAtLeast(version: string | undefined, minimum: number[]): boolean {
  const parts = (version ?? '0').split('.').map(Number);
  const difference = minimum.map((part, index) => (parts[index] ?? 0) - part).find(Boolean);
  return (difference ?? 0) >= 0;
}

/** The module that provides SQLite here. Both have the same interface. */
function sqliteModuleName(): string {
  const { node, sqlite } = process.versions;
  const isBuiltInFit = isAtLeast(sqlite, OLDEST_SAFE_SQLITE) && isAtLeast(node, OLDEST_STABLE_NODE);
  return isBuiltInFit ? 'node:sqlite' : '@photostructure/sqlite';
}

export function openHandle(path: string): SqliteHandle {
  const sqlite: { DatabaseSync: typeof DatabaseSync } = createRequire(import.meta.url)(
    sqliteModuleName(),
  );
  return new sqlite.DatabaseSync(path);
}

/**
 * Builds a new database aside and links it into place. No process ever sees it half made, so an
 * empty file can only be a damaged one, which SQLite by itself would take for a new database.
 */
export function ensureDatabaseFile(path: string, isBatonsOwnFile: boolean): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.size === 0 && isBatonsOwnFile) throw damaged(path, 'the file is empty');
  if (stats?.size === 0) initialise(path);
  if (stats) return;
  if (existsSync(`${path}-wal`) && !existsSync(path) && statSync(`${path}-wal`).size > 0) {
    throw damaged(path, `the file is gone, but its log ${path}-wal is still there`);
  }
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${randomId('new')}`;
  try {
    initialise(draft);
    placeUnlessPresent(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

function initialise(path: string): void {
  const handle = openHandle(path);
  try {
    handle.exec('pragma busy_timeout = 5000');
    handle.exec(VERSION_TABLE);
    // Where the file system cannot share memory, this leaves the rollback journal: slower, as safe.
    handle.exec('pragma journal_mode = wal');
  } finally {
    handle.close();
  }
}

function placeUnlessPresent(draft: string, path: string): void {
  try {
    linkSync(draft, path);
  } catch (error) {
    const lacksHardLinks = codeOf(error) !== 'EEXIST' && !existsSync(path);
    if (lacksHardLinks) copyFileSync(draft, path, constants.COPYFILE_EXCL);
  }
}

const RESULT = { busy: 5, readOnly: 8, io: 10, corrupt: 11, full: 13, cannotOpen: 14, foreign: 26 };

function resultCode(error: unknown): number | undefined {
  if (!(error instanceof Error && 'errcode' in error)) return undefined;
  return Number(error.errcode) & 0xff;
}

export function isBusy(error: unknown): boolean {
  return resultCode(error) === RESULT.busy;
}

/** Turns a fault of the file or the disk into an error with a remedy; passes on anything else. */
export function explainSqliteError(error: unknown, path: string): unknown {
  const result = resultCode(error);
  // When it opens a database on a full disk, SQLite reports only an I/O error.
  const code = result === RESULT.io && isDiskFull(path) ? RESULT.full : (result ?? codeOf(error));
  const reason = messageOf(error);
  switch (code) {
    case RESULT.corrupt:
    case RESULT.foreign:
      return damaged(path, reason);
    case RESULT.busy:
      return stayedBusy(path);
    case RESULT.full:
    case 'ENOSPC':
      return unavailable('DISK_FULL', `The disk that holds ${path} is full. Free space and retry.`);
    case RESULT.io:
    case RESULT.readOnly:
    case RESULT.cannotOpen:
    case 'EACCES':
    case 'EEXIST':
    case 'ENOTDIR':
    case 'EPERM':
    case 'EROFS':
      return unavailable(
        'DATABASE_UNWRITABLE',
        `Baton cannot write ${path} (${reason}). Make that folder writable and check its disk. ` +
          "In a sandbox that protects .git, use Baton's MCP tools instead of the command line.",
      );
    default:
      return error;
  }
}

function isDiskFull(path: string): boolean {
  try {
    return statfsSync(dirname(path)).bavail === 0;
  } catch {
    return false;
  }
}

export function stayedBusy(path: string): BatonError {
  return unavailable(
    'DATABASE_BUSY',
    `Another writer has held ${path} for a minute. Resume or end that process, then retry.`,
  );
}

function damaged(path: string, reason: string): BatonError {
  return unavailable(
    'DATABASE_DAMAGED',
    `${path} is damaged (${reason}). Baton has left it as it is. Restore a backup, or move it ` +
      'and its -wal file aside to start with an empty queue.',
    { path },
  );
}
