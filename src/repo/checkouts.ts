import { constants, cpSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE } from '../kernel/clock.ts';
import { unique } from '../kernel/collections.ts';
import { unavailable } from '../kernel/errors.ts';
import { scopeMatcher } from '../kernel/globs.ts';
import type { Settings } from '../kernel/settings/index.ts';
import { clipStart } from '../kernel/text.ts';
import { runCommand } from './commands.ts';
import { git, splitEntries } from './git.ts';
import type { Repository } from './repository.ts';
import { slotVariables } from './slots.ts';

const SETUP_TIMEOUT = 20 * MINUTE;

/** Gives a new worktree what git does not: the listed ignored files, and the set-up command's work. */
export async function prepareWorktree(
  repository: Repository,
  worktree: string,
  settings: Settings,
  signal?: AbortSignal,
): Promise<void> {
  const { copy, setup } = settings.worktrees;
  for (const path of await findCopied(repository.root, copy)) {
    const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
    cpSync(join(repository.root, path), join(worktree, path), options);
  }
  if (setup === undefined) return;
  const result = await runCommand({
    command: setup,
    // Set-up runs the checked-out code's install scripts, so it belongs in the checks' sandbox.
    wrapper: settings.check_wrapper,
    folder: worktree,
    env: {
      ...slotVariables(repository, worktree),
      BATON_WORKTREE: worktree,
      BATON_MAIN_CHECKOUT: repository.root,
      BATON_DB: undefined,
    },
    timeout: SETUP_TIMEOUT,
    signal,
  });
  if (result.exitCode === 0) return;
  throw unavailable('SETUP_FAILED', `worktrees.setup (${setup}) failed in ${worktree}.`, {
    output: clipStart(result.output, 2000),
  });
}

/** The ignored files and folders of a checkout that `worktrees.copy` names. */
export async function findCopied(from: string, globs: string[]): Promise<string[]> {
  if (globs.length === 0) return [];
  const list = async (...more: string[]) =>
    splitEntries(
      await git(from, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', ...more]),
    );
  // Ignored folders are listed whole, so a file inside one is found by naming it.
  const found = [...(await list('--directory')), ...(await list('--directory', '--', ...globs))];
  return unique(found.map((entry) => entry.replace(/\/$/, ''))).filter(scopeMatcher(globs));
}
