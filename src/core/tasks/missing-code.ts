import type { Context } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { isAncestor, tryGit } from '../../repo/git.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';
import type { Predecessor } from './predecessors.ts';
import { reachableWorktree } from './work.ts';

interface MissingCode {
  taskId: string;
  commit: string;
  branch: string | null;
}

/** Complete is not merged: the predecessors' commits that the claim's worktree does not have. */
export async function codeToMerge(ctx: Context, predecessors: Predecessor[], claim?: ClaimRow) {
  const worktree = claim ? reachableWorktree(ctx, claim) : ctx.worktree;
  const baseline = fromJson(claim?.baseline ?? null);
  const candidates = predecessors.flatMap((predecessor) => {
    const work = fromJson(predecessor.work);
    const commit = predecessor.landed_commit ?? predecessor.result_commit;
    const isSamePlace = predecessor.worktree === worktree && predecessor.host === claim?.host;
    // Work done in this same worktree needs no merge while its files are still uncommitted here.
    const isUncommittedHere = work?.files.some(
      (path) => baseline && Object.hasOwn(baseline.dirty, path),
    );
    if (commit === null || (isSamePlace && isUncommittedHere)) return [];
    const branch = predecessor.landed_commit ? null : (work?.branch ?? null);
    return [{ taskId: predecessor.id, commit, branch, files: work?.files ?? [] }];
  });
  if (worktree === null || candidates.length === 0) return candidates satisfies MissingCode[];

  const commits = unique(candidates.map(({ commit }) => commit));
  const listing = await tryGit(worktree, ['rev-list', '--parents', ...commits, '^HEAD', '--']);
  // A commit that this clone has never seen fails the listing, and is certainly missing.
  if (listing === undefined) return candidates;
  const lines = listing.split('\n').map((line) => line.split(' '));
  const absent = new Set(lines.map(([commit]) => commit));
  const implied = new Set(lines.flatMap(([, ...parents]) => parents));
  const missing: MissingCode[] = [];
  for (const { files, ...code } of candidates) {
    if (!absent.has(code.commit) || implied.has(code.commit)) continue;
    // Work lands as new commits, which would conflict with edits on top of the submitted one.
    const submitted = predecessors.find(({ id }) => id === code.taskId)?.result_commit;
    const isRewritten = submitted && submitted !== code.commit;
    if (isRewritten && (await isAncestor(worktree, submitted, 'HEAD'))) continue;
    if (!(await hasSameFiles(worktree, code.commit, files))) missing.push(code);
  }
  return missing;
}

/** True after a squash, a rebase, or the user's own commit of the same work. */
async function hasSameFiles(worktree: string, commit: string, files: string[]): Promise<boolean> {
  if (files.length === 0 || files.length > 500) return false;
  const difference = ['--literal-pathspecs', 'diff', '--quiet', commit, 'HEAD', '--', ...files];
  return (await tryGit(worktree, difference)) !== undefined;
}
