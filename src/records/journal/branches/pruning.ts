import { groupBy } from '../../../kernel/collections.ts';
import { splitEntries, tryGit } from '../../../repo/git.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { uncommittedIn } from '../../../repo/worktree-state.ts';
import { tipsOf } from '../default-branch.ts';
import { removeIn } from '../files.ts';
import { branchOf } from './folder.ts';
import { progressOf } from './progress.ts';

export interface BranchFiles {
  branch: string;
  /** `deleted`: the branch is gone, and its handoffs got here with its work. */
  state: 'merged' | 'squashed' | 'deleted' | 'open';
  files: string[];
}

/**
 * The branch handoffs in a checkout of the default branch, with the state of each one's branch. Files
 * that are not committed as they stand are left out, as git could not bring them back.
 */
export async function surveyHandoffs(root: string): Promise<BranchFiles[]> {
  const listing = ['ls-tree', '-r', '--name-only', '-z', 'HEAD', '--', OWN_PATHS.branchHandoffs];
  const committed = splitEntries((await tryGit(root, listing)) ?? '');
  if (committed.length === 0) return [];
  const edited = new Set(await uncommittedIn(root, [OWN_PATHS.branchHandoffs], 'HEAD'));
  const intact = committed.filter((path) => !edited.has(path) && branchOf(path) !== '');
  const survey: BranchFiles[] = [];
  for (const [branch, files] of groupBy(intact, branchOf)) {
    survey.push({ branch, state: await stateOf(root, branch), files });
  }
  return survey;
}

/** Removes the handoffs of the branches that are no longer open, and says which those were. */
export async function pruneMergedHandoffs(root: string, isDryRun = false) {
  const survey = await surveyHandoffs(root);
  const pruned = survey.filter(({ state }) => state !== 'open');
  for (const path of isDryRun ? [] : pruned.flatMap(({ files }) => files)) removeIn(root, path);
  return { pruned, kept: survey.filter(({ state }) => state === 'open') };
}

async function stateOf(root: string, branch: string): Promise<BranchFiles['state']> {
  const tips = await tipsOf(root, branch);
  if (tips.length === 0) return 'deleted';
  const states = await Promise.all(
    tips.map(async (tip) => (await progressOf(root, tip, 'HEAD')).state),
  );
  return (['open', 'squashed'] as const).find((state) => states.includes(state)) ?? 'merged';
}
