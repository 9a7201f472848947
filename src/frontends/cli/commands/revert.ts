import { type RevertResult, revertWork } from '../../../delivery/landing/api.ts';
import { listSome } from '../../../kernel/text.ts';
import { operationCommand } from '../command.ts';
import { lines, prose, style } from '../terminal.ts';

function headline({ task_id, outcome, branch, commit, revert_task, reason }: RevertResult): string {
  const id = style.bold(task_id);
  const by = commit ? `, by ${commit.slice(0, 7)}` : '';
  if (outcome === 'reverted') return `${id} is out of ${branch}${by}.`;
  if (outcome === 'already_reverted') {
    return revert_task
      ? `${id} was reverted already: ${revert_task} was queued to take it out of ${branch}.`
      : `${id} was reverted already${by}.`;
  }
  const why = prose(`is still in ${branch}: undoing it ${reason}.`);
  return `${id} ${style.yellow(why)}\n${revert_task} is queued for an agent to take it out. \`baton run\` starts one.`;
}

export const revert = operationCommand({
  name: 'revert',
  summary: 'Take landed work out again with a checked commit, and queue its task afresh.',
  examples: [
    'baton revert TASK-007 --reason "It rounds refunds up"',
    'baton revert 7 --with-dependents',
  ],
  operation: revertWork,
  arguments: { '<id>': 'task_id' },
  flags: {
    '--reason <text>': 'reason',
    '--with-dependents': 'with_dependents',
    '--into <branch>': 'into',
    '--remote <remote>': 'remote',
  },
  render: (result) =>
    lines(
      headline(result),
      result.reverted.length > 0 &&
        `To be done afresh: ${listSome(result.reverted, 20)}. \`baton cancel ID\` drops what you no longer want.`,
      result.waiting.length > 0 && `Waiting for that: ${listSome(result.waiting, 20)}.`,
    ),
});
