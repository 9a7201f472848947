import { scopeMatcher } from '../../../kernel/globs.ts';
import type { Settings } from '../../../kernel/settings/index.ts';
import { git } from '../../../repo/git.ts';
import { isOwnFile } from '../../../repo/own-files.ts';
import { isLikelySecret, takeSnapshot } from '../../../repo/snapshots.ts';
import { readStatus } from '../../../repo/worktree-state.ts';
import { barredByPath, type Classification, cosmeticByPath, isCosmetic } from './kinds.ts';
import { isReadable, judgeContent } from './wording.ts';

export type JudgedFile = Classification & { path: string; qualifies: boolean };

export interface Diff {
  worktree: string;
  /** Null before the first commit. */
  base: string | null;
  /** Default: the worktree as it stands, with its untracked files. */
  head?: string | undefined;
}

interface Version {
  mode: string;
  blob: string;
}

interface Change {
  path: string;
  before: Version;
  after: Version;
}

const ABSENT = '000000';
const PLAIN = '100644';
const EXECUTABLE = '100755';

export async function judgeDiff(
  diff: Diff,
  settings: Settings['fast_track'],
): Promise<JudgedFile[]> {
  const { tree, secrets } = diff.head
    ? { tree: diff.head, secrets: [] }
    : await snapshotWorktree(diff);
  const isAllowed = scopeMatcher(settings.allow);
  const isDenied = scopeMatcher(settings.deny);
  const judged = secrets.map((path): Classification & { path: string } => ({
    path,
    kind: 'authentication',
    reason: 'it looks like a credential, or holds one',
  }));
  for (const change of await listChanges(diff, tree)) {
    const { path } = change;
    const ruling =
      barredByPath(path) ??
      (isDenied(path) ? DENIED : barredByMode(change)) ??
      cosmeticByPath(path) ??
      (isAllowed(path) ? ALLOWED : await judgeByReading(diff.worktree, change));
    judged.push({ path, ...ruling });
  }
  return judged.map((file) => ({ ...file, qualifies: isCosmetic(file) }));
}

const DENIED: Classification = { kind: 'configuration', reason: 'fast_track.deny names it' };
const ALLOWED: Classification = { kind: 'text', reason: 'fast_track.allow names it' };

/**
 * Snapshots the worktree. Changed files that hold credentials are listed separately, because the
 * snapshot omits them and an unseen change must not pass as cosmetic.
 */
async function snapshotWorktree({ worktree }: Diff) {
  const status = await readStatus(worktree);
  const secrets = Object.keys(status.state.dirty).filter((path) => isLikelySecret(worktree, path));
  return { tree: (await takeSnapshot(worktree, status)).tree, secrets };
}

/** A rename is a removal and an addition, so that code cannot leave as `notes.md` unnoticed. */
async function listChanges({ worktree, base }: Diff, tree: string): Promise<Change[]> {
  const from = base ?? (await git(worktree, ['mktree'], { input: '' }));
  const raw = await git(worktree, ['diff-tree', '-r', '-z', '--no-renames', from, tree]);
  const entries = [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)];
  return entries
    .map(([, oldMode = '', newMode = '', oldBlob = '', newBlob = '', path = '']) => ({
      path,
      before: { mode: oldMode, blob: oldBlob },
      after: { mode: newMode, blob: newBlob },
    }))
    .filter(({ path }) => !isOwnFile(path));
}

function barredByMode({ before, after }: Change): Classification | undefined {
  const modes = [before.mode, after.mode].filter((mode) => mode !== ABSENT);
  if (modes.every((mode) => mode === PLAIN)) return undefined;
  if (before.mode === EXECUTABLE && after.mode === EXECUTABLE) return undefined;
  return { kind: 'logic', reason: 'it is a link, a submodule or a change to what may be run' };
}

async function judgeByReading(
  worktree: string,
  { path, before, after }: Change,
): Promise<Classification> {
  if (!isReadable(path)) {
    return { kind: 'logic', reason: 'it is not known to hold only text, styles, assets or docs' };
  }
  const read = async ({ mode, blob }: Version) =>
    mode === ABSENT ? undefined : git(worktree, ['cat-file', 'blob', blob]);
  const [old, fresh] = await Promise.all([read(before), read(after)]);
  return judgeContent(path, old, fresh);
}
