import { type Expression, type SqlBool, sql } from 'kysely';
import type { Tx } from '../../engine/context.ts';
import { batches, unique } from '../../kernel/collections.ts';
import { findCycle } from '../../kernel/cycles.ts';
import { refused } from '../../kernel/errors.ts';
import type { LinkRow } from '../../store/schema/queue.ts';
import { compiled, type Db, type Reader } from '../../store/sql.ts';
import { withDescendants } from './tasks.ts';

/**
 * True of a row of `links` joined to its prerequisite as `needed` while it holds its task back. A
 * cancelled dependency still does, as its work is missing; a cancelled subtask or fix does not.
 */
const IS_UNMET = sql<SqlBool>`(needed.status <> 'complete'
  and (needed.status <> 'cancelled' or links.kind in ('after', 'inherited')))`;

export async function addLinks(tx: Tx, links: readonly LinkRow[]): Promise<void> {
  // A task's own dependency replaces a link of any other kind, and is replaced by none.
  for (const kind of unique(links.map((link) => link.kind))) {
    const distinct = new Map<string, LinkRow>();
    for (const link of links) {
      if (link.kind === kind) distinct.set(`${link.task_id} ${link.needs_id}`, link);
    }
    for (const batch of batches([...distinct.values()])) {
      await tx.db
        .insertInto('links')
        .values(batch)
        .onConflict((conflict) =>
          kind === 'after'
            ? conflict.columns(['task_id', 'needs_id']).doUpdateSet({ kind })
            : conflict.doNothing(),
        )
        .execute();
    }
  }
}

/**
 * Call this after changing tasks' links or parents. It passes dependencies down to subtasks, refuses
 * a cycle, and recounts what each task waits for.
 */
export async function relink(tx: Tx, changed: readonly string[]): Promise<void> {
  const affected = await withDescendants(tx, changed);
  for (const batch of batches(affected)) await inheritDependencies(tx, batch);
  await assertNoCycle(tx, affected);
  await recountWaits(tx, affected);
}

async function inheritDependencies(tx: Tx, ids: string[]): Promise<void> {
  await tx.db
    .deleteFrom('links')
    .where('task_id', 'in', ids)
    .where('kind', '=', 'inherited')
    .execute();
  await sql`
    with recursive lineage (task_id, ancestor_id) as (
      select id, parent_id from tasks where id in (${sql.join(ids)}) and parent_id is not null
      union
      select lineage.task_id, tasks.parent_id
      from lineage join tasks on tasks.id = lineage.ancestor_id
      where tasks.parent_id is not null
    )
    insert into links (task_id, needs_id, kind)
    select distinct lineage.task_id, links.needs_id, 'inherited'
    from lineage join links on links.task_id = lineage.ancestor_id
    where links.kind = 'after'
    on conflict do nothing`.execute(tx.db);
}

/** An error names this many tasks from each end of a long cycle. */
const SHOWN_OF_CYCLE = 10;

async function assertNoCycle(tx: Tx, starts: readonly string[]): Promise<void> {
  const cycle = findCycle(await loadNeeds(tx, starts), starts);
  if (!cycle) return;
  // The link that closes the cycle is at one of its ends.
  const between = cycle.length - 2 * SHOWN_OF_CYCLE;
  const ends = [cycle.slice(0, SHOWN_OF_CYCLE), cycle.slice(-SHOWN_OF_CYCLE)];
  const path = between > 0 ? ends.flat() : cycle;
  const shown = between > 0 ? path.toSpliced(SHOWN_OF_CYCLE, 0, `(${between} more)`) : path;
  throw refused(
    'DEPENDENCY_CYCLE',
    `These tasks would wait for each other for ever: ${shown.join(' → ')}. Remove one of the ` +
      "links. A parent waits for its subtasks, and they wait for the parent's dependencies.",
    { path, ...(between > 0 && { left_out: between }) },
  );
}

