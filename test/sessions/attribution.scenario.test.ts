import { expect, test } from 'vitest';
import { openAgent, planWith, statsWith } from '../support/agents.ts';
import { isRunning } from '../support/processes.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

const MINUTE = 60_000;

/** The same door, for an agent that never says which session is its own. */
function withoutSessionIds(door) {
  return { call: (tool, { session_id: _unsaid, ...input }) => door.call(tool, input) };
}

onEachDatabase('whose call it is', (database) => {
  test.each([
    ['one connection', (mcp) => [mcp, mcp]],
    ['two connections', async (mcp, project) => [mcp, await project.mcp()].map(withoutSessionIds)],
  ])('two Executors in parallel on one plan keep separate counts, on %s', async (_, doorsFrom) => {
    const project = newProject({ database });
    const mcp = await project.mcp();
    const plan_id = await planWith(mcp, ['A', 'B', 'C']);
    const doors = await doorsFrom(mcp, project);
    const [first, second] = await Promise.all(
      doors.map((door) => openAgent(door, 'Executor', { plan_id })),
    );

    await Promise.all([
      (async () => {
        await first.step(0, 'active');
        await Promise.all([1, 2, 3].map(() => first.read('README.md')));
        await first.step(0, 'done');
      })(),
      (async () => {
        await second.step(1, 'active');
        await refusal(second.read('absent.md'));
        await refusal(second.read('absent.md'));
        await second.write('b.txt');
        await second.step(1, 'blocked', 'Stuck');
        await second.step(2, 'active');
      })(),
    ]);
    expect((await refusal(first.step(2, 'done'))).code).toBe('NOT_CLAIMED');

    expect((await first.complete()).handoff_stats).toEqual(
      statsWith({
        steps_attempted: 1,
        steps_completed: 1,
        files_read: 3,
        unsolicited_context_reads: 1,
        tool_call_count: 8,
      }),
    );
    expect((await second.complete()).handoff_stats).toEqual(
      statsWith({
        steps_attempted: 2,
        files_modified: 1,
        blockers_hit: 1,
        tool_retries: 1,
        tool_call_count: 8,
      }),
    );
  });

  test('a call that could be either of two sessions is refused with both, and changes nothing', async () => {
    const project = newProject({ database });
    const hub = await project.hub();
    const ids = [
      (await openAgent(hub, 'Executor')).session_id,
      (await openAgent(hub, 'Executor')).session_id,
    ];
    const write = { action: 'write', path: 'a.txt', content: 'a' };

    const error = await refusal(hub.call('memory_filesystem', write));
    expect(error.code).toBe('AMBIGUOUS_SESSION');
    expect(error.details.candidates.map((one) => one.session_id)).toEqual(ids);
    const unknown = await refusal(
      hub.call('memory_filesystem', { ...write, session_id: 'sess_x' }),
    );
    expect(unknown.code).toBe('SESSION_NOT_FOUND');
    expect(project.exists('a.txt')).toBe(false);

    await hub.call('memory_filesystem', { ...write, _session_id: ids[1] });
    const { handoff_stats } = await hub.call('get_session', { session_id: ids[1] });
    expect(handoff_stats.files_modified).toBe(1);
  });

  test('another connection completes the only open session of a type, once', async () => {
    const project = newProject({ database });
    const agent = await openAgent(await project.hub({ remote: true }), 'Reviewer');
    const other = await project.hub({ remote: true });

    const ended = await other.call('memory_agent', {
      action: 'complete',
      agent_type: 'reviewer',
      summary: 'Fine',
    });

    expect(ended).toMatchObject({ session_id: agent.session_id, state: 'completed' });
    expect(await agent.complete('Again')).toMatchObject({
      summary: 'Fine',
      handoff_stats: ended.handoff_stats,
    });
    expect((await refusal(agent.handOff('Coordinator'))).code).toBe('SESSION_ENDED');
  });
});

onEachDatabase('how a session ends', (database) => {
  test('one whose process is killed is abandoned, with its counts', async () => {
    const project = newProject({ database });
    const mcp = await project.mcp();
    const agent = await openAgent(mcp, 'Executor', { plan_id: await planWith(mcp, ['A']) });
    await agent.step(0, 'active');
    await agent.write('a.txt');

    process.kill(mcp.pid, 'SIGKILL');
    await expect.poll(() => isRunning(mcp.pid)).toBe(false);

    const hub = await project.hub();
    await expect
      .poll(() => hub.call('get_session', { session_id: agent.session_id }))
      .toMatchObject({
        state: 'abandoned',
        end_cause: 'died',
        handoff_stats: statsWith({ steps_attempted: 1, files_modified: 1, tool_call_count: 3 }),
      });
  });

  test('a silent one is abandoned as of its last call, and its next call reopens it', async () => {
    const clock = manualClock();
    const project = newProject({ database });
    const open = () => project.hub({ remote: true, clock: clock.now });
    const agent = await openAgent(await open(), 'Executor');
    clock.advance(61 * MINUTE);

    expect(
      await (await open()).call('get_session', { session_id: agent.session_id }),
    ).toMatchObject({
      state: 'abandoned',
      handoff_stats: { duration_category: 'quick' },
    });
    expect(await agent.complete()).toMatchObject({
      state: 'completed',
      handoff_stats: { tool_call_count: 2 },
    });
  });

  test('a queue worker has a session too, which is complete if it leaves between tasks', async () => {
    const project = newProject({ database });
    const hub = await project.hub({ remote: true });
    for (const id of ['a', 'b']) await queueOf(hub).add(id);
    const sessionOf = async (worker: string, finishes: boolean) => {
      const queue = queueOf(await project.hub({ remote: true, renewClaims: true, role: 'agent' }));
      const { task_id, session_id } = await queue.take(worker);
      if (finishes) await queue.finish(task_id);
      await queue.close();
      return hub.call('get_session', { session_id });
    };

    expect(await sessionOf('tidy', true)).toMatchObject({
      state: 'completed',
      handoff_stats: statsWith({ steps_attempted: 1, steps_completed: 1, tool_call_count: 2 }),
      unobserved: ['files_read', 'files_modified', 'unsolicited_context_reads'],
    });
    expect((await sessionOf('hasty', false)).state).toBe('abandoned');
  });

  test('completing hands back the steps that it still holds', async () => {
    const hub = await newProject({ database }).hub({ remote: true });
    const agent = await openAgent(hub, 'Executor', { plan_id: await planWith(hub, ['A']) });
    const { task_id } = await agent.step(0, 'active');

    expect((await agent.complete()).warnings).toContain(
      `${task_id} was unfinished, and is back in the queue.`,
    );
    expect(await hub.call('get_task', { task_id })).toMatchObject({
      status: 'queued',
      retry_count: 0,
    });
  });
});
