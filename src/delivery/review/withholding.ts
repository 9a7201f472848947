import { basename } from 'node:path';
import type { Context } from '../../engine/context.ts';
import type { Call, Reply } from '../../engine/feature.ts';

/** How the name of a launched reviewer's checkout starts. */
export const REVIEW_CHECKOUT = 'under-review';

export function isInReviewCheckout({ worktree }: Context): boolean {
  return basename(worktree ?? '').startsWith(`${REVIEW_CHECKOUT}-`);
}

/** Agents are taught to ask for the next task. A launched reviewer's edits would be thrown away. */
export async function withholdTasks(ctx: Context, call: Call, next: () => Promise<Reply>) {
  if (!isInReviewCheckout(ctx) || !call.operation.name.startsWith('dequeue_')) return next();
  const reason = 'You were started for one review. Give your verdict with submit_review, and stop.';
  return { task_id: null, reason, remaining: 0 };
}
