import type { Context } from '../engine/context.ts';
import {
  type Heartbeat,
  LONGEST_SILENCE,
  type RunProgress,
  readHeldRun,
  recordHeartbeat,
} from '../extensions/runs/api.ts';
import { isoTime, pause, SECOND } from '../kernel/clock.ts';
import { messageOf, toBatonError } from '../kernel/errors.ts';
import { maskSecrets } from '../kernel/secrets.ts';
import { clip, oneLine } from '../kernel/text.ts';
import { toJson } from '../store/json.ts';
import type { RunRow } from '../store/schema/runs.ts';
import type { Board, Seat } from './board.ts';
import type { RunSummary } from './summary.ts';

const LOOK_AGAIN = SECOND / 2;
const HEARTBEAT = LONGEST_SILENCE / 6;
const LONGEST_LINE = 2000;

/** Keeps a run's record up with its board, and brings what people want of the run back to the board. */
export class Recorder {
  readonly #ctx: Context;
  readonly #board: Board;
  readonly #run: RunRow;
  readonly #stop: () => void;
  readonly #over = new AbortController();
  readonly #beating: Promise<void>;
  #written = { state: '', at: 0 };

  constructor(ctx: Context, board: Board, run: RunRow, stop: () => void) {
    this.#ctx = ctx;
    this.#board = board;
    this.#run = run;
    this.#stop = stop;
    this.#beating = this.#beatUntilOver();
  }

  /** Reads what is wanted now. A round does so first, so that it starts nothing after a pause. */
  async listen(): Promise<void> {
    const run = await readHeldRun(this.#ctx.store, this.#run);
    if (this.#ctx.signal.aborted) return;
    if (run) this.#board.obey(run);
    else this.#board.noticeOnce(`${this.#run.id} was silent for so long that it was given up.`);
    if (!run || run.wanted === 'stop') this.#stop();
  }

  /** A goal gets its plan only after the preflight. A resumed run must not state the goal again. */
  notePlan(planId: string): Promise<void> {
    return this.#write({ plan_id: planId });
  }

  finish(summary: RunSummary): Promise<void> {
    return this.#close({ outcome: summary.outcome, summary: toJson(summary) });
  }

  fail(cause: unknown): Promise<void> {
    const { code, message } = toBatonError(cause);
    return this.#close({ outcome: 'failed', error: toJson({ code, message: forOthers(message) }) });
  }

  async #close(changes: Heartbeat['changes']): Promise<void> {
    this.#over.abort();
    await this.#beating;
    await this.#ctx.attempt(`Recording the end of ${this.#run.id}`, () => this.#write(changes));
  }

  async #beatUntilOver(): Promise<void> {
    const { signal } = this.#over;
    for (await pause(LOOK_AGAIN, signal); !signal.aborted; await pause(LOOK_AGAIN, signal)) {
      try {
        await this.listen();
        await this.#beat();
      } catch (error) {
        const message = `warning: Recording ${this.#run.id} failed: ${messageOf(error)}`;
        this.#board.noticeOnce(message);
      }
    }
  }

  /** Every write is a commit, so a run in which nothing changes writes only to show that it lives. */
  async #beat(): Promise<void> {
    const isStopping = this.#ctx.signal.aborted;
    const state = JSON.stringify([
      isStopping,
      { ...describeBoard(this.#board, 0), duration_ms: 0 },
    ]);
    const hasNews = state !== this.#written.state || this.#board.unrecorded.length > 0;
    // The wall clock, unlike `performance.now()`, goes on while the machine sleeps.
    if (!hasNews && Math.abs(Date.now() - this.#written.at) < HEARTBEAT) return;
    await this.#write(isStopping ? { wanted: 'stop' } : {});
    this.#written = { state, at: Date.now() };
  }

  async #write(changes: Heartbeat['changes']): Promise<void> {
    const { unrecorded } = this.#board;
    const events = unrecorded.splice(0);
    try {
      await this.#ctx.write((tx) => {
        const origin = tx.now - performance.now();
        const lines = events.map(({ at, tone, task_id, message }) => ({
          at: Math.round(origin + at),
          tone,
          task_id: task_id ?? null,
          message: forOthers(message),
        }));
        const progress = describeBoard(this.#board, origin);
        return recordHeartbeat(tx, this.#run, { progress, lines, changes });
      });
    } catch (error) {
      unrecorded.unshift(...events);
      throw error;
    }
  }
}

/** Viewers read a run's record, and its text may quote an agent or a command. */
function forOthers(text: string): string {
  return clip(oneLine(maskSecrets(text)), LONGEST_LINE);
}

/** `origin` is the database's time at which `performance.now()` was zero. */
export function describeBoard(board: Board, origin: number): RunProgress {
  const describeSeat = ({ worker, absence, assignment }: Seat) => ({
    worker_id: worker.id,
    role: worker.settings.role,
    absence: absence ?? null,
    work: assignment
      ? {
          task_id: assignment.taskId || null,
          title: assignment.title,
          phase: assignment.phase,
          attempt: assignment.attempt,
          since: isoTime(origin + assignment.since),
          // What a planner does may give a hidden test away.
          activity:
            assignment.phase === 'planning' ? null : forOthers(assignment.activity ?? '') || null,
          spending: board.spending(assignment.claimId),
        }
      : null,
  });
  return {
    is_preparing: board.isPreparing,
    seats: board.seats.map(describeSeat),
    tasks_done: board.done,
    tasks_total: board.total,
    landed: (board.earlier?.landed ?? 0) + board.landed,
    spending: board.spending(),
    duration_ms:
      (board.earlier?.duration_ms ?? 0) + Math.round(performance.now() - board.startedAt),
  };
}
