import { git, tryGit } from './git.ts';
import { currentBranch, listWorktrees, type Repository } from './repository.ts';

export interface DefaultBranch {
  name: string;
  /** The local branch, else origin's. Undefined before the first commit. */
  ref: string | undefined;
}

/** The configured branch, else the one that `baton init` recorded, else the one that git implies. */
export async function findDefaultBranch(
  repository: Repository,
  configured?: string,
): Promise<DefaultBranch> {
  const { root } = repository;
  const [listing, recorded] = await Promise.all([
    git(root, [
      'for-each-ref',
      '--format=%(refname) %(symref)',
      'refs/heads',
      'refs/remotes/origin',
    ]),
    tryGit(root, ['config', '--get', 'baton.defaultBranch']),
  ]);
  const refs = new Map(
    listing.split('\n').map((line) => {
      const [ref = '', target = ''] = line.split(' ');
      return [ref, target];
    }),
  );
  const refOf = (name: string) =>
    [`refs/heads/${name}`, `refs/remotes/origin/${name}`].find((ref) => refs.has(ref));

  const originsHead = refs.get('refs/remotes/origin/HEAD')?.replace('refs/remotes/origin/', '');
  const branches = [...refs.keys()].filter((ref) => ref.startsWith('refs/heads/'));
  const onlyBranch = branches.length === 1 ? branches[0]?.slice('refs/heads/'.length) : undefined;
  const name =
    configured ??
    [recorded, originsHead, 'main', 'master', onlyBranch].find((guess) => guess && refOf(guess)) ??
    (await listWorktrees(repository))[0]?.branch ??
    (await currentBranch(root)) ??
    'main';
  return { name, ref: refOf(name) };
}
