import { join } from 'node:path';
import { withScratchFolder } from '../../kernel/files.ts';
import { openHandle } from '../../store/engines/sqlite-file.ts';
import { MIGRATIONS } from '../../store/schema/index.ts';
import { Store } from '../../store/store.ts';

/** Gives the work the path for a SQLite database that lasts only as long as it does. */
export function withScratchFile<T>(work: (path: string) => Promise<T>): Promise<T> {
  return withScratchFolder('backup', (folder) => work(join(folder, 'scratch.db')));
}

/** Opens a SQLite file that is no workspace's, and so migrates it as far as `version`. */
export async function withStoreAt<T>(
  path: string,
  work: (store: Store) => Promise<T>,
  version = MIGRATIONS.length,
): Promise<T> {
  const store = new Store({
    location: { kind: 'sqlite', path, isDefault: false },
    workspaceId: async () => 'scratch',
    migrations: MIGRATIONS.slice(0, version),
  });
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** One moment of a SQLite database as one file, with what is still in its write-ahead log. */
export function copySqliteFile(source: string, target: string): void {
  const handle = openHandle(source);
  try {
    handle.exec('pragma busy_timeout = 60000');
    handle.prepare('vacuum into ?').run(target);
  } finally {
    handle.close();
  }
}
