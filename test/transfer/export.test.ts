import fc from 'fast-check';
import { expect, test } from 'vitest';
import { onEachDatabase } from '../support/project.ts';
import { newBacklog, outline, sampleText } from './backlogs.ts';

const FORMATS = ['yaml', 'json', 'csv', 'markdown'];

const PIECES = [...'"\',;|\\#*_`<>[]()&=@-:~é日😀 ', 'word', '007', 'null', '- [ ] ', '(id: x)'];
const words = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 })
  .map((pieces) => pieces.join('').replace(/ +/g, ' ').trim() || 'word');

const awkwardTasks = fc
  .sample(
    fc.record({
      title: words,
      description: fc.array(words, { minLength: 1, maxLength: 3 }).map((lines) => lines.join('\n')),
      labels: fc.uniqueArray(words, { maxLength: 2 }),
      status: fc.constantFrom('queued', 'complete', 'cancelled', 'deferred', 'blocked'),
      priority: fc.constantFrom('critical', 'high', 'medium', 'low'),
    }),
    { seed: 7, numRuns: 300 },
  )
  .map((task, index) => ({ ...task, id: `t${index}`, after: index ? [`t${index - 1}`] : [] }));

test.each(FORMATS)('awkward text comes back from %s as it was', async (format) => {
  const [here, there] = [await newBacklog(), await newBacklog()];
  await here.load('plan.json', { title: 'Awkward', tasks: awkwardTasks });
  const report = await there.load('export', await here.exported(format));
  expect(report.lost).toBe(0);
  const withoutReasons = (tasks) => tasks.map(({ reason, ...task }) => task);
  expect(withoutReasons(await there.tasks())).toEqual(withoutReasons(await here.tasks()));
});

onEachDatabase('an export', (database) => {
  test('that is edited and imported updates the tasks that it came from', async () => {
    const backlog = await newBacklog({ database });
    await backlog.load('plan.yaml', sampleText('plan.yaml'));
    await backlog.add('own', { title: 'Version 0', dependencies: ['order'] });
    for (const [index, format] of FORMATS.entries()) {
      const text = await backlog.exported(format);
      const edited = text.replace(`Version ${index}`, `Version ${index + 1}`);
      const report = await backlog.load(`export-${format}`, edited);
      expect(report, format).toMatchObject({ created: 0, updated: 1, unchanged: 4, lost: 0 });
    }
    expect((await backlog.get('own')).title).toBe('Version 4');
  });

  test('of unfinished tasks leaves out links to finished ones', async () => {
    const backlog = await newBacklog({ database });
    await backlog.load('plan.yaml', sampleText('plan.yaml'));
    const tasks = await backlog.tasks({ status: ['queued'] });
    expect(tasks.map(outline)).toEqual(['order queued high', 'total queued parent:order']);
  });
});

test('no file can vouch for work', async () => {
  const backlog = await newBacklog();
  await backlog.load('plan.json', [{ id: 'a', title: 'A', status: 'done', evidence: 'verified' }]);
  expect((await backlog.get('a')).evidence).toBe('none');
});

test('a CSV file opens in a spreadsheet as text, in the right encoding', async () => {
  const { project, add } = await newBacklog();
  await add('a', { title: '=SUM(A1) €' });
  expect((await project.cli(['export', '--output', 'tasks.csv'])).code).toBe(0);
  expect(project.read('tasks.csv')).toMatch(/^\ufeffid,title,.*\na,'=SUM\(A1\) €,/);
  const mistyped = await project.cli(['export', '--format', 'markdwon']);
  expect(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining('"markdown"?') });
});
