import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { statIfPresent } from '../kernel/files.ts';
import { git } from './git.ts';
import { mergeHeadsOf } from './git-folder.ts';
import { addedCredentials, type Obstacle, submodulePaths } from './obstacles.ts';
import { MODES } from './patches.ts';
import { type CommitRequest, commitTree, findUnfitFiles, treeOf } from './snapshots.ts';
import type { Uncommitted, WorktreeStatus } from './worktree-state.ts';

export interface CaptureRequest extends Omit<CommitRequest, 'parents'> {
  /** Those of the status's changes that are to be committed. */
  changes: Uncommitted[];
  /** A person has said that what looks like a credential in these files is none. */
  allowsCredentials?: boolean;
}

export interface Capture {
  /** The commit that is checked out, if there was nothing to add to it. */
  commit: string | null;
  /** New credentials files, which no commit is meant to hold. */
  leftOut: string[];
  /** The rest of what the commit lacks. It stays in the worktree. */
  obstacles: Obstacle[];
}

/** Commits uncommitted changes as `git add` and `git commit` would, but touches no branch or index. */
export async function captureChanges(
  worktree: string,
  status: WorktreeStatus,
  request: CaptureRequest,
): Promise<Capture> {
  const { commit: head } = status.state;
  const unfit = await findUnfitFiles(worktree, request.changes);
  const leftOut: string[] = [];
  const obstacles = await editsInSubmodules(worktree, request.changes);
  for (const [part, kind] of unfit) {
    if (kind === 'credentials_file') leftOut.push(part);
    else obstacles.push({ kind, part: part.replace(/\/$/, '') });
  }

  const merged = mergeToConclude(worktree, status, request.changes);
  const fit = request.changes.filter(({ path }) => !unfit.has(path));
  // A merge also brings in others' session logs, and a merge commit without them would delete them.
  const changes = merged.length > 0 ? [...fit, ...status.own.filter(({ staged }) => staged)] : fit;
  if (changes.length + merged.length === 0) return { commit: head, leftOut, obstacles };

  const parents = [...(head ? [head] : []), ...merged];
  const commitOf = async (some: Uncommitted[]) =>
    commitTree(worktree, await treeOf(worktree, status, some), { ...request, parents });
  const whole = await commitOf(changes);
  const leaks = request.allowsCredentials ? [] : await addedCredentials(worktree, [whole], head);
  if (leaks.length === 0) return { commit: whole, leftOut, obstacles };
  const safe = changes.filter(({ path }) => !leaks.some(({ part }) => part === path));
  return { commit: await commitOf(safe), leftOut, obstacles: [...obstacles, ...leaks] };
}

/** A merge commit that lacked some of the merged files would undo them wherever it lands. */
function mergeToConclude(worktree: string, status: WorktreeStatus, chosen: Uncommitted[]) {
  const included = new Set(chosen);
  const isWhole = status.changes.every((change) => change.isUntracked || included.has(change));
  return isWhole ? mergeHeadsOf(worktree) : [];
}

async function editsInSubmodules(worktree: string, changes: Uncommitted[]): Promise<Obstacle[]> {
  const edited = changes.filter(({ hasEditsInside, isNew }) => hasEditsInside && !isNew);
  const parts = edited.map(({ path }) => path);
  if (existsSync(join(worktree, '.gitmodules'))) {
    // Git reports nothing about files in the folder of a submodule that is not checked out.
    for (const path of await submodulePaths(worktree, ['--file', '.gitmodules'])) {
      const folder = join(worktree, path);
      const names = statIfPresent(folder)?.isDirectory() ? readdirSync(folder) : [];
      const isHidden = names.length > 0 && !names.includes('.git');
      if (isHidden && (await isPointer(worktree, path))) parts.push(path);
    }
  }
  return parts.map((part) => ({ kind: 'submodule', part }));
}

async function isPointer(worktree: string, path: string): Promise<boolean> {
  const entry = await git(worktree, ['--literal-pathspecs', 'ls-files', '--stage', '--', path]);
  return entry.startsWith(MODES.repository);
}
