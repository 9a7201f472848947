import * as z from 'zod';
import { name } from '../../engine/fields.ts';
import { TASK_STATUSES } from '../../store/schema/queue.ts';
import { OUTCOMES } from './findings.ts';
import { FORMATS, MEANINGS } from './source.ts';

export const importRequest = z.object({
  path: z.string().optional().describe('The file or folder to import.'),
  content: z.string().optional().describe('The text to import, instead of a path.'),
  name: name.optional().describe('What to call an input that has no lasting path.'),
  format: z.enum(FORMATS).optional().describe('Default: recognised from the content.'),
  tag: name.optional().describe("One of Task Master's tags. Default: all of them."),
  plan: name.optional().describe("The plan to import into. Default: the source's own title."),
  statuses: z
    .record(z.string(), z.enum(MEANINGS))
    .default({})
    .describe("What the source's statuses mean, where Baton does not know them."),
  dry_run: z.boolean().default(false).describe('Report what would happen, and change nothing.'),
  strict: z.boolean().default(false).describe('Import nothing if anything would be lost.'),
});
export type ImportRequest = z.output<typeof importRequest>;

export const importReport = z.object({
  format: z.enum(FORMATS),
  source: z.string(),
  dry_run: z.boolean(),
  applied: z.boolean().describe('False after a dry run, and after a strict import with losses.'),
  tasks: z.number().describe('The tasks in the source: created, updated and unchanged together.'),
  created: z.number(),
  updated: z.number(),
  unchanged: z.number(),
  dependencies: z.number().describe("The source's dependencies that were kept."),
  subtasks: z.number().describe('The tasks that have a parent.'),
  statuses: z.record(z.enum(['queued', 'blocked', 'complete', 'cancelled']), z.number()),
  plans: z.array(
    z.object({ plan_id: z.string().nullable(), title: z.string(), tasks: z.number() }),
  ),
  memories: z.number().describe('New memories, from a source that has any.'),
  lost: z.number(),
  guessed: z.number(),
  skipped: z.number(),
  findings: z.array(
    z.object({
      outcome: z.enum(OUTCOMES),
      code: z.string(),
      where: z.string(),
      message: z.string(),
    }),
  ),
});
export type ImportReport = z.output<typeof importReport>;

export const EXPORT_FORMATS = ['yaml', 'json', 'markdown', 'csv'] as const;

export const exportRequest = z.object({
  format: z.enum(EXPORT_FORMATS).default('yaml').describe('yaml and json are plan files.'),
  plan_id: name.optional().describe('Only this plan, by id or title.'),
  status: z.array(z.enum(TASK_STATUSES)).optional().describe('Only tasks with these statuses.'),
});
export type ExportRequest = z.output<typeof exportRequest>;

export const exportResult = z.object({
  format: z.enum(EXPORT_FORMATS),
  tasks: z.number(),
  content: z.string(),
});
