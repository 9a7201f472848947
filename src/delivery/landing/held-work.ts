import { findSubmission } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { tryGit } from '../../repo/git.ts';
import { listChanges } from '../../repo/patches.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import type { Delivery } from './deliveries.ts';

/**
 * The task whose unapproved work would land along with this delivery. An agent that was started by
 * hand is free once its work is held, and may well commit that and do its next task on top of it.
 * Or it built on a prerequisite that has been sent back since.
 */
export async function heldWorkBeneath(ctx: Context, { task, claim }: Delivery, tip: string) {
  if (!claim || claim.holder === 'runner') return undefined;
  const candidates = [
    ...(await heldBefore(ctx.store, claim)),
    ...(await sentBackBefore(ctx.store, task.id)),
  ];
  if (candidates.length === 0) return undefined;
  const { root } = ctx.repository;
  const base = (await findSubmission(ctx.store, task.submission_id))?.base;
  const fork = base && (await tryGit(root, ['merge-base', tip, base]));
  if (!base || !fork) return undefined;
  const carried = (await listChanges(root, { from: fork, to: base })).map(({ path }) => path);
  return candidates.find(({ files }) => fromJson(files).some((path) => carried.includes(path)))?.id;
}

/** The work that was held for review in the claim's worktree before it, and has never been accepted. */
function heldBefore({ db }: Reader, { host, worktree, started_at }: ClaimRow) {
  const landed = db.selectFrom('verdicts').select('task_id').where('landed_commit', 'is not', null);
  return db
    .selectFrom('reviews')
    .innerJoin('tasks', 'tasks.id', 'reviews.task_id')
    .innerJoin('claims', 'claims.id', 'reviews.claim_id')
    .innerJoin('submissions', 'submissions.id', 'reviews.submission_id')
    .select(['tasks.id', 'submissions.files'])
    .where('tasks.status', '<>', 'complete')
    .whereRef('tasks.result_commit', '=', 'submissions.commit_id')
    .where((row) =>
      row.or([row('reviews.waits_for', 'is not', null), row('tasks.id', 'not in', landed)]),
    )
    .where('claims.host', '=', host)
    .where('claims.worktree', '=', worktree)
    .where('claims.ended_at', '<=', started_at)
    .execute();
}

/** The work of the task's prerequisites that were complete, and were taken back without landing. */
function sentBackBefore({ db }: Reader, taskId: string) {
  const landings = db.selectFrom('events').select('id').where('type', '=', 'task.landed');
  return db
    .selectFrom('links')
    .innerJoin('tasks', 'tasks.id', 'links.needs_id')
    .innerJoin('submissions', 'submissions.task_id', 'tasks.id')
    .select(['tasks.id', 'submissions.files'])
    .where('links.task_id', '=', taskId)
    .where('tasks.status', '<>', 'complete')
    .whereRef('tasks.result_commit', '=', 'submissions.commit_id')
    .where((row) => row.not(row.exists(landings.where('task_id', '=', row.ref('tasks.id')))))
    .execute();
}
