import * as z from 'zod';

export const landingView = z.object({
  task_id: z.string(),
  title: z.string(),
  outcome: z
    .enum(['landed', 'contained', 'failed', 'waiting', 'refused', 'ready'])
    .describe('Contained: the branch had the work already. Ready: only in a dry run.'),
  commit: z.string().nullable().describe('The commit of the branch that has the work.'),
  reason: z.string().nullable().describe('Why it did not land.'),
  repair_id: z.string().nullable().describe('The task that was queued to make it land.'),
});
export type Landing = z.output<typeof landingView>;

export function hasLanded({ outcome }: Landing): boolean {
  return outcome === 'landed' || outcome === 'contained';
}

export const branchNoticesView = z.object({
  cautions: z.array(z.string()).describe('What speaks against merging an integration branch.'),
  removals: z.array(z.string()).describe('Work that had landed, and was taken out again.'),
  after_merge: z.string().optional().describe('A command to run after merging in this checkout.'),
});
export type BranchNotices = z.output<typeof branchNoticesView>;

export const followedView = z.object({
  branch: z.string().describe('The branch that landing.follow names.'),
  outcome: z.enum(['merged', 'failed']),
  commit: z.string().nullable().describe('The commit that merged it in.'),
  reason: z.string().nullable().describe('Why it could not be merged.'),
  repair_id: z.string().nullable().describe('The task that is to merge it instead.'),
});
export type Followed = z.output<typeof followedView>;

export function describeFollowed({ branch, outcome, commit, reason, repair_id }: Followed): string {
  return outcome === 'merged'
    ? `${branch} has moved, and was merged in as ${commit?.slice(0, 7)}`
    : `${branch} has moved, and ${reason}; ${repair_id} will repair that`;
}

export const mergeAdviceView = z.object({
  checked: z.boolean().describe('Merging the branch into HEAD gives files that passed the checks.'),
  reason: z.string().nullable().describe('Why that is not so.'),
});
export type MergeAdvice = z.output<typeof mergeAdviceView>;

export const leftoverView = z.object({
  task_id: z.string(),
  worktree: z.string(),
  branch: z.string(),
  removed: z.boolean(),
  reason: z.string().nullable().describe('What stands against removing it.'),
  saved_in: z.array(z.string()).describe('The refs and folders that hold what force removed.'),
});
export type Leftover = z.output<typeof leftoverView>;
