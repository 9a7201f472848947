import type { Tx } from '../../engine/context.ts';
import { DAY } from '../../kernel/clock.ts';
import { clip, oneLine, plural } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskProblem, TaskRow } from '../../store/schema/queue.ts';
import { raiseDecision } from '../inbox/api.ts';

/** The topic of the decision that is raised when a task has no runs left. */
export const TASK_SPENT = 'task_spent';

export async function escalateExhaustedTask(
  tx: Tx,
  task: TaskRow,
  problem: TaskProblem,
): Promise<void> {
  const isHopeless = problem.recoverable === false;
  const hopeless = problem.code === 'NEGATIVE_VERDICT' ? 'found fault' : 'cannot be done';
  const outcome = isHopeless ? hopeless : `failed ${plural(task.retry_count, 'run')}`;
  const decision = await raiseDecision(tx, {
    kind: 'escalation',
    topic: TASK_SPENT,
    task,
    severity: 'high',
    summary: `${task.id} ${outcome}: ${clip(oneLine(problem.message), 160)}`,
    details: [task.title, '', ...(await failureHistory(tx, task))].join('\n'),
    options: [
      {
        option: 'retry',
        description: 'Queue it again with fresh attempts. Your answer goes into the next brief.',
        recommendation: true,
      },
      { option: 'cancel', description: 'Drop it, and its unfinished subtasks.' },
      { option: 'fail', description: 'Leave it failed. What depends on it keeps waiting.' },
    ],
    deadline: tx.now + DAY,
  });
  await tx.emit({ type: 'task.escalated', task, data: { decision_id: decision.id } });
}

async function failureHistory(tx: Tx, task: TaskRow): Promise<string[]> {
  const events = await tx.db
    .selectFrom('events')
    .select(['type', 'actor', 'data'])
    .where('task_id', '=', task.id)
    .where('type', 'in', ['task.refused', 'task.run_failed'])
    .orderBy('id')
    .execute();
  return events.map((event) => {
    const { attempt, run, reason } = fromJson(event.data);
    const what = event.type === 'task.refused' ? `attempt ${attempt} refused` : `run ${run} ended`;
    return `- ${event.actor}, ${what}: ${reason}`;
  });
}
