import {
  configuredChecks,
  type OwnCheckout,
  runCheckCommand,
  withOwnCheckout,
} from '../../core/checks/api.ts';
import type { Context } from '../../engine/context.ts';
import { formatDuration } from '../../kernel/clock.ts';
import { BatonError } from '../../kernel/errors.ts';
import { withScratchFolder } from '../../kernel/files.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { SETTINGS_FILE } from '../../kernel/settings/index.ts';
import { clip, clipStart, listSome, oneLine, shellQuote } from '../../kernel/text.ts';
import { git, splitEntries } from '../../repo/git.ts';
import type { CheckResult } from '../../store/schema/queue.ts';
import { failed, ok, warning } from '../doctor/diagnosis.ts';
import type { PreflightFinding } from './finding.ts';
import { findStrayImport } from './other-checkouts.ts';
import {
  remedyForAbsentSetup,
  remedyForMissingFiles,
  remedyForSetup,
  remedyForStrayImport,
} from './remedies.ts';
import { withReplica } from './replica.ts';

const COMMAND_NOT_FOUND = 127;

/**
 * Prepares a fresh worktree of the commit and runs the checks there. The runs are not recorded, so
 * they settle nothing about any task.
 */
export function tryFreshWorktree(ctx: Context, commit: string): Promise<PreflightFinding[]> {
  return withScratchFolder('bytecode', (bytecode) =>
    withOwnCheckout(ctx, commit, (checkout) => new Trial(ctx, checkout, bytecode).run()),
  );
}

class Trial {
  readonly #ctx: Context;
  readonly #checkout: OwnCheckout;
  /** Python writes here what it compiles, which shows where each module was imported from. */
  readonly #bytecode: string;

  constructor(ctx: Context, checkout: OwnCheckout, bytecode: string) {
    this.#ctx = ctx;
    this.#checkout = checkout;
    this.#bytecode = bytecode;
  }

