import { sql } from 'kysely';
import { compiled } from '../store/sql.ts';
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

/** Settles whatever has fallen due: lapsed leases, dead check runs, deadlines. */
export async function runDueChores(ctx: Context): Promise<void> {
  const { workspace, store } = ctx;
  const entry =
    prepared.get(workspace) ?? prepare(workspace.features.flatMap((f) => f.chores ?? []));
  prepared.set(workspace, entry);

  const [state] = await entry.findDue(store, { now: await store.now() });
  store.assertKnownVersion(state?.version ?? 0);
  const due = entry.chores.filter((_chore, index) => state?.due[index] === '1');
  for (const chore of due) {
    await ctx.asBaton((own) => own.attempt('Settling overdue work', () => chore.run(own)));
  }
}
