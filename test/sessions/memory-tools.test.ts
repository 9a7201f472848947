import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openAgent, planWith } from '../support/agents.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { checkout, scratchFolder } from '../support/repository.ts';

async function executorOn(project, steps: unknown[]) {
  const hub = await project.hub();
  return openAgent(hub, 'Executor', { plan_id: await planWith(hub, steps) });
}

onEachDatabase('steps', (database) => {
  test('are done only if the checks pass, whether or not they were claimed', async () => {
    const project = newProject({ database, settings: { checks: { test: 'test -f ok.txt' } } });
    const agent = await executorOn(project, ['A', 'B']);
    await agent.step(0, 'active');

    expect((await refusal(agent.step(0, 'done'))).code).toBe('VERIFICATION_FAILED');
    expect((await refusal(agent.step(1, 'done'))).code).toBe('VERIFICATION_FAILED');
    await agent.write('ok.txt');
    expect(await agent.step(0, 'done', 'Added it')).toMatchObject({
      status: 'done',
      evidence: 'verified',
      notes: 'Added it',
    });
    await agent.step(0, 'done');
    expect((await agent.complete()).handoff_stats.steps_completed).toBe(1);
  });

  test('in a batch run the checks once', async () => {
    const runs = join(scratchFolder(), 'runs');
    const project = newProject({ database, settings: { checks: { test: `echo run >> ${runs}` } } });
    const agent = await executorOn(project, ['A', 'B', 'C']);

    const updates = [0, 1, 2].map((index) => ({ index, status: 'done' }));
    const { steps } = await agent.call('memory_steps', 'batch_update', { updates });

    expect(steps.map((step) => step.evidence)).toEqual(['verified', 'verified', 'verified']);
    expect(readFileSync(runs, 'utf8')).toBe('run\n');
  });

  test('wait for those that they depend on, and have no evidence without checks', async () => {
    const agent = await executorOn(newProject({ database }), ['A', { task: 'B', depends_on: [0] }]);

    expect((await refusal(agent.step(1, 'active'))).message).toContain('TASK-001');
    expect((await refusal(agent.step(1, 'done'))).message).toContain('TASK-001');
    expect((await agent.step(0, 'done')).evidence).toBe('none');
    expect((await agent.step(1, 'active')).status).toBe('active');
    expect((await agent.step(1, 'pending')).status).toBe('pending');
  });

  test('are left as they were by a wrong index or a ring', async () => {
    const agent = await executorOn(newProject({ database }), ['A']);
    const updates = [0, 7].map((index) => ({ index, status: 'done' }));
    const ring = [
      { task: 'B', depends_on: [2] },
      { task: 'C', depends_on: [1] },
    ];

    expect(
      (await refusal(agent.call('memory_steps', 'batch_update', { updates }))).message,
    ).toContain('The plan has steps 0 to 0');
    await refusal(agent.call('memory_steps', 'add', { steps: ring }));
    expect(
      (await refusal(agent.call('memory_steps', 'update', { status: 'done' }))).message,
    ).toContain('step_index');
    expect((await agent.call('memory_plan', 'get')).steps).toMatchObject([{ status: 'pending' }]);
  });

  test('that do not fit leave their plan unmade, or as it was', async () => {
    const hub = await newProject({ database }).hub();
    const plan_id = await planWith(hub, ['A']);
    const before = await hub.call('list_plans', {});
    const steps = [{ task: 'B', depends_on: [5] }];

    for (const input of [{ action: 'create' }, { action: 'update', plan_id }]) {
      const error = await refusal(hub.call('memory_plan', { ...input, title: 'Other', steps }));
      expect(error.code).toBe('STEP_NOT_FOUND');
    }
    expect(await hub.call('list_plans', {})).toEqual(before);
  });

  test('whose status is refused are saved, and the error says where', async () => {
    const hub = await newProject({ database }).hub();
    const steps = [{ task: 'A' }, { task: 'B', depends_on: [0], status: 'active' }];

    const error = await refusal(hub.call('memory_plan', { action: 'create', title: 'P', steps }));

    const { plan_id } = error.details;
    expect(error.message).toContain(`The steps are saved in ${plan_id}`);
    expect((await hub.call('memory_plan', { action: 'get', plan_id })).steps).toHaveLength(2);
  });
});

