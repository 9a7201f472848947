import { expect, test } from 'vitest';
import { DAY } from '../../src/kernel/clock.ts';
import { manualClock, newProject, onEachDatabase } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

onEachDatabase('the refs of finished tasks', (database) => {
  test('become one after 14 days, and git collects none of their work', async () => {
    const project = newProject({ database });
    const clock = manualClock();
    const queue = queueOf(await project.hub({ clock: clock.now }));
    const workOn = async (id: string, end: (id: string) => Promise<unknown>) => {
      await queue.add(id);
      await queue.take('worker', { task_id: id });
      project.write({ [`${id}.txt`]: `${id}\n` });
      await end(id);
      project.git('clean', '--force');
    };
    const refsAfter = async (days: number) => {
      clock.advance(days * DAY);
      await queue.call('clean_worktrees', {});
      return project
        .git('for-each-ref', '--format=%(refname)', 'refs/baton')
        .match(/work|archive/g);
    };
    await workOn('open', queue.fail);
    await workOn('first', queue.finish);
    expect(await refsAfter(13)).toEqual(['work', 'work']);
    await workOn('second', queue.finish);

    expect(await refsAfter(2)).toEqual(['archive', 'work', 'work']);
    expect(await refsAfter(13)).toEqual(['archive', 'work']);

    project.git('gc', '--quiet', '--prune=now');
    for (const task_id of ['open', 'first', 'second']) {
      const { files } = await queue.call('get_diff', { task_id });
      expect(files).toMatchObject([{ patch: expect.stringContaining(`+${task_id}`) }]);
    }
    expect(JSON.stringify(await queue.call('list_attempts', { task_id: 'first' }))).toContain(
      '"ref":null',
    );
    const { landings } = await queue.call('land_work', { task_ids: ['first'] });
    expect(landings).toMatchObject([{ outcome: 'landed' }]);
  });
});
