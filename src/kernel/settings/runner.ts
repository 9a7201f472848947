import * as z from 'zod';

export const AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode'] as const;

export const WORKER_ROLES = ['worker', 'reviewer', 'planner'] as const;
export type WorkerRole = (typeof WORKER_ROLES)[number];

export const REVIEWER_PROMPT_NAMES = ['auto-reviewer', 'security-scanner', 'qa-validator'] as const;
export type ReviewerPrompt = (typeof REVIEWER_PROMPT_NAMES)[number];

const reviewerPrompt = z.enum(REVIEWER_PROMPT_NAMES);
const text = z.string().trim().min(1);

const worker = z
  .object({
    agent: z.enum(AGENT_NAMES).optional().describe('The coding client to launch.'),
    acp: text.optional().describe('A shell command that starts an Agent Client Protocol agent.'),
    exec: text.optional().describe('A shell command to launch instead of a client.'),
    role: z
      .enum(WORKER_ROLES)
      .default('worker')
      .describe('What it does. If no worker is a reviewer or a planner, any worker acts as one.'),
    prompt: z
      .union([reviewerPrompt, z.array(reviewerPrompt).min(1)], {
        error: `must be one or a list of: ${REVIEWER_PROMPT_NAMES.join(', ')}.`,
      })
      .optional()
      .describe(
        "What it looks for as a reviewer. Default: the one of the worker's name, else auto-reviewer.",
      ),
    count: z.int().min(1).max(64).default(1).describe('How many of this worker run at once.'),
    model: text.optional().describe("The client's model."),
    args: z.array(z.string()).default([]).describe("More arguments for the client's command."),
    skip_permissions: z
      .boolean()
      .default(false)
      .describe("Turn off the client's own permission system and sandbox."),
    category: text.toLowerCase().optional().describe('It may take tasks of this category.'),
    capabilities: z.array(text.toLowerCase()).default([]).describe('What it has or can do.'),
  })
  .refine(({ agent, acp, exec }) => [agent, acp, exec].filter(Boolean).length === 1, {
    error: 'needs exactly one of agent, acp and exec.',
  });

export type WorkerSettings = z.output<typeof worker>;

export const runnerSettings = {
  runner: z
    .object({
      into: text.default('baton/integration').describe('The branch that work lands on.'),
      folder: text
        .optional()
        .describe('Where worktrees go, from the main checkout. Default: ../NAME.baton.'),
      timeout_seconds: z
        .number()
        .positive()
        .max(86_400)
        .default(1800)
        .describe('How long one launch of an agent may take.'),
      rate_limit_pause_seconds: z
        .number()
        .positive()
        .max(86_400)
        .default(60)
        .describe(
          'The first pause after a rate limit that names no end. Each further one doubles.',
        ),
      workers: z
        .record(z.string().trim().min(1).max(100), worker)
        .default({})
        .describe('The workers that `baton run` starts when it is given no agent, by name.'),
    })
    .prefault({})
    .describe('How `baton run` launches agents and lands their work.'),
};
