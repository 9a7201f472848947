import { isGarbled, tryGit } from './git.ts';
import { type FileChange, listChanges, MODES } from './patches.ts';
import { foldersAbove, TreeDraft } from './trees.ts';

/**
 * The tree that `git merge` would give, found with no index and no checkout, if the two commits have
 * changed different files. It is named in any way that git accepts. Undefined if git has anything to
 * decide.
 */
export async function mergeDisjoint(root: string, ours: string, theirs: string) {
  const base = await tryGit(root, ['merge-base', '--all', ours, theirs]);
  if (base === undefined || base.includes('\n')) return undefined;
  const [ourChanges, theirChanges] = await Promise.all([
    base === ours ? [] : listChanges(root, { from: base, to: ours }),
    listChanges(root, { from: base, to: theirs }),
  ]);
  if (!theirChanges.every(isOrdinary)) return undefined;
  if (ourChanges.length === 0) return `${theirs}^{tree}`;
  if (mayDisturb(ourChanges, theirChanges) || mayDisturb(theirChanges, ourChanges)) {
    return undefined;
  }
  const edits = new Map(
    theirChanges.map(({ path, after }) => [path, after.mode === MODES.absent ? null : after]),
  );
  return (await TreeDraft.open(root, ours, [...edits.keys()])).write(edits);
}

function isOrdinary({ path, before, after }: FileChange): boolean {
  const isSubmodule = [before.mode, after.mode].includes(MODES.repository);
  return !isSubmodule && path !== '.gitmodules' && !isGarbled(path);
}

/**
 * Whether one side has changed the same file as the other, has a file where that has a folder, or may
 * have renamed a folder that the other adds to, in which case git would move the new file as well.
 */
function mayDisturb(one: FileChange[], other: FileChange[]): boolean {
  const files = new Set(one.map(({ path }) => `${path}/`));
  const removed = one.filter(({ after }) => after.mode === MODES.absent);
  const thinned = new Set(removed.flatMap(({ path }) => foldersAbove(path)));
  return other.some(({ path, before }) =>
    foldersAbove(`${path}/`).some(
      (place) => files.has(place) || (before.mode === MODES.absent && thinned.has(place)),
    ),
  );
}
