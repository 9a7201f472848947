import {
  checksFor,
  configuredChecks,
  describeFailure,
  failureOutput,
  type OwnCheckout,
  type OwnCheckRequest,
} from '../../core/checks/api.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { listSome } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckCommand, CheckResult, TaskRow } from '../../store/schema/queue.ts';
import type { AcceptanceTestRow } from '../../store/schema/submissions.ts';
import type { LandingFailure } from './repairs.ts';

export type TrialFailure = Omit<LandingFailure, 'landedMeanwhile'>;

/** A commit that is to land, and what decides how it is checked. */
export interface Proposal {
  branch: string;
  tip: string;
  commit: string;
  /** Those whose waivers and choices of checks apply. A revert has none. */
  tasks: TaskRow[];
  /** The hidden acceptance tests that the commit has. */
  hidden: AcceptanceTestRow[];
  /** Whether no other check may run on the machine meanwhile. */
  alone: boolean;
}

/**
 * Runs every check that any of the tasks has not had waived, in a checkout of the commit. One that
 * no task chose is forgiven if it fails without them too: it may be waiting for a later task.
 */
export async function judge(checkout: OwnCheckout, settings: Settings, proposal: Proposal) {
  const { branch, tip, commit, tasks, alone } = proposal;
  const failures = await runAll(checkout, settings, proposal);
  const failedChecks = failures.map(({ name }) => name);
  const edited = await checkout.editedSince(commit);

  const isChosen = (task: TaskRow) =>
    checksFor(settings, task).some(
      (check) => failedChecks.includes(check.name) && binds(check, task),
    );
  let isForgiven = failures.length === 0;
  if (!isForgiven && tasks.length > 0 && !tasks.some(isChosen)) {
    isForgiven = edited.length > 0;
    if (!isForgiven) {
      await checkout.switchTo(tip);
      const before = await failuresOf(checkout, configuredChecks(settings, failedChecks), {
        alone,
      });
      isForgiven = failedChecks.every((name) => before.some((failure) => failure.name === name));
      await checkout.switchTo(commit);
    }
  }
  if (!isForgiven) {
    const reason = `fails when merged into ${branch}: ${listSome(failures.map(describeFailure))}`;
    return fault(reason, { failedChecks, output: failureOutput(failures, 2500) });
  }
  if (edited.length === 0) return undefined;
  const reason = `has not passed when merged into ${branch}: the checks change ${listSome(edited)}`;
  return fault(reason, { output: 'Run the checks, and keep the changes that they make.' });
}

/** A check that asks which task it is for runs once for each. Any other runs once for them all. */
async function runAll(checkout: OwnCheckout, settings: Settings, proposal: Proposal) {
  const { tasks, hidden, alone } = proposal;
  const [first, ...others] = tasks;
  if (!first) return failuresOf(checkout, generalChecks(settings), { alone });
  const all = configuredChecks(settings);
  const checks = all.filter((check) =>
    (isForOneTask(check) ? [first] : tasks).some((task) => binds(check, task)),
  );
  if (others.length === 0) {
    return failuresOf(checkout, checks, { task: first, reuse: true, hidden, alone });
  }
  // The run is recorded as no task's, since its failure is not known to be any one's fault. A pass
  // that is reused builds nothing, and the checks that follow it may need the build.
  const reuse = !all.some(isForOneTask);
  const failures = await failuresOf(checkout, checks, { onBehalfOf: first.id, reuse, hidden });
  for (const task of others) {
    const own = all.filter((check) => isForOneTask(check) && binds(check, task));
    failures.push(...(await failuresOf(checkout, own, { onBehalfOf: task.id, hidden })));
  }
  return failures;
}

export function checksToLand(settings: Settings, ...tasks: TaskRow[]): CheckCommand[] {
  return configuredChecks(settings).filter((check) => tasks.some((task) => binds(check, task)));
}

function binds({ name }: CheckCommand, task: TaskRow): boolean {
  return fromJson(task.waivers).every(({ check }) => check !== name);
}

export function isForOneTask({ run }: CheckCommand): boolean {
  return run.includes('BATON_TASK_ID');
}

/** The checks that make sense without a task. */
export function generalChecks(settings: Settings): CheckCommand[] {
  return configuredChecks(settings).filter((check) => !isForOneTask(check));
}

export function fault(reason: string, details: Partial<TrialFailure>): TrialFailure {
  return { reason, conflicts: [], failedChecks: [], output: '', ...details };
}

export async function failuresOf(
  checkout: OwnCheckout,
  checks: CheckCommand[],
  terms: Partial<OwnCheckRequest> = {},
): Promise<CheckResult[]> {
  if (checks.length === 0) return [];
  const run = await checkout.runChecks(checks, { purpose: 'landing', reuse: false, ...terms });
  return fromJson(run.results).filter(({ passed }) => !passed);
}
