import { readdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '../../kernel/errors.ts';
import { readTextIfPresent, writeFileAtomically } from '../../kernel/files.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { confine } from '../../repo/confine.ts';

/*
 * Paths here are from the top of a worktree. A pull can bring a link to anywhere on the machine, so
 * each is confined before it is read or written.
 */

export function readIn(root: string, path: string): string | undefined {
  return readTextIfPresent(confine(root, path).absolute, LIMITS.importBytes)?.text;
}

export function writeIn(root: string, path: string, content: string | Uint8Array): void {
  writeFileAtomically(confine(root, path).absolute, content);
}

/** The Markdown files directly in a folder, which ends in a slash, in the order of their names. */
export function markdownIn(root: string, folder: string): string[] {
  try {
    return readdirSync(confine(root, folder).absolute, { withFileTypes: true })
      .filter((entry) => entry.isFile() && /^[^.].*\.md$/i.test(entry.name))
      .map((entry) => folder + entry.name)
      .sort(byNameAndNumber);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return [];
    throw error;
  }
}

/** `session-9` comes before `session-10`. */
function byNameAndNumber(one: string, other: string): number {
  const padded = (name: string) =>
    name.replace(/\.md$/i, '').replace(/\d+/g, (digits) => digits.padStart(12, '0'));
  return padded(one) < padded(other) ? -1 : 1;
}

/** Removes a file, and the folders that this leaves empty. */
export function removeIn(root: string, path: string): void {
  const folder = confine(root, dirname(path)).absolute;
  rmSync(join(root, path), { force: true });
  for (let at = folder; at !== root && readdirSync(at).length === 0; at = dirname(at)) {
    rmdirSync(at);
  }
}
