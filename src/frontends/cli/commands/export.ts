import { isAscii } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createBackup } from '../../../extensions/backups/api.ts';
import { EXPORT_FORMATS, exportPlan } from '../../../extensions/trackers/api.ts';
import { codeOf, invalidArgument } from '../../../kernel/errors.ts';
import { toPath, writeFileAtomically } from '../../../kernel/files.ts';
import { didYouMean, plural, printable } from '../../../kernel/text.ts';
import { TASK_STATUSES } from '../../../store/schema/queue.ts';
import type { CommandSpec } from '../command.ts';
import type { Shell } from '../shell.ts';
import { temporaryPath } from '../standard-input.ts';
import { describeContents } from './backup.ts';

const FORMATS: string[] = [...EXPORT_FORMATS, 'jsonl'];
const OTHER_NAMES = new Map([
  ['plan', 'yaml'],
  ['yml', 'yaml'],
  ['md', 'markdown'],
  ['dump', 'jsonl'],
]);

interface ExportFlags {
  format?: string;
  output?: string;
  plan?: string;
  status?: string;
}

function formatFor({ format, output }: ExportFlags): string {
  const word = (
    format ??
    (extname(output?.replace(/(?<=\.jsonl)\.gz$/, '') ?? '').slice(1) || 'yaml')
  ).toLowerCase();
  const chosen = OTHER_NAMES.get(word) ?? word;
  if (FORMATS.includes(chosen)) return chosen;
  const problem = format === undefined ? `is needed for a .${word} file` : `cannot be "${word}"`;
  throw invalidArgument(
    '--format',
    `${problem}. Give one of ${FORMATS.join(', ')}.${didYouMean(word, FORMATS)}`,
  );
}

async function exportTasks(shell: Shell, format: string, { output, plan, status }: ExportFlags) {
  const input = { format, plan_id: plan, status: status?.split(',') };
  const result = exportPlan.output.parse(await shell.dispatch(exportPlan, input));
  const { content, tasks } = result;
  if (output === undefined) {
    // A file gets the text as it is; a terminal must not be steered by it.
    return shell.show(result, () =>
      (process.stdout.isTTY ? printable(content) : content).replace(/\n$/, ''),
    );
  }
  const path = toPath(output);
  // Without the mark, Excel reads CSV in the computer's own legacy encoding.
  const mark = format === 'csv' && !isAscii(Buffer.from(content)) ? '\ufeff' : '';
  writeFileAtomically(path, mark + content);
  shell.show({ format, tasks, path }, () => `Exported ${plural(tasks, 'task')} to ${output}.`);
}

async function exportEverything(shell: Shell, { output, plan, status }: ExportFlags) {
  if (plan !== undefined || status !== undefined) {
    throw invalidArgument(
      '--format',
      'jsonl is the whole workspace, and takes no --plan or --status.',
    );
  }
  if (output !== undefined) {
    const result = await shell.call(createBackup, { path: toPath(output), force: true });
    return shell.show(result, () => `Exported ${describeContents(result)} to ${output}.`);
  }
  if (shell.wantsJson)
    throw invalidArgument('--json', 'jsonl is many documents. Add --output FILE.');
  const { path } = await shell.call(createBackup, { path: temporaryPath('dump.jsonl') });
  await pipeline(createReadStream(path), process.stdout, { end: false }).catch((error: unknown) => {
    if (codeOf(error) !== 'EPIPE') throw error;
  });
}

export const exportCommand: CommandSpec = {
  name: 'export',
  summary: 'Write the tasks as a plan file, Markdown or CSV, or everything as JSON Lines.',
  examples: [
    'baton export > plan.yaml',
    'baton export --format markdown --plan Checkout',
    'baton export --output tasks.csv --status queued,blocked',
    'baton export --format jsonl > dump.jsonl',
  ],
  configure(command) {
    command
      .option(
        '--format <format>',
        `One of: ${FORMATS.join(', ')}. Default: by the file's ending, else yaml.`,
      )
      .option('-o, --output <file>', 'The file to write. Default: standard output.')
      .option('--plan <plan>', 'Only this plan, by id or title.')
      .option('--status <statuses>', `Only these, joined by commas: ${TASK_STATUSES.join(', ')}.`);
  },
  run(shell, command) {
    const flags = command.opts<ExportFlags>();
    const format = formatFor(flags);
    return format === 'jsonl' ? exportEverything(shell, flags) : exportTasks(shell, format, flags);
  },
};
