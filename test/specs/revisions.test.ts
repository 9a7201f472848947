import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { filesOfApp, NOTES_API, withSpec } from './fixtures.ts';

const REVISED = NOTES_API.replace('Alive', 'Well');
const HEALTH = 'paths./health.get.responses.200.description';

onEachDatabase('locks and revisions', (database) => {
  async function setUp(lock = true) {
    const opened = await withSpec({ 'openapi.yaml': NOTES_API }, { database, lock });
    const history = async () =>
      (await opened.hub.call('list_spec_versions', { name: 'openapi' })).versions.map(
        ({ status }) => status,
      );
    const edit = (text) => opened.project.write({ 'openapi.yaml': text });
    return { ...opened, queue: queueOf(opened.hub), history, edit };
  }

  test('an unlocked spec is revised at once, and keeps its versions', async () => {
    const { register, get, edit, history } = await setUp(false);
    expect((await register('openapi.yaml')).status).toBe('unchanged');
    edit(REVISED);
    expect(await register('openapi.yaml')).toMatchObject({ status: 'revised', version: 2 });
    expect((await get(HEALTH)).content).toBe('Well');
    expect((await get(HEALTH, { version: 1 })).content).toBe('Alive');
    expect(await history()).toEqual(['current', 'superseded']);
  });

  test('drift is reported, is not served, and can be undone; line ends are no drift', async () => {
    const { project, hub, get, edit } = await setUp();
    const drifted = async () => (await hub.call('list_specs', {})).specs[0].drifted;
    edit(NOTES_API.replaceAll('\n', '\r\n'));
    expect(await drifted()).toEqual([]);
    edit(REVISED);
    expect(await drifted()).toEqual(['openapi.yaml']);
    expect(await get(HEALTH)).toMatchObject({
      content: 'Alive',
      warnings: [expect.stringContaining('drifted')],
    });
    expect((await hub.call('check_specs', {})).specs[0].errors[0].message).toContain('locked');
    expect((await hub.call('restore_spec', { name: 'openapi' })).replaced).toMatch(/^\+.*Well/m);
    expect(project.read('openapi.yaml')).toBe(NOTES_API);
  });

  test('work that changed a locked spec is refused until a person approves the revision', async () => {
    const { hub, queue, register, get, edit, history } = await setUp();
    await queue.add('A');
    await queue.take();
    edit(REVISED);
    expect(await refusal(queue.finish('A'))).toMatchObject({
      code: 'SPEC_LOCKED',
      details: { files: ['openapi.yaml'] },
    });

    const proposal = { task_id: 'A', reason: 'Plainer words', lock: false };
    const { decision_id, ...proposed } = await register('openapi.yaml', proposal);
    expect(proposed).toMatchObject({ status: 'proposed', version: 1, locked: true });
    expect((await register('openapi.yaml', proposal)).decision_id).toBe(decision_id);
    expect((await queue.get('A')).status).toBe('blocked');
    expect((await hub.call('get_decision', { decision_id })).details).toMatch(
      /^-.*Alive.*\n\+.*Well/m,
    );

    await hub.call('approve_decision', { decision_id });
    expect(await get(HEALTH)).toMatchObject({ content: 'Well', version: 2, locked: true });
    expect((await queue.take()).brief).toContain('chose approve');
    expect((await queue.finish('A')).status).toBe('complete');
    expect(await history()).toEqual(['current', 'superseded']);
  });

  test('a rejected revision changes nothing, and its reason reaches the worker', async () => {
    const { hub, queue, register, get, edit, history } = await setUp();
    await queue.add('A');
    await queue.take();
    edit(REVISED);
    const { decision_id } = await register('openapi.yaml', { task_id: 'A' });
    await hub.call('reject_decision', { decision_id, reason: 'Monitors match on it' });
    expect((await queue.take()).brief).toContain('Monitors match on it');
    expect((await get(HEALTH)).content).toBe('Alive');
    expect(await history()).toEqual(['rejected', 'current']);
    expect((await refusal(queue.finish('A'))).code).toBe('SPEC_LOCKED');
  });

  test('a newer proposal replaces the one that waits', async () => {
    const { hub, register, edit, history } = await setUp();
    edit(REVISED);
    const { decision_id } = await register('openapi.yaml');
    edit(NOTES_API.replace('Alive', 'Fine'));
    await register('openapi.yaml');
    expect(await history()).toEqual(['proposed', 'withdrawn', 'current']);
    expect((await refusal(hub.call('approve_decision', { decision_id }))).code).toBe(
      'ALREADY_DECIDED',
    );
  });

  test('a lock holds against deletion, a second name and an agent', async () => {
    const { project, queue, register } = await setUp();
    expect((await refusal(register('openapi.yaml', { name: 'other' }))).message).toContain(
      'already',
    );
    const agent = await project.hub({ role: 'agent' });
    for (const operation of ['unlock_spec', 'remove_spec'])
      expect((await refusal(agent.call(operation, { name: 'openapi' }))).code).toBe('FORBIDDEN');
    await queue.add('A');
    await queue.take();
    project.git('rm', '--quiet', 'openapi.yaml');
    project.commit();
    expect((await refusal(queue.finish('A'))).code).toBe('SPEC_LOCKED');
  });

  test('approving G3 locks the specs, and those that are registered later', async () => {
    const { project, hub, register, get } = await setUp(false);
    await hub.call('approve_decision', { decision_id: 'G3' });
    expect((await get(HEALTH)).locked).toBe(true);
    project.write({ 'design.md': '# Design\n' });
    expect((await register('design.md')).locked).toBe(true);
  });

  test("a task's spec_refs are quoted in its brief, and a wrong one is corrected there", async () => {
    const { queue } = await setUp();
    await queue.add('A', { spec_refs: ['openapi.paths./notes.post', 'openapi.paths./note.get'] });
    const { brief } = await queue.take();
    expect(brief).toMatch(/locked[\s\S]*createNote[\s\S]*"required":\["text"\]/);
    expect(brief).toContain('Did you mean "paths./notes.get"');
  });
});

test('`baton spec check FILE` needs no registration, and its exit code suits CI', async () => {
  const project = newProject({ files: { 'openapi.yaml': NOTES_API, ...filesOfApp('fastapi') } });
  const check = (...flags) => project.cli(['spec', 'check', 'openapi.yaml', ...flags]);
  project.write({ 'app/notes.py': project.read('app/notes.py').replace('404', '410') });
  expect(await check()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/5 of 5 operations[\s\S]*app\/notes\.py:20: warning/),
  });
  expect((await check('--strict')).code).toBe(1);
  expect(project.exists('.git/baton/hub.db')).toBe(false);
});
