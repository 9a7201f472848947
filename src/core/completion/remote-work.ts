import type { Context } from '../../engine/context.ts';
import { refused } from '../../kernel/errors.ts';
import { git, resolveCommit, splitEntries, tryGit } from '../../repo/git.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import type { ClaimRow, SavedWork } from '../../store/schema/queue.ts';
import { workRef } from '../tasks/api.ts';

/**
 * The work of an agent on another machine: the commit that it names, fetched from the configured
 * remote if need be. Null if there is no such commit to be had, and the workspace tolerates that.
 */
export async function fetchNamedWork(ctx: Context, claim: ClaimRow, named: string | undefined) {
  const { settings, defaultBranch } = await ctx.workspace.settingsInForce();
  const { root } = ctx.repository;
  const remote = settings.remote ?? 'origin';
  const commit = named && (await findCommit(root, named, remote));
  if (commit) {
    const ref = workRef(claim);
    await git(root, ['update-ref', ref, commit]);
    const files = await filesChangedBy(root, commit, defaultBranch.ref);
    const work: SavedWork & { commit: string } = {
      commit,
      ref,
      branch: null,
      files,
      left_out: [],
      fingerprints: {},
    };
    return work;
  }

  const obstacle = named
    ? `commit: ${named} could not be fetched from ${remote}`
    : 'commit: Baton cannot see your files, and no commit was named';
  if (settings.require_verification) {
    throw refused(
      'COMMIT_REQUIRED',
      `${obstacle}. This workspace demands verification: push your work, and pass its commit.`,
      { task_id: claim.task_id, field: 'commit' },
    );
  }
  if (named || claim.checks !== '[]') ctx.warn(`${obstacle}, so no checks ran.`);
  return null;
}

async function findCommit(root: string, id: string, remote: string): Promise<string | undefined> {
  // Some servers give out no commit by its id, and none does by a shortened one.
  for (const wanted of [[id], []]) {
    const commit = await resolveCommit(root, id);
    if (commit) return commit;
    await tryGit(root, [
      'fetch',
      '--quiet',
      '--no-tags',
      '--no-write-fetch-head',
      remote,
      ...wanted,
    ]);
  }
  return resolveCommit(root, id);
}

async function filesChangedBy(root: string, commit: string, defaultRef: string | undefined) {
  const base = defaultRef && (await tryGit(root, ['merge-base', defaultRef, commit]));
  // A commit that the default branch has already is judged by what it changed itself.
  const range = base && base !== commit ? [base, commit] : ['--root', '--no-commit-id', commit];
  const listing = await git(root, [
    'diff-tree',
    '-r',
    '--name-only',
    '--no-renames',
    '-z',
    ...range,
  ]);
  return splitEntries(listing).filter((path) => !isOwnFile(path));
}
