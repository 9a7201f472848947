import { OwnCheckout, runsOnContent } from '../../../core/checks/api.ts';
import type { Context } from '../../../engine/context.ts';
import type { SubmittedWork } from '../../../engine/feature.ts';
import type { Workspace } from '../../../engine/workspace.ts';
import { DAY, pause } from '../../../kernel/clock.ts';
import { codeOf } from '../../../kernel/errors.ts';
import { commitFiles } from '../../../repo/objects.ts';
import { contentOf } from '../../../repo/snapshots.ts';
import { fromJson } from '../../../store/json.ts';
import type { CheckCommand, CheckResult } from '../../../store/schema/queue.ts';
import type { AcceptanceTestRow } from '../../../store/schema/submissions.ts';
import type { Overlay } from './trees.ts';

/**
 * A run that is made ahead may clash with the tests that an agent is running, which take no turns.
 * So a verdict rests on its pass, but never on its failure.
 */
type Purpose = 'proof' | 'proof_ahead';

/** A failure may have been the machine's, so it is not believed for ever. */
const FAILURE_REMEMBERED = DAY;

export interface Probe {
  start: string;
  overlay?: Overlay;
  /** Default: all of the task's. */
  checks?: readonly CheckCommand[];
  /** The hidden tests among the files. Nothing but their names is kept of what the checks print. */
  hidden?: readonly AcceptanceTestRow[];
}

/** Undefined where the run tells nothing: the set-up failed, or a check timed out. */
export type ProbeResults = CheckResult[] | undefined;

export type ProbedTask = Pick<SubmittedWork, 'task' | 'checks' | 'signal'>;

/** The runs that this process is making in order to remember them. Each signal aborts as its run ends. */
const underWay = new WeakMap<Workspace, Map<string, AbortSignal>>();

/** A check that asks which task it is for may do something else for the next. */
export function canBeRemembered(checks: readonly CheckCommand[]): boolean {
  return checks.every(({ run }) => !run.includes('BATON_TASK_ID'));
}

/** Runs a task's checks on trees of its making, in one checkout that it opens when it first needs it. */
export class ProbeRunner {
  readonly root: string;
  readonly checks: readonly CheckCommand[];
  readonly #ctx: Context;
  readonly #work: ProbedTask;
  readonly #purpose: Purpose;
  #checkout: OwnCheckout | undefined;

  constructor(ctx: Context, work: ProbedTask, purpose: Purpose) {
    this.root = ctx.repository.root;
    this.checks = work.checks;
    this.#ctx = ctx;
    this.#work = work;
    this.#purpose = purpose;
  }

  async run(probe: Probe): Promise<ProbeResults> {
    return this.#runOn(await this.#commitFor(probe), probe);
  }

  /**
   * As `run`, but what the same files have been seen to do before counts, and a failure too. If they
   * are being checked for another task, that run is waited for.
   */
  async recall(probe: Probe): Promise<ProbeResults> {
    const { checks = this.checks } = probe;
    const commit = await this.#commitFor(probe);
    if (!canBeRemembered(checks)) return this.#runOn(commit, probe);
    const content = await contentOf(this.root, commit);
    const key = JSON.stringify([content, checks]);
    const { workspace } = this.#ctx;
    const runs = underWay.get(workspace) ?? new Map<string, AbortSignal>();
    underWay.set(workspace, runs);

    // Only once: a run that times out is not remembered, and each task would wait for all the others.
    const other = runs.get(key);
    if (other) await pause(DAY, AbortSignal.any([other, this.#work.signal]));
    const ending = new AbortController();
    runs.set(key, ending.signal);
    try {
      return (await this.#remembered(content, checks)) ?? (await this.#runOn(commit, probe));
    } finally {
      if (runs.get(key) === ending.signal) runs.delete(key);
      ending.abort();
    }
  }

  async close(): Promise<void> {
    await this.#ctx.attempt("Removing proof's checkout", async () => this.#checkout?.remove());
  }

  async #commitFor({ start, overlay }: Probe): Promise<string> {
    return overlay?.size ? commitFiles(this.root, { start, files: overlay }) : start;
  }

  async #runOn(commit: string, { checks = this.checks, hidden }: Probe): Promise<ProbeResults> {
    const { task, signal } = this.#work;
    if (this.#checkout) await this.#checkout.switchTo(commit);
    else this.#checkout = await OwnCheckout.open(this.#ctx, commit, 'proof');
    try {
      // Not recorded as the task's, whose latest run is its evidence.
      const request = { purpose: this.#purpose, onBehalfOf: task.id, reuse: true, hidden, signal };
      const results = fromJson((await this.#checkout.runChecks(checks, request)).results);
      return results.some(({ timed_out }) => timed_out) ? undefined : results;
    } catch (error) {
      if (codeOf(error) === 'SETUP_FAILED' && !signal.aborted) return undefined;
      throw error;
    }
  }

  async #remembered(content: string, checks: readonly CheckCommand[]): Promise<ProbeResults> {
    const since = (await this.#ctx.store.now()) - FAILURE_REMEMBERED;
    for (const run of await runsOnContent(this.#ctx.store, content)) {
      const isOwn = run.purpose === 'proof' || run.purpose === this.#purpose;
      const isTrusted = run.state === 'passed' || (isOwn && run.started_at > since);
      const results = checks.flatMap(({ name, run: command }) =>
        fromJson(run.results).filter(
          (result) => result.name === name && result.command === command && !result.timed_out,
        ),
      );
      if (isTrusted && results.length === checks.length) return results;
    }
    return undefined;
  }
}
