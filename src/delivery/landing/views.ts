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

export const leftoverView = z.object({
  task_id: z.string(),
  worktree: z.string(),
  branch: z.string(),
  removed: z.boolean(),
  reason: z.string().nullable().describe('What stands against removing it.'),
  saved_in: z.array(z.string()).describe('The refs and folders that hold what force removed.'),
});
export type Leftover = z.output<typeof leftoverView>;
