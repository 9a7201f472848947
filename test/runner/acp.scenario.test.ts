import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { finishes, scriptedRun } from './scripted-run.ts';

const AGENT = `"${process.execPath}" "${fileURLToPath(new URL('acp-agent.mjs', import.meta.url))}"`;

test("an ACP agent is given the task and Baton's server, and its requests follow the policy", async () => {
  const project = await scriptedRun({
    settings: { checks: { test: 'test -e' }, runner: { workers: { own: { acp: AGENT } } } },
    tasks: { good: '' },
  });

  const { stdout } = await finishes(project.cli(['run']));

  const { prompt, answers } = JSON.parse(project.note('turn'));
  const { cwd, mcpServers } = JSON.parse(project.note('session'));
  expect(prompt[0].text).toContain('Do good');
  expect(answers).toEqual(['allow_once', 'allow_once', 'reject_once']);
  expect(mcpServers[0].args.slice(-5)).toEqual(['mcp', '--tools', 'worker', '--root', cwd]);
  expect(mcpServers[0].env).toContainEqual({ name: 'BATON_TASK_ID', value: 'good' });
  expect(stdout).toContain('own was denied git push.');
  expect(project.landedFiles()).toContain('good.txt');
  expect(await project.task('good')).toMatchObject({ notes: 'Added the file.' });
  expect((await project.call('get_cost', { by: 'model' })).groups).toMatchObject([
    { id: 'own', cost_usd: 0.25, input_tokens: 90, output_tokens: 10 },
  ]);
});

test('one that hangs, babbles, quits or is limited ends its own launch, and the run goes on', async () => {
  const names = ['hangs', 'babbles', 'quits', 'limited', 'good', 'mute', 'absent'];
  const commands = { mute: 'echo nonsense; sleep 600', absent: './no-such-agent' };
  const workers = names.map((name) => [name, { acp: commands[name] ?? AGENT, category: name }]);
  const project = await scriptedRun({
    settings: { runner: { workers: Object.fromEntries(workers), timeout_seconds: 12 } },
    tasks: Object.fromEntries(names.map((name) => [name, { script: '', worker_category: name }])),
  });

  const { child, output, finished } = project.startCli(['run']);
  for (const line of [
    /hangs +run 1 failed. The agent timed out/,
    /babbles +run 1 failed.*stopped before it had finished/,
    /quits +run 1 failed.*did not finish its turn/,
    /limited is rate limited \(Slow down. \(429\)\), and is paused/,
    /mute could not start \(it gave no sign of work/,
    /absent could not start .*no-such-agent/,
    /good +landed/,
  ]) {
    await expect.poll(() => output.stdout).toMatch(line);
  }
  child.kill('SIGINT');

  const { code, stderr } = await finished;
  expect({ code, stderr }).toEqual({ code: 130, stderr: '' });
});
