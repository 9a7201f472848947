import * as z from 'zod';

export const logVerdict = z.object({
  path: z.string(),
  ok: z.boolean(),
  tokens: z.number(),
  problems: z.array(z.object({ code: z.string(), message: z.string() })),
  warnings: z.array(z.string()),
});
export type LogVerdict = z.output<typeof logVerdict>;

export const measure = z.object({
  path: z.string(),
  tokens: z.number(),
  limit: z.number(),
  ok: z.boolean(),
});
export type Measure = z.output<typeof measure>;

export const branchFiles = z.object({
  branch: z.string(),
  state: z.enum(['merged', 'squashed', 'deleted', 'open']),
  files: z.array(z.string()),
});

export const publication = z.object({
  path: z.string(),
  tokens: z.number(),
  changed: z.boolean(),
  pruned: z.array(branchFiles).describe('The branches whose handoffs were removed.'),
  archive: z
    .object({ path: z.string(), tokens: z.number() })
    .nullable()
    .describe('Where the hand-written file that the dashboard replaced is kept.'),
});
export type Publication = z.output<typeof publication>;
