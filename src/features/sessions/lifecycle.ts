import { perCaller } from '../../engine/caller.ts';
import type { Tx } from '../../engine/context.ts';
import { randomId } from '../../kernel/ids.ts';
import type { TaskRow, WorkerRow } from '../../store/schema/queue.ts';

const sessionsByWorker = perCaller(() => new Map<string, string>());

/** The session that a new claim belongs to, opened if there is none. */
export async function sessionForClaim(tx: Tx, worker: WorkerRow, _task: TaskRow): Promise<string> {
  const sessions = sessionsByWorker(tx.ctx.caller);
  const open = sessions.get(worker.id);
  if (open) return open;
  const id = randomId('sess');
  await tx.db
    .insertInto('sessions')
    .values({ id, agent_type: 'Executor', worker_id: worker.id, started_at: tx.now })
    .execute();
  sessions.set(worker.id, id);
  return id;
}
