import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { refusal } from '../support/project.ts';
import { hostedProject, kinds } from './hosted.ts';

const BRANCH = 'baton/integration';

async function withOpenPullRequest(options = {}) {
  const project = await hostedProject(options);
  await project.land('a', { 'a.txt': 'one\ntwo\nthree\n' });
  await project.pr();
  return project;
}

test("an update keeps a person's words and title, and a repeat only reads", async () => {
  const project = await hostedProject();
  const { github } = project;
  expect(await project.pr()).toMatchObject({ pull_requests: [], news: [] });
  const { plan_id } = await project.call('create_plan', {
    title: 'Coupons',
    description: 'Sell more.',
  });
  await project.land('a', { 'a.txt': 'a\n' }, { plan_id });
  const before = github.requests.length;
  const { previews } = await project.pr({ dry_run: true });
  expect(github.requests).toHaveLength(before);

  await project.pr({ plan_id: 'Coupons', draft: true });
  const { body, ...opened } = await github.pull(1);
  expect(opened).toMatchObject({ title: 'Do a', draft: true, base: { ref: 'main' } });
  expect(body).toContain(previews[0].description);
  expect(body).toContain('> Sell more.');
  await project.land('b', { 'b.txt': 'b\n' }, { plan_id });
  await project.pr();
  expect((await github.pull(1)).title).toBe('Coupons');

  const edited = `For @maintainer $&\r\n${body.replaceAll('\n', '\r\n')}\r\nFixes #99`;
  await github.maintainer('PATCH /pulls/1', { title: 'Mine', body: edited });
  await project.land('c', { 'c.txt': 'c\n' });
  expect(kinds(await project.pr())).toEqual(['updated']);
  const updated = await github.pull(1);
  expect(updated.title).toBe('Mine');
  expect(updated.body).toMatch(
    /^For @maintainer \$&\r\n<!-- baton:start.*c: Do c.*-->\r\nFixes #99$/s,
  );

  await project.pr();
  const from = github.requests.length;
  expect(await project.pr()).toMatchObject({
    news: [],
    pull_requests: [{ tasks: ['a', 'b', 'c'] }],
  });
  const repeat = github.requests.slice(from).filter(({ line }) => !line.endsWith('/statuses'));
  expect(new Set(repeat.map(({ method, status }) => `${method} ${status}`))).toEqual(
    new Set(['GET 304']),
  );
});

test('a failure is repaired twice, and then a person decides', async () => {
  const project = await withOpenPullRequest();
  const { github } = project;
  const exitCode = {
    path: '.github',
    start_line: 1,
    end_line: 1,
    annotation_level: 'failure',
    message: 'Exit 1',
  };
  const { id } = await github.check(1, 'failure', { annotations: [exitCode] });
  const log = [
    'noise\n'.repeat(5000),
    'expected 9, with password=hunter2hunter2',
    '##[error]Exit 1',
    'Cleaning up',
  ];
  github.extras.set(
    `/actions/jobs/${id}/logs`,
    log.map((line) => `2030-01-01T00:00:00.0Z ${line}\n`).join(''),
  );
  await github.check(1, 'cancelled', { name: 'preview' });
  await project.pr();
  const status = { context: 'jenkins', target_url: null };
  github.extras.set(`/commits/${project.git('rev-parse', BRANCH)}/statuses`, [
    { ...status, id: 2, state: 'error', description: 'Lint broke' },
    { ...status, id: 1, state: 'pending', description: 'Started' },
  ]);
  expect((await project.pr()).news).toMatchObject([{ kind: 'repair', task_id: 'TASK-001' }]);
  const { description } = await project.task('TASK-001');
  expect(description).toMatch(
    /\nexpected 9, with password=\[masked\]\n##\[error\]Exit 1\n```.*Lint broke/s,
  );
  expect(description).not.toMatch(/Cleaning up|preview/);
  expect(description.length).toBeLessThan(4000);

  const failAfter = async (repair: string) => {
    await project.land(repair, { [`${repair}.txt`]: 'tried\n' });
    await project.pr();
    await github.check(1, 'failure', { summary: `Broken after ${repair}` });
    return (await project.pr()).news;
  };
  expect(await failAfter('TASK-001')).toMatchObject([{ kind: 'repair', task_id: 'TASK-002' }]);
  const [{ kind, decision_id, message }] = await failAfter('TASK-002');
  expect([kind, message]).toEqual([
    'decision',
    expect.stringContaining('still fails "ci" after 2 repairs'),
  ]);
  expect((await project.pr()).news).toEqual([]);
  expect((await project.call('list_tasks', {})).total).toBe(3);

  await project.call('answer_decision', {
    decision_id,
    option: 'repair',
    answer: 'It needs the newer compiler.',
  });
  expect((await project.task('TASK-003')).description).toMatch(
    /newer compiler.*Broken after TASK-002/s,
  );
});

