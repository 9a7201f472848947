import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { unique } from '../../kernel/collections.ts';
import { statIfPresent } from '../../kernel/files.ts';
import { splitEntries, tryGit } from '../../repo/git.ts';

const NEVER_SEARCHED = ['node_modules', '.venv', 'venv'];
const MOST_BYTES = 64 * 2 ** 20;

/**
 * The XML files that a check wrote: anywhere in its worktree, ignored or not, and wherever its
 * command names one. None if they are too large or one cannot be read, as a part would look like
 * tests that had gone.
 */
export async function xmlWrittenSince(worktree: string, command: string, startedAt: number) {
  const skipped = NEVER_SEARCHED.map((folder) => `--exclude=${folder}`);
  const listed = await tryGit(worktree, ['ls-files', '-z', '--others', ...skipped, '--', '*.xml']);
  const named = command.split(/[\s='"]/).filter((word) => word.endsWith('.xml'));
  const paths = [...splitEntries(listed ?? ''), ...named].map((path) => resolve(worktree, path));
  let bytes = 0;
  const written = unique(paths).filter((path) => {
    const stats = statIfPresent(path);
    if (!stats?.isFile() || stats.mtimeMs < startedAt) return false;
    bytes += stats.size;
    return true;
  });
  if (bytes > MOST_BYTES) return [];
  const texts: string[] = [];
  for (const path of written) {
    const text = await readFile(path, 'utf8').catch(() => undefined);
    if (text === undefined) return [];
    texts.push(text);
  }
  return texts;
}
