import * as z from 'zod';
import type { Context, Tx } from '../../engine/context.ts';
import { batches, groupBy } from '../../kernel/collections.ts';
import { forbidden } from '../../kernel/errors.ts';
import { clip, listSome } from '../../kernel/text.ts';
import { toFlag } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { AcceptanceTestRow } from '../../store/schema/submissions.ts';
import { compiled, type Reader } from '../../store/sql.ts';
import { claimsHeldIn, claimsOn } from './claims.ts';
import type { AcceptanceTest } from './fields.ts';

export const selectAcceptanceTests = compiled((db, { taskId }: { taskId: string }) =>
  db.selectFrom('acceptance_tests').selectAll().where('task_id', '=', taskId).orderBy('path'),
);

/** With the content of hidden ones, which must never reach an agent. */
export function acceptanceTestsOf(reader: Reader, taskId: string): Promise<AcceptanceTestRow[]> {
  return selectAcceptanceTests(reader, { taskId });
}

/** Every task's tests as they were given, the content of hidden ones included. */
export async function acceptanceTestsByTask({ db }: Reader) {
  const rows = await db.selectFrom('acceptance_tests').selectAll().execute();
  const groups = groupBy(rows, ({ task_id }) => task_id);
  return (taskId: string) => (groups.get(taskId) ?? []).map(asGiven);
}

function asGiven({ path, content, hidden }: AcceptanceTestRow): AcceptanceTest {
  return { path, content, hidden: hidden === 1 };
}

export async function insertAcceptanceTests(
  tx: Tx,
  task_id: string,
  tests: readonly AcceptanceTest[],
): Promise<void> {
  for (const batch of batches(tests, 100)) {
    const rows = batch.map((test) => ({ ...test, task_id, hidden: toFlag(test.hidden) }));
    await tx.db.insertInto('acceptance_tests').values(rows).execute();
  }
}

export async function replaceAcceptanceTests(tx: Tx, task: TaskRow, tests: AcceptanceTest[]) {
  const old = await acceptanceTestsOf(tx, task.id);
  const dropped = old.flatMap(({ path }) => (tests.some((test) => test.path === path) ? [] : path));
  if (tests.length > 0 && dropped.length > 0) {
    tx.ctx.warn(`The new acceptance tests of ${task.id} replace ${listSome(dropped)}.`);
  }
  await tx.db.deleteFrom('acceptance_tests').where('task_id', '=', task.id).execute();
  await insertAcceptanceTests(tx, task.id, tests);
}

export const acceptanceTestView = z.object({
  path: z.string(),
  hidden: z.boolean(),
  content: z.string().nullable().describe('Null for a hidden test.'),
});

export function viewAcceptanceTest({ path, content, hidden }: AcceptanceTestRow, room: number) {
  return { path, hidden: hidden === 1, content: hidden ? null : clip(content, room) };
}

/**
 * Whether the caller is known to be no agent. An agent's shell has a person's rights, but it names
 * its worker, or stands in a worktree that a runner made for it.
 */
export async function isPerson(ctx: Context, reader: Reader = ctx.store): Promise<boolean> {
  if (ctx.caller.role !== 'admin' || ctx.caller.workerId !== undefined) return false;
  return !(await isInRunnersWorktree(ctx, reader));
}

/**
 * For what an agent's shell must not do although it has an admin's rights, such as raising its own
 * budget or publishing work. `action` follows "Only a person" in the refusal.
 */
export async function assertPerson(ctx: Context, action: string): Promise<void> {
  if (await isPerson(ctx)) return;
  const advice = "Call it outside a task's worktree, and without BATON_WORKER.";
  throw forbidden('NEEDS_PERSON', `Only a person ${action}. ${advice}`);
}

async function isInRunnersWorktree(ctx: Context, reader: Reader): Promise<boolean> {
  const here = await claimsHeldIn(reader, ctx.workspace.host, ctx.caller.worktree);
  return here.some(({ holder }) => holder === 'runner');
}

/** For what gives away the whole database. */
export async function assertMayReadHiddenTests(ctx: Context): Promise<void> {
  const hidden = ctx.store.db.selectFrom('acceptance_tests').select('path').where('hidden', '=', 1);
  if (!(await hidden.limit(1).executeTakeFirst()) || (await isPerson(ctx))) return;
  const message = 'This would give hidden acceptance tests to a worker. A person must run it.';
  throw forbidden('HIDDEN_TESTS', `${message} BATON_WORKER must not be set.`);
}

/**
 * A task's kind and acceptance tests say how its worker is judged. A worker can hand its task back or
 * take another name, so no agent may change them once work has begun. A runner's agent never may, as
 * it could be given any task next.
 */
export async function assertMayChangeTerms(tx: Tx, task: TaskRow): Promise<void> {
  if (await isPerson(tx.ctx, tx)) return;
  const hasBegun = (await claimsOn(tx, task.id)).length > 0;
  if (!hasBegun && !(await isInRunnersWorktree(tx.ctx, tx))) return;
  const advice = 'If one is wrong, say so in the explanation when you complete the task.';
  throw forbidden(
    'OWN_TASK',
    `A worker cannot change the kind or the acceptance tests of ${task.id}. ${advice}`,
  );
}
