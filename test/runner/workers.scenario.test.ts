import { expect, test } from 'vitest';
import { finishes, scriptedRun, WITH_SIGNALS } from './scripted-run.ts';
import { says, withStandIns } from './stand-ins.ts';

const CLAUDE = `touch "$BATON_TASK_ID.txt"; ${says({
  type: 'result',
  result: 'Added the file.',
  total_cost_usd: 0.6,
  usage: { input_tokens: 900, cache_read_input_tokens: 100, output_tokens: 50 },
})}`;

test("a client keeps its permission system, and its cost counts towards the run's budget", async () => {
  const project = await scriptedRun({ tasks: { a: '', b: '', c: '' } });
  const standIns = withStandIns({ claude: CLAUDE });

  const args = ['run', '--agent', 'claude', '--budget', '1', '--json'];
  const { code, json } = await project.cli(args, standIns);

  expect(code).toBe(1);
  expect(json.spending).toMatchObject({ cost_usd: 1.2, input_tokens: 2000, output_tokens: 100 });
  expect(json.remaining.tasks).toMatchObject([
    { task_id: 'c', reason: 'was not started: the budget is spent' },
  ]);
  expect(project.note('claude.args')).toContain('--permission-mode acceptEdits');
  expect(project.note('claude.input')).toContain('b: Do b');
  expect(await project.task('a')).toMatchObject({ notes: 'Added the file.' });
  const ownReport = project.call('report_usage', { task_id: 'a', cost_usd: 0 });
  await expect(ownReport).rejects.toMatchObject({ code: 'ALREADY_MEASURED' });
  expect((await project.call('get_cost', {})).spent).toMatchObject({ sources: ['runner'] });

  await finishes(project.cli(['run', '--agent', 'claude', '--skip-permissions'], standIns));
  expect(project.note('claude.args')).toContain('--permission-mode bypassPermissions');
});

test("the workspace's budget stops launches too", async () => {
  const settings = { cost: { budget_tokens: 1000 } };
  const project = await scriptedRun({ settings, tasks: { a: '', b: '' } });

  const { stdout } = await project.cli(
    ['run', '--agent', 'claude'],
    withStandIns({ claude: CLAUDE }),
  );

  expect(stdout).toContain('No more agents are launched');
  expect(project.landings()).toBe('a: Do a');
});

test('one vendor works on while another is rate limited and a third is not installed', async () => {
  const codex = says({ type: 'turn.failed', error: { message: 'You have hit your usage limit.' } });
  const project = await scriptedRun({ tasks: { a: '', b: '', c: '' } });

  const args = ['run', '--agent', 'codex,gemini,claude'];
  const { stdout } = await finishes(project.cli(args, withStandIns({ codex, claude: CLAUDE })));

  expect(stdout).toMatch(/codex is rate limited .* paused for 1m/);
  expect(stdout).toMatch(/gemini could not start .*not found/);
  const { tasks } = await project.call('list_tasks', {});
  expect(tasks.map(({ retry_count }) => retry_count)).toEqual([0, 0, 0]);
});

test('named workers take only what suits them, and --dry-run shows that and makes nothing', async () => {
  const exec = 'sh "$NOTES/agent.sh"';
  const workers = {
    builder: { exec },
    tester: { exec, category: 'validation', capabilities: ['browser'] },
  };
  const script = 'touch $BATON_TASK_ID.txt';
  const project = await scriptedRun({
    settings: { runner: { workers } },
    tasks: {
      build: script,
      click: {
        script,
        dependencies: ['build'],
        worker_category: 'validation',
        capabilities: ['browser'],
      },
      train: { script, capabilities: ['gpu'] },
    },
  });

  const preview = await project.cli(['run', '--dry-run']);
  expect(preview.stdout).toMatch(
    /Wave 1\s+build.*\s+train.*needs a worker with.*gpu\s+Wave 2\s+click/,
  );
  expect(project.git('branch', '--list', 'baton/*')).toBe('');
  expect(project.exists('../project.baton')).toBe(false);

  const { code, stdout } = await project.cli(['run']);
  expect(code).toBe(1);
  expect(project.launches()).toEqual(['build builder 1.1', 'click tester 1.1']);
  expect(stdout).toMatch(/train\s+queued.*gpu/);
});

test('a task of a category that no worker has is run once the advised line is added', async () => {
  const project = await scriptedRun({
    tasks: { a: { script: 'touch a.txt', worker_category: 'generation' } },
  });

  const { code, stdout } = await project.run();
  const line = /Add `(.*)` under runner.workers/.exec(stdout)?.[1];
  project.write({ 'baton.yaml': `runner:\n  workers:\n    ${line}\n` });
  project.git('add', 'baton.yaml');
  project.git('commit', '--message', 'Add a worker');
  await finishes(project.cli(['run']));

  expect(code).toBe(1);
  expect(project.launches()).toEqual(['a specialist 1.1']);
});

test("a run that waits for files which another branch's run holds goes on when they are free", async () => {
  const inLanding = `${WITH_SIGNALS} case $PWD in */first-*) ;; *) [ ! -e first.txt ] || await second ;; esac`;
  const project = await scriptedRun({
    settings: { worktrees: { setup: inLanding }, checks: { test: 'true' } },
    other: 'signal $BATON_TASK_ID; await go; touch $BATON_TASK_ID.txt',
  });
  for (const task_id of ['first', 'second']) {
    const { plan_id } = await project.call('create_plan', { title: task_id });
    await project.call('enqueue_task', { task_id, description: 'Edit', plan_id, scope: ['*.txt'] });
  }
  const start = (name: string) => project.start('--plan', name, '--into', `feature/${name}`);

  const first = start('first');
  await project.signalled('first');
  const second = start('second');
  await expect
    .poll(() => second.output.stdout)
    .toContain('Waiting for tasks that other agents hold');
  project.signal('go');

  await finishes(second.finished);
  await finishes(first.finished);
});

test('--plan leaves the tasks of other plans alone', async () => {
  const project = await scriptedRun({ tasks: { outside: '' }, other: 'touch inside.txt' });
  const { plan_id } = await project.call('create_plan', { title: 'Checkout' });
  await project.call('enqueue_task', { task_id: 'inside', description: 'Inside', plan_id });

  await finishes(project.run('--plan', 'Checkout'));

  expect(project.launches()).toEqual(['inside exec-1 1.1']);
});

test('a wrong call names its cause and starts nothing', async () => {
  const project = await scriptedRun({ tasks: { a: 'touch a.txt' } });
  const cases = [
    [[], 2, 'Say who does the work'],
    [['--agent', 'hal'], 2, 'must be one of claude, codex'],
    [['--exec', 'true', '--workers', '0'], 2, '--workers:'],
    [['--exec', 'true', '--into', 'a..b'], 2, '--into:'],
    [['--exec', 'true', '--remote', 'origin'], 2, 'no remote "origin"'],
    [['--exec', 'true', '--into', 'main'], 1, 'main is checked out'],
  ];

  for (const [args, expected, cause] of cases) {
    const { code, stderr } = await project.cli(['run', ...args], withStandIns({}));
    expect([code, stderr]).toEqual([expected, expect.stringMatching(cause)]);
  }
  expect(project.git('branch', '--format=%(refname:short)')).toBe('main');
});
