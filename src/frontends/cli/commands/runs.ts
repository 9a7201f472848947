import {
  changeRun,
  getRun,
  isRunId,
  listRuns,
  pauseRun,
  type RunView,
  resumeRun,
  stopRun,
} from '../../../extensions/runs/api.ts';
import { pause, SECOND } from '../../../kernel/clock.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { EXIT_CODES, endingText, limitsText, lineText, runsText, runText } from '../runs-text.ts';
import type { Shell } from '../shell.ts';
import { prose } from '../terminal.ts';

const LINES_AT_ONCE = 1000;

const LIMIT_FLAGS = {
  '--workers <count>': 'workers',
  '--budget <dollars>': 'budget',
  '--unlimited': 'no_budget',
} as const;

const list = operationCommand({
  name: 'list',
  examples: ['baton runs list --live', 'baton runs list --limit 200'],
  operation: listRuns,
  flags: { '--live': 'live', '--limit <number>': 'limit' },
  render: runsText,
});

const show = operationCommand({
  name: 'show',
  examples: ['baton runs show', 'baton runs show RUN-003 --limit 500'],
  operation: getRun,
  arguments: { '[run]': 'run_id' },
  flags: { '--limit <number>': 'limit' },
  render: runText,
});

const follow: CommandSpec = {
  name: 'follow',
  summary: 'Print what a run has printed and goes on printing, and exit as the run does.',
  examples: ['baton runs follow', 'baton runs follow RUN-003'],
  configure: (command) => void command.argument('[run]', getRun.input.shape.run_id.description),
  run: (shell, command) => followRun(shell, command.processedArgs[0]),
};

async function followRun(shell: Shell, name: string | undefined): Promise<void> {
  const wanted = { run_id: name, after_line: 0, limit: LINES_AT_ONCE };
  while (!shell.interrupted.aborted) {
    const run = await shell.call(getRun, wanted);
    for (const line of run.lines) {
      if (shell.wantsJson) shell.note(lineText(line));
      else shell.print(lineText(line));
    }
    wanted.run_id = run.run_id;
    wanted.after_line = run.lines.at(-1)?.number ?? wanted.after_line;
    if (run.next_cursor !== null) continue;
    if (!run.is_live) {
      const { lines: _lines, total: _total, next_cursor: _cursor, ...ended } = run;
      shell.show(ended, () => `\n${endingText(run)}`);
      shell.exitCode = EXIT_CODES[run.status] ?? 1;
      return;
    }
    await pause(SECOND / 2, shell.interrupted);
  }
}

const pauseCommand = operationCommand({
  name: 'pause',
  examples: ['baton runs pause', 'baton runs pause RUN-003'],
  operation: pauseRun,
  arguments: { '[run]': 'run_id' },
  render: ({ run_id }) =>
    `Paused ${run_id}: agents at work finish, and no other starts until \`baton runs resume\`.`,
});

const resume = operationCommand({
  name: 'resume',
  examples: ['baton runs resume', 'baton runs resume RUN-003 --budget 40'],
  operation: resumeRun,
  arguments: { '[run]': 'run_id' },
  flags: LIMIT_FLAGS,
  render: (run) => `${run.run_id} goes on with ${limitsText(run)}. \`baton runs follow\` shows it.`,
});

const change = operationCommand({
  name: 'change',
  examples: ['baton runs change --workers 6', 'baton runs change RUN-003 --budget 40'],
  operation: changeRun,
  arguments: { '[run]': 'run_id' },
  flags: LIMIT_FLAGS,
  render: (run) => `${run.run_id} now has ${limitsText(run)}.`,
});

export const runs: CommandSpec = {
  ...list,
  name: 'runs',
  summary: 'List runs, past and present, and show, follow, pause, resume or change one.',
  examples: ['baton runs', 'baton runs follow', 'baton runs change --workers 6 --budget 40'],
  configure: undefined,
  subcommands: [list, show, follow, pauseCommand, resume, change],
};

export const stop: CommandSpec = {
  name: 'stop',
  summary: "Stop a run, or one task's agent. The work is saved, and no attempt is lost.",
  examples: ['baton stop', 'baton stop RUN-003', 'baton stop TASK-007'],
  configure(command) {
    command.argument('[id]', 'A run, or a task. Default: the run that is going on.');
  },
  async run(shell, command) {
    const [id]: (string | undefined)[] = command.processedArgs;
    const target = id === undefined || isRunId(id) ? { run_id: id } : { task_id: id };
    const result = await shell.call(stopRun, target);
    shell.show(result, () => ('message' in result ? prose(result.message) : stoppedText(result)));
  },
};

function stoppedText({ run_id, status }: RunView): string {
  if (status === 'finished') return `${run_id} finished its work before it stopped.`;
  return status === 'stopping'
    ? `${run_id} is still saving its agents' work. \`baton runs follow ${run_id}\` waits for it.`
    : `${run_id} has ended (${status}). \`baton runs resume ${run_id}\` takes it up again.`;
}
