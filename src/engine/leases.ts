import { pause } from '../kernel/clock.ts';
import { isProcessAlive } from '../repo/processes.ts';
import type { Context, Tx } from './context.ts';

/** The process that holds a lease, named so that others on its machine can tell when it has died. */
export interface LeaseHolder {
  host: string;
  pid: number;
}

export function thisProcess(ctx: Context): LeaseHolder {
  return { host: ctx.workspace.host, pid: process.pid };
}

/** Only a process on this machine can be known to be dead. For any other, wait out its lease. */
export function hasDied(
  ctx: Context,
  { host, pid }: { host: string | null; pid: number | null },
): boolean {
  return host === ctx.workspace.host && pid !== null && !isProcessAlive(pid);
}

export interface Lease {
  /** What renewing it is called in a warning. */
  what: string;
  duration: number;
  /** Extends the lease to this time. False if it is no longer this process's to extend. */
  renew(tx: Tx, expiresAt: number): Promise<boolean>;
}

/** Renews a lease for as long as the work runs. The work's signal aborts if the lease is lost. */
export async function whileRenewing<T>(
  ctx: Context,
  lease: Lease,
  work: (lost: AbortSignal) => Promise<T>,
): Promise<T> {
  const over = new AbortController();
  const lost = new AbortController();
  const heartbeat = async () => {
    while (!lost.signal.aborted) {
      await pause(lease.duration / 4, over.signal);
      if (over.signal.aborted) return;
      const isOurs = await ctx.attempt(lease.what, () =>
        ctx.write((tx) => lease.renew(tx, tx.now + lease.duration)),
      );
      // A write that failed says nothing about who holds the lease.
      if (isOurs === false) lost.abort();
    }
  };
  const beating = heartbeat();
  try {
    return await work(lost.signal);
  } finally {
    over.abort();
    await beating;
  }
}
