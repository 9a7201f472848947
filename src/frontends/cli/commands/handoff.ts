import { Option } from 'commander';
import {
  getHandoff,
  HANDOFF_ATTEMPTS,
  type HandoffVerdict,
  listHandoffs,
  loadHandoffReport,
  loadHandoffValidation,
  submitHandoff,
} from '../../../agents/handoffs/api.ts';
import { BatonError, invalid } from '../../../kernel/errors.ts';
import { readTextFile, toPath } from '../../../kernel/files.ts';
import { oneLine, plural } from '../../../kernel/text.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { readStandardInput } from '../standard-input.ts';
import { lines, paragraphs, prose, section, style, table } from '../terminal.ts';

const FILE_HELP = 'A file with the JSON, bare or in a Markdown fence; - for standard input.';
const INLINE_HELP = 'The JSON itself, in place of a file.';

async function handoffText(file: string | undefined, inline: string | undefined) {
  if (file !== undefined && inline === undefined) {
    if (file === '-') return readStandardInput();
    try {
      return readTextFile(toPath(file)).text;
    } catch (error) {
      // To a script, exit code 1 must mean an invalid handoff, and never a mistyped path.
      const isMissing = error instanceof BatonError && error.kind === 'missing';
      throw isMissing ? invalid(error.code, error.message, error.details) : error;
    }
  }
  if (inline !== undefined && file === undefined) return inline;
  throw invalid('USAGE', 'Give either a file, or the JSON after --inline.');
}

interface ValidateFlags {
  inline?: string;
  format: 'text' | 'json' | 'markdown';
  strict?: boolean;
  attempt: string;
}

/** It opens no workspace, so that it works in any folder. */
export const validateHandoff: CommandSpec = {
  name: 'validate-handoff',
  summary: 'Check a handoff, and list everything that is wrong with it.',
  examples: [
    'baton validate-handoff handoff.json',
    'baton validate-handoff --format markdown handoff.json',
  ],
  configure(command) {
    const attempts = Array.from({ length: HANDOFF_ATTEMPTS }, (_, index) => String(index + 1));
    command
      .argument('[file]', FILE_HELP)
      .option('--inline <json>', INLINE_HELP)
      .addOption(
        new Option('--format <format>', 'Markdown is a message for the agent.')
          .choices(['text', 'json', 'markdown'])
          .default('text'),
      )
      .option('--strict', 'Warnings also make it invalid.')
      .addOption(
        new Option('--attempt <n>', 'The attempt that the Markdown names.')
          .choices(attempts)
          .default('1'),
      );
  },
  async run(shell, command) {
    const { judge, readHandoff } = await loadHandoffValidation();
    const { agentOf, markdownReport } = await loadHandoffReport();
    const { inline, format, strict, attempt } = command.opts<ValidateFlags>();
    const reading = await readHandoff(await handoffText(command.args[0], inline));
    const verdict = judge(reading, { strict });
    const formats = {
      text: () => renderVerdict(verdict),
      json: () => JSON.stringify(verdict, null, 2),
      markdown: () => markdownReport(verdict, agentOf(reading.document), Number(attempt)),
    };
    shell.show(verdict, formats[format]);
    if (!verdict.valid) shell.exitCode = 1;
  },
};

function renderVerdict({ valid, errors, warnings }: HandoffVerdict): string {
  const counts = [plural(errors.length, 'error'), plural(warnings.length, 'warning')].join(', ');
  const violations = errors.map(({ path, message, actual, expected }) =>
    lines(
      `${style.bold(path || '/')}: ${oneLine(message)}`,
      style.dim(`  actual:   ${oneLine(JSON.stringify(actual))}`),
      style.dim(`  expected: ${expected}`),
    ),
  );
  return paragraphs(
    `${valid ? style.green('The handoff is valid') : style.red('The handoff is invalid')} (${counts}).`,
    section('Errors', lines(...violations)),
    section(
      'Warnings',
      lines(...warnings.map(({ path, message }) => `${style.yellow(path)}: ${message}`)),
    ),
  );
}

const submit: CommandSpec = {
  name: 'submit',
  summary: 'Validate a handoff and record it. The third invalid one in a row is escalated.',
  examples: [
    'baton handoff submit handoff.json',
    'baton handoff submit handoff.json --task TASK-007',
  ],
  configure(command) {
    command
      .argument('[file]', FILE_HELP)
      .option('--inline <json>', INLINE_HELP)
      .option(
        '--task <id>',
        'The task that it is about. Default: the one that your session holds.',
      );
  },
  async run(shell, command) {
    const { inline, task } = command.opts<{ inline?: string; task?: string }>();
    const handoff = await handoffText(command.args[0], inline);
    try {
      const receipt = await shell.call(submitHandoff, { handoff, task_id: task });
      const verb = receipt.repeated ? 'was recorded before' : 'is recorded';
      shell.show(
        receipt,
        () => `${style.bold(receipt.handoff_id)} ${verb}. ${oneLine(receipt.message)}`,
      );
    } catch (error) {
      const report = error instanceof BatonError && error.details.report;
      if (typeof report === 'string' && !shell.wantsJson) shell.print(prose(report));
      throw error;
    }
  },
};

const list = operationCommand({
  name: 'list',
  examples: ['baton handoff list', 'baton handoff list --task TASK-007'],
  operation: listHandoffs,
  flags: {
    '--task <id>': 'task_id',
    '--plan <plan>': 'plan_id',
    '--limit <n>': 'limit',
    '--cursor <cursor>': 'cursor',
  },
  render({ total, handoffs, next_cursor }) {
    if (total === 0) return 'There are no handoffs. Send one with `baton handoff submit FILE`.';
    const rows = handoffs.map((one) => [
      one.handoff_id,
      one.agent,
      one.next_agent,
      one.status,
      one.next_action,
    ]);
    return lines(
      table(['ID', 'FROM', 'TO', 'STATUS', { title: 'NEXT', shrinks: true }], rows),
      next_cursor && style.dim(`${total} in all. For more, add --cursor ${next_cursor}`),
    );
  },
});

const show = operationCommand({
  name: 'show',
  examples: ['baton handoff show HND-003'],
  operation: getHandoff,
  arguments: { '<id>': 'handoff_id' },
  render: ({ document }) => prose(JSON.stringify(document, null, 2)),
});

export const handoff: CommandSpec = {
  name: 'handoff',
  summary: 'Pass work to the next agent, and read what was passed.',
  examples: ['baton handoff submit handoff.json', 'baton handoff list'],
  subcommands: [submit, list, show],
};
