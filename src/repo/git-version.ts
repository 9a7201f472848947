import { unavailable } from '../kernel/errors.ts';
import { git } from './git.ts';

/** The git of Ubuntu 22.04. */
const OLDEST_GIT = '2.34';

/** Why the git on the PATH will not do. Undefined if it will. */
export async function describeOldGit(folder: string): Promise<string | undefined> {
  const version = await readVersion(folder);
  if (isAtLeast(version, OLDEST_GIT)) return undefined;
  return `Baton needs git ${OLDEST_GIT} or later, and this is ${version}.`;
}

let quickReset: string[] | undefined;

/** A `git reset` that looks at no file on disk. Before git 2.36, `--quiet` alone meant that. */
export async function resetOfIndexOnly(folder: string): Promise<string[]> {
  quickReset ??= isAtLeast(await readVersion(folder), '2.36') ? ['--no-refresh'] : [];
  return ['reset', '--quiet', ...quickReset];
}

async function readVersion(folder: string): Promise<string | undefined> {
  return /\d+\.\d+/.exec(await git(folder, ['version']))?.[0];
}

function isAtLeast(version: string | undefined, oldest: string): boolean {
  return !version || version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
}

export async function assertRecentGit(folder: string): Promise<void> {
  const problem = await describeOldGit(folder);
  if (problem) throw unavailable('GIT_TOO_OLD', `${problem} Install a newer one.`);
}
