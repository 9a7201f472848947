import type { OwnCheckout } from '../../../core/checks/api.ts';
import type { Context } from '../../../engine/context.ts';
import { unique } from '../../../kernel/collections.ts';
import { gitOnPaths } from '../../../repo/own-git.ts';
import { commitAsUser } from '../../../repo/user-commits.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import type { Candidate, MoveCheckout } from '../batch.ts';
import { REVERT_TRAILER } from '../history.ts';
import { settleMessage } from '../hooks.ts';
import { undo } from '../merging.ts';
import { asBody, subjectsFor } from '../messages.ts';
import type { LandedChange } from './landed-changes.ts';

/** A task's session logs tell what happened, which stays true when its work is taken out. */
const SESSION_LOGS = '.agents/sessions';

export interface UndoRequest {
  named: TaskRow;
  /** With the named one. */
  tasks: TaskRow[];
  /** The latest first. */
  changes: LandedChange[];
  reason: string | null;
}

/** The one commit that takes some tasks' work out of a branch. */
export class Undoing implements Candidate {
  readonly task = undefined;
  /** The tip with the work undone, and with any conflicts marked: where an agent would start. */
  draft: string | undefined;
  readonly #ctx: Context;
  readonly #request: UndoRequest;

  constructor(ctx: Context, request: UndoRequest) {
    this.#ctx = ctx;
    this.#request = request;
  }

  async apply(checkout: OwnCheckout, tip: string, moveTo: MoveCheckout): Promise<string[]> {
    await moveTo(tip);
    const conflicts: string[] = [];
    for (const { from, to } of this.#request.changes) {
      const unmerged = await undo(checkout.worktree, from, to);
      conflicts.push(...unmerged);
      // Only these: git would also convert every file that was committed against its attributes.
      await gitOnPaths(checkout.worktree, ['add', '--update'], unmerged);
      await checkout.git(['reset', '--quiet', tip, '--', SESSION_LOGS]);
      await checkout.git(['commit', '--quiet', '--allow-empty', '-m', `Undo ${to}`]);
      await checkout.git(['reset', '--quiet', '--hard']);
    }
    this.draft = await checkout.git(['rev-parse', 'HEAD']);
    return unique(conflicts).filter((path) => !path.startsWith(SESSION_LOGS));
  }

  async commit(checkout: OwnCheckout, tip: string, tree: string): Promise<string> {
    const { named, tasks, changes, reason } = this.#request;
    const [, ...conventional] = subjectsFor({ ...named, title: `revert: ${named.title}` });
    const others = tasks
      .filter(({ id }) => id !== named.id)
      .map(({ id, title }) => `${id}: ${title}`);
    const body = [
      reason && asBody(reason),
      others.length > 0 && asBody(`With the work that builds on it:\n${others.join('\n')}`),
      changes.map(({ to }) => `This reverts commit ${to}.`).join('\n'),
    ];
    const message = await settleMessage(this.#ctx, checkout, {
      subjects: [`Revert "${subjectsFor(named)[0]}"`, ...conventional],
      body: body.filter(Boolean).join('\n\n'),
      trailers: tasks.map(({ id }) => `${REVERT_TRAILER}: ${id}`),
    });
    return commitAsUser(this.#ctx.repository.root, { tree, parents: [tip], message });
  }
}
