import { expect, test, vi } from 'vitest';
import { refusalsIn } from '../support/refusals.ts';
import { hostedProject } from './hosted.ts';

test('no pull request is opened without a base to compare with, or a token', async () => {
  const project = await hostedProject();
  const refuses = await refusalsIn(project);

  await project.land('a', { 'a.txt': 'a\n' });
  project.origin.git('update-ref', '-d', 'refs/heads/main');
  await refuses(project.pr, 'NOTHING_TO_COMPARE', 'origin has no branch main');
  vi.stubEnv('GH_TOKEN', 'cut in two');
  await refuses(project.pr, 'NO_GITHUB_TOKEN', /^GH_TOKEN gives no token: it has spaces/);
  expect(await project.github.owner('GET /pulls')).toEqual([]);
});

test('a remote that is not on GitHub names no repository', async () => {
  const project = await hostedProject({ github: { repo: undefined } });
  const refuses = await refusalsIn(project);

  await refuses(project.pr, 'NO_GITHUB_REPO', /origin is not on 127\.0\.0\.1.*Set github\.repo/);
});
