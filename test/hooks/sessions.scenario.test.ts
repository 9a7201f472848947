import { expect, test } from 'vitest';
import { MINUTE } from '../../src/kernel/clock.ts';
import { manualClock, newProject, onEachDatabase, PASSED } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { conversation, sessionsOf } from './conversation.ts';

async function projectWithTasks(database, ...ids: string[]) {
  const project = newProject({ database });
  const hub = await project.hub();
  const queue = queueOf(hub);
  for (const id of ids) await queue.add(id);
  return { project, hub, queue };
}

onEachDatabase('hooks', (database) => {
  test("an agent's own tools and its MCP calls go to one session, once each", async () => {
    const { project, hub } = await projectWithTasks(database, 'cart');
    const [agent, server] = [conversation(project), await project.mcp()];
    await agent.send('SessionStart');
    await agent.call(server, 'dequeue_task', { worker_id: 'one' });
    await agent.use('mcp__baton__dequeue_task', { worker_id: 'one' });
    await agent.use('Read', { file_path: project.path('README.md') });
    await agent.fail('Bash', { command: 'npm test' });
    const edit = () => agent.use('Edit', { file_path: 'cart.js' }, { tool_use_id: 'twice' });
    // The server and two more processes race to count a note that is there twice.
    await Promise.all([edit(), edit()]);
    await Promise.all([hub.call('get_status', {}), project.cli(['status'])]);
    await agent.use('Bash', { command: 'npm test' });
    await agent.call(server, 'complete_task', { task_id: 'cart', verification: PASSED });
    await agent.send('SessionEnd');

    expect(await sessionsOf(hub)).toMatchObject([
      {
        worker_id: 'one',
        state: 'completed',
        unobserved: [],
        handoff_stats: { tool_call_count: 6, tool_retries: 1, files_read: 1, files_modified: 1 },
      },
    ]);
  });

  test('a stop with a task is refused once, and an end hands the task back with its work', async () => {
    const { project, hub, queue } = await projectWithTasks(database, 'cart');
    const [agent, server] = [conversation(project), await project.mcp()];
    await agent.send('SessionStart');
    await agent.call(server, 'dequeue_task', { worker_id: 'one' });
    project.write({ 'cart.js': 'half done' });

    expect(await agent.send('Stop')).toEqual({
      decision: 'block',
      reason: expect.stringMatching(/you still hold cart.*complete_task/),
    });
    expect(await agent.send('Stop')).toEqual({});

    await agent.send('SessionEnd', { reason: 'clear' });
    expect(await queue.get('cart')).toMatchObject({ status: 'queued', retry_count: 0 });
    expect(await sessionsOf(hub)).toMatchObject([{ state: 'abandoned' }]);
    expect((await queue.take('two')).brief).toContain('refs/baton/');
  });
});

test('the brief comes at the start, and again with the task after compaction', async () => {
  const { project, hub, queue } = await projectWithTasks(undefined);
  await queue.add('cart', {
    title: 'Add a cart',
    description: `Keep totals in cents. ${'More. '.repeat(9000)}`,
  });
  const [agent, server] = [conversation(project), await project.mcp()];
  expect(await agent.send('SessionStart', { source: 'startup' })).toEqual({
    hookSpecificOutput: {
      hookEventName: 'SessionStart',
      additionalContext: expect.stringContaining('Add a cart'),
    },
  });
  await agent.call(server, 'dequeue_task', { worker_id: 'one' });

  const { hookSpecificOutput } = await agent.send('SessionStart', { source: 'compact' });
  expect(hookSpecificOutput.additionalContext).toContain('Keep totals in cents');
  expect(hookSpecificOutput.additionalContext.length).toBeLessThanOrEqual(8000);
  expect(await sessionsOf(hub)).toHaveLength(1);
});

test('two conversations in one checkout keep their own counts and reminders', async () => {
  const { project, hub } = await projectWithTasks(undefined, 'cart');
  const [reader, worker] = [conversation(project), conversation(project)];
  await reader.send('SessionStart');
  await worker.send('SessionStart');
  await worker.call(await project.mcp(), 'dequeue_task', { worker_id: 'worker' });
  await reader.use('Read', { file_path: 'README.md' });

  expect(await reader.send('Stop')).toEqual({});
  expect(await worker.send('Stop', { stop_hook_active: true })).toEqual({});
  expect(await worker.send('Stop')).toMatchObject({ decision: 'block' });
  expect(await sessionsOf(hub)).toMatchObject([
    { worker_id: null, handoff_stats: { tool_call_count: 1, files_read: 1 } },
    { worker_id: 'worker', handoff_stats: { tool_call_count: 1, files_read: 0 } },
  ]);
});

test('a conversation that did nothing leaves no log, and one that worked leaves one', async () => {
  const { project, hub } = await projectWithTasks(undefined, 'cart');
  const idle = conversation(project);
  for (const event of ['SessionStart', 'Stop', 'SessionEnd']) await idle.send(event);
  expect(project.git('status', '--short')).toBe('');

  const busy = conversation(project);
  await busy.send('SessionStart');
  await project.cli(['next']);
  await busy.use('Bash', { command: 'baton next' });
  await busy.send('SessionEnd');
  expect(project.git('status', '--short', '-uall', '.agents/sessions').split('\n')).toEqual([
    expect.stringMatching(/\.md$/),
  ]);
  // The command was counted as a call of Baton's, and so not as a use of the shell as well.
  expect((await sessionsOf(hub)).at(-1).handoff_stats.tool_call_count).toBe(1);
});

/** A conversation that took its task through the shell, so that no server renews the claim. */
async function claimedMinutesAgo(minutes: number) {
  const { project, queue } = await projectWithTasks(undefined, 'cart');
  const agent = conversation(project);
  await agent.send('SessionStart');
  const clock = manualClock(Date.now() - minutes * MINUTE);
  await queueOf(await project.hub({ clock: clock.now })).take('one');
  return { project, queue, agent };
}

test("a tool's use renews the lease, ahead of the call that would have lapsed it", async () => {
  const { project, agent } = await claimedMinutesAgo(20);
  await agent.use('Bash', { command: 'ls' });
  const later = manualClock(Date.now());
  const queue = queueOf(await project.hub({ clock: later.now }));
  await queue.get('cart');

  later.advance(25 * MINUTE);
  expect(await queue.get('cart')).toMatchObject({ status: 'in_progress' });
  later.advance(10 * MINUTE);
  expect(await queue.get('cart')).toMatchObject({ status: 'queued' });
});

test('it also restores a claim that has lapsed, if nobody has taken the task', async () => {
  const { queue, agent } = await claimedMinutesAgo(40);
  expect(await queue.get('cart')).toMatchObject({ status: 'queued', retry_count: 1 });
  await agent.use('Bash', { command: 'ls' });
  expect(await queue.get('cart')).toMatchObject({ status: 'in_progress', retry_count: 0 });
});
