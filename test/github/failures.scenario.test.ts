import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { manualClock, refusal } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';
import { hostedProject, kinds, TOKEN } from './hosted.ts';
import { problemsOf } from './openapi.ts';

const CREATE = /^POST .*\/pulls$/;
const LIST = /^GET .*\/issues$/;

/** Puts a `gh` of our own first on the PATH, and takes the token out of the environment. */
function withGh(script: string) {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'gh'), `#!/bin/sh\n${script}\n`);
  chmodSync(join(folder, 'gh'), 0o755);
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
  vi.stubEnv('GH_TOKEN', undefined);
}

test('each refusal names its cause, and a lost reply still makes one pull request', async () => {
  const project = await hostedProject();
  const { github } = project;
  await project.land('a', { 'a.txt': 'a\n' });
  const needed = { 'x-accepted-github-permissions': 'pull_requests=write' };
  const errors = [{ field: 'base', code: 'invalid' }];
  const cases = [
    [
      { status: 401, data: { message: `Bad credentials ${TOKEN}` } },
      'GITHUB_BAD_TOKEN',
      'from GH_TOKEN (401, Bad credentials [masked])',
    ],
    [{ status: 403, headers: needed }, 'GITHUB_FORBIDDEN', 'It needs pull_requests=write.'],
    [{ status: 404 }, 'GITHUB_NOT_FOUND', 'Check that acme/shop is the repository'],
    [
      { status: 422, data: { message: 'Validation Failed', errors } },
      'GITHUB_REFUSED',
      'base is invalid',
    ],
    [{ status: 502, data: '<html>' }, 'GITHUB_FAILED', 'POST /repos/acme/shop/pulls (502)'],
  ];
  for (const [fault, code, words] of cases) {
    github.fail(CREATE, fault);
    expect(await refusal(project.pr())).toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
  }
  expect(github.sent(CREATE)).toHaveLength(cases.length);

  github.fail(CREATE, { isLost: true });
  expect(kinds(await project.pr())).toEqual(['opened']);
  expect(await github.owner('GET /pulls')).toHaveLength(1);

  github.fail(/check-runs$/, { status: 403 });
  await github.comment(1, { path: 'a.txt', line: 1, body: 'In capitals.' });
  expect(await project.pr()).toMatchObject({
    news: [{ kind: 'revision' }],
    warnings: [expect.stringContaining('Reading the checks of #1 failed')],
  });
});

test('reads are tried again, and both kinds of rate limit are obeyed', async () => {
  const project = await hostedProject();
  const { github } = project;
  const clock = manualClock();
  const hubs = [await project.hub({ clock: clock.now }), await project.hub({ clock: clock.now })];
  const sync = (hub = hubs[0], options = {}) => hub.call('sync_issues', {}, options);

  github.fail(LIST, { status: 503 });
  github.fail(LIST, { isLost: true });
  await sync();
  expect(github.sent(LIST).map(({ status }) => status)).toEqual([503, 0, 200]);

  const waits = [];
  github.fail(LIST, { status: 429, headers: { 'retry-after': '1' } });
  await sync(hubs[0], { onProgress: ({ message }) => waits.push(message) });
  expect(waits).toEqual(["Waiting 1s for GitHub's rate limit"]);

  const reset = String(Math.round(Date.now() / 1000) + 1800);
  for (const limit of [
    { status: 403, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset } },
    { status: 403, headers: { 'retry-after': '1800' }, data: { message: 'Slow down' } },
  ]) {
    github.fail(LIST, limit);
    expect(await refusal(sync())).toMatchObject({ code: 'GITHUB_RATE_LIMITED' });
    const sent = github.requests.length;
    clock.advance(20 * 60_000);
    expect(await refusal(sync(hubs[1]))).toMatchObject({ code: 'GITHUB_RATE_LIMITED' });
    expect(github.requests).toHaveLength(sent);
    clock.advance(11 * 60_000);
    await sync(hubs[1]);
  }

  github.fail(LIST, { isLost: true, times: 9 });
  expect(await refusal(sync())).toMatchObject({
    code: 'GITHUB_UNREACHABLE',
    message: expect.stringContaining(`cannot be reached at ${github.url}`),
  });
});

