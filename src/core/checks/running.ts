import type { Context } from '../../engine/context.ts';
import type { Chore } from '../../engine/feature.ts';
import { type Lease, whileRenewing } from '../../engine/leases.ts';
import { SECOND } from '../../kernel/clock.ts';
import { unavailable } from '../../kernel/errors.ts';
import { sha256 } from '../../kernel/ids.ts';
import { takeSnapshot } from '../../repo/snapshots.ts';
import { readWorktreeState, type WorktreeState } from '../../repo/worktree-state.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { CheckCommand, CheckResult, CheckRunRow } from '../../store/schema/queue.ts';
import type { Db } from '../../store/sql.ts';

import type { TestFile } from './hidden-tests.ts';
import {
  closeRun,
  findRun,
  HEARTBEAT_LEASE,
  IS_UNFINISHED,
  isOrphaned,
  isUnfinished,
  openRun,
  patchOpenRun,
  type RunOutcome,
  type RunRequest,
  runsOnContent,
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
  /** Runs first, unless a pass is reused: a slow set-up of the worktree. */
  prepare?: (() => Promise<void>) | undefined;
  /** Runs last if the checks pass, as part of the run: its lease is still being renewed. */
  afterPass?(results: CheckResult[], signal: AbortSignal): Promise<void>;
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
    await waitForTurn(ctx, run, signal);
    const outcome = signal.aborted ? undefined : await check(ctx, run, plan, signal);
    if (outcome?.state === 'passed' && !signal.aborted)
      await plan.afterPass?.(fromJson(outcome.results ?? null) ?? [], signal);
    return outcome && !signal.aborted ? outcome : { state: 'interrupted' };
  });
}

/** Two runs in one checkout would trample each other's build output. */
async function waitForTurn(ctx: Context, run: CheckRunRow, signal: AbortSignal): Promise<void> {
  const ahead = (db: Db, now: number) =>
    db
      .selectFrom('check_runs')
      .selectAll()
      .where(IS_UNFINISHED)
      .where('state', '=', 'running')
      .where('expires_at', '>', now)
      .where('worktree', '=', run.worktree)
      .where('host', '=', run.host)
      .execute()
      .then((runs) => runs.some((other) => !isOrphaned(ctx, other)));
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
): Promise<RunOutcome> {
  const before = await readWorktreeState(run.worktree);
  const snapshot = await takeSnapshot(run.worktree, before);
  const commands = plan.checks.map(({ name, run: command, wrapper }) => [name, command, wrapper]);
  const task_id = plan.onBehalfOf ?? run.task_id;
  const dependsOnTask = JSON.stringify(commands).includes('BATON_TASK_ID');
  const place = plan.isOwnCheckout ? [(await ctx.settings()).worktrees] : [];
  const reuse_key = sha256(JSON.stringify([commands, dependsOnTask && task_id, ...place]));

  const earlier = plan.reuse ? await runsOnContent(ctx.store, snapshot.content) : [];
  const latest = earlier.find((other) => other.state === 'failed' || other.reuse_key === reuse_key);
  if (latest?.state === 'passed') {
    const reused_from = latest.reused_from ?? latest.id;
    return { state: 'passed', ...snapshot, reuse_key, reused_from, results: latest.results };
  }

  await plan.prepare?.();
  // Every start loads this file, and few need the readers of test reports.
  const { runCheckCommand } = await import('./command.ts');
  const results: CheckResult[] = [];
  for (const command of plan.checks) {
    if (signal.aborted) break;
    ctx.progress({
      message: `Running ${command.name}`,
      done: results.length,
      total: plan.checks.length,
    });
    results.push(await runCheckCommand(ctx, { ...run, task_id }, command, signal, plan.hidden));
  }
  const isSteady = !wasEdited(before, await readWorktreeState(run.worktree));
  if (!isSteady)
    ctx.warn('Files changed while the checks ran. The evidence is for the tree as it was.');
  return {
    state: results.every((result) => result.passed) ? 'passed' : 'failed',
    ...snapshot,
    reuse_key: isSteady ? reuse_key : null,
    results: toJson<CheckResult[]>(results),
  };
}

/** Files that were uncommitted and have changed again. New ones are the checks' own output. */
function wasEdited(before: WorktreeState, after: WorktreeState): boolean {
  if (before.commit !== after.commit) return false;
  return Object.entries(before.dirty).some(([path, print]) => after.dirty[path] !== print);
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

function silentRuns(db: Db, now: number) {
  return db
    .selectFrom('check_runs')
    .select('id')
    .where(IS_UNFINISHED)
    .where('expires_at', '<=', now);
}

export const closeSilentRuns: Chore = {
  due: silentRuns,
  run: (ctx) =>
    ctx.write(async (tx) => {
      for (const { id } of await silentRuns(tx.db, tx.now).execute()) {
        await closeRun(tx, id, { state: 'interrupted' });
      }
    }),
};
