import { expect, test } from 'vitest';
import { conversation } from '../hooks/conversation.ts';
import { newProject, onEachDatabase, PASSED, refusal } from '../support/project.ts';

async function withTask(options = {}) {
  const project = newProject(options);
  const { call } = await project.hub({ actor: 'ada' });
  await call('enqueue_task', { task_id: 'a', description: 'Do a' });
  return {
    project,
    call,
    tell: (message: string) => call('tell_agent', { task_id: 'a', message }),
    routes: async () =>
      (await call('list_messages', { task_id: 'a' })).messages.map(
        ({ delivered_by }) => delivered_by,
      ),
  };
}

onEachDatabase('a message to a hand-started agent', (database) => {
  test('comes once with its next call, goes to nobody else, and is in the briefs after that', async () => {
    const { project, call, tell, routes } = await withTask({ database });
    const agent = await project.hub({ role: 'agent', renewClaims: true });
    const other = await project.hub({ role: 'agent', renewClaims: true });
    await tell('Before anyone has it');

    const claimed = await agent.call('dequeue_task', { worker_id: 'one' });
    expect(claimed.warnings).toEqual(['Message from ada about a:\nBefore anyone has it']);

    await tell('Use tabs');
    expect((await other.call('get_task', { task_id: 'a' })).warnings).toBeUndefined();
    expect((await call('get_task', { task_id: 'a' })).warnings).toBeUndefined();
    expect(await routes()).toEqual(['call', null]);
    expect((await agent.call('get_status', {})).warnings).toEqual([
      expect.stringContaining('Use tabs'),
    ]);
    expect((await agent.call('get_status', {})).warnings).toBeUndefined();

    await agent.call('update_task_status', { task_id: 'a', status: 'queued' });
    const next = await other.call('dequeue_task', { worker_id: 'two' });
    expect(next.brief).toMatch(/Use tabs.*Before anyone has it/s);
  });
});

test('a completion that would outrun a message is refused with it, at no cost', async () => {
  const { project, call, tell } = await withTask();
  const agent = await project.hub({ role: 'agent', renewClaims: true });
  await agent.call('dequeue_task', { worker_id: 'one' });
  project.write({ 'a.txt': 'a' });
  const complete = () => agent.call('complete_task', { task_id: 'a', verification: PASSED });
  await tell('Add a test too');

  expect(await refusal(complete())).toMatchObject({
    code: 'MESSAGE_WAITING',
    message: expect.stringContaining('Add a test too'),
  });
  await complete();
  expect(await call('get_task', { task_id: 'a' })).toMatchObject({
    status: 'complete',
    claims: [{ attempts: 0 }],
  });
});

test('hooks hand it over after a tool or at a stop, but not to a subagent', async () => {
  const { project, tell, routes } = await withTask();
  const [agent, server] = [conversation(project), await project.mcp()];
  await agent.call(server, 'dequeue_task', { worker_id: 'one' });
  await tell('Use tabs');

  expect(await agent.use('Bash', { command: 'ls' }, { agent_id: 'helper' })).toEqual({});
  expect((await agent.use('Bash', { command: 'ls' })).hookSpecificOutput).toEqual({
    hookEventName: 'PostToolUse',
    additionalContext: 'Message from ada about a:\nUse tabs',
  });
  await tell('And commas');
  expect(await agent.send('Stop')).toEqual({
    decision: 'block',
    reason: expect.stringContaining('And commas'),
  });
  expect(await routes()).toEqual(['hook', 'hook']);
});

test('long messages come one to a reply, and an empty or endless one is refused', async () => {
  const { project, tell } = await withTask();
  const agent = await project.hub({ role: 'agent', renewClaims: true });
  await agent.call('dequeue_task', { worker_id: 'one' });
  const messages = ['x'.repeat(4000), 'y'.repeat(4000)];
  for (const message of messages) await tell(message);

  for (const message of messages) {
    expect((await agent.call('get_status', {})).warnings).toEqual([
      expect.stringContaining(message),
    ]);
  }
  for (const message of [' \r\n', '\x1b[2J', 'z'.repeat(4001)]) {
    expect((await refusal(tell(message))).message).toMatch(/^message: /);
  }
});
