import { triggerValidation } from '../../../core/checks/api.ts';
import {
  type CompletionResult,
  completeTask,
  markDone,
  waiveCheck,
} from '../../../core/completion/api.ts';
import { isHandedIn } from '../../../core/lifecycle.ts';
import { dequeueTask, logProgress, updateTaskStatus } from '../../../core/tasks/api.ts';
import { localUser } from '../../../hub.ts';
import { operationCommand } from '../command.ts';
import { checkLines, statusText } from '../task-text.ts';
import { lines, paragraphs, prose, style } from '../terminal.ts';

const CLAIM_FLAGS = { '--worker <name>': 'worker_id', '--claim <id>': 'claim_id' } as const;

export const next = operationCommand({
  name: 'next',
  summary: 'Claim the next ready task, and print its brief.',
  examples: ['baton next', 'baton next --worker backend --wait 60'],
  operation: dequeueTask,
  arguments: { '[id]': 'task_id' },
  flags: {
    '--worker <name>': 'worker_id',
    '--category <name>': 'worker_category',
    '--capability <name>': 'capabilities',
    '--wait <seconds>': 'wait_seconds',
  },
  prepare: (input) => ({ worker_id: process.env.BATON_WORKER || localUser(), ...input }),
  render(result) {
    if (result.task_id === null) return prose(result.reason);
    const id = result.task_id;
    const footer = lines(
      `Claimed by ${result.worker_id} until ${result.lease_expires_at}. \`baton note ${id} TEXT\` renews that.`,
      `Finish with \`baton done ${id}\`, or else \`baton fail\`, \`baton block\` or \`baton release\`.`,
    );
    return paragraphs(prose(result.brief), style.dim(prose(footer)));
  },
  isNo: (result) => result.task_id === null,
});

function renderOutcome(result: CompletionResult): string {
  const { task_id, verification, spawned_tasks } = result;
  const tree = verification && ` on tree ${verification.tree?.slice(0, 12)}`;
  const reuse = verification?.reused ? ', where these checks had already passed' : '';
  return lines(
    verification && checkLines(verification.checks),
    `${style.bold(task_id)} is ${statusText(result)}${tree ?? ''}${reuse}.`,
    spawned_tasks.length > 0 && `Added ${spawned_tasks.join(', ')}.`,
  );
}

export const done = operationCommand<
  typeof markDone,
  { passed?: string; failed?: string; followUp?: string }
>({
  name: 'done',
  summary: "Complete a task, if the project's checks pass.",
  examples: ['baton done TASK-001 --notes "The parser is in src/config.ts"'],
  operation: markDone,
  arguments: { '<id>': 'task_id' },
  flags: { '--notes <text>': 'notes', '--explain <text>': 'explanation', ...CLAIM_FLAGS },
  extraFlags: {
    '--passed <command>': 'A check that you ran yourself. It counts only where Baton has none.',
    '--failed <command>': 'What you found at fault, as the verdict of a validation task.',
    '--follow-up <text>': 'A task to add if this one completes.',
  },
  prepare(input, { passed, failed, followUp }) {
    const checks = [
      ...(passed ? [{ name: passed, command: passed, passed: true }] : []),
      ...(failed ? [{ name: failed, command: failed, passed: false }] : []),
    ];
    return {
      ...input,
      verification: checks.length > 0 ? { all_passed: !failed, checks } : undefined,
      spawned_tasks: followUp && [{ description: followUp }],
    };
  },
  render: renderOutcome,
  isNo: (result) => !isHandedIn(result),
});

export const fail = operationCommand<typeof completeTask, { hopeless?: boolean }>({
  name: 'fail',
  summary: 'Give up on your task, so that another worker or a person takes it.',
  examples: ['baton fail TASK-001 "The types do not line up; see my notes"'],
  operation: completeTask,
  arguments: { '<id>': 'task_id', '<reason>': 'notes' },
  flags: CLAIM_FLAGS,
  extraFlags: { '--hopeless': 'No other worker could do it either: ask a person at once.' },
  prepare: ({ notes, ...input }, { hopeless }) => ({
    ...input,
    status: 'failed',
    error: { message: notes, recoverable: !hopeless },
  }),
  render: renderOutcome,
});

export const block = operationCommand({
  name: 'block',
  summary: 'Take a task out of the queue until it is released or retried.',
  examples: ['baton block TASK-001 "Needs the staging password"'],
  operation: updateTaskStatus,
  arguments: { '<id>': 'task_id', '<reason>': 'reason' },
  flags: CLAIM_FLAGS,
  prepare: (input) => ({ ...input, status: 'blocked' }),
  render: ({ task_id }) => `${style.bold(task_id)} is blocked.`,
});

export const release = operationCommand({
  name: 'release',
  summary: 'Hand your task back at no cost, or unblock one.',
  examples: ['baton release TASK-001'],
  operation: updateTaskStatus,
  arguments: { '<id>': 'task_id' },
  flags: { '--reason <text>': 'reason', ...CLAIM_FLAGS },
  prepare: (input) => ({ ...input, status: 'queued' }),
  render: ({ task_id }) => `${style.bold(task_id)} is queued.`,
});

export const note = operationCommand({
  name: 'note',
  summary: 'Note progress on a task, and renew your claim on it.',
  examples: ['baton note TASK-001 "Parser done; writing tests"'],
  operation: logProgress,
  arguments: { '<id>': 'task_id', '<text>': 'message' },
  flags: CLAIM_FLAGS,
  render: ({ task_id }) => `Noted on ${style.bold(task_id)}.`,
});

export const check = operationCommand({
  name: 'check',
  summary: 'Run the configured checks now, at no cost in attempts.',
  examples: ['baton check', 'baton check lint'],
  operation: triggerValidation,
  arguments: { '[names...]': 'checks' },
  render: (result) => checkLines(result.checks),
  isNo: (result) => !result.all_passed,
});

export const waive = operationCommand({
  name: 'waive',
  summary: 'Let one task complete without one check.',
  examples: ['baton waive TASK-004 e2e --reason "The test server is down"'],
  operation: waiveCheck,
  arguments: { '<id>': 'task_id', '<check>': 'check' },
  flags: { '--reason <text>': 'reason' },
  render: ({ task_id }) => `Waived. ${style.bold(task_id)} can complete, but not as verified.`,
});
