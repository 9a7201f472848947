import { sql } from 'kysely';
import { compiled, type Lookup } from '../store/sql.ts';
import type { Context } from './context.ts';
import type { Chore } from './feature.ts';
import type { Workspace } from './workspace.ts';

function prepare(chores: Chore[]) {
  const findDue = compiled((db, { now }: { now: number }) =>
    db.selectFrom('schema_version').select(({ fn }) => [
      fn.max('version').as('version'),
      // One digit a chore, so that any number of them cost one query.
      sql<string>`${sql.join(
        chores.map((chore) => sql`(case when exists ${chore.due(db, now)} then '1' else '0' end)`),
        sql` || `,
      )}`.as('due'),
    ]),
  );
  return { chores, findDue };
}

const prepared = new WeakMap<Workspace, ReturnType<typeof prepare>>();

function choresOf(workspace: Workspace) {
  const entry =
    prepared.get(workspace) ?? prepare(workspace.features.flatMap((f) => f.chores ?? []));
  prepared.set(workspace, entry);
  return entry;
}

export function dueChoresLookup(workspace: Workspace, now: number): Lookup {
  return choresOf(workspace).findDue.lookup({ now });
}

/** Settles whatever had fallen due by that time: lapsed leases, dead check runs, deadlines. */
export async function runDueChores(ctx: Context, time?: number): Promise<void> {
  const { workspace, store } = ctx;
  const entry = choresOf(workspace);
  const [state] = await entry.findDue(ctx.preflight, { now: time ?? (await store.now()) });
  store.assertKnownVersion(state?.version ?? 0);
  const due = entry.chores.filter((_chore, index) => state?.due[index] === '1');
  for (const chore of due) {
    // Another process may settle it first, and then no write of this call shows the change.
    ctx.dropPreflight();
    await ctx.asBaton((own) => own.attempt('Settling overdue work', () => chore.run(own)));
  }
}
