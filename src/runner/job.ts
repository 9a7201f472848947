import { dirname } from 'node:path';
import { latestRunOf } from '../core/checks/api.ts';
import { type LastWords, NON_CODING_TYPES, submitForAgent } from '../core/completion/api.ts';
import {
  findClaim,
  findHeld,
  type Held,
  moveClaim,
  placeAcceptanceTests,
  reportFailure,
  requireTask,
} from '../core/tasks/api.ts';
import { Meter, readLedger } from '../delivery/costs/api.ts';
import { composeBrief } from '../engine/briefs/compose.ts';
import type { Context } from '../engine/context.ts';
import { pause, SECOND } from '../kernel/clock.ts';
import { codeOf } from '../kernel/errors.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { listSome } from '../kernel/text.ts';
import { prepareWorktree } from '../repo/checkouts.ts';
import { contentOf, takeSnapshot } from '../repo/snapshots.ts';
import { readStatus, watchForByProducts } from '../repo/worktree-state.ts';
import { fromJson, toJson } from '../store/json.ts';
import type { Baseline, TaskProblem } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';
import type { Assignment } from './board.ts';
import { deleteByProducts, moveByProducts } from './by-products.ts';
import { type Launch, launchAgent, measurementOf } from './launch.ts';
import { judgeLaunch } from './launch-outcome.ts';
import { composePrompt } from './prompt.ts';
import type { Worker } from './roster.ts';
import { budgetObstacle, type RunScope } from './scope.ts';
import { TaskWorktree } from './task-worktree.ts';

/** How long an agent that has ended its own claim gets to say its last words and its usage. */
const WINDING_DOWN = 60 * SECOND;

/** What an agent may answer without changing a file: by git commands alone, or by standing firm. */
const REFUSALS = [
  'VERIFICATION_FAILED',
  'CANNOT_COMMIT',
  'CONFLICT_UNRESOLVED',
  'TASK_CHANGED',
  'PROOF_FLAGGED',
  'ACCEPTANCE_FAILED',
];

export interface JobTerms {
  worker: Worker;
  row: JobRow;
  /** The job's place on the board, which it keeps up to date. */
  assignment: Assignment;
  onRefusal(): void;
}

/** One worker's run at one task: up to three launches of its agent, each followed by the checks. */
export class Job {
  readonly #ctx: Context;
  readonly #scope: RunScope;
  readonly #worker: Worker;
  readonly #row: JobRow;
  readonly #assignment: Assignment;
  readonly #onRefusal: () => void;
  #setupFailed = false;
  /** The set-up's by-products, which the agent and the checks need until the job ends. */
  #madeBySetup = new Set<string>();
  lastLaunch: Launch | undefined;
  /** The agent was at work when its vendor stopped serving it. */
  wasCutShort = false;

  constructor(ctx: Context, scope: RunScope, { worker, row, assignment, onRefusal }: JobTerms) {
    this.#ctx = ctx;
    this.#scope = scope;
    this.#worker = worker;
    this.#row = row;
    this.#assignment = assignment;
    this.#onRefusal = onRefusal;
  }

