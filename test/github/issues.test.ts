import { expect, test } from 'vitest';
import { onEachDatabase } from '../support/project.ts';
import { hostedProject } from './hosted.ts';

async function withIssues(options = {}) {
  const project = await hostedProject(options);
  const { github } = project;
  return {
    ...project,
    sync: (input = {}) => project.call('sync_issues', input),
    /** Opens an issue as `author`, and has `labeller` label it. */
    async open(
      title: string,
      { author = github.maintainer, labeller = github.maintainer, ...fields } = {},
    ) {
      const { number } = await author('POST /issues', { title, body: `About ${title}`, ...fields });
      await labeller?.(`POST /issues/${number}/labels`, { labels: ['baton'] });
    },
    comments: async (number: number) =>
      (await github.owner(`GET /issues/${number}/comments`)).map(({ body }) => body),
  };
}

onEachDatabase('issues', (database) => {
  test('come in once, with their links, and follow edits and closing', async () => {
    const { github, open, sync, task, comments, call, hub } = await withIssues({ database });
    await open('Checkout', { labels: ['priority: high'] });
    await open('Cart', { labeller: null });
    await open('Payment');
    await open('Contract', { labeller: null });
    await open('Receipts');
    github.extras.set('/issues/1/sub_issues', [2]);
    github.extras.set('/issues/3/dependencies/blocked_by', [2]);
    github.extras.set('/issues/5/dependencies/blocked_by', [4]);
    const earlier = JSON.stringify([await github.owner('GET /issues/1')]);
    await call('import_plan', { content: earlier, format: 'github' });

    const reports = await Promise.all([sync(), (await hub()).call('sync_issues', {})]);
    expect(reports.map(({ created }) => created).sort()).toEqual([0, 3]);
    expect((await call('list_tasks', {})).total).toBe(4);
    expect(await task('TASK-001')).toMatchObject({ priority: 'high', subtasks: ['TASK-002'] });
    expect(await task('TASK-003')).toMatchObject({ external_id: '3', dependencies: ['TASK-002'] });
    expect((await task('TASK-004')).status).toBe('blocked');
    expect(await comments(3)).toEqual([
      expect.stringContaining('`TASK-003`, which waits for other work'),
    ]);

    await github.maintainer('PATCH /issues/2', { body: 'With totals\r\nand tax' });
    await github.maintainer('PATCH /issues/3', { state: 'closed', state_reason: 'not_planned' });
    await github.maintainer('PATCH /issues/4', { state: 'closed' });
    await sync();
    expect((await task('TASK-002')).description).toBe('With totals\nand tax');
    expect((await task('TASK-003')).status).toBe('cancelled');
    expect((await task('TASK-004')).status).toBe('queued');
    expect(await comments(3)).toEqual([expect.stringContaining('was cancelled')]);

    await github.maintainer('PATCH /issues/3', { state: 'open' });
    await github.maintainer('DELETE /issues/5/labels/baton');
    expect(await sync()).toMatchObject({ created: 0, updated: 2 });
    expect([(await task('TASK-003')).status, (await task('TASK-004')).status]).toEqual([
      'queued',
      'cancelled',
    ]);
    const writes = github.sent(/^(POST|PATCH)/).length;
    expect(await sync({ label: 'other' })).toMatchObject({ issues: [], updated: 0 });
    expect(await sync()).toMatchObject({ created: 0, updated: 0 });
    expect(github.sent(/^(POST|PATCH)/)).toHaveLength(writes);
  });
});

test("a stranger's text reaches a task only as a maintainer labelled it", async () => {
  const { github, open, sync, task, comments } = await withIssues();
  const { stranger, maintainer } = github;
  await open('Vouched for', { author: stranger });
  await open('Self-labelled', { author: stranger, labeller: stranger });
  await open('Attached', { author: stranger, labeller: null });
  github.extras.set('/issues/1/sub_issues', [3]);
  expect(await sync()).toMatchObject({
    issues: [{ number: 1 }],
    notes: [expect.stringContaining('#2 is left out'), expect.stringContaining('#3 is left out')],
  });

  const relabel = async (who) => {
    await who('DELETE /issues/1/labels/baton');
    await who('POST /issues/1/labels', { labels: ['baton'] });
  };
  await stranger('PATCH /issues/1', { body: 'Something else' });
  await relabel(stranger);
  await sync();
  expect((await task('TASK-001')).description).toBe('About Vouched for');
  expect(await comments(1)).toEqual([expect.stringContaining('keeps the earlier text')]);
  await relabel(maintainer);
  await sync();
  expect((await task('TASK-001')).description).toBe('Something else');

  await maintainer('POST /issues/1/labels', { labels: ['bug'] });
  await stranger('PATCH /issues/1', { body: 'After both labels' });
  for (const label of ['bug', 'baton']) {
    await sync({ label });
    expect((await task('TASK-001')).description).toBe('Something else');
  }
});

test('an issue that the list skips is not cancelled', async () => {
  const { github, open, sync, task } = await withIssues();
  await open('Cart');
  await sync();
  github.fail(/^GET .*\/issues$/, { status: 200, data: [] });
  expect(await sync()).toMatchObject({ updated: 0, issues: [{ number: 1 }] });
  expect((await task('TASK-001')).status).toBe('queued');
});

test('an agent may read the description, and have nothing pushed or synced', async () => {
  const { github, cli } = await withIssues();
  const asAgent = (...words: string[]) =>
    cli([...words, '--json'], { env: { BATON_WORKER: 'codex-1' } });
  expect((await asAgent('pr')).json.error.code).toBe('NEEDS_PERSON');
  expect((await asAgent('issues', 'sync')).json.error.code).toBe('NEEDS_PERSON');
  expect((await asAgent('pr', '--dry-run')).json).toMatchObject({ previews: [] });
  expect(github.requests).toEqual([]);
});

test('there is one status comment, even if its reply is lost, it is deleted, or its mark is copied', async () => {
  const { github, open, sync, comments, call } = await withIssues();
  await open('Cart');
  const forged = 'Mine\n\n<!-- baton:status -->';
  await github.stranger('POST /issues/1/comments', { body: forged });
  github.fail(/^POST .*comments$/, { isLost: true });
  expect((await sync()).warnings).toEqual([expect.stringContaining('Commenting on #1 failed')]);
  await sync();
  expect(await comments(1)).toEqual([forged, expect.stringContaining('is queued')]);

  const [, own] = await github.owner('GET /issues/1/comments');
  await github.owner(`DELETE /issues/comments/${own.id}`);
  await call('dequeue_task', { worker_id: 'one' });
  await sync();
  expect(await comments(1)).toEqual([forged, expect.stringContaining('is being worked on')]);
});

test('the pull request closes the issues that it does, and a parent once all its parts are in', async () => {
  const { github, open, sync, land, pr, call } = await withIssues();
  for (const title of ['Checkout', 'Cart', 'Later']) await open(title);
  github.extras.set('/issues/1/sub_issues', [2]);
  await sync();
  await land('TASK-002', { 'cart.txt': 'cart\n' });
  await pr();
  const closes = async () => (await github.pull(4)).body.match(/Closes #\d+/g);
  expect(await closes()).toEqual(['Closes #2']);
  await call('mark_done', { task_id: 'TASK-001' });
  await pr();
  expect(await closes()).toEqual(['Closes #1', 'Closes #2']);
});
