import type { Tx } from '../../engine/context.ts';
import type { SubmissionRow } from '../../store/schema/submissions.ts';
import { compiled, type Reader } from '../../store/sql.ts';

const selectById = compiled((db, { id }: { id: string }) =>
  db.selectFrom('submissions').selectAll().where('id', '=', id),
);

export async function findSubmission(
  reader: Reader,
  id: string | null,
): Promise<SubmissionRow | undefined> {
  return id === null ? undefined : (await selectById(reader, { id }))[0];
}

/** The latest first. */
export function submissionsOf(reader: Reader, taskId: string): Promise<SubmissionRow[]> {
  const all = reader.db.selectFrom('submissions').selectAll().where('task_id', '=', taskId);
  return all.orderBy('created_at', 'desc').execute();
}

/** Stores the submission as its task's latest. Storing it again adds its proof. */
export async function recordSubmission(tx: Tx, submission: SubmissionRow): Promise<void> {
  const { id, task_id, proof } = submission;
  await tx.db
    .insertInto('submissions')
    .values(submission)
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ proof }))
    .execute();
  await tx.db.updateTable('tasks').set({ submission_id: id }).where('id', '=', task_id).execute();
}
