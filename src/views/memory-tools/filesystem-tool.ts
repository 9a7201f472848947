import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { callersOpenSession, countFileUse, type FileUse } from '../../agents/sessions/api.ts';
import type { Context } from '../../engine/context.ts';
import { worktree } from '../../engine/fields.ts';
import { type PageRequest, readPage } from '../../engine/paging.ts';
import { takeText } from '../../engine/replies.ts';
import { type DecodedText, encodeLike } from '../../kernel/decode.ts';
import { invalid, missing } from '../../kernel/errors.ts';
import { readTextFile, readTextIfPresent, writeFileAtomically } from '../../kernel/files.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { type ConfinedPath, confine } from '../../repo/confine.ts';
import { defineActionTool, paging, textOffset } from './action-tool.ts';
import { findFiles, treeOf } from './file-finding.ts';

/** Refuses a call that could be any of several sessions' before it has touched anything. */
function locateFile(ctx: Context, path: string): ConfinedPath {
  callersOpenSession(ctx);
  const file = confine(ctx.requireWorktree(), path);
  const stats = statSync(file.absolute, { throwIfNoEntry: false });
  // Opening a pipe would wait for ever.
  if (!stats || stats.isFile()) return file;
  const advice = stats.isDirectory() ? 'is a folder. Use list.' : 'is not an ordinary file.';
  throw invalid('NOT_A_FILE', `${path} ${advice}`, { path });
}

async function count(ctx: Context, use: FileUse): Promise<void> {
  const { sessionId } = ctx;
  if (sessionId === null) return;
  await ctx.attempt('Counting the call', () => ctx.write((tx) => countFileUse(tx, sessionId, use)));
}

/** Reading gives plain text, so writing it back keeps the file's encoding and line ends. */
function bytesFor(content: string, existing: DecodedText | undefined): Uint8Array {
  if (!existing) return Buffer.from(content);
  const text = existing.lineEnd === '\r\n' ? content.replaceAll('\r\n', '\n') : content;
  return encodeLike(existing, existing.byteOrderMark ? text.replace(/^\ufeff/, '') : text);
}

function locateFolder(ctx: Context, path: string): ConfinedPath {
  const folder = confine(ctx.requireWorktree(), path);
  const { absolute, relative } = folder;
  const stats = statSync(absolute, { throwIfNoEntry: false });
  if (!stats) throw missing('FILE_NOT_FOUND', `${relative} does not exist. Check the path.`);
  if (!stats.isDirectory()) throw invalid('NOT_A_FOLDER', `${relative} is a file. Use read.`);
  return folder;
}

async function pageOfPaths(ctx: Context, page: PageRequest, paths: string[]) {
  const { total, items, next_cursor } = await readPage(ctx, page, paths, (path) => path);
  return { total, paths: items, next_cursor };
}

function entriesOf({ absolute }: ConfinedPath) {
  return readdirSync(absolute, { withFileTypes: true })
    .filter(({ name }) => name.toLowerCase() !== '.git')
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export const memoryFilesystem = defineActionTool({
  name: 'memory_filesystem',
  description:
    'Text files in the worktree, counted for your session: read, write(content), list, tree, search(pattern or query).',
  localOnly: true,
  fields: {
    path: z.string().optional().describe('From the top of the worktree.'),
    content: z.string().optional().meta({ description: "The file's new text.", verbatim: true }),
    pattern: z
      .string()
      .max(1000)
      .optional()
      .meta({ description: 'A glob for paths.', hint: 'glob' }),
    include: z
      .string()
      .max(1000)
      .optional()
      .meta({ description: 'A further glob that paths must match.', unlisted: true }),
    query: z
      .string()
      .max(1000)
      .optional()
      .describe('Text that the files hold, in any letter case.'),
    regex: z
      .string()
      .max(1000)
      .optional()
      .meta({ description: 'An expression for paths, in any letter case.', unlisted: true }),
    max_depth: z
      .int()
      .min(1)
      .optional()
      .meta({ description: 'Of a tree. Default: 3.', unlisted: true }),
    offset: textOffset,
    ...paging,
    worktree,
  },
  actions: {
    async read(ctx, { offset = 0 }, need) {
      const { absolute, relative: path } = locateFile(ctx, need('path'));
      const whole = readTextFile(absolute, LIMITS.textBytes).text;
      await count(ctx, { read: [path] });
      const { text, next_offset } = takeText(ctx, whole, offset, { path });
      return { path, content: text, total_characters: whole.length, next_offset };
    },

    async write(ctx, _input, need) {
      const { absolute, relative: path } = locateFile(ctx, need('path'));
      const existing = readTextIfPresent(absolute, LIMITS.textBytes);
      const bytes = bytesFor(need('content'), existing);
      writeFileAtomically(absolute, bytes);
      await count(ctx, { modified: [path] });
      return { path, bytes: bytes.length, created: existing === undefined };
    },

    async list(ctx, { path = '.', limit = 200, cursor }) {
      const folder = locateFolder(ctx, path);
      const all = entriesOf(folder);
      const { total, items, next_cursor } = await readPage(ctx, { limit, cursor }, all, (entry) => {
        const { name } = entry;
        if (!entry.isFile()) return { name, type: entry.isDirectory() ? 'directory' : 'link' };
        return { name, type: 'file', bytes: statSync(join(folder.absolute, name)).size };
      });
      return { path: folder.relative || '.', total, entries: items, next_cursor };
    },

    tree: async (ctx, { path = '.', max_depth = 3, limit = 200, cursor }) => ({
      max_depth,
      ...(await pageOfPaths(
        ctx,
        { limit, cursor },
        await treeOf(locateFolder(ctx, path), max_depth),
      )),
    }),

    search: async (ctx, { path = '.', limit = 200, cursor, ...query }) =>
      pageOfPaths(ctx, { limit, cursor }, await findFiles(locateFolder(ctx, path), query)),
  },
});
