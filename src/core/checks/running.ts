import type { Context } from '../../engine/context.ts';
import { type Lease, whileRenewing } from '../../engine/leases.ts';
import { SECOND } from '../../kernel/clock.ts';
import { unique } from '../../kernel/collections.ts';
import { unavailable } from '../../kernel/errors.ts';
import { sha256 } from '../../kernel/ids.ts';
import { listSome } from '../../kernel/text.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { listChanges, MODES } from '../../repo/patches.ts';
import { findUnfitFiles, takeSnapshot } from '../../repo/snapshots.ts';
import { readStatus, type WorktreeStatus, watchForByProducts } from '../../repo/worktree-state.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { CheckCommand, CheckResult, CheckRunRow } from '../../store/schema/queue.ts';
import type { Db } from '../../store/sql.ts';
import { isAheadOfTime } from './ahead.ts';
import { flakyChecks } from './flakiness.ts';
import type { TestFile } from './hidden-tests.ts';
import {
  closeRun,
  findRun,
  HEARTBEAT_LEASE,
  isOrphaned,
  isUnfinished,
  openRun,
  patchOpenRun,
  type RunOutcome,
  type RunRequest,
  runsOnContent,
  runsUsing,
} from './records.ts';

export interface RunPlan {
  checks: readonly CheckCommand[];
  /** Whether an earlier pass of the same commands on the same content counts. */
  reuse: boolean;
  /** The worktree is an `OwnCheckout`, where only a pass that was earned in one counts. */
  isOwnCheckout?: boolean;
  /** Stops the checks, as the caller's leaving does. */
  signal?: AbortSignal | undefined;
  /** The task that the checks are told of, in a run that is not recorded as that task's. */
  onBehalfOf?: string | undefined;
  /** The hidden tests among the files. Nothing but their names is kept of what the checks print. */
  hidden?: readonly TestFile[] | undefined;
  /** No other check may run meanwhile, so that a failure cannot be put down to one. */
  alone?: boolean | undefined;
  /** The worktree's status a moment ago. Whatever has changed since counts as changed by the checks. */
  status?: WorktreeStatus | undefined;

  /** Is asked before the checks run. If the run that it gives has passed these files, that is reused. */
  elsewhere?(signal: AbortSignal): Promise<CheckRunRow | undefined>;
  /** Runs first, unless a pass is reused: a slow set-up of the worktree. */
  prepare?: (() => Promise<void>) | undefined;
  /** Is given the worktree's status as the checks left it, unless a pass is reused. */
  onStatus?(status: WorktreeStatus): void;
  /**
   * Is told which tracked files changed while the checks ran, so that they have judged neither tree.
   * Returns whether to run them again, on the files as they are now.
   */
  afterEdits?(files: string[]): Promise<boolean>;
  /** Runs last, once every check has ended, as part of the run: its lease is still being renewed. */
  afterChecks?(results: CheckResult[], signal: AbortSignal): Promise<void>;
}

/** Runs checks from start to finish and returns the record. */
export async function runChecks(
  ctx: Context,
  request: RunRequest,
  plan: RunPlan,
): Promise<CheckRunRow> {
  return finishRun(ctx, await ctx.write((tx) => openRun(tx, request)), plan);
}

export async function finishRun(
  ctx: Context,
  run: CheckRunRow,
  plan: RunPlan,
): Promise<CheckRunRow> {
  let outcome: RunOutcome = { state: 'interrupted' };
  try {
    outcome = await executeRun(ctx, run, plan);
  } finally {
    await ctx.write((tx) => closeRun(tx, run.id, outcome));
  }
  const finished = await findRun(ctx.store, run.id);
  if (!finished || finished.state === 'interrupted') throw checksInterrupted();
  return finished;
}

export function checksInterrupted() {
  const message =
    'The checks were interrupted before they finished. No attempt was spent; call again.';
  return unavailable('CHECKS_INTERRUPTED', message);
}

/** Does the work of an open run, and leaves recording the outcome to the caller's transaction. */
export function executeRun(ctx: Context, run: CheckRunRow, plan: RunPlan): Promise<RunOutcome> {
  const lease: Lease = {
    what: 'Recording that checks are running',
    duration: HEARTBEAT_LEASE,
    renew: async (tx, expires_at) => (await patchOpenRun(tx, run.id, { expires_at })) !== undefined,
  };
  return whileRenewing(ctx, lease, async (lost) => {
    // Not the call's signal: the checks go on after the call has answered "verifying".
    const signal = AbortSignal.any([ctx.caller.leaving, lost, plan.signal ?? lost]);
    const mustWait = run.state !== 'running';
    if (mustWait) await waitForCheckout(ctx, run, signal);
    const known = mustWait ? undefined : plan.status;
    const outcome = signal.aborted ? undefined : await check(ctx, run, plan, signal, known);
    if (outcome && !signal.aborted)
      await plan.afterChecks?.(fromJson(outcome.results ?? null) ?? [], signal);
    return outcome && !signal.aborted ? outcome : { state: 'interrupted' };
  });
}

