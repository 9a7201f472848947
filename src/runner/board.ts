import {
  addSpending,
  addUp,
  formatDollars,
  type Prices,
  type Spending,
  type UsageEntry,
} from '../delivery/costs/api.ts';
import type { RunProgress } from '../extensions/runs/api.ts';
import { plural } from '../kernel/text.ts';
import type { RunRow } from '../store/schema/runs.ts';
import { moreWorkers, type Worker } from './roster.ts';

/** Something that happened, worth one line. */
export interface RunEvent {
  tone: 'plain' | 'good' | 'bad' | 'notice';
  task_id?: string | undefined;
  message: string;
}

export interface Assignment {
  taskId: string;
  title: string;
  /** For a reviewer or a planner, which hold no claim, the id of the errand. */
  claimId: string;
  phase: 'preparing' | 'working' | 'checking' | 'saving' | 'reviewing' | 'planning';
  run: number;
  attempt: number;
  /** On the clock of `performance.now()`. */
  since: number;
  activity: string | undefined;
}

export interface Seat {
  worker: Worker;
  assignment: Assignment | undefined;
  /** Why it can take no task, if it is paused or out of the run. */
  absence: string | undefined;
}

export interface OpenDecision {
  decision_id: string;
  task_id: string | null;
  summary: string;
}

/** How a run stands. The runner keeps it up to date, and a view may read it at any time. */
export class Board {
  readonly startedAt = performance.now();
  /** The events that are not yet in the run's record, with their `performance.now()`. */
  readonly unrecorded: (RunEvent & { at: number })[] = [];
  /** How a resumed run stood when it last ended. */
  earlier: RunProgress | undefined;
  isPreparing = true;
  isPaused = false;
  /** How many agents may work at once, if not all. */
  mostAtOnce: number | undefined;
  budget: number | undefined;
  seats: Seat[] = [];
  branch = '';
  /** The task that is being landed. */
  landing: string | undefined;
  toLand = 0;
  landed = 0;
  done = 0;
  total = 0;
  decisions: OpenDecision[] = [];
  prices: Prices = {};
  readonly #show: (event: RunEvent) => void;
  readonly #usage = new Map<string, UsageEntry[]>();
  readonly #said = new Set<string>();

  constructor(show: (event: RunEvent) => void) {
    this.#show = show;
  }

  readonly report = (event: RunEvent): void => {
    this.unrecorded.push({ ...event, at: performance.now() });
    this.#show(event);
  };

  seat(workers: Worker[]): void {
    this.seats.push(
      ...workers.map((worker) => ({ worker, assignment: undefined, absence: undefined })),
    );
  }

  /** Seats are added as needed. None is taken away: with a lower limit, they take turns. */
  setLimits({ workers, budget_usd }: Pick<RunRow, 'workers' | 'budget_usd'>): void {
    this.budget = budget_usd ?? undefined;
    if (workers === null) return;
    this.mostAtOnce = workers;
    this.seat(
      moreWorkers(
        this.seats.map(({ worker }) => worker),
        workers,
      ),
    );
  }

  /** Takes on what people have asked of the run, and says what that changes. */
  obey(run: RunRow): void {
    const { isPaused, mostAtOnce, budget } = this;
    const say = (message: string) => this.report({ tone: 'notice', message });
    this.setLimits(run);
    if (run.wanted !== 'stop') this.isPaused = run.wanted === 'pause';
    if (this.isPaused !== isPaused) {
      say(isPaused ? 'Resumed.' : 'Paused. Agents at work finish, and no other starts.');
    }
    if (this.mostAtOnce !== mostAtOnce && this.mostAtOnce) {
      say(`Now ${plural(this.mostAtOnce, 'agent works', 'agents work')} at once.`);
    }
    if (this.budget !== budget) {
      say(
        this.budget ? `The budget is now ${formatDollars(this.budget)}.` : 'The budget is lifted.',
      );
    }
  }

  /** For a state of affairs that is noticed again and again. */
  noticeOnce(message: string, key = message): void {
    if (!this.#said.has(key)) this.report({ tone: 'notice', message });
    this.#said.add(key);
  }

  setUsage(claimId: string, entries: UsageEntry[]): void {
    this.#usage.set(claimId, entries);
  }

  /** What the whole run has used, or one of its claims. */
  spending(claimId?: string): Spending {
    const entries = claimId ? (this.#usage.get(claimId) ?? []) : [...this.#usage.values()].flat();
    const own = addUp(entries, this.prices);
    return this.earlier && !claimId ? addSpending(this.earlier.spending, own) : own;
  }
}
