import type { Context } from '../../engine/context.ts';
import { thisProcess } from '../../engine/leases.ts';
import { WorktreePool } from '../../repo/pool.ts';

const pools = new WeakMap<Context['caller'], WorktreePool>();

/** While the work goes on, all the worktrees that its caller makes and removes share a pool. */
export async function withWorktreePool<T>(ctx: Context, work: () => Promise<T>): Promise<T> {
  const pool = new WorktreePool(ctx.repository, thisProcess(ctx));
  pools.set(ctx.caller, pool);
  try {
    return await work();
  } finally {
    pools.delete(ctx.caller);
    await ctx.attempt('Removing the spare worktrees', () => pool.close());
  }
}

export function worktreePoolOf(ctx: Context): WorktreePool | undefined {
  return pools.get(ctx.caller);
}