async function waitForCheckout(ctx: Context, run: CheckRunRow, signal: AbortSignal): Promise<void> {
  const ahead = async (db: Db, now: number) =>
    (await runsUsing(db, { ...run, now }).execute()).some((other) => !isOrphaned(ctx, other));
  while (!signal.aborted) {
    const isOurTurn = await ctx.write(async (tx) => {
      if (await ahead(tx.db, tx.now)) return false;
      await patchOpenRun(tx, run.id, { state: 'running' });
      return true;
    });
    if (isOurTurn) return;
    ctx.progress({ message: 'Waiting for other checks in this checkout' });
    do await ctx.store.changed(SECOND, signal);
    while (!signal.aborted && (await ahead(ctx.store.db, await ctx.store.now())));
  }
}

async function check(
  ctx: Context,
  run: CheckRunRow,
  plan: RunPlan,
  signal: AbortSignal,
  known?: WorktreeStatus,
): Promise<RunOutcome> {
  const { isOwnCheckout } = plan;
  const before = known ?? (await readStatus(run.worktree, { isOwnCheckout }));
  const snapshot = await takeSnapshot(run.worktree, before);
  const commands = plan.checks.map(({ name, run: command, wrapper }) => [name, command, wrapper]);
  const task_id = plan.onBehalfOf ?? run.task_id;
  const dependsOnTask = JSON.stringify(commands).includes('BATON_TASK_ID');
  const place = isOwnCheckout ? [(await ctx.settings()).worktrees] : [];
  const reuse_key = sha256(JSON.stringify([commands, dependsOnTask && task_id, ...place]));

  const earlier = (await runsOnContent(ctx.store, snapshot.content)).filter(isBelieved);
  const latest = earlier.find((other) => other.state === 'failed' || other.reuse_key === reuse_key);
  const pass =
    plan.reuse && latest?.state === 'passed'
      ? latest
      : await passElsewhere(plan, snapshot.content, signal);
  if (pass) {
    const reused_from = pass.reused_from ?? pass.id;
    return { state: 'passed', ...snapshot, reuse_key, reused_from, results: pass.results };
  }

  // Every start loads this file, and few need the readers of test reports.
  const { runWithRetries } = await import('./retrying.ts');
  const results: CheckResult[] = [];
  const runCommands = async () => {
    await plan.prepare?.();
    for (const command of plan.checks) {
      if (signal.aborted) break;
      ctx.progress({
        message: `Running ${command.name}`,
        done: results.length,
        total: plan.checks.length,
      });
      const result = await runWithRetries(ctx, { ...run, task_id }, command, { plan, signal });
      if (result) results.push(result);
    }
  };
  const after = await watchForByProducts(run.worktree, before, runCommands, { isOwnCheckout });
  plan.onStatus?.(after);
  const edited = await editedFiles(run.worktree, snapshot.tree, before, after);
  if (edited.length > 0 && !signal.aborted) {
    if (await plan.afterEdits?.(edited)) return check(ctx, run, plan, signal);
    if (!plan.afterEdits && !isOwnCheckout) {
      ctx.warn(
        `${listSome(edited)} changed while the checks ran. The result is for the files as they were.`,
      );
    }
  }
  const found = {
    ...snapshot,
    reuse_key: edited.length === 0 ? reuse_key : null,
    results: toJson<CheckResult[]>(results),
  };
  const state = results.every((result) => result.passed) ? 'passed' : 'failed';
  const compared = isBelieved({ ...run, state }) ? earlier : [];
  const flaky = await flakyChecks(ctx, { ...run, ...found }, compared, isOwnCheckout);
  return { state, ...found, flaky };
}

function isBelieved(run: CheckRunRow): boolean {
  return run.state === 'passed' || !isAheadOfTime(run);
}

/** A run that changed tracked files has no `reuse_key`, and has judged no tree. */
async function passElsewhere(plan: RunPlan, content: string, signal: AbortSignal) {
  const run = await plan.elsewhere?.(signal);
  const counts = run?.state === 'passed' && run.reuse_key !== null && run.content === content;
  return counts ? run : undefined;
}

/** Files of the checked tree whose content has changed. A formatter also rewrites others as they were. */
async function editedFiles(
  worktree: string,
  checked: string,
  before: WorktreeStatus,
  after: WorktreeStatus,
): Promise<string[]> {
  if (JSON.stringify(before.state) === JSON.stringify(after.state)) return [];
  const { tree } = await takeSnapshot(worktree, after);
  const changes = await listChanges(worktree, { from: checked, to: tree });
  const edits = changes.filter((change) => change.before.mode !== MODES.absent);
  // A snapshot has the committed version of a file that is unfit for git, such as one grown huge.
  const touched = after.changes.filter(
    ({ path, isNew }) => !isNew && after.state.dirty[path] !== before.state.dirty[path],
  );
  const unfit = await findUnfitFiles(worktree, touched);
  const paths = unique([...edits.map(({ path }) => path), ...unfit.keys()]);
  return paths.filter((path) => !isOwnFile(path));
}

/** Waits for a run of any process, for as long as the caller can. Returns it as it then stands. */
export async function awaitRun(ctx: Context, known: CheckRunRow, deadline: number) {
  for (;;) {
    const run = (await findRun(ctx.store, known.id)) ?? known;
    if (!isUnfinished(run)) return run;
    if (isOrphaned(ctx, run) || run.expires_at <= (await ctx.store.now())) {
      await ctx.write((tx) => closeRun(tx, run.id, { state: 'interrupted' }));
      continue;
    }
    const timeLeft = deadline - performance.now();
    if (timeLeft <= 0 || ctx.signal.aborted) return run;
    await ctx.store.changed(Math.min(timeLeft, SECOND), ctx.signal);
  }
}
