import type { Context, Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { hasDied, type Lease, thisProcess, whileRenewing } from '../../engine/leases.ts';
import { pause, SECOND } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import type { TaskRow } from '../../store/schema/queue.ts';

const TURN_LEASE = 30 * SECOND;
const LOOK_AGAIN = 200;

/**
 * Runs the work while no other process, on any machine, is landing on the branch. This only saves
 * wasted checks: should a turn lapse, the compare-and-swap still keeps the branch right.
 */
export async function withLandingTurn<T>(
  ctx: Context,
  branch: string,
  work: () => Promise<T>,
): Promise<T> {
  const token = randomId('turn');
  const take = () => ctx.write((tx) => takeTurn(tx, branch, token));
  while (!(await take())) {
    ctx.progress({ message: `Waiting for another landing on ${branch}` });
    await pause(LOOK_AGAIN, ctx.signal);
    ctx.signal.throwIfAborted();
  }

  const lease: Lease = {
    what: 'Keeping the turn to land',
    duration: TURN_LEASE,
    renew: (tx) => takeTurn(tx, branch, token),
  };
  try {
    return await whileRenewing(ctx, lease, work);
  } finally {
    await ctx.attempt('Giving up the turn to land', () =>
      ctx.write((tx) => tx.db.deleteFrom('landing_turns').where('token', '=', token).execute()),
    );
  }
}

async function takeTurn(tx: Tx, branch: string, token: string): Promise<boolean> {
  const current = await findLiveTurn(tx, branch);
  if (current && current.token !== token) return false;
  const { expires_at } = await saveTurn(tx, branch, token);
  await tx.db.updateTable('landing_turns').set({ expires_at }).where('token', '=', token).execute();
  return true;
}

async function findLiveTurn(tx: Tx, key: string) {
  const turns = tx.db.selectFrom('landing_turns').selectAll();
  const turn = await turns.where('branch', '=', key).executeTakeFirst();
  return turn && turn.expires_at > tx.now && !hasDied(tx.ctx, turn) ? turn : undefined;
}

async function saveTurn(tx: Tx, key: string, token: string) {
  const turn = { branch: key, token, ...thisProcess(tx.ctx), expires_at: tx.now + TURN_LEASE };
  await tx.db
    .insertInto('landing_turns')
    .values(turn)
    .onConflict((conflict) => conflict.column('branch').doUpdateSet(turn))
    .execute();
  return turn;
}

/** A hold on a task is kept as a turn, under a name that no branch can have. */
function holdKey({ id }: TaskRow): string {
  return `task:${id}`;
}

/**
 * Keeps the tasks from being sent back until the branch's turn ends. No transaction can span the
 * move of a branch, and a send-back during it would leave work on the branch that is not recorded.
 */
export async function holdTasks(tx: Tx, branch: string, tasks: readonly TaskRow[]): Promise<void> {
  const token = (await findLiveTurn(tx, branch))?.token ?? randomId('turn');
  for (const task of tasks) await saveTurn(tx, holdKey(task), token);
}

export async function releaseTasks(tx: Tx, tasks: readonly TaskRow[]): Promise<void> {
  if (tasks.length === 0) return;
  await tx.db.deleteFrom('landing_turns').where('branch', 'in', tasks.map(holdKey)).execute();
}

export async function assertNotHeld(tx: Tx, { task }: DomainEvent): Promise<void> {
  if (!task || !(await findLiveTurn(tx, holdKey(task)))) return;
  const message = `${task.id} is landing at this very moment. Try again in a few seconds.`;
  throw refused('LANDING_NOW', message, { task_id: task.id });
}
