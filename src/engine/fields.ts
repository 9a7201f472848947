import * as z from 'zod';

// The argument schemas that operations of every module share.

export const name = z.string().trim().min(1).max(200);
export const taskId = name.describe("A task's id, its number, or its id in an imported file.");
export const tag = name.toLowerCase();
export const freeForm = z.record(z.string(), z.unknown());

export const worktree = z
  .string()
  .optional()
  .describe('The worktree that you work in, if it is not where Baton was started.');
