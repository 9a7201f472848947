import * as z from 'zod';

const compression = z.object({
  timestamp: z.string(),
  archive: z.string().describe('The archive that was created.'),
  lines_before: z.number(),
  lines_after: z.number(),
  phases_archived: z.array(z.string()),
  reason: z.string(),
  notice: z.string().describe('All this as a message, in Markdown.'),
});
export type Compression = z.output<typeof compression>;

export const statusFileOutcome = z.object({
  path: z.string(),
  lines: z.number(),
  changed: z.boolean(),
  compression: compression.nullable().describe('Null if nothing was archived.'),
});
export type StatusFileOutcome = z.output<typeof statusFileOutcome>;
