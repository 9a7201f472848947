import type { Expression } from 'kysely';
import type { DecisionRow } from '../store/schema/decisions.ts';
import type {
  CheckCommand,
  CheckResult,
  CheckRunRow,
  ClaimRow,
  TaskProblem,
  TaskRow,
  WorkerRow,
} from '../store/schema/queue.ts';
import type { ReviewerKind } from '../store/schema/reviews.ts';
import type { Proof, SubmissionRow } from '../store/schema/submissions.ts';
import type { Db, Lookup, Reader } from '../store/sql.ts';
import type { Context, Tx } from './context.ts';
import type { EventHandlers } from './events.ts';
import type { Identity } from './identity.ts';
import type { Operation } from './operation.ts';

/**
 * One subject of the product: its operations, and the points at which it takes part in the others'
 * work. These points let the queue stay ignorant of everything that is built on it.
 *
 * Every start loads every `feature.ts`, so one imports only what each call runs. The rest is `lazy`.
 */
export interface Feature<Operations = OperationLoaders> {
  operations: Operations;
  chores?: Chore[];
  lookups?: Lookups;
  /** Run inside the transaction that emits the event, and so succeed or fail with it. */
  reactions?: EventHandlers<Tx>;
  /** Run after that transaction has committed. A failure is a warning, as the change stands. */
  effects?: EventHandlers<Context>;
  /** Wraps every call from a front end that uses the database, before its arguments are checked. */
  aroundCall?(ctx: Context, call: Call, next: () => Promise<Reply>): Promise<Reply>;
  /**
   * Runs last in every write, which may be a shared one. What a feature records about a call can ride
   * along here instead of costing a commit of its own. The write may yet fail, or run again.
   */
  beforeCommit?(tx: Tx): Promise<void>;
  /** Runs a few times a second for each long-lived connection; it must be cheap when idle. */
  onTick?(ctx: Context): Promise<void>;
  /** Runs when a connection that has used the database closes. */
  onDisconnect?(ctx: Context): Promise<void>;
  /** Whether a check's failure, if it stands, would queue a task. If so, it first runs again, alone. */
  wouldQueueFix?(ctx: Context, run: CheckRunRow, failure: CheckResult): Promise<boolean>;
  /** Throws to refuse a completion before its checks run. That costs the task no attempt. */
  guardCompletion?(ctx: Context, work: FinishedWork): Promise<void>;
  /** May run a submission's checks in some other checkout first. A pass there counts for completion. */
  checkElsewhere?(
    ctx: Context,
    work: Omit<SubmittedWork, 'results'>,
  ): Promise<CheckRunRow | undefined>;
  /**
   * Runs once a submission's checks have passed, or at once if it has none, or if they failed on an
   * acceptance test that the worker disputes. It may take as long as checks do, and is given what the
   * features before it have concluded.
   */
  judgeSubmission?(ctx: Context, work: SubmittedWork, soFar: Judgement): Promise<Judgement>;
  /** Runs instead for work that was done out of Baton's sight, and so is no submission. */
  judgeUnseenWork?(ctx: Context): Promise<Judgement>;
  /** The decision that `approve` and `reject` mean by a name that is no decision's or gate's. */
  decisionAbout?(ctx: Context, name: string): Promise<DecisionRow | undefined>;
  /** The reader has the answers to the features' lookups for a brief. */
  briefSections?(ctx: Context, subject: BriefSubject, reader: Reader): Promise<BriefSection[]>;
}

/**
 * The queries that a feature expects to make at the busiest points. Those of all features run as one
 * statement. One that is left out here still works, and only costs a statement of its own.
 */
export interface Lookups {
  /** Read before a call begins. Ask for them again through `ctx.preflight`. */
  call?(ctx: Context, call: Call): Lookup[];
  /** Read at the start of the transaction that claims a task. */
  claim?(ctx: Context): Lookup[];
  /** Read at the start of the transaction that completes a claim. */
  completion?(claim: ClaimRow): Lookup[];
  brief?(ctx: Context, subject: BriefSubject): Lookup[] | Promise<Lookup[]>;
}

