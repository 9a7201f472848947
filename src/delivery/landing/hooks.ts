import { accessSync, constants, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { OwnCheckout } from '../../core/checks/api.ts';
import type { Context } from '../../engine/context.ts';
import { MINUTE } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clipStart, oneLine, shellQuote } from '../../kernel/text.ts';
import { runCommand } from '../../repo/commands.ts';
import { git } from '../../repo/git.ts';
import { mainCheckout } from '../../repo/repository.ts';
import { composeMessage, type MessageDraft } from './messages.ts';

const TIMEOUTS = { 'commit-msg': 2 * MINUTE, 'pre-push': 10 * MINUTE };

/** One of the user's git hooks. It runs in a checkout of Baton's, since some stash or rewrite files. */
export class Hook {
  readonly #ctx: Context;
  readonly #name: keyof typeof TIMEOUTS;
  readonly #file: string;

  private constructor(ctx: Context, name: keyof typeof TIMEOUTS, file: string) {
    this.#ctx = ctx;
    this.#name = name;
    this.#file = file;
  }

  /** Looked for from the main checkout, where a tool such as husky generates its hooks. */
  static async find(ctx: Context, name: keyof typeof TIMEOUTS): Promise<Hook | undefined> {
    const locate = ['rev-parse', '--path-format=absolute', '--git-path', 'hooks'];
    const file = join(await git(await mainCheckout(ctx.repository), locate), name);
    try {
      accessSync(file, constants.X_OK);
      return new Hook(ctx, name, file);
    } catch {
      return undefined;
    }
  }

  /** Returns what the hook objects to, if anything. */
  async run(checkout: OwnCheckout, args: string[], input = ''): Promise<string | undefined> {
    const { signal } = this.#ctx;
    await checkout.prepare(signal);
    const { exitCode, timedOut, output } = await runCommand({
      command: [this.#file, ...args].map(shellQuote).join(' '),
      // A hook runs the checked-out code's tools, so it belongs in the checks' sandbox.
      wrapper: (await this.#ctx.settings()).check_wrapper,
      folder: checkout.path,
      env: { BATON_DB: undefined, BATON_ROOT: undefined },
      input,
      timeout: TIMEOUTS[this.#name],
      signal,
    });
    signal.throwIfAborted();
    if (exitCode === 0) return undefined;
    if (timedOut) return 'it timed out';
    return clipStart(oneLine(maskSecrets(output)), 500) || `it exited with ${exitCode}`;
  }
}

/** Shows a message to the commit-msg hook, which may edit it. */
export async function submitMessage(hook: Hook, checkout: OwnCheckout, message: string) {
  const file = join(checkout.worktree.gitDir, 'COMMIT_EDITMSG');
  writeFileSync(file, message);
  const objection = await hook.run(checkout, [file]);
  return { objection, message: readFileSync(file, 'utf8') };
}

/** The first form of the message that the project accepts. A rule that none meets holds up no work. */
export async function settleMessage(ctx: Context, checkout: OwnCheckout, draft: MessageDraft) {
  const plain = composeMessage(draft.subjects[0] ?? '', draft);
  const hook = await Hook.find(ctx, 'commit-msg');
  if (!hook) return plain;
  let objection: string | undefined;
  for (const subject of draft.subjects) {
    const answer = await submitMessage(hook, checkout, composeMessage(subject, draft));
    if (answer.objection === undefined) return answer.message;
    objection ??= answer.objection;
  }
  ctx.warn(
    `The commit-msg hook refuses every message that Baton can write for "${draft.subjects[0]}" ` +
      `(${objection}). Reword that commit before you merge; a title that meets the rule is used as it is.`,
  );
  return plain;
}

export interface Push {
  remote: string;
  branch: string;
  from: string | undefined;
  to: string;
}

/** Asks the pre-push hook as git would, but once, however often the transfer itself is tried. */
export async function approvePush(ctx: Context, hook: Hook, checkout: OwnCheckout, push: Push) {
  const { remote, branch, from, to } = push;
  const url = await git(ctx.repository.root, ['remote', 'get-url', '--push', remote]);
  const ref = `refs/heads/${branch}`;
  const update = `${ref} ${to} ${ref} ${from ?? '0'.repeat(to.length)}\n`;
  const objection = await hook.run(checkout, [remote, url], update);
  if (objection === undefined) return;
  throw refused('PUSH_REFUSED', `The pre-push hook refused to push ${branch}: ${objection}`);
}
