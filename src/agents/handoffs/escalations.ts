import { cancelTask, requeueTask } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import type { DecisionRow } from '../../store/schema/decisions.ts';

/** The topics of the decisions that handoffs raise. Their subject is the sender. */
export const HANDOFF_INVALID = 'handoff_invalid';
export const HANDOFF_STOPPED = 'handoff_stopped';

/** The problem code of a task that a blocked or failed handoff took out of the queue. */
export const STOPPED_BY_HANDOFF = 'STOPPED_BY_HANDOFF';

export function openEscalations(tx: Tx, topic: string, sender: string): Promise<DecisionRow[]> {
  return tx.db
    .selectFrom('decisions')
    .selectAll()
    .where('status', '=', 'open')
    .where('topic', '=', topic)
    .where('subject', '=', sender)
    .execute();
}

/** Applies the answer to a blocked or failed handoff. Its note guides work that resumes. */
export async function applyAnswerOnStoppedWork(tx: Tx, event: DomainEvent<'decision.resolved'>) {
  const { topic, option, answer } = event.data;
  if (topic !== HANDOFF_STOPPED || event.task?.status !== 'blocked') return;
  if (option === 'cancel') await cancelTask(tx, event.task, answer, new Map());
  else await requeueTask(tx, event.task, answer);
}
