import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning } from '../support/processes.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { scratchFolder } from '../support/repository.ts';

/** A check with a grandchild, which runs until the test gives it an exit code. */
function heldCheck() {
  const folder = scratchFolder();
  const [pidFile, verdict] = [join(folder, 'pid'), join(folder, 'verdict')];
  return {
    run: `sleep 600 & echo $! > '${pidFile}'; until test -s '${verdict}'; do sleep 0.05; done; exit $(cat '${verdict}')`,
    exitWith: (code) => writeFileSync(verdict, String(code)),
    async grandchild() {
      await expect.poll(() => existsSync(pidFile) && readFileSync(pidFile, 'utf8')).toMatch(/\d/);
      return Number(readFileSync(pidFile, 'utf8'));
    },
  };
}

onEachDatabase('slow checks', (database) => {
  test('the call answers "verifying", and a repeat collects the verdict once', async () => {
    const check = heldCheck();
    const project = newProject({ database, settings: { checks: { test: check.run } } });
    const hasty = queueOf(await project.hub({ patienceSeconds: 0.05 }));
    const patient = queueOf(await project.hub());
    await hasty.add('A');
    const { claim_id } = await hasty.take();

    expect(await hasty.finish('A')).toMatchObject({ status: 'verifying', evidence: null });
    expect((await hasty.finish('A')).status).toBe('verifying');
    check.exitWith(1);
    await expect.poll(async () => (await patient.get('A')).attempts).toBe(1);
    expect((await refusal(hasty.finish('A'))).details.attempts_left).toBe(2);

    check.exitWith(0);
    expect((await patient.finish('A', { claim_id })).evidence).toBe('verified');
    expect(await hasty.finish('A')).toMatchObject({ status: 'complete', evidence: 'verified' });
  });

  test('a hub that is killed in mid-check takes its checks along, and costs no attempt', async () => {
    const check = heldCheck();
    const project = newProject({ database, settings: { checks: { test: check.run } } });
    const doomed = await project.mcp();
    await queueOf(doomed).add('A');
    await queueOf(doomed).take('x');
    const lost = refusal(queueOf(doomed).finish('A'));
    const grandchild = await check.grandchild();

    process.kill(doomed.pid, 'SIGKILL');
    await lost;
    await expect.poll(() => isRunning(grandchild)).toBe(false);

    check.exitWith(0);
    const successor = queueOf(await project.hub());
    expect((await successor.finish('A', { worker_id: 'x' })).evidence).toBe('verified');
    expect(await successor.get('A')).toMatchObject({ attempts: 0, retry_count: 0 });
  });

  test('a task that is cancelled during its checks does not complete', async () => {
    const check = heldCheck();
    const project = newProject({ database, settings: { checks: { test: check.run } } });
    const [worker, person] = [
      queueOf(await project.hub()),
      queueOf(await project.hub({ remote: true })),
    ];
    await worker.add('A');
    await worker.take();
    const completion = refusal(worker.finish('A'));
    await check.grandchild();

    await person.set('A', 'cancelled');
    check.exitWith(0);
    expect((await completion).code).toBe('CLAIM_LOST');
    expect((await person.get('A')).status).toBe('cancelled');
  });
});

test('a slow validation is collected by a repeat as well', async () => {
  const check = heldCheck();
  const hub = await newProject({ settings: { checks: { test: check.run } } }).hub({
    patienceSeconds: 0.05,
  });
  const validate = async () => (await hub.call('trigger_validation', {})).status;
  expect(await validate()).toBe('verifying');
  check.exitWith(0);
  await expect.poll(validate).toBe('passed');
  expect((await hub.call('list_events', { types: ['checks.finished'] })).total).toBe(1);
});

test('a hung check is ended with all its processes, even if it ignores SIGTERM', async () => {
  const check = heldCheck();
  const checks = { test: { run: `trap '' TERM; ${check.run}`, timeout_seconds: 1 } };
  const queue = queueOf(await newProject({ settings: { checks } }).hub());
  await queue.add('A');
  await queue.take();

  expect((await refusal(queue.finish('A'))).message).toContain('test timed out');
  const grandchild = await check.grandchild();
  await expect.poll(() => isRunning(grandchild)).toBe(false);
});

test('a client that leaves during the checks stops them, and hands the task back', async () => {
  const check = heldCheck();
  const project = newProject({ settings: { checks: { test: check.run } } });
  const queue = queueOf(await project.hub({ renewClaims: true, patienceSeconds: 0.05 }));
  await queue.add('A');
  await queue.take();
  await queue.finish('A');
  const grandchild = await check.grandchild();

  await queue.close();
  await expect.poll(() => isRunning(grandchild)).toBe(false);
  expect(await queueOf(await project.hub()).get('A')).toMatchObject({
    status: 'queued',
    attempts: 0,
    retry_count: 0,
  });
});

test('of a noisy check, only the clean end reaches the agent', async () => {
  const noise = `cat; yes 'noise' | head -c 20000000; printf '\\0\\033[31mthe real error\\033[0m\\n'; exit 1`;
  const agent = await newProject({ settings: { checks: { test: noise } } }).mcp();
  await queueOf(agent).add('A');
  await queueOf(agent).take();

  const { content } = await agent.client.callTool({
    name: 'complete_task',
    arguments: { task_id: 'A' },
  });
  expect(content[0].text.length).toBeLessThan(10_000);
  expect(JSON.parse(content[0].text).error.output).toMatch(/noise\n\w*the real error$/);
});
