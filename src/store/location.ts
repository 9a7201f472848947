import { join } from 'node:path';
import { invalid } from '../kernel/errors.ts';
import { toPath } from '../kernel/files.ts';
import { sha256 } from '../kernel/ids.ts';
import { maskSecrets } from '../kernel/secrets.ts';

export type StoreLocation =
  { kind: 'sqlite'; path: string; isDefault: boolean } | { kind: 'postgres'; url: string };

/** Reads `BATON_DB`: nothing, a file path or a `postgres://` URL. */
export function locateStore(database: string | undefined, stateFolder: string): StoreLocation {
  if (!database) return { kind: 'sqlite', path: join(stateFolder, 'hub.db'), isDefault: true };
  if (/^postgres(ql)?:\/\//i.test(database)) return { kind: 'postgres', url: database };
  if (/^(?!file:)[a-z][a-z0-9+.-]*:\/\//i.test(database)) {
    throw invalid(
      'INVALID_DATABASE',
      `BATON_DB is ${maskSecrets(database)}. Give a file path or a postgres:// URL.`,
    );
  }
  return { kind: 'sqlite', path: toPath(database), isDefault: false };
}

/** The location as it may be shown: without its password. */
export function describeLocation(location: StoreLocation): string {
  return location.kind === 'sqlite' ? location.path : maskSecrets(location.url);
}

const SCHEMA_PREFIX = 'baton_';

/** The PostgreSQL schema of a workspace: readable where possible, and distinct for distinct ids. */
export function schemaNameFor(workspaceId: string): string {
  const readable = workspaceId.toLowerCase().replace(/[^a-z0-9]+/g, '_');
  if (readable === workspaceId && readable.length <= 40) return SCHEMA_PREFIX + readable;
  return `${SCHEMA_PREFIX}${readable.slice(0, 40)}_${sha256(workspaceId).slice(0, 8)}`;
}
