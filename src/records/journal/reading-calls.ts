import { perCaller } from '../../engine/caller.ts';
import type { Context } from '../../engine/context.ts';
import type { Call, Reply } from '../../engine/feature.ts';

const readsOf = perCaller(() => ({ running: 0 }));

export async function noteReadingCall(ctx: Context, call: Call, next: () => Promise<Reply>) {
  if (call.operation.role !== 'viewer') return next();
  const reads = readsOf(ctx.caller);
  reads.running += 1;
  try {
    return await next();
  } finally {
    reads.running -= 1;
  }
}

/**
 * Any call may settle overdue work, such as a silent session. When it is a call that only reads, the
 * files that follow from that work must wait, as reading never changes a working tree.
 */
export function mayChangeFiles(ctx: Context): boolean {
  return ctx.actor !== 'baton' || readsOf(ctx.caller).running === 0;
}
