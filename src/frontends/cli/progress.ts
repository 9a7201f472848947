import yoctoSpinner, { type Spinner } from 'yocto-spinner';
import type { Progress } from '../../engine/context.ts';
import { oneLine } from '../../kernel/text.ts';
import { progressBar } from './terminal.ts';

/** Shows long work on stderr: a spinner on a terminal, and otherwise a line for each new step. */
export class ProgressDisplay {
  #spinner: Spinner | undefined;
  #lastMessage: string | undefined;

  show = ({ message, done = 0, total = 0 }: Progress): void => {
    const text = oneLine(message);
    if (!process.stderr.isTTY) {
      if (text !== this.#lastMessage) process.stderr.write(`${text}…\n`);
      this.#lastMessage = text;
      return;
    }
    this.#spinner ??= yoctoSpinner({ handleSignals: false }).start();
    this.#spinner.text = total > 1 ? `${text} ${progressBar(done, total)} ${done}/${total}` : text;
  };

  clear(): void {
    this.#spinner?.stop();
    this.#spinner = undefined;
  }
}
