import { sql } from 'kysely';
import type { TaskRow } from '../../store/schema/queue.ts';
import { compiled, type Reader } from '../../store/sql.ts';

/** Work further back than this is reached through the commits of the nearer tasks. */
const MOST_PREDECESSORS = 40;

export const selectCompletedBefore = compiled((db, { id }: { id: string }) =>
  db
    .selectFrom('links')
    .innerJoin('tasks', 'tasks.id', 'links.needs_id')
    .leftJoin('claims', 'claims.id', 'tasks.claim_id')
    .select([
      'tasks.id',
      'tasks.title',
      'tasks.notes',
      'tasks.result_commit',
      'tasks.landed_commit',
    ])
    .select(['claims.host', 'claims.worktree', 'claims.work'])
    .where('links.task_id', '=', id)
    // The concatenation keeps the planner on the links, away from the index of all complete tasks.
    .where(sql`tasks.status || ''`, '=', 'complete'),
);

export type Predecessor = Awaited<ReturnType<typeof selectCompletedBefore>>[number] & {
  depth: number;
};

/** The complete tasks that this one waited for, nearest first; all the direct ones are there. */
export async function predecessorsOf(reader: Reader, task: TaskRow): Promise<Predecessor[]> {
  const found = new Map<string, Predecessor>();
  const pending = [{ id: task.id, depth: 0 }];
  for (const { id, depth } of pending) {
    if (found.size >= MOST_PREDECESSORS) break;
    for (const row of await selectCompletedBefore(reader, { id })) {
      if (found.has(row.id)) continue;
      found.set(row.id, { ...row, depth: depth + 1 });
      pending.push({ id: row.id, depth: depth + 1 });
    }
  }
  return [...found.values()];
}
