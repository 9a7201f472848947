import { addUp, type Prices, type Spending, type UsageEntry } from '../delivery/costs/api.ts';
import type { Worker } from './roster.ts';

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
  readonly report: (event: RunEvent) => void;
  seats: Seat[] = [];
  branch = '';
  /** The task that is being landed. */
  landing: string | undefined;
  toLand = 0;
  done = 0;
  total = 0;
  decisions: OpenDecision[] = [];
  prices: Prices = {};
  readonly #usage = new Map<string, UsageEntry[]>();
  readonly #said = new Set<string>();

  constructor(report: (event: RunEvent) => void) {
    this.report = report;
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
    return addUp(entries, this.prices);
  }
}
