import type { TaskStatus } from '../store/schema/queue.ts';

// A task's life as one table. Nothing here touches a database: `moveTask` applies the table, and is
// the only code that changes a task's status.

/**
 * Who makes a transition.
 * - `holder`: the worker whose claim is the task's latest, or Baton on that claim's behalf.
 * - `agent`: any caller that may change tasks.
 * - `person`: a caller with the admin role.
 * - `baton`: Baton itself, by one of its rules.
 */
export const MOVERS = ['holder', 'agent', 'person', 'baton'] as const;
export type Mover = (typeof MOVERS)[number];

interface Rule {
  from: readonly TaskStatus[];
  to: TaskStatus;
  by: readonly Mover[];
  /** Completes "it cannot be …" in a refusal. */
  participle: string;
}

const HELD = ['in_progress', 'verifying'] as const;
export const UNFINISHED_STATUSES: readonly TaskStatus[] = [
  'queued',
  ...HELD,
  'blocked',
  'escalated',
  'in_review',
];

/** What another tracker can say of a task, and so what an imported task may start as. */
export const IMPORTED_STATUSES = ['queued', 'blocked', 'complete', 'cancelled'] as const;
export type ImportedStatus = (typeof IMPORTED_STATUSES)[number];

const HOLDER = ['holder'] as const;
const CALLERS = ['agent', 'person'] as const;
const ANYONE = [...CALLERS, 'baton'] as const;

function rule(from: Rule['from'], to: TaskStatus, by: Rule['by'], participle: string): Rule {
  return { from, to, by, participle };
}

export const TRANSITIONS = {
  claim: rule(['queued'], 'in_progress', CALLERS, 'claimed'),
  restore: rule(['queued', 'escalated'], 'in_progress', HOLDER, 'taken up again'),
  start_checks: rule(['in_progress'], 'verifying', HOLDER, 'checked'),
  end_checks: rule(['verifying'], 'in_progress', ['baton'], 'returned to its worker'),
  refuse: rule(HELD, 'in_progress', HOLDER, 'refused'),
  complete: rule(HELD, 'complete', HOLDER, 'completed'),
  hold_for_review: rule(HELD, 'in_review', HOLDER, 'held for review'),
  approve: rule(['in_review'], 'complete', ANYONE, 'approved'),
  send_back: rule(['in_review'], 'queued', ANYONE, 'sent back'),
  fail_run: rule(HELD, 'queued', HOLDER, 'failed'),
  fail_last_run: rule(HELD, 'escalated', HOLDER, 'failed'),
  hand_back: rule(HELD, 'queued', HOLDER, 'handed back'),
  block: rule(['queued', ...HELD, 'blocked'], 'blocked', ANYONE, 'blocked'),
  unblock: rule(['blocked'], 'queued', ANYONE, 'unblocked'),
  escalate: rule(['queued'], 'escalated', ['baton'], 'escalated'),
  abandon: rule(['escalated'], 'failed', ['person'], 'left failed'),
  retry: rule(['escalated', 'failed', 'cancelled', 'complete'], 'queued', ['person'], 'retried'),
  take_back: rule(
    [...UNFINISHED_STATUSES, 'complete', 'failed'],
    'queued',
    ['person'],
    'taken back',
  ),
  cancel: rule([...UNFINISHED_STATUSES, 'failed'], 'cancelled', ANYONE, 'cancelled'),
  import_queued: rule(IMPORTED_STATUSES, 'queued', CALLERS, 'queued by an import'),
  import_blocked: rule(IMPORTED_STATUSES, 'blocked', CALLERS, 'blocked by an import'),
  import_complete: rule(IMPORTED_STATUSES, 'complete', CALLERS, 'completed by an import'),
  import_cancelled: rule(IMPORTED_STATUSES, 'cancelled', CALLERS, 'cancelled by an import'),
} satisfies Record<string, Rule>;

export type Transition = keyof typeof TRANSITIONS;

/** Which part of a rule forbids the transition, or undefined if it is allowed. */
export function whyNot(
  transition: Transition,
  status: TaskStatus,
  mover: Mover,
): 'mover' | 'status' | undefined {
  const { from, by } = TRANSITIONS[transition];
  if (!by.includes(mover)) return 'mover';
  return from.includes(status) ? undefined : 'status';
}

export function isHeld({ status }: { status: TaskStatus }): boolean {
  return HELD.some((held) => held === status);
}

/** Its work has passed its checks, and its worker has no more to do, unless the work is sent back. */
export function isHandedIn({ status }: { status: TaskStatus }): boolean {
  return status === 'complete' || status === 'in_review';
}

export function isFinished({ status }: { status: TaskStatus }): boolean {
  return !UNFINISHED_STATUSES.includes(status);
}
