import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { openHub } from '../../src/index.ts';
import { newRepository } from './repository.ts';

export const DATABASE_FILE = '.git/baton/hub.db';

let migrated: Promise<Buffer> | undefined;

/** Puts down the SQLite file that a first call would make. Migrating is half of a short test. */
export async function placeEmptyDatabase(path: string) {
  migrated ??= migrateOnce();
  const content = await migrated;
  // Another hub of the same project may have been opened meanwhile.
  if (mkdirSync(dirname(path), { recursive: true })) writeFileSync(path, content);
}

async function migrateOnce(): Promise<Buffer> {
  const repository = newRepository();
  const hub = await openHub({ root: repository.root });
  await hub.call('list_events', {});
  await hub.close();
  return readFileSync(repository.path(DATABASE_FILE));
}
