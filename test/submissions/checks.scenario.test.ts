import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';
import { claimedTask } from './claimed.ts';

test.each([
  ['passes', 'sed -i.bak s/BAD/good/ *.txt; rm *.bak'],
  ['fails', '! grep -q BAD *.txt || { echo good > a.txt; exit 1; }'],
])(
  'the edits of a formatter that %s join the work, and are checked again',
  async (_how, format) => {
    const checks = { format, test: '! grep BAD *.txt' };
    const { queue, sh } = await claimedTask({ settings: { checks } });
    sh('echo BAD > a.txt; git add .; git commit -qm Work');

    const { commit, verification } = await queue.finish('A');

    expect(sh(`git show ${commit}:a.txt`)).toBe('good');
    expect(verification.tree).toBe(sh(`git rev-parse ${commit}^{tree}`));
    expect((await queue.call('get_diff', { task_id: 'A' })).commit).toBe(commit);
  },
);

test('a check that breaks a file after it has passed has not judged the result', async () => {
  const checks = { test: '! grep BAD a.txt', generate: 'echo BAD > a.txt' };
  const { queue, sh } = await claimedTask({ settings: { checks } });
  sh('echo good > a.txt');

  expect((await refusal(queue.finish('A'))).code).toBe('VERIFICATION_FAILED');
});

test('a check that makes a tracked file too large to commit has not judged the work', async () => {
  const settings = { checks: { build: 'truncate -s 101M README.md' } };
  const { queue, sh } = await claimedTask({ settings });
  sh('touch a.txt');

  expect(await refusal(queue.finish('A'))).toMatchObject({
    code: 'CANNOT_COMMIT',
    details: { files: ['README.md'] },
  });
});

test('checks that never leave a tracked file alone refuse the work, and say what to do', async () => {
  const settings = { checks: { build: 'echo $$ >> stamp' } };
  const { queue, sh } = await claimedTask({ settings, files: { stamp: '' } });
  sh('touch a.txt');

  expect(await refusal(queue.finish('A'))).toMatchObject({
    code: 'CHECKS_CHANGE_FILES',
    details: { files: ['stamp'], attempts_left: 2 },
  });

  sh('echo stamp > .gitignore; git rm -qf --cached stamp');
  expect((await queue.finish('A')).evidence).toBe('verified');
});

test('what earlier checks left behind is not submitted, unless the agent has made it its own', async () => {
  const test = 'echo $$ > report.xml; test -e kept.txt || echo draft > kept.txt; test -e ok';
  const { queue, sh, diff } = await claimedTask({ settings: { checks: { test } } });
  await queue.call('trigger_validation', {});
  await refusal(queue.finish('A'));
  sh('touch ok; echo edited >> kept.txt');

  const { warnings } = await queue.finish('A');

  expect(await diff()).toEqual(['kept.txt +2 -0', 'ok +0 -0']);
  expect(warnings).toEqual([expect.stringContaining('output of the checks: report.xml')]);
});

onEachDatabase('a task that is edited', (database) => {
  test('tells its worker once, at no cost, if the edit changes what is asked', async () => {
    const { queue } = await claimedTask({ database });
    await queue.call('edit_task', { task_id: 'A', description: 'Do it in blue' });

    expect(await refusal(queue.finish('A'))).toMatchObject({
      code: 'TASK_CHANGED',
      message: expect.stringContaining('Do it in blue'),
      details: { attempts_left: 3 },
    });

    await queue.call('edit_task', { task_id: 'A', description: 'Do it in blue', priority: 'low' });
    expect((await queue.finish('A')).status).toBe('complete');
  });

  test('during its checks is not completed by them', async () => {
    const signal = `${scratchFolder()}/edited`;
    const settings = { checks: { test: `until test -e ${signal}; do sleep 0.05; done` } };
    const { queue, sh } = await claimedTask({ database, settings });
    const finishing = refusal(queue.finish('A'));
    await expect.poll(async () => (await queue.get('A')).status).toBe('verifying');

    await queue.call('edit_task', { task_id: 'A', scope: ['src/**'] });
    sh(`touch ${signal}`);

    expect((await finishing).code).toBe('TASK_CHANGED');
    expect((await queue.finish('A')).evidence).toBe('verified');
  });

  test('twice from one version keeps the first edit, and shows it to the second', async () => {
    const queue = queueOf(await newProject({ database }).hub());
    await queue.add('A');
    const edit = (description) =>
      queue.call('edit_task', { task_id: 'A', description, if_version: 1 });

    expect((await edit('First')).version).toBe(2);

    expect(await refusal(edit('Second'))).toMatchObject({
      code: 'EDIT_CONFLICT',
      details: { version: 2, description: 'First' },
    });
    expect((await queue.get('A')).description).toBe('First');
  });
});

test('a refused "done" leaves a blocked task blocked, for the same reason', async () => {
  const project = newProject({ settings: { checks: { test: 'test -e ok' } } });
  const queue = queueOf(await project.hub());
  await queue.add('A');
  await queue.set('A', 'blocked', { error: { message: 'Legal says wait' } });

  expect((await refusal(queue.call('mark_done', { task_id: 'A' }))).details.status).toBe('blocked');

  expect(await queue.get('A')).toMatchObject({
    status: 'blocked',
    error: { message: 'Legal says wait' },
  });
  project.write({ ok: '' });
  expect((await queue.call('mark_done', { task_id: 'A' })).status).toBe('complete');
});
