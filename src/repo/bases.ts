import { unique } from '../kernel/collections.ts';
import { BATON_IDENTITY, git, runGit, splitEntries } from './git.ts';
import { commitTree, withScratchIndex } from './snapshots.ts';

/**
 * The commit whose difference from `commit` is the work that none of `others` has. If the work took in
 * several lines of history, this is their automatic merge, conflicts included. Undefined if the work
 * shares no history with the others.
 */
export async function findBase(folder: string, commit: string, others: string[]) {
  const listing = ['rev-list', '--no-walk', '--ignore-missing', ...unique(others), '--'];
  const known = others.length === 0 ? '' : await git(folder, listing);
  if (known === '') return undefined;
  const [first, ...more] = await mergeBases(folder, [commit, ...known.split('\n')]);
  let base = first;
  for (const next of more) base = base && (await mergeBlindly(folder, base, next));
  return base;
}

async function mergeBases(folder: string, commits: string[]): Promise<string[]> {
  const { stdout } = await runGit(folder, ['merge-base', '--all', ...commits]);
  return stdout.toString().split('\n').filter(Boolean);
}

async function mergeBlindly(folder: string, ours: string, theirs: string): Promise<string> {
  const [fork] = await mergeBases(folder, [ours, theirs]);
  const ancestor = fork ?? (await git(folder, ['mktree'], { input: '' }));
  const { tree } = await mergeTrees(folder, { ancestor, ours, theirs });
  const message = 'Merge what the work builds on\n';
  return commitTree(folder, tree, { parents: [ours, theirs], message, time: 0 });
}

export interface MergeSides {
  ancestor: string;
  ours: string;
  theirs: string;
}

/**
 * Merges file by file, and follows no renames. It needs no checkout, and no `git merge-tree
 * --write-tree`, which git has only from 2.38. The tree has the conflicts with their markers, and
 * `unmerged` has their entries as `git ls-files --unmerged` lists them.
 */
export async function mergeTrees(folder: string, { ancestor, ours, theirs }: MergeSides) {
  const GIT_DIR = await git(folder, ['rev-parse', '--absolute-git-dir']);
  return withScratchIndex(async (index, scratch) => {
    const env = { ...BATON_IDENTITY, ...index, GIT_DIR, GIT_WORK_TREE: scratch };
    await git(scratch, ['read-tree', '-i', '-m', '--aggressive', ancestor, ours, theirs], { env });
    // This fails if there are conflicts, and leaves them in the scratch folder with their markers.
    await runGit(scratch, ['merge-index', '-o', '-q', 'git-merge-one-file', '-a'], { env });
    const unmerged = splitEntries(await git(scratch, ['ls-files', '-z', '--unmerged'], { env }));
    if (unmerged.length > 0) {
      const update = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
      await git(scratch, update, { env, input: unique(unmerged.map(pathOfEntry)).join('\0') });
    }
    return { tree: await git(scratch, ['write-tree'], { env }), unmerged };
  });
}

export function pathOfEntry(entry: string): string {
  return entry.slice(entry.indexOf('\t') + 1);
}
