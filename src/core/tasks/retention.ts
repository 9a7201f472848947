import type { Context } from '../../engine/context.ts';
import { DAY } from '../../kernel/clock.ts';
import { batches, unique } from '../../kernel/collections.ts';
import { git, resolveCommit } from '../../repo/git.ts';
import { ownGit } from '../../repo/own-git.ts';
import { commitTree } from '../../repo/snapshots.ts';
import { fromJson, toJson } from '../../store/json.ts';
import { isFinished } from '../lifecycle.ts';
import { WORK_REFS } from './work.ts';

const KEPT_DAYS = 14;
const ARCHIVE = 'refs/baton/archive';

/**
 * Replaces the refs of finished tasks' old work by one, since every ref slows git down. The work's
 * commits become parents of the archive, so none is lost, and whatever names one still finds it.
 */
export async function archiveOldWork(ctx: Context): Promise<void> {
  const format = '--format=%(refname:lstrip=3) %(objectname)';
  const listing = await git(ctx.repository.root, ['for-each-ref', format, WORK_REFS]);
  const entries = [...listing.matchAll(/^(\S+) (\w+)$/gm)];
  const commits = new Map(entries.map(([, claimId = '', commit = '']) => [claimId, commit]));
  const now = await ctx.store.now();
  for (const claimIds of batches([...commits.keys()])) {
    const claims = await ctx.store.db
      .selectFrom('claims')
      .innerJoin('tasks', 'tasks.id', 'claims.task_id')
      .select(['claims.id', 'claims.work', 'tasks.status'])
      .where('claims.id', 'in', claimIds)
      .where('claims.ended_at', '<', now - KEPT_DAYS * DAY)
      .execute();
    const old = claims.filter(isFinished);
    if (old.length === 0) continue;
    // The records go first, so that no crash leaves one that names a ref which is gone.
    await ctx.write(async (tx) => {
      for (const claim of old) {
        const saved = fromJson(claim.work);
        const work = saved && toJson<typeof saved>({ ...saved, ref: null });
        await tx.db.updateTable('claims').set({ work }).where('id', '=', claim.id).execute();
      }
    });
    const refs = old.map(({ id }) => ({ name: WORK_REFS + id, commit: commits.get(id) ?? '' }));
    await moveToArchive(ctx.repository.root, refs, now);
  }
}

/** Git changes all the refs or none, and none if another process has moved one meanwhile. */
async function moveToArchive(root: string, refs: { name: string; commit: string }[], time: number) {
  const previous = await resolveCommit(root, ARCHIVE);
  const parents = unique([previous ?? [], refs.map(({ commit }) => commit)].flat());
  const tree = await git(root, ['mktree'], { input: '' });
  const message = 'Keep the work of finished tasks\n';
  const archive = await commitTree(root, tree, { parents, message, time });
  const commands = [
    previous ? `update ${ARCHIVE} ${archive} ${previous}` : `create ${ARCHIVE} ${archive}`,
    ...refs.map(({ name, commit }) => `delete ${name} ${commit}`),
  ];
  await ownGit(root, ['update-ref', '--stdin'], { input: `${commands.join('\n')}\n` });
}
