import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Repository } from '../../repo/repository.ts';

export type Place = Pick<Repository, 'root' | 'stateDir'>;

/** Finds the worktree around a folder as git would. Asking git would take a hook too long. */
export function findPlace(start: string | undefined): Place | undefined {
  if (!start || !existsSync(start)) return undefined;
  for (let root = realpathSync(start); ; root = dirname(root)) {
    const gitDir = gitDirOf(root);
    if (gitDir) {
      const pointer = join(gitDir, 'commondir');
      const common = existsSync(pointer) ? readFileSync(pointer, 'utf8').trim() : '.';
      return { root, stateDir: join(realpathSync(resolve(gitDir, common)), 'baton') };
    }
    if (dirname(root) === root) return undefined;
  }
}

/** In a linked worktree or a submodule, `.git` is a file that names the real folder. */
function gitDirOf(root: string): string | undefined {
  const entry = join(root, '.git');
  const isPointer = statSync(entry, { throwIfNoEntry: false })?.isFile();
  const named = isPointer ? readFileSync(entry, 'utf8').replace('gitdir:', '').trim() : entry;
  const gitDir = resolve(root, named);
  return existsSync(join(gitDir, 'HEAD')) ? gitDir : undefined;
}
