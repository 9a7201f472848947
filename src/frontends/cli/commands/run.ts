import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import {
  detachRun,
  getRun,
  type OrderOutcome,
  type RunOrder,
} from '../../../extensions/runs/api.ts';
import { invalid, invalidArgument, messageOf, toBatonError } from '../../../kernel/errors.ts';
import { readTextFile, toPath } from '../../../kernel/files.ts';
import { describeProblems, validate } from '../../../kernel/validate.ts';
import {
  Board,
  previewRun,
  type RunOptions,
  type RunRequest,
  runRequest,
  runTasks,
} from '../../../runner/api.ts';
import { previewText, summaryText } from '../run-text.ts';
import { RunView } from '../run-view.ts';
import { EXIT_CODES } from '../runs-text.ts';
import type { Shell } from '../shell.ts';
import { readStandardInput } from '../standard-input.ts';
import { style } from '../terminal.ts';

/** The body of `baton run`, apart from its flags so that no other command loads the runner. */
export async function performRun(
  shell: Shell,
  given: Record<string, unknown>,
  { goalFile, detach }: { goalFile?: string; detach?: boolean },
): Promise<void> {
  const goal = goalFile === undefined ? given.goal : await readGoal(goalFile, given);
  const request = checkRequest({ ...given, goal });
  if (request.dry_run) {
    const connection = await shell.connection();
    const preview = await connection.withContext((ctx) => previewRun(ctx, request));
    return shell.show(preview, () => previewText(preview));
  }
  if (detach) return startDetached(shell, request);

  const view = new RunView(shell.wantsJson ? process.stderr : process.stdout);
  const summary = await runHere(shell, request, { board: view.board }).finally(() => view.close());
  shell.show(summary, () => summaryText(summary));
  shell.exitCode = EXIT_CODES[summary.outcome] ?? 1;
}

async function startDetached(shell: Shell, request: RunRequest): Promise<void> {
  const connection = await shell.connection({ workerId: undefined });
  const run_id = await connection.withContext((ctx) => detachRun(ctx, { request }));
  const { lines, total, next_cursor, ...run } = await shell.call(getRun, { run_id, limit: 1 });
  // Nothing but the id, so that `$(baton run --detach)` works.
  shell.show(run, () => run_id);
  if (process.stderr.isTTY) {
    shell.note(style.dim('It runs in the background: `baton runs follow`, `baton stop`.'));
  }
}

/** The other end of `detachRun`. It has no terminal, so all that it says goes into its record. */
export async function performOrder(shell: Shell): Promise<void> {
  if (!process.send) throw invalid('USAGE', 'Only Baton starts a run in this way. Use --detach.');
  const [{ request, ...order }] = (await once(process, 'message')) as [RunOrder];
  const board = new Board(() => {});
  const reply = (outcome: OrderOutcome) => {
    const notices = board.unrecorded.filter(({ tone }) => tone === 'notice');
    const warnings = notices.map(({ message }) => message.replace(/^warning: /, ''));
    // The callback takes the error that arises if the parent has gone, which is no reason to stop.
    if (process.connected) process.send?.({ ...outcome, warnings }, () => {});
  };
  try {
    const onOpen = (run_id: string) => reply({ run_id });
    await runHere(shell, checkRequest(request), { board, order, onOpen });
  } catch (cause) {
    const { kind, code, message, details } = toBatonError(cause);
    reply({ error: { kind, code, message, details } });
    shell.exitCode = 1;
  }
}

async function runHere(shell: Shell, request: RunRequest, options: Omit<RunOptions, 'baton'>) {
  const { board, order } = options;
  const connection = await shell.connection({
    ...(order && { actor: order.actor }),
    holder: 'runner',
    workerId: undefined,
    onWarning: (message) => board.report({ tone: 'notice', message: `warning: ${message}` }),
  });
  const baton = [process.execPath, realpathSync(process.argv[1] ?? '')];
  return runTasks(connection, request, { ...options, baton }, shell.interrupted);
}

function checkRequest(given: Record<string, unknown>): RunRequest {
  const parsed = validate(runRequest, given);
  if (!parsed.ok) throw invalid('INVALID_ARGUMENT', describeProblems(parsed.problems));
  return parsed.value;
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
