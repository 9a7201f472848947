import { closeSync, openSync, readSync, statSync } from 'node:fs';
import type { Context } from '../../engine/context.ts';
import { invalidArgument, messageOf, missing, refused } from '../../kernel/errors.ts';
import { openHandle } from '../../store/engines/sqlite-file.ts';
import { MIGRATIONS } from '../../store/schema/index.ts';
import { type DumpFile, damagedBackup, notABackup, readDump, readHeader } from './dump-file.ts';
import { withProgress } from './progress.ts';
import { InvalidRow, replaceRows } from './rows.ts';
import { copySqliteFile, withStoreAt } from './scratch.ts';

/**
 * Loads a backup into a SQLite file of its own, with the schema that it was made with. That proves it
 * whole before anything is replaced, and lets the usual migrations bring an old one up to date.
 * Returns the workspace that the backup names, if it names one.
 */
export async function stage(ctx: Context, path: string, name: string, scratch: string) {
  const start = startOf(path);
  if (start.toString('latin1').startsWith('SQLite format 3')) {
    stageSqliteFile(path, name, scratch);
    return null;
  }
  const file: DumpFile = { path, name, isCompressed: start.readUInt16BE() === 0x1f8b };
  const { schema_version: version, workspace, tables } = await readHeader(file);
  assertKnown(version, name);
  const pages = withProgress(ctx, 'Checking the backup', tables, readDump(file, tables));
  try {
    await withStoreAt(
      scratch,
      (store) => store.transact('exclusive', (tx) => replaceRows(tx, pages)),
      version,
    );
  } catch (error) {
    throw error instanceof InvalidRow ? damagedBackup(name, error.message) : error;
  }
  return workspace;
}

function startOf(path: string): Buffer {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw missing('FILE_NOT_FOUND', `${path} does not exist. Check the path.`, { path });
  if (!stats.isFile()) throw invalidArgument('path', `${path} is not a plain file. Name a backup.`);
  const start = Buffer.alloc(16);
  const descriptor = openSync(path, 'r');
  try {
    readSync(descriptor, start);
  } finally {
    closeSync(descriptor);
  }
  return start;
}

function stageSqliteFile(path: string, name: string, scratch: string): void {
  try {
    copySqliteFile(path, scratch);
  } catch (error) {
    throw damagedBackup(name, messageOf(error));
  }
  assertKnown(versionOf(scratch, name), name);
}

function versionOf(path: string, name: string): number {
  const handle = openHandle(path);
  try {
    // Other programs have a schema_version too, but not beside Baton's counters.
    const query =
      'select max(version) as version, (select count(*) from counters) from schema_version';
    return Number(handle.prepare(query).get()?.version);
  } catch {
    throw notABackup(name);
  } finally {
    handle.close();
  }
}

function assertKnown(version: number, name: string): void {
  if (version <= MIGRATIONS.length) return;
  const versions = `schema version ${version}, and this Baton knows up to ${MIGRATIONS.length}`;
  throw refused('SCHEMA_TOO_NEW', `${name} has ${versions}. Upgrade Baton, then restore it.`);
}