onEachDatabase('stored context', (database) => {
  test("is the plan's own before the workspace's, and cannot pass for an incident report", async () => {
    const hub = await newProject({ database }).hub({ remote: true });
    const context = (action, input) =>
      hub.call('memory_context', { action, type: 'research', ...input });
    const [own, other] = [await planWith(hub, ['A'], 'Own'), await planWith(hub, ['B'], 'Other')];
    await context('store', { plan_id: own, data: { from: 'plan' } });
    await context('store', { data: { from: 'workspace' } });

    expect((await context('get', { plan_id: own })).data).toEqual({ from: 'plan' });
    expect((await context('get', { plan_id: other })).data).toEqual({ from: 'workspace' });
    expect((await context('list', { plan_id: own })).total).toBe(2);
    expect((await refusal(context('get', { type: 'reserch' }))).message).toContain('research');
    expect((await refusal(context('store', { type: 'incident_report', data: {} }))).code).toBe(
      'INVALID_ARGUMENT',
    );
  });
});

describe('memory_filesystem', () => {
  test('refuses paths that leave the worktree or enter .git, through links too', async () => {
    const project = newProject();
    const outside = checkout(scratchFolder());
    outside.write({ 'notes.txt': 'Outside' });
    symlinkSync(outside.root, project.path('out'));
    symlinkSync(outside.path('new.txt'), project.path('dangling'));
    symlinkSync(project.path('.git'), project.path('inner'));
    const agent = await openAgent(await project.hub(), 'Executor');

    for (const [code, paths] of Object.entries({
      PATH_OUTSIDE_WORKTREE: [
        '../notes.txt',
        outside.path('notes.txt'),
        'out/notes.txt',
        'out/a/b.txt',
        'dangling',
      ],
      PATH_INSIDE_GIT: ['.git/config', 'src/../.GIT/config', 'inner/config'],
    })) {
      for (const path of paths) {
        for (const action of ['read', 'write', 'list']) {
          const error = await refusal(
            agent.call('memory_filesystem', action, { path, content: 'x' }),
          );
          expect(error.code, `${action} ${path}`).toBe(code);
        }
      }
    }
    expect(outside.read('notes.txt')).toBe('Outside');
    expect(outside.exists('new.txt')).toBe(false);
    const { entries } = await agent.call('memory_filesystem', 'list');
    expect(entries.map(({ name }) => name)).toEqual(['README.md', 'dangling', 'inner', 'out']);
  });

  test('says that a file is binary, too large, a folder or missing, and counts no read', async () => {
    const project = newProject();
    project.write({
      'a/logo.png': Uint8Array.of(0x89, 0x50, 0, 0, 1),
      'big.txt': 'x'.repeat(2 ** 20 + 1),
    });
    const agent = await openAgent(await project.hub(), 'Executor');

    expect((await refusal(agent.read('a/logo.png'))).message).toMatch(/binary/);
    expect((await refusal(agent.write('a/logo.png'))).message).toMatch(/binary/);
    expect((await refusal(agent.read('big.txt'))).message).toMatch(/1 MiB/);
    expect((await refusal(agent.read('a'))).code).toBe('NOT_A_FILE');
    expect((await refusal(agent.read('absent'))).code).toBe('FILE_NOT_FOUND');
    expect((await agent.complete()).handoff_stats).toMatchObject({
      files_read: 0,
      files_modified: 0,
    });
  });

  test('gives a long file in parts, and keeps line ends and a byte-order mark', async () => {
    const long = 'A line, with "quotes" and 🙂\n'.repeat(700);
    const project = newProject({ files: { 'long.txt': long, 'windows.txt': '\ufeffa\r\nb\r\n' } });
    const agent = await openAgent(await project.mcp(), 'Executor');

    const parts = [];
    for (let offset = 0; offset !== null; ) {
      const part = await agent.call('memory_filesystem', 'read', { path: 'long.txt', offset });
      expect(JSON.stringify(part).length).toBeLessThan(10_000);
      parts.push(part.content);
      offset = part.next_offset;
    }
    expect(parts.join('')).toBe(long);
    await agent.write('windows.txt', `${(await agent.read('windows.txt')).content}c\n`);
    expect(project.read('windows.txt')).toBe('\ufeffa\r\nb\r\nc\r\n');
    expect((await agent.complete()).handoff_stats.files_read).toBe(parts.length + 1);
  });
});
