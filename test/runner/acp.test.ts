import { expect, test } from 'vitest';
import { finishes, scriptedRun } from './scripted-run.ts';
import { ACP_AGENT } from './stand-ins.ts';

test("an ACP agent is given the task and Baton's server, and its requests follow the policy", async () => {
  const project = await scriptedRun({
    settings: { checks: { test: 'test -e' }, runner: { workers: { own: { acp: ACP_AGENT } } } },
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
