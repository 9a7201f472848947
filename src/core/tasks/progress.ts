import { sql } from 'kysely';
import { fromJson } from '../../store/json.ts';
import { compiled, type Reader } from '../../store/sql.ts';

export interface ProgressNote {
  at: number;
  actor: string;
  message: string;
}

/** The concatenation keeps the planner on the task's index, away from that of all notes ever. */
const IS_NOTE = sql<boolean>`type || '' = 'task.progress'`;

export const selectLatestNotes = compiled(
  (db, { taskId, limit }: { taskId: string; limit: number }) =>
    db
      .selectFrom('events')
      .select(['at', 'actor', 'data'])
      .where('task_id', '=', taskId)
      .where(IS_NOTE)
      .orderBy('id', 'desc')
      .limit(limit),
);

/** The latest notes on a task, oldest first. */
export async function recentNotes(reader: Reader, taskId: string, limit: number) {
  const rows = await selectLatestNotes(reader, { taskId, limit });
  return rows.reverse().map(
    ({ at, actor, data }): ProgressNote => ({
      at,
      actor,
      message: String(fromJson(data).message),
    }),
  );
}

export async function countNotes(reader: Reader, taskId: string): Promise<number> {
  const row = await reader.db
    .selectFrom('events')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('task_id', '=', taskId)
    .where(IS_NOTE)
    .executeTakeFirst();
  return row?.count ?? 0;
}
