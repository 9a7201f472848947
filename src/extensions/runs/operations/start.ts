import * as z from 'zod';
import type { Context } from '../../../engine/context.ts';
import { name } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { unique } from '../../../kernel/collections.ts';
import { invalid, invalidArgument } from '../../../kernel/errors.ts';
import { AGENT_NAMES, WORKER_ROLES } from '../../../kernel/settings/runner.ts';
import { didYouMean } from '../../../kernel/text.ts';
import { isInstalled } from '../../../repo/processes.ts';
import { assertMayLaunch, detachRun, NO_LAUNCHING } from '../detaching.ts';
import { budget, goal, workers } from '../fields.ts';
import { requireRun } from '../records.ts';
import { runView, viewRun } from '../views.ts';

const NO_COMMANDS = 'is never taken from a request. Add a worker under runner in baton.yaml.';

export const startRun = defineOperation({
  name: 'start_run',
  description:
    'Start a run in the background on this machine, with coding clients or with workers from baton.yaml.',
  role: 'admin',
  input: z.object({
    agent: z
      .array(name)
      .default([])
      .describe('Workers in baton.yaml, or coding clients. Default: all the workers.'),
    workers: workers.optional().describe('How many agents work at once. Default: all of them.'),
    plan: name.optional().describe('Only the tasks of this plan, by id or title.'),
    goal: goal.optional(),
    yes: z.boolean().default(false).describe("Start on a planner's draft without approval."),
    budget: budget.optional().describe('Launch no more once the run has cost this many dollars.'),
    wait: z
      .boolean()
      .default(false)
      .describe('When all that is left waits for a person, wait too instead of ending.'),
    preflight: z
      .boolean()
      .default(true)
      .describe('Whether the set-up and the checks are first tried in a fresh worktree.'),
    // Declared, because an unknown argument is only ignored, and other agents would then be paid.
    exec: z.never({ error: NO_COMMANDS }).optional().describe('Always refused.'),
  }),
  output: runView,
  async handler(ctx, { agent, workers, plan, budget, ...asked }) {
    assertMayLaunch(ctx);
    if (plan !== undefined && asked.goal !== undefined) {
      throw invalidArgument('plan', 'cannot go with a goal, which gets a plan of its own.');
    }
    const crew = await crewNamed(ctx, unique(agent));
    const request = { ...asked, ...crew, plan_id: plan, budget_usd: budget };
    return viewRun(ctx, await requireRun(ctx.store, await detachRun(ctx, { request, workers })));
  },
});

const agentChoice = z.object({
  name: z.string(),
  is_configured: z.boolean().describe('It is a worker in baton.yaml, and not a bare client.'),
  client: z.enum(AGENT_NAMES).nullable(),
  model: z.string().nullable(),
  role: z.enum(WORKER_ROLES),
  count: z.number(),
  skips_permissions: z.boolean(),
  is_installed: z.boolean().describe('False if its client is not on the PATH.'),
});

export const getRunChoices = defineOperation({
  name: 'get_run_choices',
  description: 'Say whether start_run may be called here, and which agents it can choose among.',
  role: 'admin',
  input: z.object({}),
  output: z.object({
    obstacle: z.string().nullable().describe('Why no run can be started here.'),
    agents: z.array(agentChoice),
  }),
  async handler(ctx) {
    const configured = (await ctx.settings()).runner.workers;
    const installed = AGENT_NAMES.filter(isInstalled);
    const fromSettings = Object.entries(configured).map(([name, worker]) => ({
      name,
      is_configured: true,
      client: worker.agent ?? null,
      model: worker.model ?? null,
      role: worker.role,
      count: worker.count,
      skips_permissions: worker.skip_permissions,
      is_installed: worker.agent === undefined || installed.includes(worker.agent),
    }));
    const clients = AGENT_NAMES.filter((name) => !Object.hasOwn(configured, name)).map((name) => ({
      name,
      is_configured: false,
      client: name,
      model: null,
      role: 'worker' as const,
      count: 1,
      skips_permissions: false,
      is_installed: installed.includes(name),
    }));
    return {
      obstacle: ctx.caller.mayLaunch ? null : NO_LAUNCHING,
      agents: [...fromSettings, ...clients],
    };
  },
});

/** A worker in the settings hides a client of the same name, as it says how to run that client. */
async function crewNamed(ctx: Context, names: string[]) {
  const configured = Object.keys((await ctx.settings()).runner.workers);
  const known = unique([...configured, ...AGENT_NAMES]);
  const stranger = names.find((one) => !known.includes(one));
  if (stranger !== undefined) {
    const advice = didYouMean(stranger, known) || ` There are: ${known.join(', ')}.`;
    const problem = `"${stranger}" is neither a coding client nor a worker in the committed baton.yaml.`;
    throw invalidArgument('agent', `${problem}${advice}`);
  }
  if (names.length + configured.length === 0) {
    const advice = `Give an agent (${AGENT_NAMES.join(', ')}), or commit runner.workers in baton.yaml.`;
    throw invalid('NO_WORKERS', `Say who does the work. ${advice}`);
  }
  return {
    named_workers: names.filter((one) => configured.includes(one)),
    agents: names.filter((one) => !configured.includes(one)),
  };
}