/**
 * What a module needs from one above or beside it, which it may not import. `hub.ts` supplies these. Unlike
 * the points of a `Feature`, each has exactly one provider.
 */
export interface Wiring {
  /** The session that a new claim belongs to, opened if there is none. */
  sessionForClaim(tx: Tx, worker: WorkerRow, task: TaskRow): Promise<string>;
  /** Refuses an invalid handoff before the work runs, and records a valid one after it. */
  withHandoff<Result>(
    ctx: Context,
    handoff: unknown,
    links: { taskId?: string },
    work: () => Promise<Result>,
  ): Promise<Result>;
  /** Imports a repository's issues, given as `gh issue list --json` gives them. */
  importIssues(ctx: Context, repo: string, issues: unknown[]): Promise<ImportedIssues>;
}

export interface ImportedIssues {
  created: number;
  updated: number;
  /** By the issue's number. */
  taskIds: Map<string, string>;
  /** What could not be carried over. */
  notes: string[];
}

/** For each name, how to load the operation. One that is listed under another name is a type error. */
export type OperationLoaders<Names extends PropertyKey = string> = {
  [Name in Names]: () => Promise<Operation<Name & string>>;
};

export function defineFeature<Operations extends OperationLoaders<keyof Operations>>(
  feature: Feature<Operations>,
): Feature<Operations> {
  return feature;
}

/** A function whose module is loaded when it is first called. */
export function lazy<Given extends unknown[], Result>(
  load: () => Promise<(...given: Given) => Result | Promise<Result>>,
): (...given: Given) => Promise<Result> {
  let loaded: Awaited<ReturnType<typeof load>> | undefined;
  return async (...given) => {
    loaded ??= await load();
    return loaded(...given);
  };
}

export type Reply = Record<string, unknown>;

export interface Call {
  operation: Operation;
  /** Coerced to their declared names and types, but not yet checked. */
  arguments: Record<string, unknown>;
  identity: Identity;
  /** When it began, by the database's clock. */
  at: number;
}

/**
 * Work that falls due with time. There is no daemon: each call first asks, in one query, whether any
 * chore is due. Several processes may see the same one, so `run` must check again as it writes.
 */
export interface Chore {
  /** An indexed query that has a row while the chore is due. `now` is a placeholder. */
  due(db: Db, now: number): Expression<unknown>;
  run(ctx: Context): Promise<void>;
}

export interface FinishedWork {
  task: TaskRow;
  claim: ClaimRow;
  /** Null when the work was done out of Baton's sight, on another machine. */
  worktree: string | null;
  /** What changed since the claim, from the top of the worktree. */
  files: string[];
}

export interface SubmittedWork {
  task: TaskRow;
  claim: ClaimRow;
  submission: SubmissionRow;
  /** The checks that apply to the task, and how each did on the submission. */
  checks: CheckCommand[];
  results: CheckResult[];
  /** Aborts when the verdict is no longer wanted. */
  signal: AbortSignal;
}

/** What a feature adds to the verdict on a submission. With nothing in it, the task is complete. */
export interface Judgement {
  proof?: Proof;
  /** The worker keeps the task and hears this. No later feature is asked. */
  refusal?: { problem: TaskProblem; costsAttempt: boolean };
  /** Why the task waits for review instead of being complete. */
  hold?: string;
  /** Who must approve work that is held. Default: a person. */
  reviewers?: ReviewerKind[];
}

export interface BriefSubject {
  task?: TaskRow | undefined;
  claim?: ClaimRow | undefined;
  planId?: string | null | undefined;
  sessionId?: string | undefined;
}

/** In order of need: when space is short, later topics are left out first. */
export const BRIEF_TOPICS = [
  'review',
  'task',
  'checks',
  'answers',
  'failure',
  'code',
  'notes',
  'specs',
  'memories',
  'files',
] as const;

export interface BriefSection {
  topic: (typeof BRIEF_TOPICS)[number];
  title: string;
  body: string;
  /** How to get the whole of it, in case it is cut. */
  source: string;
  /** Output to show after the body. It is fenced, and loses its middle if it is cut. */
  output?: string | undefined;
}
