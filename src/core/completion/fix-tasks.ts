import type { Tx } from '../../engine/context.ts';
import { fenced } from '../../kernel/markdown.ts';
import { fromJson } from '../../store/json.ts';
import type { CheckResult, TaskRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { describeFailure, failureOutput } from '../checks/api.ts';
import { isFinished } from '../lifecycle.ts';
import { createTasks, lockTask } from '../tasks/api.ts';

/** Fix tasks are found again by this external id, which is indexed. */
function fixKey(checkName: string): string {
  return `fix:${checkName}`;
}

export function isFixTask(task: TaskRow): boolean {
  return typeof fromJson(task.context).fixes_check === 'string';
}

/** Every task that was queued to repair this check, the latest first. */
export function fixTasksFor(reader: Reader, checkName: string): Promise<TaskRow[]> {
  const query = reader.db
    .selectFrom('tasks')
    .selectAll()
    .where('external_id', '=', fixKey(checkName));
  return query.orderBy('seq', 'desc').execute();
}

export async function openFixTask(reader: Reader, checkName: string): Promise<TaskRow | undefined> {
  return (await fixTasksFor(reader, checkName)).find((task) => !isFinished(task));
}

/** The one unfinished task that repairs this check, queued now if there is none. */
export async function ensureFixTask(tx: Tx, failure: CheckResult): Promise<TaskRow> {
  const open = await openFixTask(tx, failure.name);
  if (open) return open;
  const description = [
    `The check ${describeFailure(failure)}, and no task in progress is the cause. Make it pass.`,
    fenced(failureOutput([failure], 2000)),
  ];
  const [id = ''] = await createTasks(tx, [
    {
      title: `Fix the failing check "${failure.name}"`,
      description: description.join('\n\n'),
      type: 'fix',
      priority: 'critical',
      checks: [failure.name],
      context: { fixes_check: failure.name },
      external_id: fixKey(failure.name),
    },
  ]);
  return lockTask(tx, id);
}
