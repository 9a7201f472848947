import type { Context } from '../../../engine/context.ts';
import type { SubmittedWork } from '../../../engine/feature.ts';
import type { CheckResult } from '../../../store/schema/queue.ts';
import { ProbeRunner } from './probe-runner.ts';

export function failuresIn(results: readonly CheckResult[]): CheckResult[] {
  return results.filter(({ passed }) => !passed);
}

/** The first of what each check names as having gone wrong: tests, or files that would not load. */
export function failedNames(results: readonly CheckResult[]): string[] {
  return results.flatMap(({ failures }) => failures?.first.map(({ name }) => name) ?? []);
}

/** Runs the probes of one submission. */
export class Prober extends ProbeRunner {
  /** How the checks did on the submission itself. */
  readonly results: readonly CheckResult[];
  readonly #commit: string;
  #isSound: boolean | undefined;

  constructor(ctx: Context, work: SubmittedWork, commit: string) {
    super(ctx, work, 'proof');
    this.results = work.results;
    this.#commit = commit;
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
}
