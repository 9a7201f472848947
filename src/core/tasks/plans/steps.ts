import { sql } from 'kysely';
import { missing } from '../../../kernel/errors.ts';
import { clip } from '../../../kernel/text.ts';
import { fromJson } from '../../../store/json.ts';
import type { TaskRow, TaskStatus } from '../../../store/schema/queue.ts';
import type { Reader } from '../../../store/sql.ts';
import { isHandedIn, UNFINISHED_STATUSES } from '../../lifecycle.ts';

/** A step is a task of a plan, numbered from 0 in the order in which they were added. */
const STEP_STATUSES: Partial<Record<TaskStatus, string>> = {
  queued: 'pending',
  in_progress: 'active',
  complete: 'done',
};

export function viewStep(task: TaskRow, index: number) {
  const notes = isHandedIn(task) ? task.notes : fromJson(task.problem)?.message;
  return {
    index,
    task_id: task.id,
    phase: task.phase,
    task: clip(task.description, 300),
    status: STEP_STATUSES[task.status] ?? task.status,
    notes: notes ? clip(notes, 300) : null,
    evidence: task.evidence,
  };
}

function tasksOf(reader: Reader, planId: string) {
  return reader.db.selectFrom('tasks').where('plan_id', '=', planId).orderBy('seq');
}

export async function stepsFrom(reader: Reader, planId: string, first: number, limit: number) {
  const tasks = await tasksOf(reader, planId).selectAll().offset(first).limit(limit).execute();
  return tasks.map((task, index) => viewStep(task, first + index));
}

/** The first steps that are yet to be finished. */
export async function openSteps(reader: Reader, planId: string, limit: number) {
  const numbered = tasksOf(reader, planId).select([
    'id as step_id',
    sql<number>`row_number() over (order by seq) - 1`.as('position'),
  ]);
  const tasks = await reader.db
    .selectFrom(numbered.as('numbered'))
    .innerJoin('tasks', 'tasks.id', 'step_id')
    .selectAll()
    .where('status', 'in', UNFINISHED_STATUSES)
    .orderBy('position')
    .limit(limit)
    .execute();
  return tasks.map((task) => viewStep(task, task.position));
}

/** The ids of a plan's tasks, in order, so that a step's index is its position in the list. */
export async function stepIds(reader: Reader, planId: string): Promise<string[]> {
  return (await tasksOf(reader, planId).select('id').execute()).map(({ id }) => id);
}

export function requireStep(ids: readonly string[], index: number, field: string): string {
  const id = ids[index];
  if (id !== undefined) return id;
  const range = ids.length === 0 ? 'has no steps yet' : `has steps 0 to ${ids.length - 1}`;
  throw missing('STEP_NOT_FOUND', `${field}: there is no step ${index}. The plan ${range}.`, {
    field,
  });
}
