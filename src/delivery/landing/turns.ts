import type { Context, Tx } from '../../engine/context.ts';
import { hasDied, type Lease, thisProcess, whileRenewing } from '../../engine/leases.ts';
import { pause, SECOND } from '../../kernel/clock.ts';
import { randomId } from '../../kernel/ids.ts';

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
  const turns = tx.db.selectFrom('landing_turns').selectAll();
  const current = await turns.where('branch', '=', branch).executeTakeFirst();
  const isAnothers = current !== undefined && current.token !== token;
  if (isAnothers && current.expires_at > tx.now && !hasDied(tx.ctx, current)) return false;
  const turn = { branch, token, ...thisProcess(tx.ctx), expires_at: tx.now + TURN_LEASE };
  await tx.db
    .insertInto('landing_turns')
    .values(turn)
    .onConflict((conflict) => conflict.column('branch').doUpdateSet(turn))
    .execute();
  return true;
}
