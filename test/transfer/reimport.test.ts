import { expect, test } from 'vitest';
import { onEachDatabase } from '../support/project.ts';
import { findingsOf, newBacklog, outline } from './backlogs.ts';

const plan = (...tasks) => ({
  title: 'Shop',
  tasks: tasks.map((task) => ({ title: `Do ${task.id}`, ...task })),
});

onEachDatabase('a second import', (database) => {
  test('brings what changed in the source: text, links, statuses and new tasks', async () => {
    const backlog = await newBacklog({ database });
    await backlog.load('plan.json', plan({ id: 'a' }, { id: 'b', after: ['a'] }, { id: 'c' }));
    const report = await backlog.load(
      'plan.json',
      plan(
        { id: 'a', after: ['b'], priority: 'high' },
        { id: 'b', title: 'Renamed', after: ['c'] },
        { id: 'c', status: 'done' },
        { id: 'd', parent: 'a' },
      ),
    );
    expect(report).toMatchObject({ created: 1, updated: 3, findings: [] });
    expect((await backlog.tasks()).map(outline)).toEqual([
      'a queued high after:b',
      'b queued after:c',
      'c complete',
      'd queued parent:a',
    ]);
    expect((await backlog.take()).title).toBe('Renamed');
  });

  test('undoes nothing that was done in Baton', async () => {
    const backlog = await newBacklog({ database });
    await backlog.load('plan.json', plan({ id: 'a' }, { id: 'b' }, { id: 'c' }, { id: 'd' }));
    await backlog.finish((await backlog.take()).task_id);
    const held = await backlog.take();
    await backlog.call('edit_task', { task_id: 'c', title: 'Ours', priority: 'low' });

    const report = await backlog.load(
      'plan.json',
      plan({ id: 'a' }, { id: 'b', status: 'cancelled' }, { id: 'c', title: 'Theirs' }),
    );
    expect(new Set(findingsOf(report))).toEqual(new Set(['KEPT b', 'KEPT c', 'ABSENT d']));
    expect(report.lost).toBe(0);
    expect(await backlog.get('a')).toMatchObject({ status: 'complete', evidence: 'reported' });
    expect(await backlog.get('c')).toMatchObject({ title: 'Ours', priority: 'low' });
    expect((await backlog.get('d')).status).toBe('queued');
    expect((await backlog.finish('b', { claim_id: held.claim_id })).status).toBe('complete');
  });

  test('gives up a link that would close a cycle with one made in Baton', async () => {
    const backlog = await newBacklog({ database });
    await backlog.load('plan.json', plan({ id: 'a' }, { id: 'b' }));
    await backlog.call('edit_task', { task_id: 'a', dependencies: ['b'] });
    const report = await backlog.load('plan.json', plan({ id: 'a' }, { id: 'b', after: ['a'] }));
    expect(findingsOf(report)).toEqual(['CYCLE b']);
    expect((await backlog.tasks()).map(outline)).toEqual(['a queued after:b', 'b queued']);
  });

  test('at the same moment as the first makes each task once', async () => {
    const backlog = await newBacklog({ database });
    const other = await backlog.project.hub();
    await Promise.all([
      backlog.load('plan.json', plan({ id: 'a' }, { id: 'b' })),
      other.call('import_plan', { path: 'plan.json' }),
    ]);
    expect(await backlog.tasks()).toHaveLength(2);
  });
});

test('a file is known again after a move, and another with the same ids is not', async () => {
  const backlog = await newBacklog();
  const content = 'id,title\n1,Paint\n2,Sand\n';
  await backlog.load('a.csv', content);
  expect(await backlog.load('moved/b.csv', content)).toMatchObject({ unchanged: 2 });
  expect(await backlog.call('import_plan', { content })).toMatchObject({ unchanged: 2 });
  expect(await backlog.load('c.csv', 'id,title\n1,Cook\n2,Eat\n')).toMatchObject({ created: 2 });
});

test('a checklist without ids can be reordered and ticked', async () => {
  const backlog = await newBacklog();
  await backlog.load('TODO.md', '- [ ] 塗る\n- [ ] 磨く\n');
  const report = await backlog.load('TODO.md', '- [ ] 洗う\n- [x] 磨く\n- [ ] 塗る\n');
  expect(report).toMatchObject({ created: 1, updated: 1, unchanged: 1 });
  expect(await backlog.tasks({ status: ['complete'] })).toMatchObject([{ title: '磨く' }]);
});
