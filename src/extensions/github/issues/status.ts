import { findTask } from '../../../core/tasks/api.ts';
import type { Context } from '../../../engine/context.ts';
import { blocks } from '../../../kernel/markdown.ts';
import type { IssueRow } from '../../../store/schema/github.ts';
import type { TaskRow, TaskStatus } from '../../../store/schema/queue.ts';
import type { Reader } from '../../../store/sql.ts';
import { inertCode } from '../inert-text.ts';
import { addToConversation, conversationOf, findOwn, marked } from '../own-comments.ts';
import type { Github } from '../rest/client.ts';
import { GONE, unless } from '../rest/failures.ts';
import { heldEditNote } from './reading.ts';

const SUBJECT = 'status';

/** An issue may be public, so its comment has none of an agent's words. */
const STATUSES: Record<TaskStatus, string> = {
  queued: 'is queued',
  in_progress: 'is being worked on',
  verifying: 'is being worked on',
  in_review: 'is in review',
  blocked: 'is blocked',
  escalated: 'waits for a decision',
  failed: 'has failed',
  cancelled: 'was cancelled',
  complete: 'is complete',
};

/** Worded to follow the task's id. */
export async function standingOf({ db }: Reader, task: TaskRow): Promise<string> {
  if (task.status === 'queued' && task.waits > 0) return 'waits for other work';
  if (task.status !== 'complete') return STATUSES[task.status];
  const pull = await db
    .selectFrom('pull_request_tasks as carried')
    .innerJoin('pull_requests', 'id', 'pull_request_id')
    .select(['number', 'state'])
    .where('carried.task_id', '=', task.id)
    .where('work', '=', task.result_commit)
    .orderBy('number', 'desc')
    .executeTakeFirst();
  if (!pull)
    return task.result_commit ? 'is complete, and waits for a pull request' : 'is complete';
  if (pull.state === 'merged') return `has shipped in #${pull.number}`;
  return `is complete, in #${pull.number}${pull.state === 'closed' ? ', which was closed' : ''}`;
}

/** Writes the issue's one comment, or rewrites it if the task has moved on. */
export async function reportStatus(ctx: Context, github: Github, row: IssueRow) {
  const task = await findTask(ctx.store, row.task_id);
  if (!task || (!row.is_wanted && row.comment_id === null)) return;
  const status_text = blocks(
    `**Baton:** this is task ${inertCode(task.id)}, which ${await standingOf(ctx.store, task)}.`,
    row.has_held_edit === 1 && heldEditNote(inertCode(row.label)),
  );
  if (status_text === row.status_text) return;

  const body = marked(status_text, SUBJECT);
  const edit = (id: string | number | bigint) => {
    const route = 'PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}';
    return github.rest.request(route, { ...github.one, comment_id: Number(id), body });
  };
  let comment = row.comment_id ? (await unless(GONE, edit(row.comment_id)))?.data : undefined;
  if (!comment && row.is_wanted) {
    const earlier = await findOwn(github, await conversationOf(github, row.number), SUBJECT);
    comment = earlier
      ? (await edit(earlier.id)).data
      : await addToConversation(github, row.number, body);
  }
  const comment_id = comment ? String(comment.id) : null;
  await ctx.write(({ db }) =>
    db
      .updateTable('github_issues')
      .set({ comment_id, status_text })
      .where('repo', '=', row.repo)
      .where('number', '=', row.number)
      .execute(),
  );
}
