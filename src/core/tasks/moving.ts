import { sql } from 'kysely';
import type { Tx } from '../../engine/context.ts';
import { type BatonError, forbidden, refused } from '../../kernel/errors.ts';
import type { ClaimRow, TaskRow } from '../../store/schema/queue.ts';
import { compiled } from '../../store/sql.ts';
import { type Mover, TRANSITIONS, type Transition, whyNot } from '../lifecycle.ts';
import { lockTask, type TaskColumns } from './tasks.ts';

export interface Move {
  /** Default: the caller, by its role. With a claim, the move is its holder's. */
  by?: 'baton' | Pick<ClaimRow, 'id'>;
  /** Columns that change together with the status. */
  set?: TaskColumns;
}

/**
 * Changes a task's status by a transition of the lifecycle table. The status and the holder are in
 * the update's condition, so a stale row can never move the task.
 */
export async function moveTask(
  tx: Tx,
  id: string,
  transition: Transition,
  { by, set = {} }: Move = {},
): Promise<TaskRow> {
  const mover = moverOf(tx, by);
  const holder = typeof by === 'object' ? by.id : null;
  if (TRANSITIONS[transition].by.includes(mover)) {
    const changes = Object.entries({ ...set, updated_at: tx.now }).filter(
      ([, value]) => value !== undefined,
    );
    const update = guardedUpdate(
      transition,
      changes.map(([column]) => column),
    );
    const [task] = await update(tx, { ...Object.fromEntries(changes), id, holder });
    if (task) return task;
  }
  throw explainRefusal(await lockTask(tx, id), transition, mover);
}

function moverOf({ ctx }: Tx, by: Move['by']): Mover {
  if (typeof by === 'object') return 'holder';
  if (by === 'baton' || ctx.isBaton) return 'baton';
  return ctx.caller.role === 'admin' ? 'person' : 'agent';
}

type Update = (tx: Tx, values: Record<string, unknown>) => Promise<TaskRow[]>;

/** Claims and completions pass here, so each shape of update is compiled only once. */
const updates = new Map<string, Update>();

function guardedUpdate(transition: Transition, columns: string[]): Update {
  const { from, to, by } = TRANSITIONS[transition];
  const key = `${transition} ${columns}`;
  const update =
    updates.get(key) ??
    compiled((db, values: Record<string, unknown>) =>
      db
        .updateTable('tasks')
        .set({ ...Object.fromEntries(columns.map((name) => [name, values[name]])), status: to })
        .where('id', '=', sql<string>`${values.id}`)
        // The concatenation keeps the planner on the primary key, away from the index of statuses.
        .where(sql`status || ''`, 'in', from)
        .$if(by.includes('holder'), (query) =>
          query.where('claim_id', '=', sql<string>`${values.holder}`),
        )
        .returningAll(),
    );
  updates.set(key, update);
  return update;
}

function explainRefusal(task: TaskRow, transition: Transition, mover: Mover): BatonError {
  const { from, by, participle } = TRANSITIONS[transition];
  const details = { task_id: task.id, status: task.status };
  switch (whyNot(transition, task.status, mover)) {
    case 'mover':
      return forbidden(
        'FORBIDDEN',
        `${task.id} can be ${participle} only by: ${by.join(', ')}.`,
        details,
      );
    case 'status':
      return cannotBecome(task, participle, `That needs a task that is ${from.join(' or ')}.`);
    default:
      return refused(
        'CLAIM_LOST',
        `${task.id} has been claimed again, so it cannot be ${participle} under your claim. Call dequeue_task.`,
        details,
      );
  }
}

export function cannotBecome(task: TaskRow, wanted: string, advice: string) {
  const message = `${task.id} is ${task.status}, so it cannot be ${wanted}. ${advice}`;
  return refused('INVALID_TRANSITION', message, { task_id: task.id, status: task.status });
}
