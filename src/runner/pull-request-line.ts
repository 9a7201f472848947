import type { Context } from '../engine/context.ts';
import { keepPolling, openPullRequestsOn, pushAfterRun } from '../extensions/github/api.ts';
import { listSome } from '../kernel/text.ts';
import type { RunScope } from './scope.ts';

/** A run's part in pull requests: it proposes what has landed, and with `--wait` follows GitHub. */
export class PullRequestLine {
  readonly #ctx: Context;
  readonly #scope: RunScope;
  readonly #over = new AbortController();
  readonly #polling: Promise<void> | undefined;
  #landedAtPush: number | undefined;

  constructor(ctx: Context, scope: RunScope) {
    this.#ctx = ctx;
    this.#scope = scope;
    const signal = AbortSignal.any([ctx.signal, this.#over.signal]);
    this.#polling = scope.request.wait ? keepPolling(ctx, this.#tell, signal) : undefined;
  }

  readonly #tell = (message: string) => this.#scope.board.report({ tone: 'plain', message });

  /** For when the run has nothing left to do. What GitHub then reports may give it more. */
  async propose(): Promise<void> {
    const { board, branch, planId } = this.#scope;
    if (board.isPaused || this.#ctx.signal.aborted || board.landed === this.#landedAtPush) return;
    this.#landedAtPush = board.landed;
    const report = await pushAfterRun(this.#ctx, branch.name, planId);
    for (const { message } of report?.news ?? []) this.#tell(message);
    for (const reason of report?.held ?? []) board.noticeOnce(reason);
  }

  /** Whether the run should stay for checks and reviews. */
  async isAwaited(): Promise<boolean> {
    const open = this.#polling ? await this.listOpen() : [];
    if (open.length === 0) return false;
    const names = listSome(open.map(({ number }) => `#${number}`));
    this.#scope.board.noticeOnce(`Waiting for checks, reviews and the merge of ${names}.`);
    return true;
  }

  async listOpen(): Promise<{ number: number; url: string }[]> {
    const open = await openPullRequestsOn(this.#ctx.store, this.#scope.branch.name);
    return open.map(({ number, url }) => ({ number, url }));
  }

  async close(): Promise<void> {
    this.#over.abort();
    await this.#polling;
  }
}
