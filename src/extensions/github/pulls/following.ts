import { cancelTask } from '../../../core/tasks/api.ts';
import { Remote } from '../../../delivery/landing/api.ts';
import type { Tx } from '../../../engine/context.ts';
import { plural } from '../../../kernel/text.ts';
import { isAncestor, resolveCommit } from '../../../repo/git.ts';
import type { PullRequestRow } from '../../../store/schema/github.ts';
import { isUnshipped, landedBetween, workOf } from './contents.ts';
import { announce, type Exchange } from './exchange.ts';
import { readPullRequest } from './publishing.ts';
import { fastForward } from './pushing.ts';
import { askAboutClosing, withdrawQuestion } from './questions.ts';
import {
  type CarriedWork,
  findPullRequest,
  followUpsOf,
  patchPullRequest,
  replaceTasksIn,
  tasksIn,
} from './records.ts';
import { ship } from './shipping.ts';

/** Makes the record agree with GitHub on whether the pull request is open, merged or closed. */
export async function followState(exchange: Exchange, pull: PullRequestRow): Promise<void> {
  const { ctx, github } = exchange;
  const current = await readPullRequest(github, pull.number);
  const state = current.merged ? 'merged' : current.state;
  const moved = await followHead(exchange, pull, current.head.sha, state);
  if (state === pull.state && !moved) return;

  await ctx.write(async (tx) => {
    if ((await findPullRequest(tx, pull.id))?.state !== pull.state) return;
    if (moved) {
      await patchPullRequest(tx, pull, { head_commit: current.head.sha });
      await replaceTasksIn(tx, pull, moved);
    }
    if (state === pull.state) return;
    await patchPullRequest(tx, pull, { state, ended_at: state === 'open' ? null : tx.now });
    const happened = `#${pull.number} was ${state === 'open' ? 'reopened' : state}.`;
    await withdrawQuestion(tx, pull, happened);
    if (state === 'open')
      return announce(tx, exchange, pull, { kind: 'reopened', message: happened });
    await cancelUnstarted(tx, pull, state, happened);
    if (state === 'closed') return askAboutClosing(tx, exchange, pull);
    const shipped = await ship(tx, pull, current.merge_commit_sha ?? current.head.sha);
    const message = `${happened} ${plural(shipped, 'task has', 'tasks have')} shipped.`;
    await announce(tx, exchange, pull, { kind: 'merged', message });
  });
}

/** The work that the pull request has now, if its head is not where Baton left it. */
async function followHead(
  { ctx, github }: Exchange,
  pull: PullRequestRow,
  head: string,
  state: PullRequestRow['state'],
): Promise<CarriedWork[] | undefined> {
  if (head === pull.head_commit || state === 'closed') return undefined;
  const { root } = ctx.repository;
  const isNew = (await resolveCommit(root, head)) === undefined;
  if (isNew && state === 'open') {
    await (await Remote.open(root, github.site.remote)).fetchBranch(pull.head);
    if ((await resolveCommit(root, head)) === undefined) return undefined;
  }
  const known = await tasksIn(ctx.store, pull);
  if (await isAncestor(root, head, pull.head_commit)) {
    // While it is open, GitHub has only not noticed the push yet. Once merged, the push came too late.
    if (state === 'open') return undefined;
    const merged: CarriedWork[] = [];
    for (const work of known) if (await isAncestor(root, work.commit_id, head)) merged.push(work);
    return merged;
  }
  if (pull.task_id !== null || !(await isAncestor(root, pull.head_commit, head))) return known;
  if (isNew) await fastForward(ctx, pull.branch, head);
  // With the `remote` setting, each landing is pushed as it happens.
  const added = await landedBetween(ctx, pull.branch, [pull.head_commit], head);
  return [...known, ...added.filter(isUnshipped).map((task) => workOf(task))];
}

/** Comments on work that was merged still stand, and their revision joins the next pull request. */
async function cancelUnstarted(tx: Tx, pull: PullRequestRow, state: string, reason: string) {
  for (const { task, kind } of await followUpsOf(tx, pull)) {
    const isMoot = kind === 'check' || state === 'closed';
    if (isMoot && task.status === 'queued') await cancelTask(tx, task, reason, new Map());
  }
}
