import { existsSync } from 'node:fs';
import { parse, posix, resolve } from 'node:path';
import type { Context, Tx } from '../../../engine/context.ts';
import { MINUTE } from '../../../kernel/clock.ts';
import { batches, unique } from '../../../kernel/collections.ts';
import { readTextFile } from '../../../kernel/files.ts';
import { sha256 } from '../../../kernel/ids.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { fromJson } from '../../../store/json.ts';
import type { FileKind, MarkRow } from '../../../store/schema/knowledge.ts';
import { knowledgeRoot, type MarkdownFile, markdownFilesIn, stampOf } from '../files.ts';
import { memoryFiles } from '../memories.ts';
import { parseMemory } from '../memory-file.ts';
import {
  type Document,
  INDEX_BATCH,
  marksOf,
  setMark,
  updatePassages,
  versionOf,
} from './passages.ts';

/**
 * There may be thousands of logs and old ones seldom change, so most searches check only the
 * latest.
 */
const WATCHED_LOGS = 100;
const LOG_SWEEP = 10 * MINUTE;

type FoundFile = MarkdownFile & { ref: string };

const PREFIXES = {
  log: [OWN_PATHS.sessionLogs],
  branch_handoff: [OWN_PATHS.branchHandoffs],
  archive: [OWN_PATHS.archive, OWN_PATHS.statusArchives],
};

function listFiles(ctx: Context, kind: FileKind): FoundFile[] {
  if (kind === 'memory') return memoryFiles(ctx).map((file) => ({ ...file, ref: file.slug }));
  // Other tools write their session logs as JSON, whose words are found like any others.
  const names = kind === 'log' ? /\.(md|json)$/i : undefined;
  const files = PREFIXES[kind].flatMap((prefix) =>
    markdownFilesIn(knowledgeRoot(ctx), prefix.replace(/[^/]*$/, ''), names).filter(({ path }) =>
      path.startsWith(prefix),
    ),
  );
  return files
    .map((file) => ({ ...file, ref: file.path }))
    .sort((a, b) => (a.ref < b.ref ? -1 : 1));
}

/** One worktree among all those that share the database. */
export function placeOf(ctx: Context): string {
  return `${ctx.workspace.host} ${knowledgeRoot(ctx)}`;
}

/** Picks up the files that were added, edited or removed since this worktree was last searched. */
export async function indexFiles(ctx: Context, kinds: readonly FileKind[]): Promise<void> {
  const place = placeOf(ctx);
  const marks = await marksOf(ctx.store, { place });
  for (const kind of kinds) {
    await indexKind(
      ctx,
      kind,
      marks.find((mark) => mark.kind === kind),
    );
  }
}

async function indexKind(ctx: Context, kind: FileKind, mark: MarkRow | undefined) {
  if (
    kind === 'log' &&
    mark?.value === (await logsFingerprint(ctx, mark ? fromJson(mark.watched) : []))
  ) {
    return;
  }
  const files = listFiles(ctx, kind);
  const latest = kind === 'log' ? files.slice(-WATCHED_LOGS).map(({ path }) => path) : [];
  const value = kind === 'log' ? await logsFingerprint(ctx, latest) : sha256(JSON.stringify(files));
  if (value === mark?.value) return;

  const place = placeOf(ctx);
  const indexed = await ctx.store.db
    .selectFrom('search_files')
    .select(['ref', 'stamp'])
    .where('place', '=', place)
    .where('kind', '=', kind)
    .execute();
  const stamps = new Map(indexed.map(({ ref, stamp }) => [ref, stamp]));
  const current = new Map(files.map((file) => [file.ref, file]));
  const changed = unique([...stamps.keys(), ...current.keys()]).filter(
    (ref) => stamps.get(ref) !== current.get(ref)?.stamp,
  );
  let done = 0;
  for (const refs of batches(changed, INDEX_BATCH)) {
    const read = await Promise.all(
      refs.flatMap((ref) => current.get(ref) ?? []).map((file) => readFile(ctx, kind, file)),
    );
    await ctx.write((tx) => replaceFiles(tx, place, kind, refs, read));
    done += refs.length;
    if (changed.length > INDEX_BATCH)
      ctx.progress({ message: 'Indexing files', done, total: changed.length });
  }
  await ctx.write(async (tx) => {
    await setMark(tx, { place, kind, value }, latest);
    if (!mark) await forgetRemovedWorktrees(tx, kind);
  });
}

/** A folder's stamp changes when a file in it is added or removed, or is replaced by a pull. */
async function logsFingerprint(ctx: Context, logs: string[]): Promise<string> {
  const root = knowledgeRoot(ctx);
  const paths = unique([OWN_PATHS.sessionLogs, ...logs.map(posix.dirname), ...logs]);
  const period = Math.floor((await ctx.store.now()) / LOG_SWEEP);
  return sha256([period, ...paths.map((path) => stampOf(resolve(root, path)))].join());
}

type ReadFile = FoundFile & { document: Document | undefined };

/** A file that cannot be read is recorded all the same, so that it is complained of only once. */
async function readFile(ctx: Context, kind: FileKind, file: FoundFile): Promise<ReadFile> {
  const { ref, path } = file;
  const document = await ctx.attempt(`Indexing ${path}`, async () => {
    const { text } = readTextFile(resolve(knowledgeRoot(ctx), path));
    const name = kind === 'memory' ? ref : parse(path).name;
    if (/\.json$/i.test(path)) return { ref, title: name, keywords: name, body: text, line: 1 };
    const { title, category, tags, content } = await parseMemory(text, name, path);
    const line = text.slice(0, text.lastIndexOf(content)).split('\n').length;
    return { ref, title, keywords: [name, category, ...tags].join(' '), body: content, line };
  });
  return { ...file, document };
}

async function replaceFiles(
  tx: Tx,
  place: string,
  kind: FileKind,
  refs: string[],
  files: ReadFile[],
) {
  const { db } = tx;
  await db
    .deleteFrom('search_files')
    .where('kind', '=', kind)
    .where('ref', 'in', refs)
    .where('place', '=', place)
    .execute();
  const rows = files.map(({ ref, path, stamp, document }) => {
    return { kind, ref, place, path, stamp, version: document ? versionOf(document) : '' };
  });
  if (rows.length > 0) await db.insertInto('search_files').values(rows).execute();
  const inUse = await db
    .selectFrom('search_files')
    .select(['ref', 'version'])
    .where('kind', '=', kind)
    .where('ref', 'in', refs)
    .execute();
  const documents = files.flatMap(({ document }) => document ?? []);
  await updatePassages(tx, kind, refs, documents, inUse);
}

/** A runner makes a worktree for each task, so each new one clears up after those that are gone. */
async function forgetRemovedWorktrees(tx: Tx, kind: FileKind): Promise<void> {
  const here = `${tx.ctx.workspace.host} `;
  const marks = tx.db.selectFrom('search_marks').select('place').where('kind', '=', kind);
  for (const { place } of await marks.execute()) {
    if (!place.startsWith(here) || existsSync(place.slice(here.length))) continue;
    const files = tx.db.selectFrom('search_files').select('ref').where('place', '=', place);
    const refs = (await files.where('kind', '=', kind).execute()).map(({ ref }) => ref);
    for (const batch of batches(refs)) await replaceFiles(tx, place, kind, batch, []);
    const mark = tx.db.deleteFrom('search_marks').where('place', '=', place);
    await mark.where('kind', '=', kind).execute();
  }
}
