import { realpathSync } from 'node:fs';
import { invalid, invalidArgument, messageOf } from '../../../kernel/errors.ts';
import { readTextFile, toPath } from '../../../kernel/files.ts';
import { describeProblems, validate } from '../../../kernel/validate.ts';
import { previewRun, runRequest, runTasks } from '../../../runner/api.ts';
import { previewText, summaryText } from '../run-text.ts';
import { RunView } from '../run-view.ts';
import type { Shell } from '../shell.ts';
import { readStandardInput } from '../standard-input.ts';

const EXIT_CODES = { finished: 0, stalled: 1, interrupted: 130 };

/** The body of `baton run`, apart from its flags so that no other command loads the runner. */
export async function performRun(
  shell: Shell,
  given: Record<string, unknown>,
  goalFile?: string,
): Promise<void> {
  const goal = goalFile === undefined ? given.goal : await readGoal(goalFile, given);
  const parsed = validate(runRequest, { ...given, goal });
  if (!parsed.ok) throw invalid('INVALID_ARGUMENT', describeProblems(parsed.problems));
  const request = parsed.value;
  if (request.dry_run) {
    const connection = await shell.connection();
    const preview = await connection.withContext((ctx) => previewRun(ctx, request));
    return shell.show(preview, () => previewText(preview));
  }

  const view = new RunView(shell.wantsJson ? process.stderr : process.stdout);
  const { board } = view;
  const running = async () => {
    const connection = await shell.connection({
      holder: 'runner',
      workerId: undefined,
      onWarning: (message) => board.report({ tone: 'notice', message: `warning: ${message}` }),
    });
    const stop = () => {
      board.noticeOnce('Stopping the agents and saving their work.');
      void connection.close();
    };
    if (shell.interrupted.aborted) stop();
    shell.interrupted.addEventListener('abort', stop);
    const baton = [process.execPath, realpathSync(process.argv[1] ?? '')];
    return runTasks(connection, request, { board, baton });
  };
  const summary = await running().finally(() => view.close());
  shell.show(summary, () => summaryText(summary));
  shell.exitCode = EXIT_CODES[summary.outcome];
}

async function readGoal(file: string, given: Record<string, unknown>): Promise<string> {
  if (given.goal !== undefined) throw invalidArgument('--goal-file', 'cannot go with --goal.');
  try {
    const text = file === '-' ? await readStandardInput() : readTextFile(toPath(file)).text;
    if (text.trim() !== '') return text;
  } catch (error) {
    throw invalidArgument('--goal-file', messageOf(error));
  }
  throw invalidArgument('--goal-file', `${file} is empty.`);
}
