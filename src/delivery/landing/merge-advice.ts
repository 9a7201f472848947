import type { Context } from '../../engine/context.ts';
import { plural } from '../../kernel/text.ts';
import { git, resolveCommit, tryGit } from '../../repo/git.ts';
import { PROJECT_FILES } from '../../repo/own-files.ts';
import { checkedAmong } from './records.ts';
import type { MergeAdvice } from './views.ts';

/** Whether `git merge BRANCH`, in the checkout that asks, gives files that the checks have passed. */
export async function adviseOnMerge(ctx: Context, branch: string): Promise<MergeAdvice> {
  const reason = await whyUnchecked(ctx, branch);
  return { checked: reason === null, reason };
}

async function whyUnchecked(ctx: Context, branch: string): Promise<string | null> {
  const { root } = ctx.repository;
  if (Object.keys((await ctx.settings()).checks).length === 0) return 'baton.yaml has no checks';
  const tip = await resolveCommit(root, `refs/heads/${branch}`);
  if (!tip || (await checkedAmong(ctx.store, [tip])).size === 0) {
    return `the last commit of ${branch} is not one that Baton landed`;
  }
  const fork = await tryGit(root, ['merge-base', 'HEAD', tip]);
  const comparison = fork && ['diff-tree', '--quiet', '-r', fork, 'HEAD', '--', ...PROJECT_FILES];
  if (comparison && (await tryGit(root, comparison)) !== undefined) return null;
  const count = Number(await git(root, ['rev-list', '--count', `${tip}..HEAD`, '--']));
  return `your checkout has ${plural(count, 'commit')} that ${branch} lacks`;
}