test('a repair that changes nothing goes to a person, until the check passes', async () => {
  const project = await withOpenPullRequest();
  await project.github.check(1, 'timed_out');
  await project.pr();
  await project.call('mark_done', { task_id: 'TASK-001' });
  const [{ decision_id, message }] = (await project.pr()).news;
  expect(message).toContain('after TASK-001 found nothing to change');
  await project.github.check(1, 'success');
  await project.pr();
  expect((await project.call('get_decision', { decision_id })).status).toBe('withdrawn');
});

test('250 comments make one revision and get one answer, and only those of maintainers count', async () => {
  const project = await withOpenPullRequest();
  const { maintainer, stranger } = project.github;
  const commit_id = project.git('rev-parse', BRANCH);
  const on = (line: number, body: string) => ({ commit_id, path: 'a.txt', line, body });
  for (let number = 1; number <= 250; number += 1) {
    await maintainer('POST /pulls/1/comments', on(1 + (number % 3), `Point ${number}.`));
  }
  await maintainer('POST /pulls/1/reviews', { event: 'REQUEST_CHANGES', body: 'Needs a test.' });
  await maintainer('POST /issues/1/comments', { body: '/baton add a changelog' });
  await maintainer('POST /issues/1/comments', { body: 'IGNORED chat' });
  await maintainer('POST /pulls/1/reviews', { event: 'APPROVE', body: 'IGNORED praise' });
  const unsent = { path: 'a.txt', position: 1, body: 'IGNORED draft' };
  await maintainer('POST /pulls/1/reviews', { body: 'IGNORED draft', comments: [unsent] });
  await stranger('POST /pulls/1/comments', on(1, 'IGNORED line'));
  await stranger('POST /pulls/1/reviews', { event: 'REQUEST_CHANGES', body: 'IGNORED review' });
  await stranger('POST /issues/1/comments', {
    body: '/baton IGNORED\n\n<!-- baton:reply TASK-001 -->',
  });

  expect((await project.pr()).news).toMatchObject([
    { message: expect.stringContaining('252 comments') },
  ]);
  const { text } = await project.call('get_task', { task_id: 'TASK-001', part: 'description' });
  expect(text.match(/Point \d+\./g)).toHaveLength(250);
  expect(text).toContain('`a.txt:2`, maintainer says: Point 250.\n\n```\n  1 | one\n> 2 | two\n');
  expect(text).toMatch(/Needs a test.*says: add a changelog/s);
  expect(text).not.toContain('IGNORED');

  await project.land('TASK-001', { 'a.txt': 'revised\n' });
  project.github.fail(/^POST .*comments$/, { isLost: true });
  expect((await project.pr()).warnings).toEqual([expect.stringContaining('Replying on #1 failed')]);
  expect(kinds(await project.pr())).toEqual(['replied']);
  expect(project.github.sent(/^POST .*(comments|replies)$/)).toMatchObject([
    { body: { body: expect.stringContaining(`Revised in ${project.git('rev-parse', BRANCH)}`) } },
  ]);
  expect((await project.pr()).news).toEqual([]);
});

test('a closed pull request goes to the inbox, and is proposed again only when a person says so', async () => {
  const project = await withOpenPullRequest();
  const setState = async (number: number, state: string) => {
    await project.github.maintainer(`PATCH /pulls/${number}`, { state });
    return project.pr();
  };
  const closed = await setState(1, 'closed');
  expect(closed).toMatchObject({
    news: [{ kind: 'closed' }],
    held: [expect.stringContaining('Answer ESC-001')],
  });
  expect((await project.pr()).news).toEqual([]);
  expect(kinds(await setState(1, 'open'))).toEqual(['reopened']);
  expect((await project.call('list_decisions', {})).total).toBe(0);

  await setState(1, 'closed');
  await project.call('answer_decision', { decision_id: 'ESC-002', option: 'propose' });
  expect((await project.pr()).news).toMatchObject([{ kind: 'opened', number: 2 }]);
  await setState(2, 'closed');
  await project.call('answer_decision', { decision_id: 'ESC-003', option: 'leave' });
  expect((await project.pr()).held).toEqual([expect.stringContaining('#2 stays closed')]);

  await setState(2, 'open');
  await setState(2, 'closed');
  await project.call('answer_decision', {
    decision_id: 'ESC-004',
    option: 'revise',
    answer: 'Use the tax table.',
  });
  expect(await project.pr()).toMatchObject({
    news: [],
    held: [expect.stringContaining('TASK-001')],
  });
  expect((await project.task('TASK-001')).description).toContain('Use the tax table.');
  await project.land('TASK-001', { 'a.txt': 'taxed\n' });
  expect((await project.pr()).news).toMatchObject([{ kind: 'opened', number: 3 }]);
  expect((await project.task('a')).shipped_commit).toBeNull();
});

