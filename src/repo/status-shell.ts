import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { git, gitEnvironment } from './git.ts';

const STATUS = [
  'status',
  '--porcelain=v2',
  '--branch',
  '--no-ahead-behind',
  '--no-renames',
  '--untracked-files=all',
  '-z',
];

/** No entry of a status is empty, so an empty one can announce the exit code. */
const SCRIPT = `while IFS= read -r folder; do
  git -C "$folder" ${STATUS.join(' ')} </dev/null; printf '\\0\\0%s\\n' $?
done`;
const ENDING = /\0\0(\d+)\n$/;

/**
 * Node starts a process by forking, which for a server's heap costs more than `git status` itself.
 * A shell is small, so one is kept to do the starting. It ends when this process does.
 */
class StatusShell {
  readonly #child: ChildProcessByStdio<Socket, Socket, null>;
  #output = '';
  #answer: ((status: string | undefined) => void) | undefined;
  isGone = false;

  constructor() {
    this.#child = spawn('sh', ['-c', SCRIPT], {
      cwd: '/',
      env: gitEnvironment(),
      stdio: ['pipe', 'pipe', 'ignore'],
    }) as ChildProcessByStdio<Socket, Socket, null>;
    const giveUp = () => {
      this.isGone = true;
      this.#finish(undefined);
    };
    this.#child.on('error', giveUp).unref();
    this.#child.stdin.on('error', giveUp).unref();
    this.#child.stdout
      .on('close', giveUp)
      .setEncoding('utf8')
      .on('data', (chunk: string) => {
        this.#output += chunk;
        const ending = ENDING.exec(this.#output.slice(-8));
        if (ending)
          this.#finish(ending[1] === '0' ? this.#output.slice(0, -ending[0].length) : undefined);
      });
  }

  /** Undefined if git failed, or if the shell cannot take this just now. */
  ask(folder: string): Promise<string | undefined> | undefined {
    if (this.#answer || folder.includes('\n')) return undefined;
    this.#child.stdout.ref();
    this.#child.stdin.write(`${folder}\n`);
    return new Promise((resolve) => {
      this.#answer = resolve;
    });
  }

  #finish(status: string | undefined): void {
    this.#child.stdout.unref();
    this.#answer?.(status);
    this.#answer = undefined;
    this.#output = '';
  }
}

/** A command that asks only a few times would not earn back the shell's own start. */
const ASKED_DIRECTLY = 3;

let timesAsked = 0;
let shell: StatusShell | undefined;

/** A worktree's status, in git's second porcelain format with entries ended by NUL. */
export async function gitStatus(worktree: string): Promise<string> {
  timesAsked += 1;
  if (timesAsked > ASKED_DIRECTLY && (!shell || shell.isGone)) shell = new StatusShell();
  return (await shell?.ask(worktree)) ?? git(worktree, STATUS);
}
