import type { Context } from '../../engine/context.ts';
import { refused } from '../../kernel/errors.ts';
import { git, resolveCommit, tryGit } from '../../repo/git.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { listChanges } from '../../repo/patches.ts';
import type { SavedWork } from '../../store/schema/queue.ts';
import { baseOfWork, type Held, workRef } from '../tasks/api.ts';

/**
 * The work of an agent on another machine: the commit that it names, fetched from the configured
 * remote if need be. Null if there is no such commit to be had, and the workspace tolerates that.
 */
export async function fetchNamedWork(
  ctx: Context,
  { task, claim }: Held,
  named: string | undefined,
) {
  const { settings } = await ctx.workspace.settingsInForce();
  const { root } = ctx.repository;
  const remote = settings.remote ?? 'origin';
  const commit = named && (await findCommit(root, named, remote));
  if (commit) {
    const ref = workRef(claim);
    await git(root, ['update-ref', ref, commit]);
    const fork = await baseOfWork(ctx, task, claim, { commit, branch: null, start: null });
    // A commit that the default branch has already is judged by what it changed itself.
    const base = fork ?? (await resolveCommit(root, `${commit}^`)) ?? null;
    const changes = await listChanges(root, { from: base, to: commit });
    const files = changes.map(({ path }) => path).filter((path) => !isOwnFile(path));
    const work: SavedWork & { commit: string } = {
      commit,
      base,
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
