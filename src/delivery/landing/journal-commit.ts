import { git } from '../../repo/git.ts';
import { PROJECT_FILES } from '../../repo/own-files.ts';
import { commitAsUser } from '../../repo/user-commits.ts';

/**
 * Makes an agent's last commit again with the session logs that `delivered` adds to it, so that a log
 * needs no commit of its own. Undefined if `delivered` changes the project's files too.
 */
export async function amendWithJournal(root: string, last: string, delivered: string) {
  const listing = ['diff-tree', '-r', '--name-only', last, delivered, '--', ...PROJECT_FILES];
  if ((await git(root, listing)) !== '') return undefined;
  const format = '--format=%P%x00%an%x00%ae%x00%aI%x00%B';
  const fields = await git(root, ['rev-list', '--max-count=1', '--no-commit-header', format, last]);
  const [parents = '', name = '', email = '', date = '', message = ''] = fields.split('\0');
  return commitAsUser(root, {
    tree: `${delivered}^{tree}`,
    parents: parents.split(' '),
    message: `${message.trimEnd()}\n`,
    author: { name, email, date },
  });
}
