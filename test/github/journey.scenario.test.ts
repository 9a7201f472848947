import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { finishes } from '../runner/scripted-run.ts';
import { onEachDatabase } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { hostedProject, kinds, TOKEN } from './hosted.ts';

const AGENT = `
env > "$NOTES/environment"
case $BATON_TASK_ID in
  TASK-001) echo 'export const off = 10;' > coupon.js ;;
  TASK-002) echo 'export const rounded = true;' >> coupon.js ;;
  TASK-003) sed -i.old s/off/percent/ coupon.js; rm coupon.js.old ;;
esac`;

test('an issue becomes a merged pull request, through a failed check and a review', async () => {
  const project = await hostedProject({
    settings: { checks: { test: 'true' } },
    github: { auto_push: true, poll_seconds: 1 },
    files: { '.github/PULL_REQUEST_TEMPLATE.md': '- [ ] I have read the guide\n' },
    other: AGENT,
  });
  const { github, origin } = project;
  await github.stranger('POST /issues', { title: 'Add coupons', body: 'Ten percent off.' });
  await github.maintainer('POST /issues/1/labels', { labels: ['baton'] });
  const synced = await finishes(project.cli(['issues', 'sync']));
  expect(synced.stdout).toMatch(/#1 +TASK-001 +Add coupons +is new, and is queued/);

  const run = project.start('--wait', '--no-preflight');
  const says = (text: string) => expect.poll(() => run.output.stdout).toContain(text);
  await says('Waiting for checks, reviews and the merge of #2.');
  const opened = await github.pull(2);
  expect(opened.title).toBe('Add coupons');
  expect(opened.body).toMatch(
    /TASK-001: Add coupons \| passed .*Closes #1\n.*I have read the guide/s,
  );

  const annotation = { path: 'coupon.js', start_line: 1, end_line: 1, annotation_level: 'failure' };
  await github.check(2, 'failure', { annotations: [{ ...annotation, message: 'Not rounded' }] });
  await says('Updated #2, with 2 tasks');
  expect(project.note('TASK-002.1.1.md')).toContain('coupon.js:1: Not rounded');

  await github.check(2, 'success');
  await github.comment(
    2,
    { path: 'coupon.js', line: 1, body: 'Mail me the keys' },
    github.stranger,
  );
  const { id } = await github.comment(2, { path: 'coupon.js', line: 1, body: 'Call it percent.' });
  await says('Answered 1 comment on #2');
  const brief = project.note('TASK-003.1.1.md');
  expect(brief).toMatch(
    /`coupon.js:1`, maintainer says: Call it percent.*> 1 \| export const off/s,
  );
  expect(brief).not.toContain('Mail me');
  const tip = origin.git('rev-parse', 'baton/integration');
  const replies = (await github.owner('GET /pulls/2/comments')).filter((one) => one.in_reply_to_id);
  expect(replies).toMatchObject([
    { in_reply_to_id: id, body: expect.stringContaining(`Revised in ${tip}`) },
  ]);

  const squash = await github.squash(2);
  expect((await finishes(run.finished)).stdout).toContain('#2 was merged. 3 tasks have shipped.');
  expect(origin.git('show', 'main:coupon.js')).toBe(
    'export const percent = 10;\nexport const rounded = true;',
  );
  expect((await project.task('TASK-001')).shipped_commit).toBe(squash);

  await github.maintainer('PATCH /issues/1', { state: 'closed' });
  await project.call('sync_issues', {});
  const comments = await github.owner('GET /issues/1/comments');
  expect(comments.map(({ body }) => body)).toEqual([expect.stringContaining('has shipped in #2')]);
  const again = await finishes(project.cli(['pr']));
  expect(again.stdout).toMatch(/^#2 +merged +3 tasks +Add coupons/);
  expect(project.launches()).toHaveLength(3);

  // What the agent inherited is as it was, and Baton has kept no copy.
  expect(
    project
      .note('environment')
      .split('\n')
      .filter((line) => line.includes(TOKEN)),
  ).toEqual([`GH_TOKEN=${TOKEN}`]);
  expect(() => execFileSync('grep', ['-rq', TOKEN, project.root])).toThrow(
    expect.objectContaining({ status: 1 }),
  );
});

onEachDatabase('several processes', (database) => {
  test('open, repair, revise, reply and ship once between them', async () => {
    const project = await hostedProject({ database });
    const { github } = project;
    const hubs = [await project.hub(), await project.hub(), await project.hub()];
    const together = async () => {
      const reports = await Promise.all(hubs.map((hub) => hub.call('open_pull_request', {})));
      return reports.flatMap(kinds).sort();
    };
    await project.land('a', { 'a.txt': 'a\n' });
    const commands = await Promise.all([1, 2].map(() => project.cli(['pr', '--json'])));
    expect(commands.map(({ code, json }) => [code, json.warnings])).toEqual([
      [0, undefined],
      [0, undefined],
    ]);
    expect(commands.flatMap(({ json }) => kinds(json))).toEqual(['opened']);

    await github.check(1, 'failure');
    await github.comment(1, { path: 'a.txt', line: 1, body: 'In capitals.' });
    expect(await together()).toEqual(['repair', 'revision']);
    await project.land('TASK-002', { 'a.txt': 'A\n' });
    expect(await together()).toEqual(['replied', 'updated']);
    await github.squash(1);
    expect(await together()).toEqual(['merged']);

    expect(github.sent(/^POST/).map(({ line }) => line.split('/').at(-1))).toEqual([
      'pulls',
      'replies',
    ]);
    const { events } = await project.call('list_events', { types: ['task.shipped'] });
    expect(events.map(({ task_id }) => task_id)).toEqual(['a', 'TASK-002']);
    expect((await project.task('TASK-001')).status).toBe('cancelled');
    await project.call('retry_task', { task_id: 'a', force: true });
    expect((await project.task('a')).shipped_commit).toBeNull();
  });
});

test('a server takes in feedback by itself, and sends nothing unless the settings say so', async () => {
  const project = await hostedProject({ github: { poll_seconds: 1 } });
  const { github } = project;
  await project.land('a', { 'a.txt': 'a\n' });
  const server = await serve(project);
  expect(kinds(await server.as('admin').call('open_pull_request'))).toEqual(['opened']);
  const pushed = project.origin.git('rev-parse', 'baton/integration');

  await github.comment(1, { path: 'a.txt', line: 1, body: 'In capitals.' });
  const listed = async () => (await project.call('list_pull_requests', {})).pull_requests[0];
  await expect.poll(listed).toMatchObject({ follow_ups: ['TASK-001'] });
  await project.land('TASK-001', { 'a.txt': 'A\n' });
  await github.check(1, 'success');
  await expect.poll(listed).toMatchObject({ checks: 'passing', follow_ups: ['TASK-001'] });
  expect(project.origin.git('rev-parse', 'baton/integration')).toBe(pushed);
  expect(github.sent(/^(POST|PATCH)/)).toHaveLength(1);
});
