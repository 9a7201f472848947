import { dirname } from 'node:path';
import { blockStoppedTask, type Recording, recordLaunch } from '../agents/launches/api.ts';
import { latestRunOf } from '../core/checks/api.ts';
import { type LastWords, NON_CODING_TYPES, submitForAgent } from '../core/completion/api.ts';
import {
  findHeld,
  type Held,
  moveClaim,
  passingOnStatus,
  placeAcceptanceTests,
  reportFailure,
} from '../core/tasks/api.ts';
import { Meter, readLedger } from '../delivery/costs/api.ts';
import { checkBaseAhead, gistOf } from '../delivery/proof/api.ts';
import type { Context } from '../engine/context.ts';
import { SECOND } from '../kernel/clock.ts';
import { codeOf } from '../kernel/errors.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { listSome } from '../kernel/text.ts';
import { listByProducts } from '../repo/by-products.ts';
import { contentOf, takeSnapshot } from '../repo/snapshots.ts';
import { readStatus, type WorktreeStatus, watchForByProducts } from '../repo/worktree-state.ts';
import { fromJson, toFlag, toJson } from '../store/json.ts';
import type { Baseline, TaskProblem } from '../store/schema/queue.ts';
import type { JobRow } from '../store/schema/runner.ts';
import type { Assignment } from './board.ts';
import { deleteByProducts, moveByProducts } from './by-products.ts';
import type { ClaimedJob } from './claiming.ts';
import { Dialogue, type Turn } from './dialogue.ts';
import { failsOnHeadStart, PUT_BY } from './early-work.ts';
import type { HeadStart } from './head-start.ts';
import { type Interruption, untilInterrupted } from './interruptions.ts';
import {
  type Launch,
  type LaunchRequest,
  launchAgent,
  logFileOf,
  measurementOf,
} from './launch.ts';
import { describeVerdict, recordChecks } from './launch-account.ts';
import { judgeLaunch } from './launch-outcome.ts';
import type { Worker } from './roster.ts';
import { budgetObstacle, type RunScope } from './scope.ts';
import { type Aftermath, TaskWorktree } from './task-worktree.ts';

/** What an agent may answer without changing a file: by git commands alone, or by standing firm. */
const REFUSALS = [
  'VERIFICATION_FAILED',
  'CANNOT_COMMIT',
  'CONFLICT_UNRESOLVED',
  'TASK_CHANGED',
  'PROOF_FLAGGED',
  'ACCEPTANCE_FAILED',
  'MESSAGE_WAITING',
];

export interface JobTerms {
  worker: Worker;
  row: JobRow;
  /** The job's place on the board, which it keeps up to date. */
  assignment: Assignment;
  onRefusal(): void;
}

/** What all of a job's launches share. */
interface Bench {
  worktree: TaskWorktree;
  dialogue: Dialogue;
  headStart: HeadStart;
}

/** One launch within an attempt. */
interface Step extends Bench, Pick<LaunchRequest, 'output'> {
  /** How things stood when the attempt began. */
  before: Held;
  turn: Turn;
  readAftermath(): Promise<Aftermath>;
}

interface Ending {
  /** The attempt goes on with another launch. */
  isUnfinished?: boolean;
  /** Why the task should be handed back. */
  reason?: string;
  /** For the launch's record, where the task's state does not tell the story. */
  summary?: string;
}

