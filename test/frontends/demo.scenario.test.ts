import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startCli } from '../support/processes.ts';
import { scratchFolder } from '../support/repository.ts';

test('the demo catches a crash and a false "done", finishes its plan, and serves it', async () => {
  const folder = scratchFolder();
  const database = `${folder}/of-the-user.db`;
  const demo = startCli(['demo', '--serve'], { cwd: folder, env: { BATON_DB: database } });
  const isOver = () => demo.output.stdout.includes('#token=') || demo.child.exitCode !== null;
  await expect.poll(isOver, { timeout: 100_000 }).toBe(true);

  const { stdout, stderr } = demo.output;
  expect(stderr).toBe('');
  expect(stdout).toContain('scripted');
  expect(stdout).toMatch(/worker-2 +is killed half-way[\s\S]*takes back TASK-002, and saves its/);
  expect(stdout).toMatch(/refuses TASK-001\. Checks failed[\s\S]*TASK-001 is complete \(verified/);
  expect(stdout).toMatch(
    /so I deleted it[\s\S]*flags TASK-003\..*test\/words\.test\.js[\s\S]*TASK-003 is complete/,
  );
  expect(stdout).toMatch(/asks a person:[\s\S]*answers: alphabetical/);
  expect(stdout).toMatch(/The brief that worker-\d got[\s\S]*git merge refs\/baton\/work/);
  expect(stdout).toMatch(/The incident report[\s\S]*lease ran out/);
  expect(stdout).toMatch(/hand +3/);
  expect(stdout).toContain('5 of 5 tasks complete (5 verified)');

  const [, address, token] = /(http:\S+?)\/?#token=(\S+)/.exec(stdout);
  const response = await fetch(`${address}/api/get_status`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: '{}',
  });
  expect(await response.json()).toMatchObject({ decisions_total: 2 });

  demo.child.kill('SIGINT');
  expect((await demo.finished).code).toBe(0);
  expect(existsSync(database)).toBe(false);
});
