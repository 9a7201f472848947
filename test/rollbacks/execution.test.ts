import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { deployed, LOGGED } from './deployment.ts';

const CORRUPT = ['health', 'v2', '--data-corruption'];
const CRITICAL = { kind: 'escalation', severity: 'critical' };

/** On the real clock, which other processes share. */
async function withHealthyV1(database, command: string) {
  const project = newProject({ database, settings: { rollback: { command } } });
  const { call } = await project.hub();
  await call('report_health', { version: 'v1' });
  return { project, call };
}

onEachDatabase('the rollback command', (database) => {
  test('runs once when four processes see the trigger together', async () => {
    const { project, call } = await withHealthyV1(database, LOGGED);

    const replies = await Promise.all([1, 2, 3, 4].map(() => project.cli([...CORRUPT, '--json'])));

    expect(replies.map(({ json }) => json.rollback_id)).toEqual(Array(4).fill('ROLLBACK-001'));
    expect(project.read('.git/runs')).toBe('v2>v1\n');
    expect((await call('list_rollbacks', {})).rollbacks).toMatchObject([{ status: 'completed' }]);
  });

  test('is not run again after its process died half-way; a person is asked', async () => {
    const command = `${LOGGED}; echo $$ > .git/pid.new; mv .git/pid.new .git/pid; exec sleep 60`;
    const { project, call } = await withHealthyV1(database, command);
    const { child, finished } = project.startCli(CORRUPT);
    await expect.poll(() => project.exists('.git/pid')).toBe(true);
    const commandPid = Number(project.read('.git/pid'));
    onTestFinished(() => void process.kill(commandPid));
    expect((await call('get_rollback', {})).status).toBe('in_progress');

    child.kill('SIGKILL');
    await finished;

    const reply = await call('report_health', { version: 'v2', data_corruption: true });
    expect(reply).toMatchObject({ status: 'failed', message: expect.stringContaining('half-way') });
    expect((await call('list_decisions', {})).decisions).toMatchObject([CRITICAL]);
    expect(project.read('.git/runs')).toBe('v2>v1\n');
  });

  test('is run again only when a person says so, with the mended settings', async () => {
    const { project, call, corrupt, record, runs } = await deployed({
      database,
      rollback: { command: 'echo No such image; exit 3' },
    });
    const { decision_id } = await corrupt();
    expect((await call('get_decision', { decision_id })).details).toContain('No such image');
    project.commit({ 'baton.yaml': stringify({ rollback: { command: LOGGED } }) });
    await corrupt();
    expect(runs()).toEqual([]);

    await call('answer_decision', { decision_id, option: 'retry' });

    const { status, commands, follow_ups } = await record();
    expect([status, commands.map(({ exit_code }) => exit_code)]).toEqual(['completed', [3, 0]]);
    expect(follow_ups).toHaveLength(5);
  });
});

test.each([
  ['there is no command', { command: undefined }, 'v2', 'no rollback.command'],
  ['no other version was healthy', {}, 'v1', 'no other version'],
  ['the health check fails', { health_check: 'false' }, 'v2', 'health check exited with 1'],
  ['the command hangs', { command: 'sleep 60', timeout_seconds: 0.1 }, 'v2', 'was stopped'],
])('a person gets a critical escalation when %s', async (_case, rollback, version, failure) => {
  const { corrupt, record, inbox } = await deployed({ rollback });

  expect((await corrupt(version)).status).toBe('failed');

  const failed = await record();
  expect(failed.failure).toContain(failure);
  expect(failed.checklist.filter(({ done }) => done)).toEqual([]);
  expect(await inbox()).toMatchObject([CRITICAL]);
});

test('only a person retargets a failed rollback, or vouches that it is handled', async () => {
  const { project, clock, call, corrupt, update, record, runs } = await deployed();
  const { decision_id } = await corrupt('v1');
  const agent = await project.hub({ role: 'agent', clock: clock.now });
  await refusal(agent.call('update_rollback', { to_version: 'v0' }));
  await refusal(
    agent.call('resolve_escalation', { escalation_id: decision_id, option: 'handled' }),
  );
  await refusal(update({ checked: ['old_version_running'] }));

  await update({ to_version: 'v0' });
  const stale = await refusal(call('answer_decision', { decision_id, option: 'retry' }));
  expect(stale.message).toContain('The target changed');
  await call('answer_decision', { decision_id: (await record()).decision_id, option: 'handled' });

  expect(await record()).toMatchObject({
    status: 'completed',
    rollback: { post_rollback_checks: { health_check: 'not_run' } },
  });
  expect(runs()).toEqual([]);
});

test('it is the committed command, in the main checkout, and a version is only a value', async () => {
  const { project, clock, runs } = await deployed();
  const worktree = project.addWorktree('agent');
  worktree.commit({ 'baton.yaml': stringify({ rollback: { command: 'touch edited' } }) });
  const agent = await project.hub({ root: worktree.root, role: 'agent', clock: clock.now });

  await agent.call('report_health', { version: '$(touch spliced)', data_corruption: true });

  expect(runs()).toEqual(['$(touch spliced)>v1']);
  expect([project.exists('spliced'), worktree.exists('edited')]).toEqual([false, false]);
});