  async run(): Promise<PreflightFinding[]> {
    const ctx = this.#ctx;
    const { path } = this.#checkout;
    const setup = await this.#prepare();
    if (setup.some(({ stopsRun }) => stopsRun)) return setup;

    const results = await this.#runChecks(path);
    const stray = await findStrayImport(ctx.repository, path, this.#bytecode);
    if (stray) {
      const detail = `${stray.description}, so the checks would judge that checkout and not an agent's work.`;
      const diagnosis = failed(detail, await remedyForStrayImport(ctx, stray));
      return [...setup, { subject: 'environment', ...diagnosis, stopsRun: true }];
    }

    const failures = results.filter((result) => !result.passed && !result.timed_out);
    const needy = await this.#failingOnlyWhenFresh(failures);
    const findings = results.map(async (result): Promise<PreflightFinding> => {
      const subject = `check ${result.name}`;
      if (!needy.includes(result)) return { subject, ...diagnoseResult(result) };
      const detail = `\`${result.command}\` passes in your checkout, but in a fresh worktree it ${endingOf(result)}`;
      const remedy = await remedyForMissingFiles(ctx, path, `${result.command}\n${result.output}`);
      return { subject, ...failed(detail, remedy), stopsRun: true };
    });
    // In a clone where nothing is installed yet, the checks fail for the user too.
    const advice = failures.length > 0 && needy.length === 0 && (await remedyForAbsentSetup(ctx));
    const absence = 'No set-up installs the dependencies in a worktree, which may be why.';
    const hints = advice ? [{ subject: 'set-up', ...warning(absence, advice) }] : [];
    return [...setup, ...(await Promise.all(findings)), ...hints];
  }

  async #prepare(): Promise<PreflightFinding[]> {
    const ctx = this.#ctx;
    const subject = 'set-up';
    const { setup } = (await ctx.settings()).worktrees;
    const started = performance.now();
    if (setup) ctx.progress({ message: `Setting up a fresh worktree: ${setup}` });
    const output = await this.#setupFailure();
    if (output !== undefined) {
      const detail = `worktrees.setup (${setup}) failed in a fresh worktree. ${excerpt(output)}`;
      const remedy = await remedyForSetup(ctx, this.#checkout.path, `${setup}\n${output}`);
      return [{ subject, ...failed(detail.trim(), remedy), stopsRun: true }];
    }
    if (setup === undefined) return [];

    const took = formatDuration(performance.now() - started);
    const listing = [
      'ls-files',
      '-z',
      '--others',
      '--exclude-standard',
      '--directory',
      '--no-empty-directory',
    ];
    const left = splitEntries(await this.#checkout.git(listing));
    if (left.length === 0) return [{ subject, ...ok(`\`${setup}\` passed in ${took}`) }];
    const detail = `\`${setup}\` leaves ${listSome(left)}, which git does not ignore.`;
    return [{ subject, ...warning(detail, 'Add that to .gitignore, and commit it.') }];
  }

  /** The set-up's output, if it fails. */
  async #setupFailure(): Promise<string | undefined> {
    try {
      await this.#checkout.prepare(this.#ctx.signal);
      return undefined;
    } catch (error) {
      if (!(error instanceof BatonError) || error.code !== 'SETUP_FAILED') throw error;
      return maskSecrets(String(error.details.output));
    }
  }

  /** The failures that the user does not see, and that a worktree of the user's commit has too. */
  async #failingOnlyWhenFresh(failures: CheckResult[]): Promise<CheckResult[]> {
    const ctx = this.#ctx;
    if (failures.length === 0 || ctx.signal.aborted) return [];
    const passesIn = (results: CheckResult[], { name }: CheckResult) =>
      results.some((result) => result.name === name && result.passed);
    const users = await ctx.attempt('Trying the checks in a copy of your checkout', () =>
      withReplica(ctx, (replica) => this.#runChecks(replica, 'a copy of your checkout')),
    );
    const suspects = failures.filter((failure) => passesIn(users ?? [], failure));
    if (suspects.length === 0) return [];

    // If they pass now, either the branch differs from the user's commit or the check is flaky.
    await this.#checkout.switchTo(await git(ctx.repository.root, ['rev-parse', 'HEAD']));
    if ((await this.#setupFailure()) !== undefined) return suspects;
    const again = await this.#runChecks(this.#checkout.path);
    return suspects.filter((failure) => !passesIn(again, failure));
  }

  /** Always all of them, because one may build what the next needs. */
  async #runChecks(worktree: string, place = 'a fresh worktree'): Promise<CheckResult[]> {
    const ctx = this.#ctx;
    const tracing = `unset PYTHONDONTWRITEBYTECODE; export PYTHONPYCACHEPREFIX=${shellQuote(this.#bytecode)};`;
    const results: CheckResult[] = [];
    for (const check of configuredChecks(await ctx.settings())) {
      if (ctx.signal.aborted) break;
      ctx.progress({ message: `Running ${check.name} in ${place}` });
      const traced = { ...check, wrapper: `${tracing} ${check.wrapper ?? ''}` };
      results.push(await runCheckCommand(ctx, { worktree, task_id: null }, traced, ctx.signal));
    }
    return results;
  }
}

function diagnoseResult(result: CheckResult) {
  const shown = `\`${result.command}\``;
  const took = formatDuration(result.duration_ms);
  if (result.passed) return ok(`${shown} passed in ${took}`);
  if (result.timed_out) {
    const remedy = `Make it end by itself, or raise its timeout_seconds in ${SETTINGS_FILE}.`;
    return failed(`${shown} was still running after ${took}.`, remedy);
  }
  const remedy =
    result.exit_code === COMMAND_NOT_FOUND
      ? `Install what it needs, or change it in ${SETTINGS_FILE}.`
      : 'Make it pass: until then, only a task that mends it can be completed.';
  return failed(`${shown} ${endingOf(result)}`, remedy);
}

function endingOf({ exit_code, output, failures }: CheckResult): string {
  const ending = exit_code === null ? 'was killed' : `exited with ${exit_code}`;
  const names = failures?.first.map(({ name }) => name) ?? [];
  const detail = names.length > 0 ? `Failed: ${clip(listSome(names, 3), 400)}` : excerpt(output);
  return `${ending}. ${detail}`.trim();
}

/** The end of the output, without the stack frames that would push an error's message out of it. */
function excerpt(output: string): string {
  const lines = output.split('\n').filter((line) => !/^\s+at /.test(line));
  return clipStart(oneLine(lines.join(' ')), 700);
}
