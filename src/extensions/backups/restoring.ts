import { existsSync, renameSync } from 'node:fs';
import { basename } from 'node:path';
import { sql } from 'kysely';
import type { Context } from '../../engine/context.ts';
import { batches } from '../../kernel/collections.ts';
import { codeOf, refused } from '../../kernel/errors.ts';
import { toPath } from '../../kernel/files.ts';
import { randomId } from '../../kernel/ids.ts';
import { plural } from '../../kernel/text.ts';
import { resumeCounting } from '../../store/catalogue.ts';
import { toJson } from '../../store/json.ts';
import { describeLocation } from '../../store/location.ts';
import type { Store, Transaction } from '../../store/store.ts';
import { datedPath, saveAsDump, workspaceName } from './backing-up.ts';
import { summarise, withProgress } from './progress.ts';
import { countRows, type RowCounts, readPages, replaceRows, tablesToCopy } from './rows.ts';
import { withScratchFile, withStoreAt } from './scratch.ts';
import { stage } from './staging.ts';

interface RestoreRequest {
  path: string;
  force: boolean;
  dry_run: boolean;
}

export function restore(ctx: Context, { path: given, force, dry_run }: RestoreRequest) {
  const path = toPath(given, ctx.requireWorktree());
  return withScratchFile(async (scratch) => {
    const origin = await stage(ctx, path, basename(path), scratch);
    const workspace = await workspaceName(ctx);
    if (origin !== null && origin !== workspace) {
      ctx.warn(`The backup is of another workspace (${origin}), whose commits may not be here.`);
    }
    return withStoreAt(scratch, async (backup) => {
      const census = await countRows(backup);
      const database = describeLocation(ctx.store.location);
      const result = { path, ...summarise(census), dry_run, database, replaced: null };
      if (dry_run) return result;
      const fill = () => replaceContents(ctx, { backup, census, workspace, force });
      try {
        return { ...result, replaced: await fill() };
      } catch (error) {
        if (codeOf(error) !== 'DATABASE_DAMAGED') throw error;
        const replaced = await setDamagedFileAside(ctx.store, force);
        await fill();
        return { ...result, replaced };
      }
    });
  });
}

interface Replacement {
  backup: Store;
  census: RowCounts;
  workspace: string | null;
  force: boolean;
}

/** One transaction, so that agents see either the old contents or the new. */
async function replaceContents(ctx: Context, { backup, census, workspace, force }: Replacement) {
  await ctx.workspace.assertOwnDatabase();
  return ctx.store.transact('exclusive', async (tx) => {
    const load = () =>
      backup.transact('snapshot', (source) =>
        replaceRows(tx, withProgress(ctx, 'Restoring', census, readPages(source))),
      );
    const { tasks, events, rows } = summarise(await countRows(tx));
    if (rows === 0) {
      await load();
      return null;
    }
    if (!force && tasks + events > 0) {
      const held = `The database already holds ${plural(tasks, 'task')} and ${plural(events, 'event')}.`;
      throw refused('NOT_EMPTY', `${held} Add --force to replace them; they are backed up first.`);
    }
    const saved = datedPath(ctx, 'before-restore');
    await saveAsDump(ctx, tx, saved, workspace);
    const lasting = await readPreservedState(tx);
    await load();
    await reinstate(tx, lasting, { actor: ctx.actor, saved });
    return saved;
  });
}

/**
 * The state that a restore must not roll back: id counters, access tokens and the last event id.
 */
async function readPreservedState({ db }: Transaction) {
  return {
    counters: await db.selectFrom('counters').selectAll().execute(),
    tokens: await db.selectFrom('tokens').selectAll().execute(),
    lastEvent: await lastEventId({ db }),
  };
}

async function lastEventId({ db }: Pick<Transaction, 'db'>): Promise<number> {
  const query = db.selectFrom('events').select(({ fn }) => fn.max('id').as('id'));
  return (await query.executeTakeFirst())?.id ?? 0;
}

async function reinstate(
  tx: Transaction,
  { counters, tokens, lastEvent }: Awaited<ReturnType<typeof readPreservedState>>,
  { actor, saved }: { actor: string; saved: string },
): Promise<void> {
  // Logs and refs in git still name the ids that were given out since, so none is given out again.
  const higher = sql<number>`case when excluded.value > counters.value then excluded.value else counters.value end`;
  for (const batch of batches(counters)) {
    await tx.db
      .insertInto('counters')
      .values(batch)
      .onConflict((conflict) => conflict.column('name').doUpdateSet({ value: higher }))
      .execute();
  }
  // A token that was revoked since stays revoked, and one that was made since still works.
  for (const batch of batches(tokens)) {
    const ids = batch.map(({ id }) => id);
    await tx.db.deleteFrom('tokens').where('id', 'in', ids).execute();
    await tx.db.insertInto('tokens').values(batch).execute();
  }
  // Whoever follows the event log is waiting for an id above the last that they saw.
  const id = Math.max(lastEvent, await lastEventId(tx)) + 1;
  const data = toJson<Record<string, unknown>>({ replaced: basename(saved) });
  await tx.db
    .insertInto('events')
    .values({ id, at: tx.now, type: 'workspace.restored', actor, data })
    .execute();
  for (const table of await tablesToCopy(tx)) await resumeCounting(tx, table);
}

async function setDamagedFileAside(store: Store, force: boolean): Promise<string> {
  const path = describeLocation(store.location);
  if (!force) {
    const advice = 'Stop every Baton process that uses it, then add --force to set it aside.';
    throw refused('DATABASE_DAMAGED', `${path} is damaged. ${advice}`, { path });
  }
  await store.close();
  const aside = `${path}.${randomId('damaged')}`;
  for (const suffix of ['-wal', '-shm', '']) {
    if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix);
  }
  return aside;
}
