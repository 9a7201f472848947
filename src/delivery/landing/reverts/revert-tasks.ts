import * as z from 'zod';
import { createTasks } from '../../../core/tasks/api.ts';
import type { Tx } from '../../../engine/context.ts';
import { blocks, bullets, fenced, inlineCode } from '../../../kernel/markdown.ts';
import { clip } from '../../../kernel/text.ts';
import { fromJson } from '../../../store/json.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import type { TrialFailure } from '../judging.ts';
import type { UndoRequest } from './undoing.ts';

const KEY = 'revert:';

const revertContext = z.object({ start: z.string().regex(/^[0-9a-f]{40,64}$/) });

/** The commit that an agent starts from, if this task is to finish a revert. */
export function startOfRevert(task: TaskRow): string | undefined {
  if (!task.external_id?.startsWith(KEY)) return undefined;
  return revertContext.safeParse(fromJson(task.context)).data?.start;
}

export interface FailedRevert extends UndoRequest {
  branch: string;
  start: string;
  failure: TrialFailure;
}

/** Hands an agent a revert that conflicts or fails the checks, and returns the new task's id. */
export async function queueRevertTask(tx: Tx, failed: FailedRevert): Promise<string> {
  const { named, start } = failed;
  const [id = ''] = await createTasks(tx, [
    {
      title: `Take ${named.id} out: ${named.title}`,
      description: describeRevert(failed),
      type: 'repair',
      kind: 'chore',
      priority: 'critical',
      plan_id: named.plan_id ?? undefined,
      worker_category: named.category ?? undefined,
      capabilities: fromJson(named.capabilities),
      context: { start } satisfies z.output<typeof revertContext>,
      external_id: `${KEY}${named.id}`,
    },
  ]);
  return id;
}

function describeRevert({ tasks, reason, branch, start, failure }: FailedRevert): string {
  return blocks(
    `A person wants this work out of ${inlineCode(branch)}:`,
    bullets(tasks.map(({ id, title }) => `${id}: ${title}`)),
    reason && `Their reason: ${clip(reason, 1500)}`,
    `Undoing it ${failure.reason}. Finish the job: leave none of that work, keep all that other ` +
      'tasks have added since, and make the checks pass. Do not do the work again in another way.',
    `\`baton run\` starts you with it undone as far as git could. Otherwise, run \`git merge ${start}\`.`,
    failure.output && fenced(failure.output),
  );
}
