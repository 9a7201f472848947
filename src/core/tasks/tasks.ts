import type { Tx } from '../../engine/context.ts';
import { batches } from '../../kernel/collections.ts';
import { invalid, missing } from '../../kernel/errors.ts';
import { numberedId } from '../../kernel/ids.ts';
import { listSome } from '../../kernel/text.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { compiled, lockingRows, type Reader } from '../../store/sql.ts';

export const selectTask = compiled((db, { id }: { id: string }) =>
  db.selectFrom('tasks').selectAll().where('id', '=', id),
);

export const selectTaskForUpdate = compiled((db, { id }: { id: string }, kind) =>
  lockingRows(db.selectFrom('tasks').selectAll().where('id', '=', id), kind),
);

export async function findTask(reader: Reader, id: string): Promise<TaskRow | undefined> {
  return (await selectTask(reader, { id }))[0];
}

/** The task as it stands, kept from other shared writers until the transaction ends. */
export async function lockTask(tx: Tx, id: string): Promise<TaskRow> {
  const [task] = await selectTaskForUpdate(tx, { id });
  if (!task) throw noSuchTask(id, 'task_id');
  return task;
}

/** Finds a task as people name it: `TASK-015`, `task-15`, `15`, or its id in an imported file. */
export async function requireTask(reader: Reader, given: string, field = 'task_id') {
  const exact = await findTask(reader, given);
  if (exact) return exact;

  const number = /^(?:task-?|#)?(\d{1,9})$/i.exec(given)?.[1];
  const spelled = number === undefined ? given.toUpperCase() : numberedId('TASK', Number(number));
  const matches = await reader.db
    .selectFrom('tasks')
    .selectAll()
    .where((task) => task.or([task('id', '=', spelled), task('external_id', '=', given)]))
    .limit(10)
    .execute();
  const [match, ...others] = matches;
  if (!match) throw noSuchTask(given, field);
  if (others.length === 0) return match;
  const candidates = matches.map(({ id }) => id).sort();
  const message = `${field}: "${given}" could mean ${listSome(candidates)}. Give the full id.`;
  throw invalid('AMBIGUOUS_TASK', message, { field, candidates });
}

export async function findTasks(reader: Reader, ids: readonly string[]): Promise<TaskRow[]> {
  const tasks: TaskRow[] = [];
  for (const batch of batches(ids)) {
    tasks.push(
      ...(await reader.db.selectFrom('tasks').selectAll().where('id', 'in', batch).execute()),
    );
  }
  return tasks;
}

export type TaskColumns = Partial<Omit<TaskRow, 'id' | 'status'>>;

/** Changes columns and nothing else. A status changes by `moveTask`, and links by `relink`. */
export async function patchTask(tx: Tx, task: TaskRow, changes: TaskColumns): Promise<TaskRow> {
  return tx.db
    .updateTable('tasks')
    .set({ ...changes, updated_at: tx.now })
    .where('id', '=', task.id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** The tasks with all their subtasks, at any depth. */
export async function withDescendants(reader: Reader, ids: readonly string[]): Promise<string[]> {
  const found = new Set(ids);
  for (let level = ids; level.length > 0; ) {
    const next: string[] = [];
    for (const batch of batches(level)) {
      const query = reader.db.selectFrom('tasks').select('id').where('parent_id', 'in', batch);
      for (const { id } of await query.execute()) {
        if (!found.has(id)) next.push(id);
        found.add(id);
      }
    }
    level = next;
  }
  return [...found];
}

function noSuchTask(given: string, field: string) {
  const advice = 'See list_tasks or `baton list` for the ids.';
  return missing('TASK_NOT_FOUND', `${field}: there is no task "${given}". ${advice}`, { field });
}
