import type { Context } from '../../../engine/context.ts';
import { invalid } from '../../../kernel/errors.ts';
import { tryGit } from '../../../repo/git.ts';

/** Where a project lives on GitHub. */
export interface Site {
  apiUrl: string;
  /** The name of the server, as people and `gh` know it. */
  host: string;
  /** `owner/name`, in lower case, as GitHub ignores case. */
  repo: string;
  remote: string;
  /** Who owns the repository that the remote names. It is not the project's owner in a fork. */
  headOwner: string;
}

/** `https://host/owner/name`, `ssh://git@host:22/owner/name.git` or `git@host:owner/name`. */
const REMOTE_ADDRESS =
  /^(?:[a-z+]+:\/\/(?:[^/]*@)?([^/:@]+)(?::\d+)?\/|(?:[^/@]+@)?([^/:]+):\/?)([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/i;

export function parseRemoteAddress(address: string) {
  const [, urlHost, scpHost, owner, name] = REMOTE_ADDRESS.exec(address) ?? [];
  const host = (urlHost ?? scpHost)?.toLowerCase().replace(/^(ssh|www)\./, '');
  return host && owner && name ? { host, owner, name } : undefined;
}

export async function findSite(ctx: Context): Promise<Site> {
  const { github, remote = 'origin' } = await ctx.settings();
  const apiUrl = github.api_url.replace(/(?<!\/)\/+$/, '');
  const host = new URL(apiUrl).hostname.replace(/^api\./, '');
  const address = await tryGit(ctx.repository.root, ['config', '--get', `remote.${remote}.url`]);
  const parsed = parseRemoteAddress(address ?? '');
  const own = parsed?.host === host ? parsed : undefined;
  const repo = (github.repo ?? (own && `${own.owner}/${own.name}`))?.toLowerCase();
  if (repo !== undefined) {
    return { apiUrl, host, repo, remote, headOwner: own?.owner ?? repo.replace(/\/.*/, '') };
  }
  const cause = address ? `The remote ${remote} is not on ${host}` : `There is no remote ${remote}`;
  throw invalid(
    'NO_GITHUB_REPO',
    `${cause}, so Baton cannot tell the repository. Set github.repo in baton.yaml, and ` +
      'github.api_url for GitHub Enterprise.',
  );
}