  /** Returns why the task should be handed back if its claim is still held; else undefined. */
  async work(claimed: Held): Promise<string | undefined> {
    try {
      return await this.#attemptRepeatedly(await this.#prepare(claimed));
    } finally {
      await deleteByProducts(this.#row, (path) => this.#madeBySetup.has(path));
    }
  }

  async #attemptRepeatedly(worktree: TaskWorktree): Promise<string | undefined> {
    for (let held = await this.#held(); held; held = await this.#held()) {
      if (this.#ctx.signal.aborted) return 'the run was stopped';
      const isFirst = this.lastLaunch === undefined;
      if (!isFirst) {
        const { attempt } = this.#assignment;
        const refusal = held.task.attempts > 0 ? `attempt ${attempt} refused` : 'sent back';
        const message = `${refusal}. ${problemOf(held)?.message}`;
        this.#scope.board.report({ tone: 'bad', task_id: held.task.id, message });
        this.#onRefusal();
        const obstacle = await budgetObstacle(this.#ctx, this.#scope, held.task.plan_id);
        if (obstacle) return obstacle;
      }
      const reason = await this.#attempt(held, worktree, isFirst);
      if (reason) return reason;
    }
    return undefined;
  }

  async #prepare({ task, claim }: Held): Promise<TaskWorktree> {
    const ctx = this.#ctx;
    const path = this.#row.worktree;
    const worktree = await TaskWorktree.open(ctx, this.#row, task, this.#scope.branch);
    try {
      await this.#setUp();
    } catch (error) {
      // Earlier work on the task may be the cause, and then it is the agent's to mend.
      if (codeOf(error) !== 'SETUP_FAILED' || worktree.inherited.length === 0) throw error;
      this.#setupFailed = true;
    }
    // Measured from the integration branch, the claim's work includes that of earlier runs.
    const content = claim.checks === '[]' ? undefined : await contentOf(path, worktree.base);
    const baseline = { commit: worktree.base, branch: this.#row.branch, dirty: {}, content };
    await moveClaim(ctx, claim, path, toJson<Baseline>(baseline));
    return worktree;
  }

  async #setUp(): Promise<void> {
    const ctx = this.#ctx;
    const path = this.#row.worktree;
    const settings = await ctx.settings();
    const prepare = () => prepareWorktree(ctx.repository, path, settings, ctx.signal);
    if (settings.worktrees.setup === undefined) return prepare();
    try {
      await watchForByProducts(path, await readStatus(path), prepare);
    } finally {
      this.#madeBySetup = new Set(Object.keys((await readStatus(path)).byProducts));
    }
  }

  async #attempt(before: Held, worktree: TaskWorktree, isFirst: boolean) {
    await placeAcceptanceTests(this.#ctx, before.claim);
    const hasChangedSince = await worktree.watch(this.#ctx);
    const launch = await this.#launch(before, worktree, isFirst);
    const hasChanged = await hasChangedSince();
    await moveByProducts(this.#ctx, this.#row, (path) => !this.#madeBySetup.has(path));
    if (this.#ctx.signal.aborted) return 'the run was stopped';

    const held = await this.#held();
    const { task } = held ?? before;
    const outcome = judgeLaunch(launch, {
      hasChanged,
      hasVendorWorked: this.#scope.vendors.hasWorked(this.#worker.vendor),
      wasRefused: REFUSALS.includes(problemOf(held ?? before)?.code ?? ''),
      hasUnjudgedWork: worktree.hasUnjudgedWork,
      mayChangeNothing: NON_CODING_TYPES.includes(task.type),
      taskText: `${task.title}\n${task.description}`,
    });
    const now = await this.#ctx.store.now();
    const absence = this.#scope.vendors.recordOutcome(this.#worker.vendor, outcome, now);
    this.wasCutShort = absence !== undefined && (hasChanged || !!launch.report?.activity);
    // With no claim left, the agent has completed, failed or blocked the task with Baton's tools.
    if (!held) return undefined;
    if (absence) return absence;
    if (task.waits > 0) return 'it now waits for other tasks';
    if (outcome.kind === 'failed') await this.#fail(held, outcome.problem);
    if (outcome.kind !== 'submitted') return undefined;
    const { notes, explanation } = outcome;
    if (explanation || !(await this.#wasJustRefused(before, held))) {
      await this.#submit(held, { notes, explanation });
    }
    return undefined;
  }

  async #launch({ task, claim }: Held, worktree: TaskWorktree, isFirst: boolean): Promise<Launch> {
    const ctx = this.#ctx;
    const subject = { task, claim, planId: task.plan_id, sessionId: claim.session_id };
    const prompt = composePrompt(await composeBrief(ctx, subject), {
      taskId: task.id,
      isResumed: worktree.inherited.length > 0 || !isFirst,
      conflicts: worktree.conflicts(isFirst),
      setupFailed: this.#setupFailed,
    });
    const { run } = this.#assignment;
    // A refusal that costs no attempt is still followed by a new launch, with files of its own.
    const attempt = Math.max(task.attempts, isFirst ? 0 : this.#assignment.attempt) + 1;
    Object.assign(this.#assignment, { phase: 'working', attempt, activity: undefined });
    const seconds =
      this.#scope.request.timeout_seconds ?? (await ctx.settings()).runner.timeout_seconds;
    const meter = new Meter(ctx, task, claim.id);
    const over = new AbortController();
    const watching = this.#stopWhenClaimEnds(over);
    try {
      const launch = await launchAgent(ctx, {
        worker: this.#worker,
        role: 'worker',
        worktree: this.#row.worktree,
        prompt,
        output: { folder: `${task.id}/run-${run}-${claim.id}`, name: `attempt-${attempt}` },
        env: {
          BATON_TASK_ID: task.id,
          BATON_RUN: String(run),
          BATON_ATTEMPT: String(attempt),
          // If the agent removes its worktree's .git, its git must not go on to find the user's checkout.
          GIT_CEILING_DIRECTORIES: dirname(this.#row.worktree),
        },
        baton: this.#scope.baton,
        timeout: seconds * SECOND,
        signal: over.signal,
        onActivity: (activity) => Object.assign(this.#assignment, { activity }),
        onUsage: async (measurement) => {
          await meter.update(measurement);
          await this.#showUsage();
        },
      });
      this.lastLaunch = launch;
      await meter.finish(measurementOf(this.#worker, launch));
      await this.#showUsage();
      this.#showDenials(launch);
      return launch;
    } finally {
      over.abort();
      await watching;
    }
  }

  /** A person may cancel the task or take it away, and then the agent must not go on spending. */
  async #stopWhenClaimEnds(over: AbortController): Promise<void> {
    const ctx = this.#ctx;
    const stop = () => over.abort();
    ctx.signal.addEventListener('abort', stop);
    if (ctx.signal.aborted) stop();
    while (!over.signal.aborted) {
      await pause(SECOND, over.signal);
      await ctx.attempt('Watching a claim', async () => {
        const claim = await findClaim(ctx.store, this.#row.claim_id);
        if (!claim?.ended_at) return;
        const task = await requireTask(ctx.store, claim.task_id);
        const isTaken = claim.state === 'cancelled' || task.claim_id !== claim.id;
        const isOverdue = (await ctx.store.now()) - claim.ended_at > WINDING_DOWN;
        if (isTaken || (isOverdue && claim.state !== 'lapsed')) stop();
      });
    }
    ctx.signal.removeEventListener('abort', stop);
  }

  async #showUsage(): Promise<void> {
    const { task_id, claim_id } = this.#row;
    const entries = await readLedger(this.#ctx.store, { taskId: task_id });
    this.#scope.board.setUsage(
      claim_id,
      entries.filter((entry) => entry.claim_id === claim_id),
    );
  }

  #showDenials({ report }: Launch): void {
    if (!report?.deniedTools.length) return;
    const denied = maskSecrets(listSome(report.deniedTools));
    this.#scope.board.noticeOnce(
      `${this.#worker.vendor} was denied ${denied}. If its tasks need that, allow it in ` +
        "the client's settings, or in the worker's args in baton.yaml.",
    );
  }

  /** The agent called complete_task itself and stopped at the refusal, which is counted already. */
  async #wasJustRefused(before: Held, { task, claim }: Held): Promise<boolean> {
    if (claim.attempts === before.claim.attempts) return false;
    const path = this.#row.worktree;
    const run = await latestRunOf(this.#ctx.store, { taskId: task.id });
    return run?.content === (await takeSnapshot(path)).content;
  }

  async #submit({ task, claim }: Held, said: LastWords): Promise<void> {
    const ctx = this.#ctx;
    Object.assign(this.#assignment, { phase: 'checking', activity: undefined });
    try {
      await submitForAgent(ctx, { task, claim }, said);
    } finally {
      await deleteByProducts(this.#row, (path) => !this.#madeBySetup.has(path));
    }
  }

  async #fail(held: Held, { code, message, output }: TaskProblem): Promise<void> {
    const problem = { code, message: maskSecrets(message), output: maskSecrets(String(output)) };
    await reportFailure(this.#ctx, held, { problem });
  }

  #held(): Promise<Held | undefined> {
    return findHeld(this.#ctx, this.#row.claim_id);
  }
}

function problemOf({ task }: Held): TaskProblem | null {
  return fromJson(task.problem);
}
