import { posix } from 'node:path';
import { scopeMatcher } from '../../kernel/globs.ts';
import type { Folder } from './folder.ts';

const HIDDEN = /(^|\/)\.[^/.]/;

/** The folders that have this manifest and that a workspace's globs list. A glob with `!` leaves some out. */
export function memberFolders(workspace: Folder, globs: string[], manifest: string): string[] {
  const matcher = (folders: string[]) =>
    scopeMatcher(folders.map((glob) => posix.join(glob, manifest)));
  const listed = globs.filter((glob) => glob !== '' && !glob.startsWith('!')).flatMap(withWidened);
  const leftOut = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const isListed = matcher(listed);
  // To a package manager, no wildcard stands for a name that starts with a dot.
  const isListedAsHidden = matcher(listed.filter((glob) => HIDDEN.test(glob)));
  const isLeftOut = matcher(['**/node_modules/**', ...leftOut]);
  return workspace
    .files()
    .filter((file) => file.endsWith(`/${manifest}`) && !isLeftOut(file))
    .filter((file) => (HIDDEN.test(file) ? isListedAsHidden(file) : isListed(file)))
    .map(posix.dirname);
}

/**
 * A scope takes `[a-z]` and `@(app|lib)` literally, so they also become plain wildcards. A member too
 * many does little harm, whereas one that is missed would be installed apart from its workspace.
 */
function withWidened(glob: string): string[] {
  return [glob, glob.replace(/\[[^[\]/]+\]/g, '?').replace(/[!?*+@]?\([^()/]*\)/g, '*')];
}
