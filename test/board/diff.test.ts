import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

async function completed(files: Record<string, string>) {
  const project = newProject({ settings: { proof: { tests: ['qa/**'] } } });
  const queue = queueOf(await project.hub());
  await queue.add('a');
  await queue.take();
  project.write(files);
  await queue.finish('a');
  return (fields = {}) => queue.call('get_diff', { task_id: 'a', ...fields });
}

test('a diff tells tests, their harness and docs from code', async () => {
  const kinds = { Makefile: 'harness', 'README.md': 'docs', 'qa/a.js': 'test', 'src/a.js': 'code' };
  const diff = await completed(Object.fromEntries(Object.keys(kinds).map((path) => [path, 'a\n'])));

  const { files } = await diff();
  expect(Object.fromEntries(files.map(({ path, kind }) => [path, kind]))).toEqual(kinds);
});

test('a long patch is cut among others, and whole when it is asked for alone', async () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `export const line${index} = ${index};`);
  const diff = await completed({ 'long.js': `${lines.join('\n')}\n`, 'short.js': 'a\n' });

  expect((await diff()).files).toMatchObject([{ added: 5000, cut: true }, { cut: false }]);
  const { files } = await diff({ path: 'long.js' });
  expect(files).toMatchObject([{ path: 'long.js', cut: false }]);
  expect(files[0].patch.split('\n').slice(1)).toEqual(lines.map((line) => `+${line}`));
});
