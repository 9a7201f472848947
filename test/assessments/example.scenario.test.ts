import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { newProject, PASSED } from '../support/project.ts';
import { DOCUMENTS } from './assessing.ts';

const EXAMPLE = fileURLToPath(new URL('../../examples/assessment', import.meta.url));
const ROLES = ['Architect', 'Security', 'QA', 'DevOps', 'Frontend', 'Backend'];

function filesIn(folder: string) {
  const paths = readdirSync(folder, { recursive: true });
  const files = paths.filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
}

/** The day, the commit and so the checksum differ from run to run. */
function timeless(document: string) {
  return document.replace(/begun on .*/, '').replace(/Checksum \w+/, '');
}

test('six assessors in six processes yield the four documents in examples/', async () => {
  const project = newProject({
    name: 'library',
    files: filesIn(join(EXAMPLE, 'library')),
  });
  const results = filesIn(join(EXAMPLE, 'results'));
  expect((await project.cli(['assess', '--agents', ROLES.join()])).code).toBe(0);

  const workers = await Promise.all(ROLES.map(() => project.mcp()));
  const tasks = await Promise.all(
    workers.map((worker, index) => worker.call('dequeue_task', { worker_id: `w${index}` })),
  );
  expect(await workers[0].call('check_assessment_completion')).toMatchObject({ in_progress: 6 });
  await Promise.all(
    workers.map(async (worker, index) => {
      const { task_id, brief } = tasks[index];
      const [, role] = /as its (\w+)\./.exec(brief);
      const result = JSON.parse(results[`${role.toLowerCase()}.json`]);
      await worker.call('submit_assessment_result', result);
      await worker.call('complete_task', { task_id, verification: PASSED });
    }),
  );

  expect(new Set(workers.map(({ pid }) => pid)).size).toBe(6);
  // (7×1.2 + 4×1.5 + 6×1 + 5×0.8 + 7×0.5 + 8×0.5) ÷ 5.5 = 31.9 ÷ 5.5
  expect(await workers[0].call('get_aggregated_assessment')).toMatchObject({
    aggregated_score: 5.8,
    recommendation: 'REFACTOR',
    completed: 6,
  });
  for (const path of DOCUMENTS) {
    const committed = readFileSync(join(EXAMPLE, path), 'utf8');
    expect(timeless(project.read(path)), path).toBe(timeless(committed));
  }
});
