import { sql } from 'kysely';
import type { Reversal } from '../../../core/tasks/api.ts';
import { fromJson, type Json } from '../../../store/json.ts';
import { compiled, type Reader } from '../../../store/sql.ts';

/** The concatenation keeps the planner on the task's index, away from that of all landings ever. */
export const selectHistory = compiled((db, { taskId }: { taskId: string }) =>
  db
    .selectFrom('events')
    .select(['id', 'type', 'actor', 'data'])
    .where('task_id', '=', taskId)
    .where(sql`type || ''`, 'in', ['task.landed', 'task.reverted', 'task.recalled'])
    .orderBy('id', 'desc'),
);

/**
 * A task's last revert, if it has had one; its landings since then, the latest first; and the
 * prerequisite whose revert it has had to wait for, if it has not landed since.
 */
export async function historyOf(reader: Reader, taskId: string) {
  const events = await selectHistory(reader, { taskId });
  const revert = events.find(({ type }) => type === 'task.reverted');
  const [last] = events;
  return {
    recalledFor:
      last?.type === 'task.recalled' ? String(fromJson(last.data).prerequisite) : undefined,
    revert: revert && { by: revert.actor, ...fromJson(revert.data as string as Json<Reversal>) },
    landings: events
      .filter(({ id, type }) => type === 'task.landed' && id > (revert?.id ?? 0))
      .map(({ id, data }) => ({ position: id, commit: String(fromJson(data).commit) })),
  };
}
