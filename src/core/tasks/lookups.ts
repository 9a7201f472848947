import type { Context } from '../../engine/context.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';
import type { Lookup } from '../../store/sql.ts';
import { selectAcceptanceTests } from './acceptance-tests.ts';
import { selectClaimForUpdate, selectClaimsOn, selectHeldIn } from './claims.ts';
import { selectAnyDependent } from './links.ts';
import { selectTask, selectTaskForUpdate } from './tasks.ts';

// What the queue reads ahead at each step of a claim and a completion.

/** The claims that are held in the call's worktree. */
export function checkoutLookups({ workspace, worktree }: Context): Lookup[] {
  return worktree === null ? [] : [selectHeldIn.lookup({ host: workspace.host, worktree })];
}

/** The task, its claims and its acceptance tests. */
export function taskLookups(taskId: string): Lookup[] {
  return [
    selectTask.lookup({ id: taskId }),
    selectClaimsOn.lookup({ taskId }),
    selectAcceptanceTests.lookup({ taskId }),
  ];
}

/** What `lockHeld` reads, in the order in which it takes the locks. */
export function lockLookups(claim: ClaimRow): Lookup[] {
  return [selectTaskForUpdate.lookup({ id: claim.task_id }), selectClaimForUpdate.lookup(claim)];
}

export function completionLookups(ctx: Context, claim: ClaimRow): Lookup[] {
  return [
    ...lockLookups(claim),
    selectAcceptanceTests.lookup({ taskId: claim.task_id }),
    selectAnyDependent.lookup({ id: claim.task_id }),
    ...ctx.workspace.features.flatMap(({ lookups }) => lookups?.completion?.(claim) ?? []),
  ];
}
