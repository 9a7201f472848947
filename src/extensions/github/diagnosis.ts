import { isDeepStrictEqual } from 'node:util';
import type { Context } from '../../engine/context.ts';
import { messageOf } from '../../kernel/errors.ts';
import { defaultSettings } from '../../kernel/settings/index.ts';
import type { SetupFinding } from '../../repo/setup/changes.ts';
import type { Github } from './rest/client.ts';
import { GONE, unless } from './rest/failures.ts';
import { findSite } from './rest/site.ts';

const SUBJECT = 'GitHub';
const GRANT = 'Give it the `repo` scope, or the permissions that docs/github.md lists.';

/** Tries the token, and changes nothing. A project that does not use GitHub sends it no request. */
export async function diagnoseGithub(ctx: Context): Promise<SetupFinding[]> {
  const isConfigured = !isDeepStrictEqual((await ctx.settings()).github, defaultSettings().github);
  if (!isConfigured && !(await hasUsedGithub(ctx))) return [];
  try {
    const { Github } = await import('./rest/client.ts');
    return [await examine(await Github.open(ctx, await findSite(ctx)))];
  } catch (error) {
    const remedy = 'Mend that for `baton pr` and `baton issues sync`. Nothing else needs GitHub.';
    return [{ subject: SUBJECT, status: 'failed', detail: messageOf(error), remedy }];
  }
}

async function hasUsedGithub({ store }: Context): Promise<boolean> {
  return (await store.db.selectFrom('github_turns').select('repo').execute()).length > 0;
}

async function examine(github: Github): Promise<SetupFinding> {
  const { rest, one, site } = github;
  const login = await github.login();
  const { data: repository, headers } = await rest.request('GET /repos/{owner}/{repo}', one);
  const token = `The token from ${github.tokenSource}${login ? ` (${login})` : ''}`;
  const failed = (problem: string, remedy: string): SetupFinding => ({
    subject: SUBJECT,
    status: 'failed',
    detail: `${token} ${problem}.`,
    remedy,
  });

  // Only a classic token has scopes, and only a user's has a role.
  const scopes = headers['x-oauth-scopes']?.split(/,\s*/);
  const enough = repository.private ? ['repo'] : ['repo', 'public_repo'];
  if (scopes && !scopes.some((scope) => enough.includes(scope))) {
    return failed('lacks the `repo` scope', GRANT);
  }
  if (login && repository.permissions?.push === false) {
    const remedy = 'Ask for write access. Without it, GitHub does not say whose comments to trust.';
    return failed(`may not write to ${site.repo}`, remedy);
  }

  const first = { ...one, per_page: 1 };
  const atTip = { ...first, ref: repository.default_branch };
  const readings = {
    'pull requests': () => rest.request('GET /repos/{owner}/{repo}/pulls', first),
    issues: () => rest.request('GET /repos/{owner}/{repo}/issues', first),
    checks: () => rest.request('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', atTip),
    'commit statuses': () =>
      rest.request('GET /repos/{owner}/{repo}/commits/{ref}/statuses', atTip),
    'the logs of Actions': () => rest.request('GET /repos/{owner}/{repo}/actions/runs', first),
  };
  const unreadable: string[] = [];
  for (const [what, read] of Object.entries(readings)) {
    // What a repository lacks, or has turned off, is no fault of the token's.
    const isAllowed = unless<unknown>([...GONE, 422], read()).then(() => true);
    if (!(await unless([403], isAllowed))) unreadable.push(what);
  }
  if (unreadable.length > 0) return failed(`may not read ${unreadable.join(', ')}`, GRANT);
  const detail = scopes
    ? `${token} may read and write ${site.repo}`
    : `${token} may read ${site.repo}; GitHub does not say what such a token may write`;
  return { subject: SUBJECT, status: 'ok', detail };
}