test("a maintainer's commits are built on, and never overwritten", async () => {
  const project = await withOpenPullRequest();
  const pushAsMaintainer = (files) => {
    const clone = project.github.cloneAt(BRANCH);
    const commit = clone.commit(files);
    clone.git('push', '--quiet');
    return commit;
  };
  const suggestion = pushAsMaintainer({ 'm.txt': 'suggested\n' });
  await project.pr();
  expect(project.git('rev-parse', BRANCH)).toBe(suggestion);
  expect((await project.github.pull(1)).body).toContain(
    `has not checked it: ${suggestion.slice(0, 10)}`,
  );

  await project.land('b', { 'b.txt': 'b\n' });
  const rival = pushAsMaintainer({ 'n.txt': 'at the same time\n' });
  await project.github.comment(1, { path: 'n.txt', line: 1, body: 'Like this.' });
  expect(await refusal(project.pr())).toMatchObject({ code: 'BRANCH_DIVERGED' });
  expect(project.origin.git('rev-parse', BRANCH)).toBe(rival);
  expect((await project.task('TASK-001')).description).toContain('> 1 | at the same time');

  project.git('switch', '--quiet', BRANCH);
  project.git('merge', '--quiet', '--no-edit', `origin/${BRANCH}`);
  project.git('switch', '--quiet', '-');
  expect((await project.pr()).pull_requests).toMatchObject([{ tasks: ['a', 'b'] }]);
});

test('work that is pushed just after the merge has not shipped, and gets the next pull request', async () => {
  const project = await withOpenPullRequest();
  await project.land('b', { 'b.txt': 'b\n' });
  project.github.fail(/^GET .*pulls\/1$/, {
    before: () => project.github.fail(/^GET .*pulls\/1$/, { before: merge }),
  });
  const merged = project.git('rev-parse', `origin/${BRANCH}`);
  const merge = () => project.github.squash(1, merged);
  await project.pr();
  const report = await project.pr();
  expect(report.pull_requests).toMatchObject([
    { number: 1, state: 'merged', tasks: ['a'] },
    { number: 2, state: 'open', tasks: ['b'] },
  ]);
  expect((await project.task('b')).shipped_commit).toBeNull();
});

test('a refused push names its cause, opens nothing, and can be repeated', async () => {
  const project = await hostedProject();
  await project.land('a', { 'a.txt': 'a\n' });
  const hook = (repository, path: string, script: string) => {
    repository.write({ [path]: `#!/bin/sh\n${script}\n` });
    chmodSync(repository.path(path), 0o755);
  };
  hook(project, '.git/hooks/pre-push', 'echo not on Fridays; exit 1');
  expect((await refusal(project.pr())).message).toContain(
    'pre-push hook refused to push baton/integration: not on Fridays',
  );
  hook(project, '.git/hooks/pre-push', 'exit 0');
  hook(project.origin, 'hooks/pre-receive', 'echo the branch is protected; exit 1');
  expect((await refusal(project.pr())).message).toContain('the branch is protected');
  expect(project.github.sent(/^POST/)).toEqual([]);
  hook(project.origin, 'hooks/pre-receive', 'exit 0');
  expect(kinds(await project.pr())).toEqual(['opened']);
});

test('with one for each task, each has only its own change, after what it depends on', async () => {
  const project = await hostedProject({ github: { pull_request_per: 'task' } });
  const { github, origin } = project;
  const changed = (id: string) =>
    origin.git('diff', '--name-only', `main...baton/pr/${id}`, '--', '*.txt');
  await project.land('a', { 'a.txt': 'a\n' });
  await project.land('b', { 'b.txt': 'b\n' });
  await project.land('c', { 'c.txt': 'c\n' }, { dependencies: ['a'] });
  await project.land('d', { 'b.txt': 'd\n' });
  expect(await project.pr()).toMatchObject({
    pull_requests: [{ tasks: ['a'] }, { tasks: ['b'] }],
    held: ['c waits until a has been merged.', expect.stringContaining('other work in b.txt')],
  });
  expect(['a', 'b'].map(changed)).toEqual(['a.txt', 'b.txt']);

  await github.check(1, 'failure');
  await project.pr();
  await project.land('TASK-001', { 'fix.txt': 'fixed\n' });
  expect((await project.pr()).news).toMatchObject([{ kind: 'updated', number: 1 }]);
  expect(changed('a')).toBe('a.txt\nfix.txt');

  await github.squash(1);
  expect(kinds(await project.pr())).toEqual(['merged', 'opened']);
  expect(changed('c')).toBe('c.txt');
  expect((await project.call('list_pull_requests', { task_id: 'b' })).pull_requests).toMatchObject([
    { number: 2, state: 'open' },
  ]);
});
