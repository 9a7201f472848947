import { existsSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, sep } from 'node:path';
import { invalidArgument } from '../../kernel/errors.ts';
import type { Launcher } from '../client.ts';

/**
 * A word that needs no quoting, so it means the same in a hook's shell command as in a server's
 * list of arguments.
 */
const PLAIN_WORD = /^[\w@%+=:,./-]+$/;

export interface LauncherChoice {
  /** What to run in place of `baton`, such as `pnpm exec baton`. */
  command?: string | undefined;
  tools?: string | undefined;
}

/** Whether a client would find the program. It would not search the folders that npx and npm add. */
export function isOnPath(program: string): boolean {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.some((folder) => {
    if (!isAbsolute(folder) || folder.endsWith(`node_modules${sep}.bin`)) return false;
    try {
      const stats = statSync(join(folder, program));
      return stats.isFile() && (stats.mode & 0o111) !== 0;
    } catch {
      return false;
    }
  });
}

/** The words that were asked for; failing those, the ones that a connected client uses already. */
export function chooseLauncher(
  root: string,
  { command, tools }: LauncherChoice,
  inUse: string[][] = [],
): Launcher {
  const model = inUse.find((argv) => argv.includes('mcp', 1) && argv.every(isPortable));
  const split = model?.indexOf('mcp', 1);
  const baton =
    command === undefined ? (model?.slice(0, split) ?? usualCommand(root)) : splitCommand(command);
  const isSmall = tools === undefined ? model?.slice(split).includes('worker') : tools === 'worker';
  return {
    baton,
    server: [...baton, 'mcp', ...(isSmall ? ['--tools', 'worker'] : [])],
    isChosen: command !== undefined || tools !== undefined,
  };
}

function isPortable(word: string): boolean {
  return PLAIN_WORD.test(word) && !isAbsolute(word);
}

function usualCommand(root: string): string[] {
  const isDependency = !isOnPath('baton') && existsSync(join(root, 'node_modules/.bin/baton'));
  // Without --no-install, npx would fetch whichever package has that name.
  return isDependency ? ['npx', '--no-install', 'baton'] : ['baton'];
}

function splitCommand(command: string): string[] {
  const words = command.trim().split(/\s+/);
  if (!words.every((word) => PLAIN_WORD.test(word))) {
    throw invalidArgument('--command', 'must be plain words, such as "pnpm exec baton".');
  }
  const path = words.find((word) => isAbsolute(word));
  if (path === undefined) return words;
  throw invalidArgument(
    '--command',
    `${path} exists on this machine only, and these files are committed. Name a program on the PATH.`,
  );
}
