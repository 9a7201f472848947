import { isFinished } from '../../core/lifecycle.ts';
import type { Context } from '../../engine/context.ts';
import { listSome, plural, shellQuote } from '../../kernel/text.ts';
import { isAncestor, resolveCommit } from '../../repo/git.ts';
import { hasGeneratedDashboard } from '../../repo/own-files.ts';
import { currentBranch, listWorktrees } from '../../repo/repository.ts';
import type { IntegrationBranchRow } from '../../store/schema/landings.ts';
import { describeRemoval, followedBranch, isBatonsBranch, refOf } from './following.ts';
import { lastSharedWith, uncheckedCommits } from './history.ts';
import { knownBranches, removedLandings } from './records.ts';
import { awaitsLanding, latestUpstreamRepair } from './upstream/repairs.ts';
import type { BranchNotices } from './views.ts';

const LISTED_REMOVALS = 5;

/** What people have done to the integration branches, or to one of them, in whole sentences. */
export async function branchNotices(ctx: Context, only?: string): Promise<BranchNotices> {
  const isWanted = (name: string) => only === undefined || name === only;
  const cautions: string[] = [];
  for (const branch of await knownBranches(ctx.store)) {
    if (isWanted(branch.name)) cautions.push(...(await cautionsAbout(ctx, branch)));
  }
  const removed = (await removedLandings(ctx.store)).filter(({ branch }) => isWanted(branch));
  const removals = removed
    .slice(0, LISTED_REMOVALS)
    .map((landing) => `${landing.task_id} ${describeRemoval(landing)}.`);
  const more = removed.length - removals.length;
  if (more > 0)
    removals.push(`${plural(more, 'more task is', 'more tasks are')} no longer landed.`);
  return { cautions, removals, after_merge: only && (await commandAfterMerge(ctx)) };
}

/** A merge brings session logs, and only the default branch may show them on the dashboard. */
async function commandAfterMerge(ctx: Context): Promise<string | undefined> {
  const { root } = ctx.repository;
  if (!hasGeneratedDashboard(root)) return undefined;
  const { defaultBranch } = await ctx.workspace.settingsInForce();
  return (await currentBranch(root)) === defaultBranch.name ? 'baton dashboard' : undefined;
}

async function cautionsAbout(ctx: Context, branch: IntegrationBranchRow): Promise<string[]> {
  const { root } = ctx.repository;
  const tip = await resolveCommit(root, refOf(branch));
  if (tip === undefined) return [];
  const { defaultBranch, settings } = await ctx.workspace.settingsInForce();
  const usersOwn = [branch.start, defaultBranch.ref ?? []].flat();
  const unchecked = await uncheckedCommits(ctx.store, root, tip, usersOwn);
  const cautions: string[] = [];
  if (unchecked.length > 0) {
    const commits = listSome(unchecked.map((commit) => commit.slice(0, 7)));
    cautions.push(
      `${branch.name} was moved outside Baton, and has ${plural(unchecked.length, 'unchecked commit')}: ` +
        `${commits}. Look at ${unchecked.length === 1 ? 'it' : 'them'} before you merge.`,
    );
  }
  const followed = followedBranch(settings, branch.name);
  const repair = followed && (await latestUpstreamRepair(ctx.store, followed, branch.name));
  if (repair && (!isFinished(repair) || awaitsLanding(repair))) {
    cautions.push(
      `${branch.name} does not go together with ${followed} until ${repair.id} has landed.`,
    );
  }
  const rewrite = await findRewrite(ctx, branch, tip);
  if (rewrite) {
    const rebase = ['git rebase --onto', shellQuote(defaultBranch.name), rewrite.fork.slice(0, 12)];
    const remedy = rewrite.canRebuild
      ? '`baton land` rebuilds it'
      : `Move it with \`${rebase.join(' ')} ${shellQuote(branch.name)}\``;
    cautions.push(
      `${defaultBranch.name} was rewritten, and merging ${branch.name} would bring the old commits ` +
        `back. ${remedy}.`,
    );
  }
  return cautions;
}

export interface Rewrite {
  /** The latest commit of the branch that the default branch once had. */
  fork: string;
  /** Where the default branch is now. */
  onto: string;
  /** Whether the branch is this clone's own, and has nothing since then but landings. */
  canRebuild: boolean;
}

/** Undefined unless the branch builds on commits that the default branch has since been rid of. */
export async function findRewrite(
  ctx: Context,
  branch: IntegrationBranchRow,
  tip: string,
): Promise<Rewrite | undefined> {
  const { root } = ctx.repository;
  const { ref } = (await ctx.workspace.settingsInForce()).defaultBranch;
  const onto = ref && (await resolveCommit(root, ref));
  if (!ref || !onto) return undefined;
  const fork = await lastSharedWith(root, tip, [ref], branch.fork ? [branch.fork] : []);
  if (!fork || (await isAncestor(root, fork, onto))) return undefined;
  // The commits may only have been moved to the branch that the user is now working on.
  const [own] = await listWorktrees(ctx.repository);
  if (own?.branch && own.branch !== branch.name) {
    if (await isAncestor(root, fork, `refs/heads/${own.branch}`)) return undefined;
  }
  // Whoever only takes back a merge of the branch may well mean to merge it later.
  const isMergeUndone =
    (await isAncestor(root, onto, fork)) &&
    (await uncheckedCommits(ctx.store, root, fork, [onto])).length === 0;
  if (isMergeUndone) return undefined;
  const byHand = await uncheckedCommits(ctx.store, root, tip, [fork]);
  const isOwn = isBatonsBranch(branch.name) && branch.remote === null;
  return { fork, onto, canRebuild: isOwn && byHand.length === 0 };
}
