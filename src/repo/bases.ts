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

/** Needs no checkout, and no `git merge-tree --write-tree`, which git has only from 2.38. */
async function mergeBlindly(folder: string, ours: string, theirs: string): Promise<string> {
  const [fork] = await mergeBases(folder, [ours, theirs]);
  const ancestor = fork ?? (await git(folder, ['mktree'], { input: '' }));
  const GIT_DIR = await git(folder, ['rev-parse', '--absolute-git-dir']);
  const tree = await withScratchIndex(async (index, scratch) => {
    const env = { ...BATON_IDENTITY, ...index, GIT_DIR, GIT_WORK_TREE: scratch };
    await git(scratch, ['read-tree', '-i', '-m', '--aggressive', ancestor, ours, theirs], { env });
    // This fails if there are conflicts, and leaves them in the scratch folder with their markers.
    await runGit(scratch, ['merge-index', '-o', '-q', 'git-merge-one-file', '-a'], { env });
    const unmerged = splitEntries(await git(scratch, ['ls-files', '-z', '--unmerged'], { env }));
    const input = unique(unmerged.map((entry) => entry.slice(entry.indexOf('\t') + 1))).join('\0');
    const update = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
    await git(scratch, update, { env, input });
    return git(scratch, ['write-tree'], { env });
  });
  const message = 'Merge what the work builds on\n';
  return commitTree(folder, tree, { parents: [ours, theirs], message, time: 0 });
}
