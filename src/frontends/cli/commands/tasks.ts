import { editTask, enqueueTask, retryTask, updateTaskStatus } from '../../../core/tasks/api.ts';
import { oneLine } from '../../../kernel/text.ts';
import {
  ACCEPTANCE_FLAGS,
  type AcceptanceFlags,
  readAcceptanceFlags,
} from '../acceptance-flags.ts';
import { operationCommand } from '../command.ts';
import { statusText } from '../task-text.ts';
import { style } from '../terminal.ts';

const TASK_FLAGS = {
  '-d, --description <text>': 'description',
  '-p, --priority <level>': 'priority',
  '--parent <id>': 'parent',
  '--plan <plan>': 'plan_id',
  '--phase <phase>': 'phase',
  '--scope <glob>': 'scope',
  '--check <name>': 'checks',
  '--type <type>': 'type',
  '--kind <kind>': 'kind',
  '--category <name>': 'worker_category',
  '--capability <name>': 'capabilities',
  '--label <name>': 'labels',
  '--spec <ref>': 'spec_refs',
  '--gate <gate>': 'gate_dependency',
} as const;

export const add = operationCommand<typeof enqueueTask, AcceptanceFlags>({
  name: 'add',
  summary: 'Add a task.',
  examples: [
    'baton add "Parse the config"',
    'baton add "Test it" --after TASK-001 --scope "test/**"',
    'baton add "Round totals" --kind fix --accept test/rounding.test.js',
  ],
  operation: enqueueTask,
  arguments: { '<title>': 'title' },
  flags: { '--after <id>': 'dependencies', ...TASK_FLAGS, '--id <id>': 'task_id' },
  extraLists: ACCEPTANCE_FLAGS,
  prepare: async (input, flags, shell) => ({
    description: input.title,
    ...input,
    ...(await readAcceptanceFlags(flags, shell)),
  }),
  render({ task_id, created, status, ready, reason }) {
    if (!created) return `${task_id} is there already (${status}).`;
    return `Added ${style.bold(task_id)}: ${ready && !reason ? 'ready' : reason}.`;
  },
});

export const edit = operationCommand<typeof editTask, AcceptanceFlags>({
  name: 'edit',
  summary: 'Change a task.',
  examples: ['baton edit TASK-002 --priority high --after TASK-001', 'baton edit 2 --clear scope'],
  operation: editTask,
  arguments: { '<id>': 'task_id' },
  flags: {
    '--title <text>': 'title',
    '--after <id>': 'add_dependencies',
    '--not-after <id>': 'remove_dependencies',
    ...TASK_FLAGS,
    '--clear <field>': 'clear',
  },
  extraLists: ACCEPTANCE_FLAGS,
  prepare: async (input, flags, shell) => ({
    ...input,
    ...(await readAcceptanceFlags(flags, shell)),
  }),
  render: (task) =>
    `Edited ${style.bold(task.task_id)} ${oneLine(task.title)}: ${task.reason ?? statusText(task)}.`,
});

export const retry = operationCommand({
  name: 'retry',
  summary: 'Queue a blocked, escalated, failed or cancelled task again.',
  examples: ['baton retry TASK-007 --note "The API key is in the vault now"'],
  operation: retryTask,
  arguments: { '<id>': 'task_id' },
  flags: { '--note <text>': 'note', '--force': 'force' },
  render: ({ task_id }) => `${style.bold(task_id)} is queued.`,
});

export const cancel = operationCommand({
  name: 'cancel',
  summary: 'Cancel a task and its unfinished subtasks.',
  examples: ['baton cancel TASK-007 --reason "Done upstream"'],
  operation: updateTaskStatus,
  arguments: { '<id>': 'task_id' },
  flags: { '--reason <text>': 'reason' },
  prepare: (input) => ({ ...input, status: 'cancelled' }),
  render: ({ task_id, cancelled = [task_id] }) => `Cancelled ${cancelled.join(', ')}.`,
});
