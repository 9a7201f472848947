import { expect, test } from 'vitest';
import { finishes, scriptedRun } from '../runner/scripted-run.ts';

test('a check that was broken before the run is mended once, at no cost to the tasks', async () => {
  const project = await scriptedRun({
    settings: { checks: { test: 'test -e mended.txt' } },
    tasks: { a: 'touch a.txt', b: 'touch b.txt', c: 'touch c.txt' },
    other: 'touch mended.txt',
  });

  const { stdout } = await finishes(project.run('--workers', '3'));

  expect(stdout).toContain("fails its checks before any task's change");
  expect(project.landedFiles()).toEqual(expect.arrayContaining(['a.txt', 'b.txt', 'c.txt']));
  expect(project.launches().filter((line) => !/^[abc] /.test(line))).toHaveLength(1);
});

test('work that passes only thanks to an ignored file does not land', async () => {
  const project = await scriptedRun({
    files: { '.gitignore': 'lib/\n' },
    settings: { checks: { test: '[ ! -e main.sh ] || sh main.sh' } },
    tasks: { a: 'mkdir lib; touch lib/part.sh; echo ". ./lib/part.sh" > main.sh' },
    other: 'touch part.sh; echo ". ./part.sh" > main.sh',
  });

  const { stdout } = await finishes(project.run());

  expect(stdout).toContain('a fails when merged');
  expect(project.landed('main.sh')).toBe('. ./part.sh');
});

test('repairs that never make the work land end with a person', async () => {
  const project = await scriptedRun({
    files: { '.gitignore': 'ignored\n' },
    settings: { checks: { test: '[ ! -e a.txt ] || [ -e ignored ]' } },
    tasks: { a: 'touch a.txt ignored' },
    other: 'touch ignored $BATON_TASK_ID.txt',
  });

  const { code, json } = await project.run('--json');

  expect([code, project.landings(), project.launches().length]).toEqual([1, '', 3]);
  expect(json.decisions).toMatchObject([{ summary: expect.stringContaining('repeated repairs') }]);
});