/** One worker's run at one task: up to three attempts by its agent, each followed by the checks. */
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
  /** How the set-up left the worktree. It holds until the first launch. */
  #statusAfterSetup: WorktreeStatus | undefined;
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
  async work(claimed: ClaimedJob): Promise<string | undefined> {
    const ending = new AbortController();
    let baseRun: Promise<void> | undefined;
    try {
      const worktree = await this.#prepare(claimed);
      const { headStart } = claimed;
      if (this.#setupFailed && headStart.commit)
        return 'the set-up fails on work that has yet to land';
      baseRun = checkBaseAhead(this.#ctx, claimed, worktree.base, ending.signal);
      await this.#submitWorkPutBy(worktree);
      const dialogue = await Dialogue.open(this.#ctx, this.#row);
      return await this.#attemptRepeatedly({ worktree, dialogue, headStart });
    } finally {
      ending.abort();
      await baseRun;
      await deleteByProducts(this.#row, (path) => this.#madeBySetup.has(path));
    }
  }

  async #submitWorkPutBy(worktree: TaskWorktree): Promise<void> {
    const finished = this.#scope.workPutBy.get(this.#row.task_id);
    this.#scope.workPutBy.delete(this.#row.task_id);
    const held = finished && (await this.#held());
    if (!held || this.#setupFailed || worktree.conflicts(true).length > 0) return;
    this.lastLaunch = finished.launch;
    await this.#submit(held, finished.said);
  }

  async #attemptRepeatedly(bench: Bench): Promise<string | undefined> {
    for (let held = await this.#held(); held; held = await this.#held()) {
      if (this.#ctx.signal.aborted) return 'the run was stopped';
      const isFirst = this.lastLaunch === undefined;
      if (!isFirst) {
        const { attempt } = this.#assignment;
        const problem = problemOf(held);
        const code = problem?.code;
        const refusal = held.task.attempts > 0 ? `attempt ${attempt} refused` : 'sent back';
        const message = `${refusal}. ${problem && gistOf(problem)}`;
        this.#scope.board.report({ tone: 'bad', task_id: held.task.id, message });
        if (code !== 'MESSAGE_WAITING') this.#onRefusal();
        bench.dialogue.noteRefusal(code);
        const obstacle = await budgetObstacle(this.#ctx, this.#scope, held.task.plan_id);
        if (obstacle) return obstacle;
      }
      const reason = await this.#attempt(held, bench, isFirst);
      if (reason) return reason;
    }
    return undefined;
  }

  async #prepare(claimed: ClaimedJob): Promise<TaskWorktree> {
    const { claim } = claimed;
    const ctx = this.#ctx;
    const path = this.#row.worktree;
    const worktree = await TaskWorktree.open(ctx, claimed, this.#scope.branch);
    try {
      await this.#setUp(worktree);
    } catch (error) {
      // Earlier work on the task may be the cause, and then it is the agent's to mend.
      const isBranch = worktree.inherited.length === 0 && !claimed.headStart.commit;
      if (codeOf(error) !== 'SETUP_FAILED' || isBranch) throw error;
      this.#setupFailed = true;
    }
    // Measured from the integration branch, the claim's work includes that of earlier runs.
    const content = claim.checks === '[]' ? undefined : await contentOf(path, worktree.base);
    const baseline = { commit: worktree.base, branch: this.#row.branch, dirty: {}, content };
    await moveClaim(ctx, claim, path, toJson<Baseline>(baseline));
    return worktree;
  }

  async #setUp(worktree: TaskWorktree): Promise<void> {
    const ctx = this.#ctx;
    const path = this.#row.worktree;
    const settings = await ctx.settings();
    const prepare = () => worktree.setUp(ctx);
    if (settings.worktrees.setup === undefined) return prepare();
    try {
      const before = worktree.isPristine ? { changes: [], byProducts: {} } : await readStatus(path);
      this.#statusAfterSetup = await watchForByProducts(path, before, prepare);
    } finally {
      this.#madeBySetup = new Set(listByProducts(path));
    }
  }

  /** One attempt. It takes another launch for each interruption, and for a resume that fails. */
  async #attempt(before: Held, bench: Bench, isFirst: boolean): Promise<string | undefined> {
    const ctx = this.#ctx;
    const { worktree, dialogue } = bench;
    const hasTests = await placeAcceptanceTests(ctx, before.claim);
    const known = isFirst && !hasTests ? this.#statusAfterSetup : undefined;
    const readAftermath = await worktree.watch(ctx, known);
    // A refusal that costs no attempt is still followed by a new launch, with files of its own.
    const attempt = Math.max(before.task.attempts, isFirst ? 0 : this.#assignment.attempt) + 1;
    const folder = `${before.task.id}/run-${this.#assignment.run}-${before.claim.id}`;

    for (let held: Held | undefined = before, count = 1; held; count += 1) {
      Object.assign(this.#assignment, { phase: 'working', attempt, activity: undefined });
      const turn = await dialogue.nextTurn(held, {
        taskId: held.task.id,
        isResumed: worktree.inherited.length > 0 || this.lastLaunch !== undefined,
        conflicts: worktree.conflicts(this.lastLaunch === undefined),
        isMerging: worktree.isMerging,
        setupFailed: this.#setupFailed,
      });
      const name = count === 1 ? `attempt-${attempt}` : `attempt-${attempt}-${count}`;
      const step = { ...bench, before, turn, output: { folder, name }, readAftermath };
      const ending = await this.#takeTurn(step);
      if (!ending.isUnfinished) return ending.reason;
      const obstacle = await budgetObstacle(ctx, this.#scope, held.task.plan_id);
      if (obstacle) return obstacle;
      held = await this.#held();
    }
    return undefined;
  }

  #takeTurn(step: Step): Promise<Ending> {
    const ctx = this.#ctx;
    const { task_id, claim_id, vendor, worktree } = this.#row;
    const draft = {
      ...{ task_id, claim_id, vendor, worktree },
      run_id: this.#scope.runId,
      role: 'worker' as const,
      plan_id: step.before.task.plan_id,
      worker_id: this.#worker.id,
      log: logFileOf(ctx, step.output),
      is_resumed: toFlag(step.turn.resume !== undefined),
    };
    return recordLaunch(ctx, draft, async (recording) => {
      const startedAt = await ctx.store.now();
      const worker = { claimId: claim_id, latestMessage: step.turn.latestMessage };
      const { result, interruption } = await untilInterrupted(
        ctx,
        { launchId: recording.id, worker },
        (signal) => this.#launch(step, recording, signal),
      );
      const ending = await this.#conclude(step, recording, result, interruption);
      await recordChecks(ctx, this.#row, recording, startedAt);
      const handBack = ending.reason && `The task was handed back: ${ending.reason}.`;
      recording.outcome = ending.summary ?? handBack ?? (await describeVerdict(ctx, this.#row));
      return ending;
    });
  }

  async #conclude(
    { before, worktree, dialogue, headStart, readAftermath }: Step,
    recording: Recording,
    launch: Launch,
    interruption: Interruption | undefined,
  ): Promise<Ending> {
    const ctx = this.#ctx;
    const { hasChanged, status } = await readAftermath();
    await moveByProducts(ctx, this.#row, (path) => !this.#madeBySetup.has(path));
    if (interruption?.cause === 'stop') {
      await blockStoppedTask(ctx, this.#row.claim_id, interruption.by);
      return { summary: `${interruption.by} stopped it.` };
    }
    if (ctx.signal.aborted) return { reason: 'the run was stopped' };
    if (interruption?.cause === 'message') return this.#goOn('was interrupted for a message');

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
    if (held && dialogue.hasFailedToResume && outcome.kind !== 'outage') {
      dialogue.startAfresh(recording);
      return this.#goOn('could not resume its conversation, and starts a new one');
    }
    // An agent that Baton has ended says nothing about its vendor.
    if (interruption) return {};
    const now = await ctx.store.now();
    const absence = this.#scope.vendors.recordOutcome(this.#worker.vendor, outcome, now);
    this.wasCutShort = absence !== undefined && (hasChanged || !!launch.report?.activity);
    // With no claim left, the agent has completed, failed or blocked the task with Baton's tools.
    if (!held) return {};
    if (absence) return { reason: absence };
    if (task.waits > 0) return { reason: 'it now waits for other tasks' };
    if (outcome.kind === 'failed') await this.#fail(held, outcome.problem);
    if (outcome.kind !== 'submitted') return {};
    const { notes, explanation } = outcome;
    Object.assign(this.#assignment, { phase: 'checking', activity: undefined });
    if (await failsOnHeadStart(ctx, held, headStart)) {
      await deleteByProducts(this.#row, (path) => !this.#madeBySetup.has(path));
      this.#scope.workPutBy.set(task.id, { launch, said: { notes, explanation } });
      return { reason: PUT_BY };
    }
    if (explanation || !(await this.#wasJustRefused(before, held))) {
      // With a head start, the checks may have run just now.
      const known = headStart.taskIds.length === 0 ? status : undefined;
      await passingOnStatus(held.claim, known, () => this.#submit(held, { notes, explanation }));
    }
    return {};
  }

  #goOn(what: string): Ending {
    const message = `${this.#worker.id} ${what}`;
    this.#scope.board.report({ tone: 'notice', task_id: this.#row.task_id, message });
    return { isUnfinished: true, summary: `It ${what}.` };
  }

  async #launch(step: Step, recording: Recording, signal: AbortSignal): Promise<Launch> {
    const ctx = this.#ctx;
    const { task, claim } = step.before;
    const { run, attempt } = this.#assignment;
    const seconds =
      this.#scope.request.timeout_seconds ?? (await ctx.settings()).runner.timeout_seconds;
    const meter = new Meter(ctx, task, claim.id);
    const launch = await launchAgent(ctx, {
      ...step.turn,
      worker: this.#worker,
      role: 'worker',
      worktree: this.#row.worktree,
      output: step.output,
      recording,
      env: {
        BATON_TASK_ID: task.id,
        BATON_RUN: String(run),
        BATON_ATTEMPT: String(attempt),
        // If the agent removes its worktree's .git, its git must not go on to find the user's checkout.
        GIT_CEILING_DIRECTORIES: dirname(this.#row.worktree),
        // Nobody is there to close the editor that `git merge --continue` opens.
        GIT_EDITOR: 'true',
      },
      baton: this.#scope.baton,
      timeout: seconds * SECOND,
      signal,
      onActivity: (activity) => Object.assign(this.#assignment, { activity }),
      onUsage: async (measurement) => {
        await meter.update(measurement);
        await this.#showUsage();
      },
    });
    this.lastLaunch = launch;
    step.dialogue.noteEnding(launch, recording);
    await meter.finish(measurementOf(this.#worker, launch));
    await this.#showUsage();
    this.#showDenials(launch);
    return launch;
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
