import type { OwnCheckout } from '../../core/checks/api.ts';
import type { Context } from '../../engine/context.ts';
import { clip, listSome } from '../../kernel/text.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { commitAsUser } from '../../repo/user-commits.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { AcceptanceTestRow } from '../../store/schema/submissions.ts';
import type { Reader } from '../../store/sql.ts';
import { type AcceptanceTests, withAcceptanceTests } from './acceptance.ts';
import { BATCH_TRAILER } from './history.ts';
import { settleMessage } from './hooks.ts';
import { type Difference, differenceFrom } from './merging.ts';
import { asBody, subjectsFor } from './messages.ts';

export type MoveCheckout = (commit: string) => Promise<unknown>;

/** Something to put on the branch, such as a task's work. */
export interface Candidate {
  /** The task whose waivers and choice of checks apply. A revert has none. */
  task: TaskRow | undefined;
  /** It lands even if it changes no file, because its history is what the branch lacks. */
  bringsHistory?: boolean;
  /** Tests that land along with the change. */
  acceptanceTests?(): Promise<AcceptanceTests>;
  /** Why the change must not land whatever its checks say. It is asked before they run. */
  veto?(difference: Difference): Promise<string | undefined>;
  /** Whether the change has stopped being wanted, as when a person sends it back during its checks. */
  isWithdrawn?(reader: Reader): Promise<boolean>;
  /**
   * Leaves the checkout at a commit that adds the change to the tip. It may be anywhere until `moveTo`
   * is called. Returns the paths that conflict.
   */
  apply(checkout: OwnCheckout, tip: string, moveTo: MoveCheckout): Promise<string[]>;
  /** Writes the commit that is to land, which has this tree, and the tip as its first parent. */
  commit(checkout: OwnCheckout, tip: string, tree: string): Promise<string>;
}

/** One candidate's own commit, and the one that it was made on. */
export interface Merge {
  candidate: Candidate;
  from: string;
  commit: string;
}

/** Why a candidate was not added. */
export type Rejection =
  | { outcome: 'contained' }
  | { outcome: 'refused'; reason: string }
  | { outcome: 'conflicts'; paths: string[] };

/** Candidates that are merged one upon another in a checkout, in order to be checked once. */
export class Batch {
  readonly merges: Merge[] = [];
  /** Whether there is anything for the checks to judge. */
  changesProject = false;
  readonly #ctx: Context;
  readonly #checkout: OwnCheckout;
  readonly #tip: string;
  /** Also those of a candidate that was being added when something failed. */
  readonly #tests: AcceptanceTestRow[] = [];
  /** That of the last merge. */
  #tree = '';

  constructor(ctx: Context, checkout: OwnCheckout, tip: string) {
    this.#ctx = ctx;
    this.#checkout = checkout;
    this.#tip = tip;
  }

  get tasks(): TaskRow[] {
    return this.merges.flatMap(({ candidate }) => candidate.task ?? []);
  }

  get hiddenTests(): AcceptanceTestRow[] {
    return this.#tests.filter(({ hidden }) => hidden);
  }

  get #head(): string {
    return this.merges.at(-1)?.commit ?? this.#tip;
  }

  async add(
    candidate: Candidate,
    moveTo: MoveCheckout = (commit) => this.#checkout.switchTo(commit),
  ): Promise<Rejection | undefined> {
    const checkout = this.#checkout;
    const from = this.#head;
    const conflicts = await candidate.apply(checkout, from, moveTo);
    const difference =
      conflicts.length > 0
        ? { paths: conflicts, credentials: [] }
        : await differenceFrom(checkout.path, from);
    if (difference.paths.length === 0 && !candidate.bringsHistory) return { outcome: 'contained' };
    const reason = await candidate.veto?.(difference);
    if (reason) return { outcome: 'refused', reason };
    if (conflicts.length > 0) return { outcome: 'conflicts', paths: conflicts };

    const tests = (await candidate.acceptanceTests?.()) ?? { binding: [], overruled: [] };
    // Each task must pass its acceptance tests as they were written, and not as a later one left them.
    const written = [...difference.paths, ...tests.binding.map(({ path }) => path)];
    const overwritten = written.filter((path) => this.#tests.some((test) => test.path === path));
    if (overwritten.length > 0) return { outcome: 'conflicts', paths: overwritten };
    this.#tests.push(...tests.binding);

    const merged = await checkout.tree();
    const tree = await withAcceptanceTests(checkout.path, { tip: from, tree: merged }, tests);
    this.merges.push({ candidate, from, commit: await candidate.commit(checkout, from, tree) });
    this.#tree = tree;
    this.changesProject ||= tree !== merged || !difference.paths.every(isOwnFile);
    return undefined;
  }

  /**
   * Adds the candidate if it merges without trouble. Trouble here may come from work that will never
   * land, so it is held against nobody: the candidate stays behind, and later heads a batch.
   */
  async offer(candidate: Candidate): Promise<void> {
    // Unlike `switchTo`, this keeps the set-up that a commit-msg hook needs for every message.
    const moveTo = (commit: string) =>
      this.#checkout.git(['checkout', '--quiet', '--force', '--detach', commit, '--']);
    const isAdded = await this.add(candidate, moveTo).then(
      (rejection) => rejection === undefined,
      () => false,
    );
    this.#ctx.signal.throwIfAborted();
    if (!isAdded) await this.#checkout.switchTo(this.#head);
  }

  /**
   * The commit for the branch to move to. Several merges go beneath one more, because only the last
   * of them is checked, and every commit on the branch's first-parent line must have passed.
   */
  async seal(): Promise<{ commit: string; tree: string }> {
    const head = this.#head;
    const tree = this.#tree;
    const { tasks } = this;
    const [first] = tasks;
    if (!first || tasks.length === 1) return { commit: head, tree };
    const title = `Land ${tasks.length} tasks`;
    const message = await settleMessage(this.#ctx, this.#checkout, {
      subjects: [
        clip(
          `${title}: ${listSome(
            tasks.map(({ id }) => id),
            3,
          )}`,
          72,
        ),
        `chore: ${title.toLowerCase()}`,
        title,
        // A rule that asks for a ticket can be met only by a title that has one.
        `${subjectsFor(first).at(-1)} (+${tasks.length - 1})`,
      ],
      body: tasks.map((task) => asBody(`- ${subjectsFor(task)[0]}`)).join('\n'),
      trailers: [`${BATCH_TRAILER}: ${tasks.length}`],
    });
    const parents = [this.#tip, head];
    return {
      commit: await commitAsUser(this.#ctx.repository.root, { tree, parents, message }),
      tree,
    };
  }
}
