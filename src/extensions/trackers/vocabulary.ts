import type { Priority } from '../../core/tasks/api.ts';
import type { Meaning } from './source.ts';

/** A word without the case, spacing, punctuation and emoji in which spellings of it differ. */
export function fold(word: string): string {
  const letters = word
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{Letter}\p{Number}]/gu, '');
  return letters || word.trim();
}

/** A look-up from each of the comma-separated spellings to what they spell. */
export function spellings<Value extends string>(table: Record<Value, string>): Map<string, Value> {
  const values = Object.keys(table) as Value[];
  return new Map(
    values.flatMap((value) =>
      [value, ...table[value].split(',')].map((word): [string, Value] => [fold(word), value]),
    ),
  );
}

const STATUSES = spellings<Meaning | 'started'>({
  queued: 'open, pending, to do, new, ready, backlog, planned, not started, reopened, no, n, false',
  started: `in progress, doing, active, wip, hooked, review, in review, testing, qa, verifying,
    ongoing`,
  blocked: 'waiting, stuck, escalated, failed',
  deferred: 'on hold, hold, paused, later, someday, icebox, postponed, draft, pinned',
  complete: `done, completed, closed, finished, resolved, fixed, merged, shipped, released, x, yes,
    y, true, ✓, ✔, ✅`,
  cancelled: `canceled, won't do, won't fix, not planned, duplicate, rejected, dropped, abandoned,
    obsolete, archived`,
});

const PRIORITIES = spellings<Priority>({
  critical: 'urgent, blocker, highest, p0, 0',
  high: 'major, important, p1, 1',
  medium: 'normal, med, mid, none, no priority, p2, 2',
  low: 'minor, lowest, trivial, p3, 3, p4, 4',
});

export function statusNamed(word: string): Meaning | 'started' | undefined {
  return STATUSES.get(fold(word));
}

export function priorityNamed(word: string): Priority | undefined {
  // A spreadsheet may save 1 as 1.0, and people write "P1 - High".
  const plain = word.trim().replace(/^(\d)[.,]0+$/, '$1');
  const code = /^p\d\b/i.exec(plain)?.[0];
  return /^-\d/.test(plain) ? undefined : PRIORITIES.get(fold(code ?? plain));
}
