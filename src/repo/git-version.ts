import { unavailable } from '../kernel/errors.ts';
import { git } from './git.ts';

/** The git of Ubuntu 22.04. */
const OLDEST_GIT = '2.34';

/** Why the git on the PATH will not do. Undefined if it will. */
export async function describeOldGit(folder: string): Promise<string | undefined> {
  const version = /\d+\.\d+/.exec(await git(folder, ['version']))?.[0];
  if (!version || version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) >= 0) return undefined;
  return `Baton needs git ${OLDEST_GIT} or later, and this is ${version}.`;
}

export async function assertRecentGit(folder: string): Promise<void> {
  const problem = await describeOldGit(folder);
  if (problem) throw unavailable('GIT_TOO_OLD', `${problem} Install a newer one.`);
}