/** Everything that the tasks wait for, directly or not. */
export async function loadNeeds(reader: Reader, starts: readonly string[]) {
  const needs = new Map<string, string[]>();
  for (let frontier = unique(starts); frontier.length > 0; ) {
    for (const id of frontier) needs.set(id, []);
    const reached = new Set<string>();
    for (const batch of batches(frontier)) {
      const query = reader.db.selectFrom('links').selectAll().where('task_id', 'in', batch);
      for (const { task_id, needs_id } of await query.execute()) {
        needs.get(task_id)?.push(needs_id);
        if (!needs.has(needs_id)) reached.add(needs_id);
      }
    }
    frontier = [...reached];
  }
  return needs;
}

export async function recountWaits(tx: Tx, ids: readonly string[]): Promise<void> {
  for (const batch of batches(ids)) await recountWhere(tx, sql`id in (${sql.join(batch)})`);
}

/** Call this after a task becomes, or stops being, complete or cancelled. */
export function recountDependents(tx: Tx, id: string): Promise<void> {
  return recountWhere(tx, sql`id in (select task_id from links where needs_id = ${id})`);
}

export function recountPlan(tx: Tx, planId: string): Promise<void> {
  return recountWhere(tx, sql`plan_id = ${planId}`);
}

/** Lets the tasks that name a gate start, or holds them back again. */
export async function setGateMet(tx: Tx, gate: string, isMet: boolean): Promise<void> {
  await tx.db.deleteFrom('met_gates').where('gate', '=', gate).execute();
  if (isMet) await tx.db.insertInto('met_gates').values({ gate }).execute();
  await recountWhere(tx, sql`gate = ${gate}`);
}

async function recountWhere(tx: Tx, condition: Expression<SqlBool>): Promise<void> {
  const waits = sql<number>`
    (select count(*) from links join tasks as needed on needed.id = links.needs_id
      where links.task_id = tasks.id and ${IS_UNMET})
    + (case when gate is null or gate in (select gate from met_gates) then 0 else 1 end)
    + (select count(*) from plans
      where plans.id = tasks.plan_id and (archived_at is not null or is_draft = 1))`;
  await tx.db.updateTable('tasks').set({ waits }).where(condition).execute();
}

export const selectAnyDependent = compiled((db, { id }: { id: string }) =>
  db.selectFrom('links').select('task_id').where('needs_id', '=', id).limit(1),
);

const countDown = compiled((db, { id }: { id: string }) =>
  db
    .updateTable('tasks')
    .set({ waits: sql`waits - 1` })
    .where('id', 'in', db.selectFrom('links').select('task_id').where('needs_id', '=', id)),
);

/** Counts down instead of recounting, which stays right when shared writers complete side by side. */
export async function releaseDependents(tx: Tx, task: { id: string }): Promise<void> {
  if ((await selectAnyDependent(tx, task)).length > 0) await countDown.send(tx, task);
}

export interface Prerequisite extends LinkRow {
  status: string;
  is_unmet: SqlBool;
}

function prerequisites(db: Db, taskIds: readonly string[]) {
  return db
    .selectFrom('links')
    .innerJoin('tasks as needed', 'needed.id', 'links.needs_id')
    .select(['links.task_id', 'links.needs_id', 'links.kind', 'needed.status'])
    .select(IS_UNMET.as('is_unmet'))
    .where('links.task_id', 'in', taskIds)
    .orderBy('needed.seq');
}

export const selectPrerequisites = compiled((db, { id }: { id: string }) =>
  prerequisites(db, [id]),
);

/** The tasks' direct prerequisites, oldest first. */
export async function prerequisitesOf(reader: Reader, ids: readonly string[]) {
  const found: Prerequisite[] = [];
  for (const batch of batches(ids)) {
    for (const row of await prerequisites(reader.db, batch).execute()) found.push(row);
  }
  return found;
}

/** Removes the links that match. The caller then calls `relink` or `recountWaits`. */
export async function removeLinks(tx: Tx, matching: Partial<LinkRow>): Promise<void> {
  await tx.db
    .deleteFrom('links')
    .where((link) => link.and(matching))
    .execute();
}
