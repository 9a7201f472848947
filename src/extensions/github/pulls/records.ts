import { isFinished } from '../../../core/lifecycle.ts';
import type { Tx } from '../../../engine/context.ts';
import { DAY } from '../../../kernel/clock.ts';
import { batches } from '../../../kernel/collections.ts';
import type {
  FeedbackRow,
  PullRequestRow,
  PullRequestTaskRow,
} from '../../../store/schema/github.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import type { Reader } from '../../../store/sql.ts';

declare module '../../../engine/events.ts' {
  interface EventData {
    'pull_request.changed': { number: number; url: string; change: string; message: string };
    'pull_request.checked': Pick<PullRequestRow, 'number' | 'checks'>;
  }
}

/** For this long, a closed pull request is watched in case somebody reopens it. */
const MAY_REOPEN = 30 * DAY;

function pullRequests({ db }: Reader) {
  return db.selectFrom('pull_requests').selectAll().orderBy('number');
}

export function findPullRequest(reader: Reader, id: string): Promise<PullRequestRow | undefined> {
  return pullRequests(reader).where('id', '=', id).executeTakeFirst();
}

/** The oldest first. */
export function pullRequestsOf(reader: Reader, repo: string): Promise<PullRequestRow[]> {
  return pullRequests(reader).where('repo', '=', repo).execute();
}

export function openPullRequestsOn(reader: Reader, branch: string): Promise<PullRequestRow[]> {
  return pullRequests(reader).where('state', '=', 'open').where('branch', '=', branch).execute();
}

export function watchedPullRequests(reader: Reader, now: number): Promise<PullRequestRow[]> {
  return pullRequests(reader)
    .where('state', '!=', 'merged')
    .where((pull) =>
      pull.or([pull('ended_at', 'is', null), pull('ended_at', '>', now - MAY_REOPEN)]),
    )
    .execute();
}

export async function savePullRequest(tx: Tx, pull: PullRequestRow): Promise<void> {
  await tx.db
    .insertInto('pull_requests')
    .values(pull)
    .onConflict((conflict) => conflict.column('id').doUpdateSet(pull))
    .execute();
}

export function patchPullRequest(tx: Tx, { id }: PullRequestRow, changes: Partial<PullRequestRow>) {
  const update = tx.db.updateTable('pull_requests').set(changes).where('id', '=', id);
  return update.returningAll().executeTakeFirstOrThrow();
}

/** In the order in which the tasks were created. */
export function tasksIn({ db }: Reader, { id }: PullRequestRow): Promise<PullRequestTaskRow[]> {
  return db
    .selectFrom('pull_request_tasks as carried')
    .innerJoin('tasks', 'tasks.id', 'carried.task_id')
    .selectAll('carried')
    .where('pull_request_id', '=', id)
    .orderBy('tasks.seq')
    .execute();
}

export type CarriedWork = Omit<PullRequestTaskRow, 'pull_request_id'>;

export async function replaceTasksIn(tx: Tx, { id }: PullRequestRow, works: CarriedWork[]) {
  await tx.db.deleteFrom('pull_request_tasks').where('pull_request_id', '=', id).execute();
  const byTask = new Map(works.map((work) => [work.task_id, { ...work, pull_request_id: id }]));
  for (const rows of batches([...byTask.values()])) {
    await tx.db.insertInto('pull_request_tasks').values(rows).execute();
  }
}

export function feedbackOn({ db }: Reader, { id }: PullRequestRow): Promise<FeedbackRow[]> {
  const feedback = db.selectFrom('pull_request_feedback').selectAll().orderBy('key');
  return feedback.where('pull_request_id', '=', id).execute();
}

export interface FeedbackItem {
  key: string;
  thread?: string | undefined;
}

/** Those that no process has taken in yet. */
export async function unseenAmong<Item extends FeedbackItem>(
  reader: Reader,
  pull: PullRequestRow,
  items: Item[],
): Promise<Item[]> {
  const seen = new Set((await feedbackOn(reader, pull)).map(({ key }) => key));
  return items.filter(({ key }) => !seen.has(key));
}

export async function recordFeedback(
  tx: Tx,
  pull: PullRequestRow,
  items: FeedbackItem[],
  common: Pick<FeedbackRow, 'kind' | 'task_id'>,
): Promise<void> {
  for (const batch of batches(items)) {
    const rows = batch.map(({ key, thread = null }): FeedbackRow => {
      return { ...common, pull_request_id: pull.id, key, thread, is_answered: 0 };
    });
    await tx.db.insertInto('pull_request_feedback').values(rows).execute();
  }
}

export async function markAnswered(tx: Tx, rows: FeedbackRow[]): Promise<void> {
  for (const { pull_request_id, key } of rows) {
    await tx.db
      .updateTable('pull_request_feedback')
      .set({ is_answered: 1 })
      .where('pull_request_id', '=', pull_request_id)
      .where('key', '=', key)
      .execute();
  }
}

/** A repair or a revision of a pull request. */
export interface FollowUp {
  task: TaskRow;
  kind: FeedbackRow['kind'];
  /** The commit of the pull request that has its work, once one does. */
  commit: string | undefined;
  /** It is unfinished, or its work has yet to reach the pull request. */
  isAwaited: boolean;
}

/** The oldest first. */
export async function followUpsOf(reader: Reader, pull: PullRequestRow): Promise<FollowUp[]> {
  const carried = await tasksIn(reader, pull);
  const rows = await reader.db
    .selectFrom('pull_request_feedback as feedback')
    .innerJoin('tasks', 'tasks.id', 'feedback.task_id')
    .leftJoin('submissions', 'submissions.id', 'tasks.submission_id')
    .selectAll('tasks')
    .select(['feedback.kind as answers', 'submissions.commit_id as submitted'])
    .distinct()
    .where('pull_request_id', '=', pull.id)
    .orderBy('tasks.seq')
    .execute();
  return rows.map(({ answers, submitted, ...task }) => {
    const hasWork = task.status === 'complete' && (submitted ?? task.result_commit) !== null;
    const isHere = ({ task_id, work }: CarriedWork) =>
      hasWork && task_id === task.id && work === task.result_commit;
    const commit = carried.find(isHere)?.commit_id;
    return { task, kind: answers, commit, isAwaited: !isFinished(task) || (hasWork && !commit) };
  });
}
