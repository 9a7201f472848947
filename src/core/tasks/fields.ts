import { posix } from 'node:path';
import * as z from 'zod';
import { freeForm, name, tag, taskId } from '../../engine/fields.ts';
import { GLOB_LIMITS, isWithinGlobLimits } from '../../kernel/globs.ts';
import { TASK_KINDS } from '../../store/schema/queue.ts';
import { PRIORITIES } from './rules.ts';

const glob = z
  .string()
  .trim()
  .min(1)
  .max(500)
  .refine(isWithinGlobLimits, `is too large. ${GLOB_LIMITS}`);

/** Ids end up in git refs, file names and shell commands, so they keep to plain characters. */
const newTaskId = z
  .string()
  .trim()
  .max(100)
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.:-]*$/u, 'may hold only letters, digits and . _ : -');

/** How a call says which claim it means. Both are optional on the connection that made the claim. */
export const claimArguments = {
  worker_id: name.optional().describe('The worker that holds the task.'),
  claim_id: name.optional().describe('The claim, as returned when the task was taken.'),
};

function isFileInRepository(path: string): boolean {
  const isSound = (segment: string) => !['', '.', '..', '.git'].includes(segment.toLowerCase());
  return path.split('/').every(isSound) && !/^[a-z]:|[\\\p{Control}]/iu.test(path);
}

/** Whether no path is given twice, or as both a file and a folder. */
function arePathsDistinct(tests: readonly { path: string }[]): boolean {
  const paths = tests.map(({ path }) => `${path}/`).sort();
  return paths.every((path, index) => !paths[index + 1]?.startsWith(path));
}

const acceptanceTest = z.object({
  path: z
    .string()
    .trim()
    .max(500)
    .overwrite(posix.normalize)
    .refine(isFileInRepository, 'must be a file inside the repository, such as test/cart.test.js')
    .describe('Where the file belongs, from the top of the repository.'),
  content: z
    .string()
    .min(1)
    .refine((text) => !/[\0\p{Surrogate}]/u.test(text), 'must be text'),
  hidden: z.boolean().default(false).describe('No agent sees its content before the work lands.'),
});
export type AcceptanceTest = z.output<typeof acceptanceTest>;

/** What may be set when a task is created or edited. */
export const taskFields = {
  title: z.string().trim().min(1).optional().describe("Default: the description's first line."),
  type: tag.optional().describe('Such as generation, planning, validation or coordination.'),
  kind: z
    .enum(TASK_KINDS)
    .optional()
    .describe('The sort of change. A feature or a fix needs a test that fails without it.'),
  accept: z
    .array(acceptanceTest.meta({ opaque: true }))
    .max(100)
    .refine(arePathsDistinct, 'must give each path once')
    .optional()
    .meta({
      description: 'Acceptance tests: files that the checks must run and pass.',
      hint: 'test files that must pass: {path, content, hidden}',
    }),
  priority: z.enum(PRIORITIES).optional().describe('Default: medium.'),
  dependencies: z.array(taskId).optional().describe('Tasks that must be complete first.'),
  parent: taskId.optional().describe('The task that this is a subtask of.'),
  plan_id: name.optional().describe('The plan that it belongs to, by id or title.'),
  phase: name.optional().meta({ description: 'Its phase within the plan.', unlisted: true }),
  worker_category: tag.optional().describe('Only workers of this category may take it.'),
  capabilities: z.array(tag).optional().describe('What a worker must have to take it.'),
  scope: z.array(glob).max(500).optional().meta({
    description: 'Globs of the files that it changes. Tasks that overlap never run together.',
    hint: 'file globs',
  }),
  checks: z.array(name).optional().meta({
    description: 'The names of the configured checks that apply. Default: all.',
    hint: 'names in baton.yaml',
  }),
  spec_refs: z.array(z.string()).optional().describe('Parts of specs to quote in its brief.'),
  story_refs: z.array(z.string()).optional().describe('The user stories that it serves.'),
  labels: z.array(name).optional().meta({ description: 'Free labels.', unlisted: true }),
  gate_dependency: name.optional().describe('A gate that must be approved first.'),
  context: freeForm.optional().describe('Any other facts, as JSON.'),
};

export const newTask = z.object({
  description: z.string().trim().min(1).describe('What to do, and how to tell that it is done.'),
  task_id: newTaskId.optional().describe('An id of your own, which makes a repeat harmless.'),
  ...taskFields,
});
export type NewTask = z.output<typeof newTask>;

export const problem = z.looseObject({
  code: name.optional(),
  message: z.string().optional(),
  recoverable: z.boolean().optional(),
});

export const usage = z.object({
  input_tokens: z.number().min(0).optional(),
  cached_input_tokens: z.number().min(0).optional(),
  output_tokens: z.number().min(0).optional(),
  cost_usd: z.number().min(0).optional(),
});
export type Usage = z.output<typeof usage>;
