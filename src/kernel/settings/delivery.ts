import * as z from 'zod';

const globs = z.array(z.string().trim().min(1)).default([]);
const when = z.enum(['always', 'flagged', 'never']);

export const deliverySettings = {
  proof: z
    .object({
      mode: z
        .enum(['off', 'flags', 'report', 'enforce'])
        .default('flags')
        .describe(
          'flags only reads the diff, report also runs the old and new tests, and enforce also holds flagged work.',
        ),
      new_tests: z
        .enum(['by_kind', 'always'])
        .default('by_kind')
        .describe('With always, a task that has no kind needs a new test as a feature does.'),
      tests: globs.describe('Globs of tests and their fixtures, beyond the usual places.'),
      harness: globs.describe('Globs of files that decide how checks run, beyond the usual ones.'),
    })
    .prefault({})
    .describe('How Baton finds out whether passing checks show that a task was done.'),
  review: z
    .object({
      agent: when.default('never').describe('When another agent reviews the work.'),
      person: when
        .default('flagged')
        .describe('When a person does. Flagged work is held only if proof.mode is enforce.'),
    })
    .prefault({})
    .describe('Who must approve work before it is complete.'),
  landing: z
    .object({
      batch: z
        .int()
        .min(1)
        .max(100)
        .default(1)
        .describe('The most tasks that are checked together, and the size to start at.'),
      follow: z
        .string()
        .trim()
        .min(1)
        .optional()
        .describe('A branch, such as main, to merge in and check whenever it moves.'),
    })
    .prefault({})
    .describe('How complete work gets onto the integration branch.'),
};
