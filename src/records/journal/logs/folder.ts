import { basename } from 'node:path';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { markdownIn } from '../files.ts';

/** A README or a template among the logs is none. */
export function isLog(path: string): boolean {
  const name = basename(path);
  return /^[^.].*\.md$/i.test(name) && !/^(readme|index|_?template)\.md$/i.test(name);
}

/** The logs of a worktree, oldest first. */
export function logsIn(root: string, folder: string = OWN_PATHS.sessionLogs): string[] {
  return markdownIn(root, folder).filter(isLog);
}
