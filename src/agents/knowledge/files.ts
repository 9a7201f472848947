import { readdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../engine/context.ts';
import { isInside, realPath, statIfPresent } from '../../kernel/files.ts';

const DEEPEST = 8;

/** Within this many milliseconds, a second change can leave a file's times as they were. */
const FILE_TIME_RESOLUTION_MS = 100;

export interface MarkdownFile {
  /** From the top of the worktree; absolute for a file of another checkout. */
  path: string;
  /** Changes when the file does. */
  stamp: string;
}

/** Where a caller's knowledge lives. One on another machine shares that of the hub's checkout. */
export function knowledgeRoot(ctx: Context): string {
  return ctx.worktree ?? ctx.repository.root;
}

/**
 * The Markdown files in a folder, which ends in a slash, and below it. A pull can bring a link to any
 * file on the machine, so links count only while they stay in the worktree.
 */
export function markdownFilesIn(
  root: string,
  folder: string,
  names = /\.md$/i,
  depth = 0,
): MarkdownFile[] {
  const absolute = join(root, folder);
  if (depth > DEEPEST || !statIfPresent(absolute)?.isDirectory()) return [];
  if (depth === 0 && !isInside(root, realPath(absolute))) return [];
  return readdirSync(absolute, { withFileTypes: true }).flatMap((entry) => {
    const path = folder + entry.name;
    if (entry.name.startsWith('.')) return [];
    if (entry.isDirectory()) return markdownFilesIn(root, `${path}/`, names, depth + 1);
    const stats = names.test(entry.name) ? statIfPresent(join(root, path)) : undefined;
    if (!stats?.isFile()) return [];
    if (entry.isSymbolicLink() && !isInside(root, realPath(join(root, path)))) return [];
    return [{ path, stamp: stampFrom(stats) }];
  });
}

export function stampOf(path: string): string {
  const stats = statIfPresent(path);
  return stats ? stampFrom(stats) : '';
}

function stampFrom({ size, mtimeMs, ctimeMs }: Stats): string {
  const isUnsettled = Math.abs(Date.now() - ctimeMs) < FILE_TIME_RESOLUTION_MS;
  return `${size}:${mtimeMs}:${ctimeMs}${isUnsettled ? `:${performance.now()}` : ''}`;
}
