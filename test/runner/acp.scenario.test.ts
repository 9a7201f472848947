import { expect, test } from 'vitest';
import { scriptedRun } from './scripted-run.ts';
import { ACP_AGENT } from './stand-ins.ts';

test('one that hangs, babbles, quits or is limited ends its own launch, and the run goes on', async () => {
  const names = ['hangs', 'babbles', 'quits', 'limited', 'good', 'mute', 'absent'];
  const commands = { mute: 'echo nonsense; sleep 600', absent: './no-such-agent' };
  const workers = names.map((name) => [name, { acp: commands[name] ?? ACP_AGENT, category: name }]);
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
