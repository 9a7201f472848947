import { spawn } from 'node:child_process';
import type { CallerOptions } from '../../engine/caller.ts';
import type { Connection } from '../../engine/connection.ts';
import type { Reply } from '../../engine/feature.ts';
import type { InputOf, Operation, ResultOf } from '../../engine/operation.ts';
import type { connect } from '../../hub.ts';
import { ProgressDisplay } from './progress.ts';
import { prose, style } from './terminal.ts';

/** What a command has to work with: the workspace, the terminal, and the flags that all share. */
export class Shell {
  readonly root: string | undefined;
  readonly wantsJson: boolean;
  readonly progress = new ProgressDisplay();
  /** 1 means "no": refused, invalid, or work left undone. */
  exitCode = 0;
  readonly #interrupt = new AbortController();
  #opening: ReturnType<typeof connect> | undefined;

  constructor({ root, json }: { root?: string; json?: boolean }) {
    this.root = root;
    this.wantsJson = json ?? false;
  }

  /** Aborts on Ctrl-C or SIGTERM. */
  get interrupted(): AbortSignal {
    return this.#interrupt.signal;
  }

  interrupt(): void {
    this.#interrupt.abort();
  }

  /** The command's one connection. Only the first call's options count. */
  async connection(options: Partial<CallerOptions> = {}): Promise<Connection> {
    this.#opening ??= this.#connect(options);
    return (await this.#opening).connection;
  }

  async #connect(options: Partial<CallerOptions>) {
    const { connect, localUser } = await import('../../hub.ts');
    return connect({
      root: this.root,
      role: 'admin',
      actor: localUser(),
      workerId: process.env.BATON_WORKER || undefined,
      onWarning: (message) => this.warn(message),
      detach: (args) => this.#detach(args),
      ...options,
    });
  }

  call<Op extends Operation>(operation: Op, input: InputOf<Op>): Promise<ResultOf<Op>> {
    return this.dispatch(operation, input) as Promise<ResultOf<Op>>;
  }

  /** Calls an operation with unchecked arguments, showing its progress and its warnings. */
  async dispatch(operation: Operation, input: unknown): Promise<Reply> {
    const connection = await this.connection();
    try {
      const options = { signal: this.interrupted, onProgress: this.progress.show };
      const reply = await connection.dispatch(operation, input, options);
      this.warnOf(reply.warnings);
      return reply;
    } finally {
      this.progress.clear();
    }
  }

  /** Prints the command's result: as one JSON document if that was asked for, else as its text. */
  show(result: unknown, render: () => string): void {
    this.print(this.wantsJson ? JSON.stringify(result, null, 2) : render());
  }

  print(text: string): void {
    this.progress.clear();
    if (text) process.stdout.write(`${text}\n`);
  }

  /** Says something beside the result, on stderr. */
  note(text: string): void {
    this.progress.clear();
    process.stderr.write(`${text}\n`);
  }

  warn(message: string): void {
    this.note(`${style.yellow('warning:')} ${prose(message)}`);
  }

  /** Shows the warnings of a reply or an error. Structured ones are the command's own to render. */
  warnOf(warnings: unknown): void {
    for (const warning of Array.isArray(warnings) ? warnings : []) {
      if (typeof warning === 'string') this.warn(warning);
    }
  }

  #detach(args: string[]): void {
    const root = this.root === undefined ? [] : ['--root', this.root];
    const command = [...process.argv.slice(1, 2), ...root, ...args];
    const child = spawn(process.execPath, command, { detached: true, stdio: 'ignore' });
    child.on('error', (error) => this.warn(error.message)).unref();
  }

  async close(): Promise<void> {
    this.progress.clear();
    await (await this.#opening?.catch(() => undefined))?.close();
  }
}
