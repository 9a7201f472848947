import { OwnCheckout, runsOnContent } from '../../../core/checks/api.ts';
import type { Context } from '../../../engine/context.ts';
import type { SubmittedWork } from '../../../engine/feature.ts';
import { DAY } from '../../../kernel/clock.ts';
import { codeOf } from '../../../kernel/errors.ts';
import { commitFiles } from '../../../repo/objects.ts';
import { contentOf } from '../../../repo/snapshots.ts';
import { fromJson } from '../../../store/json.ts';
import type { CheckCommand, CheckResult } from '../../../store/schema/queue.ts';
import type { AcceptanceTestRow } from '../../../store/schema/submissions.ts';
import type { Overlay } from './trees.ts';

const PURPOSE = 'proof';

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

export function failuresIn(results: readonly CheckResult[]): CheckResult[] {
  return results.filter(({ passed }) => !passed);
}

/** The first of what each check names as having gone wrong: tests, or files that would not load. */
export function failedNames(results: readonly CheckResult[]): string[] {
  return results.flatMap(({ failures }) => failures?.first.map(({ name }) => name) ?? []);
}

/** Runs a task's checks on trees of its making, in one checkout that it opens when it first needs it. */
export class Prober {
  readonly root: string;
  readonly checks: readonly CheckCommand[];
  /** How the checks did on the submission itself. */
  readonly results: readonly CheckResult[];
  readonly #ctx: Context;
  readonly #work: SubmittedWork;
  readonly #commit: string;
  #checkout: OwnCheckout | undefined;
  #isSound: boolean | undefined;

  constructor(ctx: Context, work: SubmittedWork, commit: string) {
    this.root = ctx.repository.root;
    this.checks = work.checks;
    this.results = work.results;
    this.#ctx = ctx;
    this.#work = work;
    this.#commit = commit;
  }

  async run(probe: Probe): Promise<ProbeResults> {
    return this.#runOn(await this.#commitFor(probe), probe);
  }

  /** As `run`, but what the same files have been seen to do before counts, and a failure too. */
  async recall(probe: Probe): Promise<ProbeResults> {
    const commit = await this.#commitFor(probe);
    return (await this.#remembered(commit, probe)) ?? this.#runOn(commit, probe);
  }

  /**
   * Whether the submission itself passes here. If it does not, as when its dependencies were never
   * installed, then a probe's failure says nothing. Landing reuses this pass.
   */
  async isSound(): Promise<boolean> {
    if (this.#isSound === undefined) {
      const results = await this.run({ start: this.#commit });
      this.#isSound = results !== undefined && failuresIn(results).length === 0;
    }
    return this.#isSound;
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
    else this.#checkout = await OwnCheckout.open(this.#ctx, commit, PURPOSE);
    try {
      // Not recorded as the task's, whose latest run is its evidence.
      const request = { purpose: PURPOSE, onBehalfOf: task.id, reuse: true, hidden, signal };
      const results = fromJson((await this.#checkout.runChecks(checks, request)).results);
      return results.some(({ timed_out }) => timed_out) ? undefined : results;
    } catch (error) {
      if (codeOf(error) === 'SETUP_FAILED' && !signal.aborted) return undefined;
      throw error;
    }
  }

  async #remembered(commit: string, { checks = this.checks }: Probe): Promise<ProbeResults> {
    if (checks.some(({ run }) => run.includes('BATON_TASK_ID'))) return undefined;
    const content = await contentOf(this.root, commit);
    const since = (await this.#ctx.store.now()) - FAILURE_REMEMBERED;
    for (const run of await runsOnContent(this.#ctx.store, content)) {
      const isTrusted =
        run.state === 'passed' || (run.purpose === PURPOSE && run.started_at > since);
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
