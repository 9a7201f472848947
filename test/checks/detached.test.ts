import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isRunning } from '../support/processes.ts';
import { newProject, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';

/** A command that leaves a process behind, in a session of its own and with no parent. */
function detachedServer() {
  const pidFile = join(scratchFolder(), 'pid');
  const script = `const server = child_process.spawn("sleep", ["60"], { detached: true, stdio: "ignore" }); server.unref(); fs.writeFileSync("${pidFile}", String(server.pid))`;
  return {
    start: `node -e '${script}'`,
    async pid() {
      await expect.poll(() => existsSync(pidFile) && readFileSync(pidFile, 'utf8')).toMatch(/\d/);
      return Number(readFileSync(pidFile, 'utf8'));
    },
  };
}

test("what an agent or a check detaches is ended, and a process that is not Baton's is not", async () => {
  const [ofAgent, ofCheck] = [detachedServer(), detachedServer()];
  const project = newProject({ settings: { checks: { test: ofCheck.start } } });
  const bystander = spawn('sleep', ['60'], { cwd: project.root, detached: true, stdio: 'ignore' });
  onTestFinished(() => bystander.kill());
  await project.cli(['add', 'Work']);

  const { stdout } = await project.cli(['run', '--exec', `${ofAgent.start}; echo x > work.txt`]);
  expect(stdout).toContain('TASK-001 landed');
  const servers = [await ofAgent.pid(), await ofCheck.pid()];
  await expect.poll(() => servers.filter(isRunning)).toEqual([]);
  expect(isRunning(bystander.pid)).toBe(true);
});

test.runIf(process.platform === 'linux')('it is ended even if Baton is killed', async () => {
  const server = detachedServer();
  const project = newProject({ settings: { checks: { test: `${server.start}; sleep 60` } } });
  const doomed = await project.mcp();
  await queueOf(doomed).add('A');
  await queueOf(doomed).take();
  const lost = refusal(queueOf(doomed).finish('A'));
  const pid = await server.pid();
  expect(isRunning(pid)).toBe(true);

  process.kill(doomed.pid, 'SIGKILL');
  await lost;
  await expect.poll(() => isRunning(pid)).toBe(false);
});
