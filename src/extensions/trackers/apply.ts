import { setImmediate } from 'node:timers/promises';
import {
  addLinks,
  changeTask,
  createTasks,
  importStatus,
  insertPlan,
  lockTask,
  patchTask,
  recountWaits,
  relink,
  removeLinks,
  reserveTaskIds,
  type TaskDraft,
} from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { batches, groupBy, unique } from '../../kernel/collections.ts';
import { refused } from '../../kernel/errors.ts';
import { toJson } from '../../store/json.ts';
import type { LinkRow } from '../../store/schema/queue.ts';
import type {
  ImportedState,
  ImportedTaskRow,
  ImportSourceRow,
} from '../../store/schema/trackers.ts';
import type { Link } from './cycle-breaking.ts';
import type { ImportEntry } from './linking.ts';
import { stateOf } from './merging.ts';
import type { Reconciled } from './reconcile.ts';

declare module '../../engine/events.ts' {
  interface EventData {}
}

type IdOf = (key: string) => string;

/** Makes the changes for one source, and returns that source as it is now recorded. */
export async function applyImport(tx: Tx, reconciled: Reconciled): Promise<ImportSourceRow> {
  const { source } = reconciled;
  const { idOf, planId } = await applyChanges(tx, reconciled);
  const row = { ...source, plan_id: planId ?? source.plan_id };
  await tx.db.deleteFrom('import_sources').where('id', '=', row.id).execute();
  await tx.db.insertInto('import_sources').values(row).execute();
  await rememberStates(tx, reconciled, idOf);
  return row;
}

/** Changes the tasks and their links, and keeps no record of where the changes came from. */
export async function applyChanges(tx: Tx, reconciled: Reconciled) {
  const { entries, links, updates } = reconciled;
  const newcomers = entries.filter((entry) => !entry.known);
  const reserved = await reserveTaskIds(tx, newcomers.length);
  const ids = new Map(newcomers.map(({ key }, index) => [key, reserved[index]]));
  const idOf: IdOf = (key) => ids.get(key) ?? key;
  const plans = await plansFor(tx, reconciled, newcomers);

  // Old links go first and new ones last, so that no state in between has a cycle.
  await dropLinks(tx, links.removed);
  const drafts = newcomers.map((entry) => draftOf(entry, idOf, plans.get(entry.arrival.plan)));
  if (drafts.length > 0) await createTasks(tx, drafts, () => assertNotInterrupted(tx.ctx));
  const added = links.added.filter((link) => !ids.has(link.task));
  await insertLinks(
    tx,
    added.map((link) => ({ ...link, target: idOf(link.target) })),
  );

  const relinked = groupBy([...links.removed, ...added], (link) => link.task);
  for (const [done, { entry, changes, takesStatus }] of updates.entries()) {
    if (done > 0 && done % 200 === 0) {
      tx.ctx.progress({ message: 'Updating tasks', done, total: updates.length });
      await assertNotInterrupted(tx.ctx);
    }
    const task = await changeTask(tx, await lockTask(tx, entry.key), changes);
    const fields = unique((relinked.get(entry.key) ?? []).map(fieldChangedBy));
    if (fields.length > 0) await tx.emit({ type: 'task.edited', task, data: { fields } });
    if (takesStatus) await importStatus(tx, task, entry.arrival.status, entry.arrival.problem);
  }
  return { idOf, planId: plans.get(undefined) };
}

/** Throws, and so rolls the import back, once its caller has given up on it. */
export async function assertNotInterrupted(ctx: Context): Promise<void> {
  // SQLite's calls are synchronous, so yield to the event loop to let signals and other calls run.
  await setImmediate();
  if (ctx.signal.aborted) throw refused('INTERRUPTED', 'Interrupted. Nothing was imported.');
}

/** The plan for each title that new tasks name. Undefined stands for the source's own. */
async function plansFor(tx: Tx, { source, delivery }: Reconciled, newcomers: ImportEntry[]) {
  const active = tx.db.selectFrom('plans').select(['id', 'title']).where('archived_at', 'is', null);
  const byTitle = new Map((await active.execute()).map(({ id, title }) => [title, id]));
  const plans = new Map<string | undefined, string>();
  for (const named of unique(newcomers.map(({ arrival }) => arrival.plan))) {
    const title = named ?? delivery.planTitle;
    const description = named === undefined ? delivery.planDescription : '';
    const id =
      (named === undefined ? source.plan_id : null) ??
      byTitle.get(title) ??
      (await insertPlan(tx, { title, description })).id;
    byTitle.set(title, id);
    plans.set(named, id);
  }
  return plans;
}

function draftOf(
  { key, arrival, after, parent }: ImportEntry,
  idOf: IdOf,
  planId?: string,
): TaskDraft {
  const { id, title, description, status, problem, priority, labels, details } = arrival;
  return {
    ...details,
    task_id: idOf(key),
    external_id: id,
    title,
    description,
    status,
    problem,
    priority,
    labels,
    plan_id: planId,
    dependencies: after.map(idOf),
    parent: parent === null ? undefined : idOf(parent),
  };
}

function fieldChangedBy(link: Link): string {
  return link.kind === 'parent' ? 'parent' : 'dependencies';
}

function toRow({ kind, task, target }: Link): LinkRow {
  if (kind === 'parent') return { task_id: target, needs_id: task, kind: 'subtask' };
  return { task_id: task, needs_id: target, kind: 'after' };
}

/** Links change in bulk, as `changeTask` would search the whole graph for a cycle after each. */
async function dropLinks(tx: Tx, links: Link[]): Promise<void> {
  for (const link of links) {
    const { task_id, needs_id } = toRow(link);
    await removeLinks(tx, { task_id, needs_id });
    if (link.kind === 'parent') await setParent(tx, link.task, null);
  }
  await settle(tx, links);
}

async function insertLinks(tx: Tx, links: Link[]): Promise<void> {
  await addLinks(tx, links.map(toRow));
  for (const link of links) if (link.kind === 'parent') await setParent(tx, link.task, link.target);
  await settle(tx, links);
}

async function setParent(tx: Tx, id: string, parent_id: string | null): Promise<void> {
  await patchTask(tx, await lockTask(tx, id), { parent_id });
}

async function settle(tx: Tx, links: Link[]): Promise<void> {
  await relink(tx, unique(links.map((link) => link.task)));
  await recountWaits(
    tx,
    unique(links.flatMap((link) => (link.kind === 'parent' ? link.target : []))),
  );
}

async function rememberStates(tx: Tx, { source, entries }: Reconciled, idOf: IdOf): Promise<void> {
  for (const batch of batches(entries)) {
    const rows = batch.flatMap(({ key, arrival, known, after, parent }): ImportedTaskRow[] => {
      const links = { after: after.map(idOf), parent: parent && idOf(parent) };
      const state = toJson<ImportedState>({ ...stateOf(arrival), ...links });
      if (state === JSON.stringify(known?.state)) return [];
      return [{ source_id: source.id, external_id: arrival.id, task_id: idOf(key), state }];
    });
    if (rows.length === 0) continue;
    await tx.db
      .insertInto('imported_tasks')
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .columns(['source_id', 'external_id'])
          .doUpdateSet((row) => ({ state: row.ref('excluded.state') })),
      )
      .execute();
  }
}
