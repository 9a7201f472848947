import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { EXAMPLE_PLAN } from '../../src/runner/planner-prompt.ts';
import { finishes } from '../runner/scripted-run.ts';
import { refusal } from '../support/project.ts';
import { adding, plannedRun, writes } from './planned-run.ts';

const PLAN = {
  title: 'Letters',
  decisions: ['Every file ends with a newline.'],
  tasks: [adding('a', { kind: 'chore', scope: ['a.txt'] }), adding('b', { after: ['a'] })],
};
const GOAL = ['--goal', 'Add the letters'];

describe('planning a goal', () => {
  test('a draft waits with its graph, and no road leads to its tasks until it is approved', async () => {
    const project = await plannedRun({ plans: [`echo junk > junk.txt\n${writes(PLAN)}`] });

    const { code, stdout } = await project.run(...GOAL);

    const question = await project.question();
    expect(code).toBe(1);
    expect(stdout).toContain(`baton approve ${question.decision_id}`);
    expect(question).toMatchObject({ kind: 'plan', holds_up: 2 });
    expect(question.details).toContain('TASK-002: Add b (after TASK-001)');
    expect(await project.titles()).toEqual(['Add a', 'Add b']);
    const draft = await project.call('get_draft', { plan_id: 'Letters' });
    expect(draft).toMatchObject({ state: 'waiting', goal: 'Add the letters' });
    expect(draft.tasks).toMatchObject([
      { task_id: 'TASK-001', wave: 1, kind: 'chore', scope: ['a.txt'] },
      { task_id: 'TASK-002', wave: 2, after: ['TASK-001'] },
    ]);

    const task_id = 'TASK-001';
    await project.call('reopen_plan', { plan_id: 'Letters' });
    for (const wanted of [{}, { task_id }]) {
      expect(
        (await project.call('dequeue_task', { worker_id: 'w', ...wanted })).task_id,
      ).toBeNull();
    }
    for (const status of ['active', 'done']) {
      const update = { action: 'update', plan_id: draft.plan_id, step_index: 0, status };
      const { message } = await refusal(project.call('memory_steps', update));
      expect(message).toContain('its draft plan to be approved');
    }
    expect((await project.cli(['done', task_id])).code).toBe(1);
    expect((await project.run(...GOAL)).code).toBe(1);
    expect(project.launches()).toHaveLength(1);

    await finishes(project.cli(['approve', 'letters', '--condition', 'No capitals']));
    await finishes(project.run());
    expect(project.landedFiles()).toEqual(expect.arrayContaining(['a.txt', 'b.txt']));
    expect(project.landedFiles().join()).not.toMatch(/junk|plan/);
    for (const shared of ['Every file ends with a newline.', 'No capitals', 'Add the letters']) {
      expect(project.note('TASK-002.1.1.md')).toContain(shared);
    }
    expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  });

  test("a draft that is sent back reaches the planner with the person's edits", async () => {
    const second = {
      title: 'Letters',
      tasks: [adding('a', { title: 'Add A' }), adding('c', { after: 'a' })],
    };
    const project = await plannedRun({ plans: [writes(PLAN), writes(second)] });
    const hidden = { path: 'a.test', content: 'the secret', hidden: true };

    const run = project.start(...GOAL, '--wait');
    await expect.poll(project.question).toMatchObject({ kind: 'plan' });
    await project.call('edit_task', { task_id: 'TASK-001', accept: [hidden] });
    await project.call('edit_task', { task_id: 'TASK-002', title: 'Add bee' });
    await finishes(project.cli(['revise', 'Letters', 'Swap TASK-002 for c']));
    await expect.poll(project.question).toMatchObject({ decision_id: 'DEC-002' });

    expect(project.note('planner.2.md')).toContain('Swap TASK-002 for c');
    expect(project.note('planner.2.yaml')).toMatch(/id: TASK-002\s+title: Add bee/);
    expect(project.note('planner.2.yaml')).not.toContain('secret');
    expect((await project.call('get_draft', { plan_id: 'Letters' })).tasks).toMatchObject([
      {
        task_id: 'TASK-001',
        title: 'Add A',
        scope: [],
        accept: [{ path: 'a.test', hidden: true }],
      },
      { task_id: 'TASK-003', title: 'Add c', after: ['TASK-001'] },
    ]);
    await project.call('edit_task', { task_id: 'TASK-001', accept: [] });
    await project.call('approve_decision', { decision_id: 'DEC-002' });
    await finishes(run.finished);
    expect(project.landedFiles().filter((path) => path.endsWith('.txt'))).toEqual([
      'a.txt',
      'c.txt',
    ]);
  });

  test('a broken plan goes back with its errors three times, and then a person hears', async () => {
    const cycle = [adding('a', { after: 'b', kind: 'epic' }), adding('b', { after: ['a', 'z'] })];
    const project = await plannedRun({
      plans: [
        writes('tasks: [unclosed'),
        writes({ tasks: [...cycle, adding('c', { status: 'done', checks: ['rm -rf'] })] }),
        'echo out of memory; exit 3',
        'rm "$BATON_PLAN_FILE"',
        writes(EXAMPLE_PLAN),
      ],
    });

    expect((await project.run(...GOAL, '--yes')).code).toBe(1);

    expect(project.note('planner.2.md')).toMatch(/refused\n+- baton-plan\.yaml/);
    expect(project.note('planner.2.yaml')).toContain('unclosed');
    for (const fault of ['kind:', 'cycle', 'waits for z', 'has no status', 'not a check']) {
      expect(project.note('planner.3.md').split('## How to plan')[0]).toContain(fault);
    }
    expect(project.note('planner.4.md')).toContain('exited with 3: out of memory');
    expect(project.launches()).toHaveLength(4);
    expect(await project.titles()).toEqual([]);
    const { decision_id, details } = await project.question();
    expect(details).toContain('no tasks');

    await project.call('answer_decision', {
      decision_id,
      option: 'retry',
      answer: 'Follow the example',
    });
    await project.run('--budget', '1', '--plan', 'Add the letters', '--timeout', '30');
    expect(project.note('planner.5.md')).toContain('Follow the example');
    expect((await project.call('get_draft', { plan_id: 'Coupons' })).tasks).toMatchObject([
      { accept: [{ hidden: false }] },
      { wave: 2 },
    ]);
  });

  test('a planner may add tasks with tools, and they join its draft whatever it says', async () => {
    const enqueue = (task: object) => `baton call enqueue_task '${JSON.stringify(task)}'`;
    const script = [
      enqueue({
        task_id: 'a',
        title: 'Add a',
        description: '$ echo a > a.txt',
        plan_id: 'Backlog',
      }),
      `baton add 'Add b' --after a --description '$ echo b > b.txt'`,
      'signal added; await seen',
      writes({ decisions: ['Lower case only.'] }),
    ];
    const project = await plannedRun({ plans: [script.join('\n')] });
    await project.call('create_plan', { title: 'Backlog' });
    const file = join(project.notes, 'goal.md');
    writeFileSync(file, '\ufeff# Letters\r\n\r\nAdd two.\r\n');

    const run = project.start('--goal-file', file, '--yes');
    await project.signalled('added');
    await project.call('enqueue_task', { task_id: 'unrelated', description: 'Not of the goal' });
    expect(await project.titles({ ready: true })).toEqual(['Not of the goal']);
    project.signal('seen');
    await finishes(run.finished);

    expect(project.note('planner.1.md')).toContain('# Letters\n\nAdd two.');
    expect(await project.call('get_plan', { plan_id: 'Letters' })).toMatchObject({
      description: expect.stringContaining('Lower case only.'),
      counts: { complete: 2 },
    });
    expect((await project.task('unrelated')).status).toBe('queued');
  });

  test('the next run takes up a goal whose runner was killed, and a bare rejection drops it', async () => {
    const project = await plannedRun({
      plans: ['signal planning "$PWD"; await never', writes(PLAN)],
    });
    const first = project.start(...GOAL);
    const worktree = await project.signalled('planning');
    first.child.kill('SIGKILL');
    await first.finished;

    await project.run();

    expect(existsSync(worktree)).toBe(false);
    await finishes(project.cli(['reject', 'Letters']));
    expect((await project.call('get_draft', { plan_id: 'Letters' })).state).toBe('dropped');
    await finishes(project.run());
    expect(project.launches()).toHaveLength(2);
    expect(project.git('status', '--porcelain')).toBe('');
  });

  test('a planner cannot call a task of its draft complete', async () => {
    const claimed = { tasks: [adding('a', { status: 'done' }), adding('b')] };
    const project = await plannedRun({ plans: [writes(PLAN), writes(claimed), writes(PLAN)] });
    await project.run(...GOAL);
    await project.call('reject_decision', { decision_id: 'Letters', reason: 'Again' });
    await project.run(...GOAL);

    expect(project.note('planner.3.md')).toContain('cannot mark a task complete');
    expect(await project.titles({ status: 'complete' })).toEqual([]);
  });

  test('a planner that gives up is not asked again', async () => {
    const project = await plannedRun({ plans: ['echo "BATON_FAILED: There is no shop here."'] });
    expect((await project.run(...GOAL)).code).toBe(1);
    expect((await project.question()).details).toContain('There is no shop here.');
    expect(project.launches()).toHaveLength(1);
  });

  test('a wrong call records no goal', async () => {
    const project = await plannedRun({ plans: [] });
    for (const [args, cause] of [
      [['--goal', ' '], '--goal'],
      [['--goal-file', 'missing.md'], 'missing.md'],
      [[...GOAL, '--goal-file', 'README.md'], 'cannot go with'],
      [[...GOAL, '--plan', 'Letters'], 'cannot go with'],
    ]) {
      const { code, stderr } = await project.run(...args);
      expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(cause) });
    }
    await finishes(project.run(...GOAL, '--dry-run'));
    expect((await project.call('list_plans', {})).total).toBe(0);
  });
});
