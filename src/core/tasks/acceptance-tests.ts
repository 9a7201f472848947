import type { AcceptanceTestRow } from '../../store/schema/submissions.ts';
import type { Reader } from '../../store/sql.ts';

/** With the content of hidden ones, which must never reach an agent. */
export function acceptanceTestsOf(reader: Reader, taskId: string): Promise<AcceptanceTestRow[]> {
  const tests = reader.db.selectFrom('acceptance_tests').selectAll();
  return tests.where('task_id', '=', taskId).orderBy('path').execute();
}
