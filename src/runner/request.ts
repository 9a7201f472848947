import * as z from 'zod';
import { integrationFields } from '../delivery/landing/api.ts';
import { name } from '../engine/fields.ts';
import { goalField } from '../extensions/runs/api.ts';
import { AGENT_NAMES } from '../kernel/settings/runner.ts';

/** What a run is asked to do. Whatever is left out comes from the settings. */
export const runRequest = z
  .object({
    agents: z.array(z.enum(AGENT_NAMES)).default([]).describe('The coding client to launch.'),
    named_workers: z
      .array(name)
      .default([])
      .describe('Only these of the workers in the settings, beside any clients.'),
    exec: z.string().trim().min(1).optional().describe('A shell command to launch for each task.'),
    workers: z
      .int()
      .min(1)
      .max(64)
      .optional()
      .describe('How many agents work at once. Default: one of each.'),
    model: name.optional().describe("The client's model."),
    skip_permissions: z
      .boolean()
      .default(false)
      .describe("Turn off the clients' own permission systems and sandboxes."),
    plan_id: name.optional().describe('Only the tasks of this plan, by id or title.'),
    goal: goalField.optional(),
    yes: z
      .boolean()
      .default(false)
      .describe("Start on a planner's draft without waiting for approval."),
    ...integrationFields,
    timeout_seconds: z
      .number()
      .positive()
      .max(86_400)
      .optional()
      .describe('How long one launch of an agent may take. Default: 1800.'),
    budget_usd: z
      .number()
      .positive()
      .optional()
      .describe('Launch no more once this run has cost this.'),
    wait: z
      .boolean()
      .default(false)
      .describe('When all that is left waits for a person, wait too instead of exiting.'),
    preflight: z
      .boolean()
      .default(true)
      // This is the help of its flag, --no-preflight.
      .describe('Do not first try the set-up and the checks in a fresh worktree.'),
    dry_run: z
      .boolean()
      .default(false)
      .describe('Show the workers and the waves, and start nothing.'),
  })
  .refine(({ goal, plan_id }) => goal === undefined || plan_id === undefined, {
    path: ['plan_id'],
    error: 'cannot go with a goal, which gets a plan of its own.',
  });

export type RunRequest = z.output<typeof runRequest>;
