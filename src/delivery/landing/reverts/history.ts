import type { Reversal } from '../../../core/tasks/api.ts';
import { fromJson, type Json } from '../../../store/json.ts';
import type { Reader } from '../../../store/sql.ts';

/**
 * A task's last revert, if it has had one; its landings since then, the latest first; and the
 * prerequisite whose revert it has had to wait for, if it has not landed since.
 */
export async function historyOf({ db }: Reader, taskId: string) {
  const events = await db
    .selectFrom('events')
    .select(['id', 'type', 'actor', 'data'])
    .where('task_id', '=', taskId)
    .where('type', 'in', ['task.landed', 'task.reverted', 'task.recalled'])
    .orderBy('id', 'desc')
    .execute();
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
