import { expect, test } from 'vitest';
import { limitMarkdown } from '../../src/kernel/markdown-limits.ts';
import { newProject, refusal } from '../support/project.ts';
import { queueOf, remoteQueue } from '../support/queue.ts';

const unknown = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_none, index) => [`zz${index}`, 1]));

test('unknown arguments are named, then counted, then refused', async () => {
  const queue = await remoteQueue(newProject());

  const { warnings } = await queue.call('list_tasks', unknown(100));
  const error = await refusal(queue.call('list_tasks', unknown(101)));

  expect([warnings.length, warnings.at(-1)]).toEqual([21, 'So were 80 others.']);
  expect([error.code, error.details]).toEqual(['TOO_LARGE', { limit: 100 }]);
});

test('a scope whose braces stand for too many patterns is refused', async () => {
  const queue = await remoteQueue(newProject());

  const error = await refusal(queue.add('a', { scope: ['{a,b,c,d,e,f,g,h}'.repeat(5)] }));

  expect(error.message).toMatch(/^scope\[0\]: is too large.*1000 patterns/);
});

test('the error for a long cycle shows its ends', async () => {
  const queue = await remoteQueue(newProject());
  await queue.add('t0');
  for (let index = 1; index < 30; index += 1) {
    await queue.add(`t${index}`, { dependencies: [`t${index - 1}`] });
  }

  const error = await refusal(
    queue.call('edit_task', { task_id: 't0', add_dependencies: ['t29'] }),
  );

  expect(error.message).toMatch(/t0 → t29 → .* → \(11 more\) → .* → t1 → t0\./);
  expect(error.details.path).toHaveLength(20);
});

test('no log stops the dashboard, however it is nested or marked up', async () => {
  const logs = [
    '> '.repeat(50_000),
    '- '.repeat(50_000),
    '*a '.repeat(50_000),
    'a\n'.repeat(200_000),
  ];
  const files = logs.map((text, index) => [
    `.agents/sessions/2025-03-04-session-0${index}-x-abc123.md`,
    `# Log\n\n${text}x\n`,
  ]);
  const hub = await newProject({ files: Object.fromEntries(files) }).hub();

  expect(JSON.stringify(await hub.call('get_dashboard', {}))).toContain('session-03');
  expect(JSON.stringify(await hub.call('lint_logs', {}))).toContain('limit of 250,000 characters');
});

test('ordinary Markdown is within the limits, however long', () => {
  const table = `|${'-'.repeat(90)}|\n${'-'.repeat(90)}\n`;
  const text = `${'- **Step**: see [a_b](c)\r\n    > 1. *so*\r\n'.repeat(2000)}\n${table}`;

  expect(limitMarkdown(text)).toBe(text);
});

test('a diff lists a huge file without reading it, and cuts a long one', async () => {
  const project = newProject();
  const queue = queueOf(await project.hub());
  await queue.add('a');
  await queue.take();
  project.write({ 'huge.csv': 'a row\n'.repeat(3_000_000), 'long.csv': 'a row\n'.repeat(20_000) });

  const { files } = await queue.call('get_diff', { task_id: 'a' });

  expect(files.map(({ path, cut, added, patch }) => [path, cut, added, patch.length])).toEqual([
    ['huge.csv', true, 0, 0],
    ['long.csv', true, 20_000, 60_000],
  ]);
});
