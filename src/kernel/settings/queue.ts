import * as z from 'zod';

const command = z.string().trim().min(1);

const checkTerms = z.object({
  run: command.describe('The shell command. Exit 0 is a pass.'),
  timeout_seconds: z.number().positive().max(86_400).optional().describe('Default: 600.'),
  exclusive: z
    .boolean()
    .optional()
    .describe(
      'Never run it beside itself or another exclusive check, as when it has a fixed port.',
    ),
  retries: z
    .int()
    .min(0)
    .max(5)
    .optional()
    .describe('How often to run it again, alone, before its failure counts. Default: 0.'),
});

const check = z
  .union([command, checkTerms], {
    error:
      'must be a command in quotes, or {run: COMMAND, timeout_seconds: NUMBER, ' +
      'exclusive: true or false, retries: 0 to 5}.',
  })
  .transform(
    (value): z.output<typeof checkTerms> => (typeof value === 'string' ? { run: value } : value),
  );

export const queueSettings = {
  workspace: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe("The workspace's identity across clones. Default: the repository's first commit."),
  default_branch: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe("Default: origin's HEAD, else main, else master, else the only branch."),
  checks: z
    .record(z.string(), check)
    .default({})
    .describe('Commands that must pass before a task is complete, by name, in running order.'),
  parallel_checks: z
    .int()
    .min(1)
    .optional()
    .describe('The most checks that may run at once on one machine. Default: no limit.'),
  check_wrapper: command
    .optional()
    .describe('A command, such as a sandbox, that is given `sh -c CHECK` as its last arguments.'),
  worktrees: z
    .object({
      setup: command.optional().describe('A command that makes a new worktree ready to run.'),
      inputs: z
        .array(z.string().trim().min(1))
        .optional()
        .describe(
          'The files or globs that the set-up reads. While they stay the same, a run copies its output instead of running it again. Default: known for plain installs, else every file.',
        ),
      copy: z
        .array(z.string().trim().min(1))
        .default([])
        .describe('Ignored files or globs, such as `.env`, to copy from the main checkout.'),
      keep: z
        .array(z.string().trim().min(1))
        .default([])
        .describe(
          "Ignored build caches, such as `target`, that may outlive a task in Baton's own checkouts.",
        ),
    })
    .prefault({})
    .describe('How Baton prepares the worktrees that it makes.'),
  remote: z
    .string()
    .trim()
    .regex(/^\w[\w./-]*$/, 'must be the name of a git remote, such as origin.')
    .optional()
    .describe('The git remote through which machines exchange code.'),
  require_verification: z
    .boolean()
    .default(false)
    .describe("Refuse a remote agent's completion unless it names a commit that Baton can check."),
  lease_seconds: z
    .number()
    .min(1)
    .max(86_400)
    .optional()
    .describe('How long a claim lasts unrenewed. Default: 300 if it renews itself, else 1800.'),
};
