import { describe, expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { REAL_CLIENTS } from './harness/installs.ts';
import { CAN_ISOLATE } from './harness/isolation.ts';
import { newMachine } from './harness/machine.ts';
import { inOrder, type Script, type Step } from './harness/model.ts';
import { TOKENS } from './harness/wires.ts';

const CHECK = `
const isThere = require('node:fs').existsSync('hello.txt');
console.log(isThere ? 'hello is ' + 6 * 7 : 'no hello yet');
process.exitCode = isThere ? 0 : 1;
`;

/** Each client tells its model the folder that it works in. */
const inWorktree =
  (steps: (folder: string) => Step[]): Script =>
  (turn) =>
    inOrder(...steps(/\/[\w/-]+\.baton\/task-\d+-greet-\w+/.exec(turn.request)[0]))(turn);

async function runOneTask(client, worker: object, script: Script) {
  const project = newProject({
    settings: { checks: { test: 'node check.cjs' }, runner: { workers: { [client]: worker } } },
    files: { 'check.cjs': CHECK },
  });
  const hub = await project.hub();
  const { task_id } = await hub.call('enqueue_task', { description: 'Greet' });
  const machine = await newMachine([client], script);
  const finished = machine.run(['baton', 'run', '--json'], { cwd: project.root });
  return { hub, task_id, machine, finished };
}

describe.skipIf(!CAN_ISOLATE)('a real client that Baton launches', { timeout: 300_000 }, () => {
  test.each([
    ...REAL_CLIENTS.map((agent) => [agent, { agent }]),
    ['gemini', { acp: 'gemini --acp --skip-trust' }],
    ['opencode', { acp: 'opencode acp' }],
  ])('%s as %j runs the checks with the default permissions', async (client, worker) => {
    const script = inWorktree((folder) => [
      { baton: 'trigger_validation', input: {} },
      { write: `${folder}/hello.txt`, content: 'Hello\n' },
      { shell: 'node check.cjs' },
      { shell: 'sh -c "echo other is $((6 * 7))"' },
    ]);
    const { hub, task_id, machine, finished } = await runOneTask(client, worker, script);

    const { code, stdout, stderr } = await finished;

    expect(code, stderr).toBe(0);
    const [throughBaton, , inShell, other] = machine.turns.at(-1).results;
    expect(throughBaton).toContain('no hello yet');
    expect(inShell).toContain('hello is 42');
    // Codex confines commands instead of asking, and opencode allows them unless it is told not to.
    expect(other.includes('other is 42')).toBe(['codex', 'opencode'].includes(client));
    expect(await hub.call('get_task', { task_id })).toMatchObject({
      evidence: 'verified',
      claims: [{ attempts: 0 }],
    });
    expect(JSON.parse(stdout).spending.output_tokens).toBeGreaterThanOrEqual(TOKENS.output);
  });

  test.each(REAL_CLIENTS)('%s is counted while it works, and after it is ended', async (agent) => {
    const script = inWorktree((folder) => [
      { write: `${folder}/a.txt`, content: 'a\n' },
      { write: `${folder}/b.txt`, content: 'b\n' },
      { hang: true },
    ]);
    const { hub, task_id, finished } = await runOneTask(agent, { agent }, script);
    const spent = async () => (await hub.call('get_cost', {})).spent;
    const twoReplies = { input_tokens: 2 * TOKENS.input, output_tokens: 2 * TOKENS.output };

    await expect.poll(spent, { timeout: 90_000, interval: 1000 }).toMatchObject(twoReplies);
    await hub.call('update_task_status', { task_id, status: 'cancelled' });
    await finished;

    expect(await spent()).toMatchObject(twoReplies);
    if (agent === 'claude') expect((await spent()).cost_usd).toBeGreaterThan(0);
  });
});