test('the token comes from the environment or from gh, and a run without one still lands', async () => {
  const project = await hostedProject({
    github: { auto_push: true },
    tasks: { a: 'env > "$NOTES/environment"; echo a > a.txt' },
  });
  const lastToken = async () => {
    await project.call('sync_issues', {});
    return project.github.requests.at(-1).headers.authorization;
  };
  vi.stubEnv('GITHUB_TOKEN', 'maintainer');
  expect(await lastToken()).toBe(`token ${TOKEN}`);
  withGh(`test "$*" = "auth token --hostname 127.0.0.1" && echo ${TOKEN}`);
  expect(await lastToken()).toBe('token maintainer');
  vi.stubEnv('GITHUB_TOKEN', 'two\nlines');
  expect((await refusal(lastToken())).message).toMatch(/^GITHUB_TOKEN gives no token/);
  vi.stubEnv('GITHUB_TOKEN', undefined);
  expect(await lastToken()).toBe(`token ${TOKEN}`);
  expect(Object.values(process.env)).not.toContain(TOKEN);

  withGh('exit 1');
  const { code, stdout } = await project.run('--no-preflight');
  expect(stdout).toContain('Opening the pull request failed: There is no token for 127.0.0.1.');
  expect([code, project.landed('a.txt')]).toEqual([0, 'a']);
});

test('doctor tries the token and its rights, and writes nothing', async () => {
  const project = await hostedProject();
  const finding = async () => {
    const { json } = await project.cli(['doctor', '--skip-checks', '--json']);
    return json.findings.find(({ subject }) => subject === 'GitHub');
  };
  expect(await finding()).toMatchObject({
    status: 'ok',
    detail: expect.stringContaining('GH_TOKEN (acme) may read acme/shop'),
  });
  project.github.fail(/check-runs$/, { status: 403 });
  expect(await finding()).toMatchObject({
    status: 'failed',
    detail: expect.stringContaining('may not read checks'),
  });
  project.github.fail(/shop$/, {
    status: 200,
    headers: { 'x-oauth-scopes': 'gist, public_repo' },
    data: { private: true },
  });
  expect((await finding()).detail).toContain('lacks the `repo` scope');
  project.github.fail(/shop$/, { status: 200, data: { permissions: { push: false } } });
  expect((await finding()).detail).toContain('may not write to acme/shop');
  expect(project.github.sent(/^(?!GET)/)).toEqual([]);
});

test("the token does not follow a list's next page or a redirect to another server", async () => {
  const [project, other] = [await hostedProject(), await hostedProject()];
  const link = `<${other.github.url}/repos/acme/shop/issues?page=2>; rel="next"`;
  project.github.fail(LIST, { status: 200, data: [], headers: { link } });
  expect((await refusal(project.call('sync_issues', {}))).message).toContain(
    'is not github.api_url',
  );
  expect(other.github.requests).toEqual([]);

  // A job's log is fetched from another server in this way.
  const location = `${other.github.url}/repos/acme/shop/issues`;
  project.github.fail(LIST, { status: 302, headers: { location } });
  other.github.fail(LIST, { status: 200, data: [{ number: 1, pull_request: {} }] });
  await project.call('sync_issues', {});
  expect(other.github.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("the check against GitHub's description can fail", () => {
  const url = (path: string) => new URL(`http://127.0.0.1/repos/acme/shop${path}`);
  expect(problemsOf('POST', url('/pulls'), { head: 'a', base: 'b' })).toEqual([]);
  for (const [method, path, body] of [
    ['POST', '/pulls', { head: 'a' }],
    ['POST', '/pulls', { head: 'a', base: 'b', drafted: true }],
    ['GET', '/pulls?state=merged'],
    ['GET', '/pulls/first'],
    ['DELETE', '/pulls/1'],
  ]) {
    expect(problemsOf(method, url(path), body), `${method} ${path}`).toHaveLength(1);
  }
});
