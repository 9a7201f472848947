import { expect, test } from 'vitest';
import { isRunning } from '../support/processes.ts';
import { onEachDatabase, refusal } from '../support/project.ts';
import { checkout } from '../support/repository.ts';
import { finishes, scriptedRun, WITH_SIGNALS } from './scripted-run.ts';

const QUESTION = {
  summary: 'Which colour?',
  options: [
    { option: 'red', description: 'Paint it red', recommendation: true },
    { option: 'blue', description: 'Paint it blue' },
  ],
  deadline: '2999-01-01T00:00:00Z',
  auto_resolution: { enabled: false },
};

/** The agent waits while the test plays its part, through a door that is opened in its worktree. */
const PUPPET = 'signal worktree "$PWD"; await finished';

onEachDatabase("an MCP server in a runner's worktree", (database) => {
  test('is given that task alone, and each attempt is checked and counted once', async () => {
    const check = `${WITH_SIGNALS} echo ran >> "$NOTES/checks"; grep -q good a.txt`;
    const project = await scriptedRun({
      database,
      settings: { checks: { test: check } },
      tasks: { a: `signal $BATON_ATTEMPT "$PWD"; await after-$BATON_ATTEMPT` },
    });
    const run = project.start('--no-preflight');
    const worktree = checkout(await project.signalled('1'));
    await project.call('enqueue_task', { description: 'Other', worker_category: 'planning' });
    const mcp = await project.mcp({ cwd: worktree.root, env: { NOTES: project.notes } });

    expect(await mcp.call('dequeue_task', { worker_id: 'me' })).toMatchObject({ task_id: 'a' });
    worktree.write({ 'a.txt': 'bad' });
    const refused = await refusal(mcp.call('complete_task', { task_id: 'a', worker_id: 'me' }));
    expect(refused.details.attempts_left).toBe(2);
    project.signal('after-1');
    await project.signalled('2');
    expect(await project.task('a')).toMatchObject({ attempts: 1 });

    worktree.write({ 'a.txt': 'good' });
    await mcp.call('complete_task', { task_id: 'a', worker_id: 'me' });
    const next = await mcp.call('dequeue_task', { worker_id: 'me', worker_category: 'planning' });
    expect(next).toMatchObject({ task_id: null, reason: expect.stringContaining('Stop now') });
    project.signal('after-2');
    await run.finished;

    expect(project.landed('a.txt')).toBe('good');
    // Once for each attempt, and once more in Baton's own checkout as the work lands.
    expect(project.note('checks')).toBe('ran\nran\nran\n');
  });
});

test('a question blocks the task, the run says so and exits, and --wait takes the answer', async () => {
  const script = `grep -q 'Paint it blue' "$BATON_BRIEF_FILE" && mv draft.txt blue.txt && exit
    touch draft.txt; ${PUPPET}`;
  const project = await scriptedRun({ tasks: { a: script } });
  const first = project.start();
  const agent = await project.mcp({ cwd: await project.signalled('worktree') });
  const { escalation_id } = await agent.call('create_escalation', { ...QUESTION, task_id: 'a' });
  project.signal('finished');

  const { code, stdout } = await first.finished;
  expect(code).toBe(1);
  expect(stdout).toMatch(/Waiting for you\s+ESC-001\s+Which colour\?/);
  expect(await project.task('a')).toMatchObject({ status: 'blocked', retry_count: 0 });

  const second = project.start('--wait');
  await expect.poll(() => second.output.stdout).toContain('Only decisions remain');
  await project.cli(['answer', escalation_id, 'blue']);
  await finishes(second.finished);
  expect(project.landedFiles()).toContain('blue.txt');
});

test('a command may complete its task itself, and its notes reach the log that lands', async () => {
  const script = 'touch a.txt; baton done "$BATON_TASK_ID" --notes "Mind the gap."';
  const project = await scriptedRun({
    settings: { checks: { test: 'true' } },
    tasks: { a: script },
  });

  await finishes(project.run());

  const [log] = project.landedFiles();
  expect(log).toMatch(/^\.agents\/sessions\/.*do-a/);
  expect(project.landed(log)).toMatch(/Protocol Compliance: PASS[\s\S]*Mind the gap\./);
  expect((await project.task('a')).claims).toHaveLength(1);
});

test('cancelling a task ends its agent', async () => {
  const project = await scriptedRun({ tasks: { a: 'signal pid $$; exec sleep 600' } });
  const run = project.start();
  const pid = Number(await project.signalled('pid'));

  await project.call('update_task_status', { task_id: 'a', status: 'cancelled' });

  expect((await finishes(run.finished)).stdout).toContain('a was cancelled');
  expect(isRunning(pid)).toBe(false);
});

test('the runner keeps a lease alive for an agent that never calls', async () => {
  const project = await scriptedRun({
    settings: { lease_seconds: 3 },
    tasks: { a: `${PUPPET}; touch a.txt` },
  });
  const run = project.start();
  await project.signalled('worktree');
  const expiry = async () => (await project.task('a')).claims[0].expires_at;
  const first = await expiry();

  await expect.poll(expiry).not.toBe(first);

  project.signal('finished');
  await finishes(run.finished);
  expect(project.launches()).toHaveLength(1);
});
