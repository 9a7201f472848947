import { readOrders, wasStopped } from '../agents/launches/api.ts';
import { findClaim, requireTask } from '../core/tasks/api.ts';
import type { Context } from '../engine/context.ts';
import { pause, SECOND } from '../kernel/clock.ts';

const LOOK_EVERY = SECOND;

/** How long an agent that has ended its own claim gets to say its last words and its usage. */
const WINDING_DOWN = 60 * SECOND;

export type Interruption = { cause: 'stop'; by: string } | { cause: 'message' | 'claim' };

export interface Watched {
  launchId: string;
  /** For a worker: its claim, and the latest message that its prompt has. */
  worker?: { claimId: string; latestMessage: number };
}

/** Why the launch should end now, or is not to be judged as it has ended; else undefined. */
async function findInterruption(
  ctx: Context,
  { launchId, worker }: Watched,
): Promise<Interruption | undefined> {
  const { stopped_by, latest_message } = await readOrders(ctx.store, launchId);
  if (stopped_by !== null) return { cause: 'stop', by: stopped_by };
  const claim = worker && (await findClaim(ctx.store, worker.claimId));
  if (!worker || !claim) return undefined;
  if (!claim.ended_at) {
    return (latest_message ?? 0) > worker.latestMessage ? { cause: 'message' } : undefined;
  }
  // A person may cancel the task or take it away, and then the agent must not go on spending.
  const task = await requireTask(ctx.store, claim.task_id);
  const isTaken = claim.state === 'cancelled' || task.claim_id !== claim.id || wasStopped(task);
  const isOverdue = (await ctx.store.now()) - claim.ended_at > WINDING_DOWN;
  return isTaken || (isOverdue && claim.state !== 'lapsed') ? { cause: 'claim' } : undefined;
}

/** Runs an agent with a signal that aborts when it is to be interrupted, and says why it was. */
export async function untilInterrupted<T>(
  ctx: Context,
  watched: Watched,
  run: (signal: AbortSignal) => Promise<T>,
): Promise<{ result: T; interruption: Interruption | undefined }> {
  const over = new AbortController();
  const stop = () => over.abort();
  ctx.signal.addEventListener('abort', stop, { signal: over.signal });
  if (ctx.signal.aborted) stop();
  const look = () => ctx.attempt('Watching an agent', () => findInterruption(ctx, watched));
  const watch = async () => {
    for (await pause(LOOK_EVERY, over.signal); !over.signal.aborted; ) {
      const found = await look();
      if (found) return found;
      await pause(LOOK_EVERY, over.signal);
    }
    return undefined;
  };
  const watching = watch().finally(stop);
  const result = await run(over.signal).finally(stop);
  const earlier = await watching;
  // A word may have come just as the agent ended, and a stop outranks a message.
  return { result, interruption: (await look()) ?? earlier };
}
