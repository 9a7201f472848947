import {
  archivePlan,
  createPlan,
  getPlan,
  listPlans,
  type PlanView,
  reopenPlan,
  updatePlan,
} from '../../../core/tasks/api.ts';
import { getDraft } from '../../../extensions/goals/api.ts';
import { codeOf } from '../../../kernel/errors.ts';
import { oneLine } from '../../../kernel/text.ts';
import { type CommandSpec, operationCommand, schemaFlags } from '../command.ts';
import { draftHeading, draftText } from '../draft-text.ts';
import {
  facts,
  lines,
  paragraphs,
  progressBar,
  prose,
  section,
  style,
  table,
} from '../terminal.ts';
import { moreItems } from './browse.ts';

const PLAN_FLAGS = {
  '-d, --description <text>': 'description',
  '--phase <phase>': 'phase',
} as const;

function tasksToDo({ total_tasks, counts }: PlanView): number {
  return total_tasks - counts.cancelled;
}

function renderPlan(plan: PlanView): string {
  const counts = Object.entries(plan.counts).filter(([, count]) => count > 0);
  return paragraphs(
    lines(
      style.bold(oneLine(plan.title)),
      facts([
        ['Id', plan.plan_id],
        ['Status', plan.status],
        ['Phase', plan.phase],
        [
          'Tasks',
          counts.map(([status, count]) => `${count} ${status.replace('_', ' ')}`).join(', ') ||
            'none',
        ],
      ]),
      plan.total_tasks > 0 && progressBar(plan.counts.complete, tasksToDo(plan)),
    ),
    prose(plan.description),
  );
}

const listing = operationCommand({
  name: 'list',
  summary: 'List the plans.',
  examples: ['baton plan list --status active'],
  operation: listPlans,
  flags: {
    '--status <status>': 'status',
    '--limit <count>': 'limit',
    '--cursor <cursor>': 'cursor',
  },
  render(page) {
    if (page.total === 0) return 'There are no plans. Start one with `baton plan create TITLE`.';
    const rows = page.plans.map((plan) => [
      plan.plan_id,
      plan.title,
      plan.status === 'active' ? plan.phase : plan.status,
      `${plan.counts.complete}/${tasksToDo(plan)}`,
    ]);
    const columns = ['ID', { title: 'TITLE', shrinks: true }, 'PHASE', 'COMPLETE'];
    return lines(table(columns, rows), moreItems(rows.length, page));
  },
});

const onePlan = { arguments: { '<plan>': 'plan_id' }, render: renderPlan } as const;

const showFields = schemaFlags(getPlan.input, onePlan);

const show: CommandSpec = {
  name: 'show',
  summary: getPlan.description,
  examples: ['baton plan show Checkout'],
  configure: showFields.configure,
  async run(shell, command) {
    const plan = await shell
      .call(getPlan, { plan_id: command.processedArgs[0] })
      .catch((error: unknown) => {
        throw showFields.explain(error);
      });
    const draft = await shell.call(getDraft, { plan_id: plan.plan_id }).catch((error: unknown) => {
      if (codeOf(error) !== 'GOAL_NOT_FOUND') throw error;
    });
    shell.show({ ...plan, draft }, () =>
      draft && plan.status === 'draft'
        ? lines(draftHeading(draft), draftText(draft))
        : paragraphs(renderPlan(plan), section('Goal', prose(draft?.goal ?? ''))),
    );
  },
};

export const plan = {
  name: 'plan',
  summary: 'List, create, change and archive plans.',
  examples: [
    'baton plan',
    'baton plan create "Checkout"',
    'baton add "Price the cart" --plan Checkout',
  ],
  run: listing.run,
  subcommands: [
    listing,
    operationCommand({
      name: 'create',
      examples: ['baton plan create "Checkout" --phase planning'],
      operation: createPlan,
      arguments: { '<title>': 'title' },
      flags: PLAN_FLAGS,
      render: renderPlan,
    }),
    show,
    operationCommand({
      ...onePlan,
      name: 'edit',
      examples: ['baton plan edit Checkout --phase testing'],
      operation: updatePlan,
      flags: { '--title <text>': 'title', ...PLAN_FLAGS },
    }),
    operationCommand({
      ...onePlan,
      name: 'archive',
      examples: ['baton plan archive Checkout'],
      operation: archivePlan,
    }),
    operationCommand({
      ...onePlan,
      name: 'reopen',
      examples: ['baton plan reopen Checkout'],
      operation: reopenPlan,
    }),
  ],
};
