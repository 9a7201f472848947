import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import type { IntegrationBranchRow, LandingRow } from '../../store/schema/landings.ts';
import { compiled, type Reader } from '../../store/sql.ts';

const selectLanding = compiled((db, { taskId }: { taskId: string }) =>
  db.selectFrom('landings').selectAll().where('task_id', '=', taskId),
);

export async function findLanding(reader: Reader, taskId: string): Promise<LandingRow | undefined> {
  return (await selectLanding(reader, { taskId }))[0];
}

/** The complete tasks whose work was taken out again, in the order in which they were completed. */
export function removedLandings(reader: Reader): Promise<LandingRow[]> {
  return reader.db
    .selectFrom('landings')
    .innerJoin('tasks', 'tasks.id', 'landings.task_id')
    .selectAll('landings')
    .where('removal', 'is not', null)
    .where('tasks.status', '=', 'complete')
    .orderBy('tasks.completed_at')
    .execute();
}

export async function saveLanding(tx: Tx, landing: LandingRow): Promise<void> {
  await tx.db
    .insertInto('landings')
    .values(landing)
    .onConflict((conflict) => conflict.column('task_id').doUpdateSet(landing))
    .execute();
}

/** The work that the branch had from any of these commits, it now has from that one. */
export async function moveAnchors(tx: Tx, branch: string, from: string[], anchor: string) {
  const landings = tx.db.updateTable('landings').set({ anchor }).where('branch', '=', branch);
  await landings.where('anchor', 'in', from).execute();
}

/** A task that is reopened, or sent to be repaired, will have other work to land. */
export async function forgetLanding(tx: Tx, { task }: Pick<DomainEvent, 'task'>): Promise<void> {
  if (task) await tx.db.deleteFrom('landings').where('task_id', '=', task.id).execute();
}

/** Whether an earlier release landed work on a branch that no run has used since. */
export async function hasUntracedLandings(reader: Reader): Promise<boolean> {
  return (await untracedLandings(reader).limit(1).execute()).length > 0;
}

export function untracedLandings({ db }: Reader) {
  return db
    .selectFrom('tasks')
    .select(['id', 'landed_commit', 'result_commit'])
    .where('landed_commit', 'is not', null)
    .where('id', 'not in', db.selectFrom('landings').select('task_id'))
    .$narrowType<{ landed_commit: string }>();
}

export function knownBranches(reader: Reader): Promise<IntegrationBranchRow[]> {
  return reader.db.selectFrom('integration_branches').selectAll().orderBy('name').execute();
}

export async function saveBranch(tx: Tx, branch: IntegrationBranchRow): Promise<void> {
  await tx.db
    .insertInto('integration_branches')
    .values(branch)
    .onConflict((conflict) => conflict.column('name').doUpdateSet(branch))
    .execute();
}

/** Recorded before the branch moves, so that no crash leaves a checked commit looking unchecked. */
export async function recordChecked(tx: Tx, commit_id: string): Promise<void> {
  const insert = tx.db.insertInto('checked_commits').values({ commit_id });
  await insert.onConflict((conflict) => conflict.doNothing()).execute();
}

export async function checkedAmong(reader: Reader, commits: string[]): Promise<Set<string>> {
  if (commits.length === 0) return new Set();
  const query = reader.db.selectFrom('checked_commits').select('commit_id');
  const rows = await query.where('commit_id', 'in', commits).execute();
  return new Set(rows.map(({ commit_id }) => commit_id));
}
