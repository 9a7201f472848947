import type { Tx } from '../../engine/context.ts';
import { sum } from '../../kernel/collections.ts';
import { fromJson } from '../../store/json.ts';
import type { SubmissionRow } from '../../store/schema/submissions.ts';
import { compiled, type Reader } from '../../store/sql.ts';
import { levelOf } from './proof-view.ts';

export const selectSubmission = compiled((db, { id }: { id: string }) =>
  db.selectFrom('submissions').selectAll().where('id', '=', id),
);

export async function findSubmission(
  reader: Reader,
  id: string | null,
): Promise<SubmissionRow | undefined> {
  return id === null ? undefined : (await selectSubmission(reader, { id }))[0];
}

/** The latest first. */
export function submissionsOf(reader: Reader, taskId: string): Promise<SubmissionRow[]> {
  const all = reader.db.selectFrom('submissions').selectAll().where('task_id', '=', taskId);
  return all.orderBy('created_at', 'desc').execute();
}

const upsert = compiled((db, row: SubmissionRow) =>
  db
    .insertInto('submissions')
    .values({
      id: row.id,
      task_id: row.task_id,
      claim_id: row.claim_id,
      commit_id: row.commit_id,
      base: row.base,
      files: row.files,
      task_version: row.task_version,
      explanation: row.explanation,
      proof: row.proof,
      created_at: row.created_at,
    })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ proof: row.proof })),
);

/** Storing it again adds its proof. The caller names it in the task's next move. */
export async function storeSubmission(tx: Tx, submission: SubmissionRow): Promise<void> {
  await upsert.send(tx, submission);
}

/** Stores the submission as its task's latest. */
export async function recordSubmission(tx: Tx, submission: SubmissionRow): Promise<void> {
  const { id, task_id } = submission;
  await storeSubmission(tx, submission);
  await tx.db.updateTable('tasks').set({ submission_id: id }).where('id', '=', task_id).execute();
}

/** How many complete tasks are proven: of those that are named, or else of all. */
export async function countProven({ db }: Reader, taskIds?: readonly string[]): Promise<number> {
  if (taskIds?.length === 0) return 0;
  const complete = db
    .selectFrom('tasks')
    .innerJoin('submissions', 'submissions.id', 'tasks.submission_id')
    .where('tasks.status', '=', 'complete');
  // Proofs without flags are nearly all alike, so there are few groups.
  const groups = await (taskIds ? complete.where('tasks.id', 'in', taskIds) : complete)
    .select(({ fn }) => ['submissions.proof', fn.countAll<number>().as('count')])
    .groupBy('submissions.proof')
    .execute();
  const proven = groups.filter(({ proof }) => levelOf(fromJson(proof)) === 'proven');
  return sum(proven.map(({ count }) => count));
}
