import { refused } from '../../kernel/errors.ts';
import { git } from '../../repo/git.ts';

export async function listBranches(root: string): Promise<string[]> {
  const listing = await git(root, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads']);
  return listing.split('\n').filter(Boolean);
}

/** Git keeps branches as paths, so `a` and `a/b` cannot both exist. */
function clashWith(branches: string[], name: string): string | undefined {
  return branches.find((other) => name.startsWith(`${other}/`) || other.startsWith(`${name}/`));
}

export async function assertNameIsFree(root: string, name: string): Promise<void> {
  const other = clashWith(await listBranches(root), name);
  if (other === undefined) return;
  throw refused(
    'BRANCH_NAME_TAKEN',
    `Git cannot have a branch ${name} beside your branch ${other}. Rename that one with ` +
      '`git branch -m`, or name another with --into or runner.into in baton.yaml.',
  );
}

/** `baton/tasks/NAME`, unless one of the user's branches stands in the way of that. */
export async function taskBranchFor(root: string, name: string): Promise<string> {
  const usual = `baton/tasks/${name}`;
  return clashWith(await listBranches(root), usual) === undefined ? usual : `baton-${name}`;
}
