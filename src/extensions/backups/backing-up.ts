import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { isoTime } from '../../kernel/clock.ts';
import { invalidArgument, refused } from '../../kernel/errors.ts';
import { realPath, toPath } from '../../kernel/files.ts';
import { randomId } from '../../kernel/ids.ts';
import { MIGRATIONS } from '../../store/schema/index.ts';
import type { Transaction } from '../../store/store.ts';
import { writeDump } from './dump-file.ts';
import { summarise, withProgress } from './progress.ts';
import { countRows, type RowCounts, readPages, replaceRows } from './rows.ts';
import { copySqliteFile, withScratchFile, withStoreAt } from './scratch.ts';

export async function backUp(ctx: Context, request: { path?: string | undefined; force: boolean }) {
  const path = destinationFor(ctx, request.path);
  assertReplaceable(ctx, path, request.force);
  await ctx.workspace.assertOwnDatabase();
  const workspace = await workspaceName(ctx);
  const census = /\.(db|sqlite3?)$/i.test(path)
    ? await writeWhole(path, (draft) => saveAsSqlite(ctx, draft))
    : await ctx.store.transact('snapshot', (tx) => saveAsDump(ctx, tx, path, workspace));
  return { path, ...summarise(census), bytes: statSync(path).size };
}

/** Null in a shallow clone, which has no id and on SQLite needs none. */
export function workspaceName(ctx: Context): Promise<string | null> {
  return ctx.workspace.id().catch(() => null);
}

/** A new file's path in a folder, by default Baton's own, with a name that sorts by time. */
export function datedPath(ctx: Context, prefix: string, folder?: string): string {
  const name = `${prefix}-${isoTime(Date.now()).replace(/[:.]/g, '-')}.jsonl.gz`;
  return join(folder ?? join(ctx.repository.stateDir, 'backups'), name);
}

function destinationFor(ctx: Context, given: string | undefined): string {
  if (given === undefined) return datedPath(ctx, 'baton');
  const path = toPath(given, ctx.requireWorktree());
  const isFolder = /[\\/]$/.test(given) || statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? datedPath(ctx, 'baton', path) : realPath(path);
}

function assertReplaceable({ store: { location } }: Context, path: string, force: boolean): void {
  const live = location.kind === 'sqlite' ? realPath(location.path) : undefined;
  if (path.replace(/-(wal|shm)$/, '') === live) {
    throw invalidArgument('path', `${path} is the database itself. Name another file.`);
  }
  if (!existsSync(path)) return;
  if (!statSync(path).isFile()) throw invalidArgument('path', `${path} is not a plain file.`);
  if (!force) throw refused('FILE_EXISTS', `${path} exists. Name another file, or add --force.`);
}

/** Writes all that the transaction sees as JSON Lines. */
export async function saveAsDump(
  ctx: Context,
  tx: Transaction,
  path: string,
  workspace: string | null,
) {
  const tables = await countRows(tx);
  const header = { baton_dump: 1 as const, schema_version: MIGRATIONS.length, workspace, tables };
  const pages = withProgress(ctx, 'Backing up', tables, readPages(tx));
  await writeWhole(path, (draft) => writeDump(draft, header, pages, /\.gz$/i.test(path)));
  return tables;
}

async function saveAsSqlite(ctx: Context, path: string): Promise<RowCounts> {
  // SQLite copies into an empty file too, which is how the copy is private from its first byte.
  writeFileSync(path, '', { mode: 0o600 });
  return withScratchFile((scratch) =>
    withStoreAt(scratch, async (copy) => {
      const census = await ctx.store.transact('snapshot', async (source) => {
        const tables = await countRows(source);
        const pages = withProgress(ctx, 'Backing up', tables, readPages(source));
        await copy.transact('exclusive', (target) => replaceRows(target, pages));
        return tables;
      });
      copySqliteFile(scratch, path);
      return census;
    }),
  );
}

/** A backup gets its name only once it is complete and on the disk. */
async function writeWhole<T>(path: string, write: (draft: string) => Promise<T>): Promise<T> {
  mkdirSync(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.${randomId('baton')}.tmp`);
  try {
    const result = await write(draft);
    const descriptor = openSync(draft, 'r+');
    fsyncSync(descriptor);
    closeSync(descriptor);
    renameSync(draft, path);
    return result;
  } finally {
    rmSync(draft, { force: true });
  }
}
