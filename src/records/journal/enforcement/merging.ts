import { readFileSync } from 'node:fs';
import type { Workspace } from '../../../engine/workspace.ts';
import { encodeLike } from '../../../kernel/decode.ts';
import { refused } from '../../../kernel/errors.ts';
import { readTextFile, writeFileAtomically } from '../../../kernel/files.ts';
import { runGit } from '../../../repo/git.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { aggregate } from '../branches/aggregate.ts';
import { defaultBranchName, tipsOf } from '../default-branch.ts';

/** The files that git gives a merge driver. The result replaces `ours`. */
export interface MergeFiles {
  base: string;
  ours: string;
  theirs: string;
}

export function mergeBranchHandoff(files: MergeFiles): void {
  const ours = readTextFile(files.ours);
  const merged = aggregate(
    readTextFile(files.base).text,
    ours.text,
    readTextFile(files.theirs).text,
  );
  writeFileAtomically(files.ours, encodeLike(ours, merged));
}

/**
 * "Ours" is the default branch in one merge and the feature in the next, and a rebase swaps them
 * again. So the text is taken from the branch itself: from whichever of its tips is being merged.
 */
export async function mergeDashboard(workspace: Workspace, root: string, files: MergeFiles) {
  const name = await defaultBranchName(workspace);
  const versions: Buffer[] = [];
  for (const tip of await tipsOf(root, name)) {
    const { exitCode, stdout } = await runGit(root, [
      'cat-file',
      'blob',
      `${tip}:${OWN_PATHS.dashboard}`,
    ]);
    if (exitCode === 0) versions.push(stdout);
  }
  const sides = [readFileSync(files.ours), readFileSync(files.theirs)];
  const chosen =
    versions.find((text) => sides.some((side) => side.equals(text))) ?? versions.at(-1);
  if (!chosen) {
    throw refused(
      'NO_DASHBOARD',
      `${name} has no ${OWN_PATHS.dashboard} to take. Resolve it by hand.`,
    );
  }
  writeFileAtomically(files.ours, chosen);
}
