import { spawn } from 'node:child_process';
import { type Readable, Writable } from 'node:stream';
import { SECOND, within } from '../kernel/clock.ts';
import { clipStart, printable } from '../kernel/text.ts';
import { childEnvironment } from './git.ts';
import { endMarked, endMarkedInShell, groupsBelow, newMark, signalGroups } from './processes.ts';

export interface CommandRequest {
  /** A shell command from the user's settings. Values reach it through `env`, never by splicing. */
  command: string;
  /** A command that is given `sh -c COMMAND` as its last arguments. */
  wrapper?: string | undefined;
  folder: string;
  env?: NodeJS.ProcessEnv;
  /** Written to standard input, which is otherwise empty. */
  input?: string | Readable;
  timeout: number;
  signal?: AbortSignal | undefined;
  /** What it is sent, shortly before SIGKILL, when it has to end. Default: SIGTERM. */
  stopSignal?: NodeJS.Signals | undefined;
  /** What the command starts in the background may outlive it, as a deployed service must. */
  leavesProcesses?: boolean;
  /** Ends even the processes that have left the command's group, as a detached server has. */
  endsDetached?: boolean;
  /** Sends stderr to stdout, which is the only way to keep their lines in order. */
  joinsStreams?: boolean;
  /** Sees all output as it comes; the result keeps only its end. */
  onOutput?: (chunk: string, stream: 'stdout' | 'stderr') => void;
}

export interface CommandResult {
  /** Null if a signal ended the command. */
  exitCode: number | null;
  timedOut: boolean;
  aborted: boolean;
  duration: number;
  /** The end of stdout and stderr together, without escape sequences. */
  output: string;
}

const KEPT_OUTPUT = 8000;
const GRACE_BEFORE_KILL = 2 * SECOND;

/**
 * Runs the command beside a guard that reads from a pipe which only Baton holds. If Baton dies,
 * even by SIGKILL, the pipe closes and the guard ends the whole process group. A line on the
 * pipe dismisses it.
 */
function guarded(mark: string | undefined, joinsStreams: boolean | undefined): string {
  const cleanUp = mark ? `${endMarkedInShell(mark)}; kill -KILL 0` : 'kill -KILL 0';
  const guard = `(trap '' TERM; read -r _ <&3 || { ${cleanUp}; }) >/dev/null 2>&1 &`;
  const marking = mark ? `export ${mark}=1;` : '';
  return `${guard} ${marking} exec "$@" 3<&- ${joinsStreams ? '2>&1' : ''}`;
}

/** Runs a command in a process group of its own, and leaves none of its processes behind. */
export async function runCommand(request: CommandRequest): Promise<CommandResult> {
  const started = performance.now();
  const wrapper = request.wrapper ? ['/bin/sh', '-c', `${request.wrapper} "$@"`, 'baton'] : [];
  const mark = request.endsDetached ? newMark() : undefined;
  const child = spawn(
    '/bin/sh',
    ['-c', guarded(mark, request.joinsStreams), 'baton', ...wrapper, 'sh', '-c', request.command],
    {
      cwd: request.folder,
      env: childEnvironment(request.env),
      detached: true,
      stdio: [request.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', 'pipe'],
    },
  );
  for (const stream of child.stdio) stream?.on('error', () => {});
  if (typeof request.input !== 'object') child.stdin?.end(request.input);
  else if (child.stdin) request.input.pipe(child.stdin);

  let output = '';
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream]?.setEncoding('utf8').on('data', (chunk: string) => {
      output = (output + chunk).slice(-2 * KEPT_OUTPUT);
      request.onOutput?.(chunk, stream);
    });
  }
  const closed = new Promise((resolve) => child.on('close', resolve));
  const exited = new Promise<number | null>((resolve, reject) => {
    child.on('exit', resolve).on('error', reject);
  });

  const groups = new Set(child.pid === undefined ? [] : [child.pid]);
  let timedOut = false;
  let killTimer: NodeJS.Timeout | undefined;
  const stop = () => {
    for (const group of groupsBelow(child.pid)) groups.add(group);
    signalGroups(groups, request.stopSignal ?? 'SIGTERM');
    killTimer ??= setTimeout(() => signalGroups(groups, 'SIGKILL'), GRACE_BEFORE_KILL);
  };
  const timeoutTimer = setTimeout(() => {
    timedOut = true;
    stop();
  }, request.timeout);
  request.signal?.addEventListener('abort', stop);
  if (request.signal?.aborted) stop();

  try {
    const exitCode = await exited;
    clearTimeout(timeoutTimer);
    const guard = child.stdio[3];
    if (request.leavesProcesses && !killTimer && guard instanceof Writable) guard.end('\n');
    else signalGroups(groups, 'SIGKILL');
    if (mark) endMarked(mark);
    // A daemon that left the group may hold the pipes open for ever.
    await within(SECOND, closed);
    return {
      exitCode,
      timedOut,
      aborted: request.signal?.aborted ?? false,
      duration: Math.round(performance.now() - started),
      output: clipStart(printable(output).trimEnd(), KEPT_OUTPUT),
    };
  } finally {
    clearTimeout(timeoutTimer);
    clearTimeout(killTimer);
    request.signal?.removeEventListener('abort', stop);
    for (const stream of child.stdio) stream?.destroy();
  }
}
