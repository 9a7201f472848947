import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfPresent } from '../../kernel/files.ts';
import type { Client, Launcher } from '../client.ts';
import { CLIENTS } from '../index.ts';
import { chooseLauncher, isOnPath, type LauncherChoice } from './launcher.ts';

/** The command line of Baton's entry. Empty if it names none, or its file has stopped parsing. */
function entryOf(client: Client, root: string): string[] | undefined {
  const { server } = client.files(root, chooseLauncher(root, {}));
  let text = '';
  try {
    text = readTextIfPresent(join(root, server.path))?.text ?? '';
    return server.read(text)?.argv;
  } catch {
    return text.includes('baton') ? [] : undefined;
  }
}

export function connectedClients(root: string): Client[] {
  return CLIENTS.filter((client) => entryOf(client, root) !== undefined);
}

export function launcherFor(root: string, choice: LauncherChoice = {}): Launcher {
  const inUse = CLIENTS.map((client) => entryOf(client, root) ?? []);
  return chooseLauncher(root, choice, inUse);
}

/** It looks at the repository and the PATH. No client is started, and no home folder is read. */
export function detectClients(root: string, connected: readonly Client[]): Client[] {
  // The folder of a hooks file that Baton wrote for one client is no sign of another.
  const launcher = chooseLauncher(root, {});
  const written = connected.map((client) => client.files(root, launcher).hooks.path);
  const isSign = (path: string) =>
    existsSync(join(root, path)) && !written.some((file) => file.startsWith(`${path}/`));
  return CLIENTS.filter(({ signs }) => signs.paths.some(isSign) || signs.programs.some(isOnPath));
}
