import { expect, test } from 'vitest';
import { onEachDatabase, POSTGRES } from '../support/project.ts';
import { manyTasks, newBacklog } from '../transfer/backlogs.ts';

const chainOf = (count: number) =>
  manyTasks(count).map((task, index) => ({ ...task, after: index ? [`t${index - 1}`] : [] }));

test('a chain of 100,000 tasks is imported whole, with progress on the way', async () => {
  const backlog = await newBacklog();
  const shares = [];
  const onProgress = ({ done, total }) => total && shares.push(done / total);
  const report = await backlog.load('plan.json', chainOf(100_000), {}, { onProgress });
  expect(report).toMatchObject({ created: 100_000, dependencies: 99_999, lost: 0 });
  expect(shares.length).toBeGreaterThan(20);
  expect(shares).toEqual(shares.toSorted((a, b) => a - b));
  expect((await backlog.call('list_tasks', { ready: true })).total).toBe(1);
}, 600_000);

onEachDatabase('a large import', (database) => {
  test.each(['SIGINT', 'SIGKILL'])('that is ended by %s leaves no task', async (signal) => {
    const backlog = await newBacklog({ database });
    backlog.project.write({ 'plan.json': JSON.stringify(chainOf(20_000)) });
    const { child, output, finished } = backlog.project.startCli(['import', 'plan.json']);
    await expect.poll(() => output.stderr, { timeout: 100_000 }).toContain('Adding tasks');
    child.kill(signal);
    expect((await finished).code).not.toBe(0);
    expect((await backlog.call('create_backup', {})).rows).toBe(0);
  });

  test('moves to the other database, page after page', async () => {
    const here = await newBacklog({ database });
    const there = await newBacklog({ database: database ? undefined : POSTGRES });
    await here.load('plan.json', chainOf(5000));
    const { path, rows } = await here.call('create_backup', {});
    expect(await there.call('restore_backup', { path })).toMatchObject({ rows });
    expect(await there.exported()).toBe(await here.exported());
  });
});
