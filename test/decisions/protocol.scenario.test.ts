import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { question } from './questions.ts';

const FILES = {
  'openapi.yaml': `openapi: 3.1.0
info: { title: Auth, version: '1' }
paths:
  /api/auth:
    post:
      summary: Sign in
      responses:
        '200': { description: Signed in }
`,
  'src/api/auth.ts': `import { Router } from 'express';
export const router = Router();
router.post('/api/auth', (_request, response) => response.json({}));
`,
};

onEachDatabase('the protocol over MCP', (database) => {
  test('workers read a spec, validate against it, and have it clarified', async () => {
    const { call } = await newProject({ database, files: FILES }).mcp();
    const queue = queueOf({ call });
    const project_id = 'my-project';
    await call('register_spec', { spec_type: 'openapi', spec_path: 'openapi.yaml', lock: true });
    await queue.add('TASK-015');
    await queue.take('builder');

    const path = 'paths./api/auth.post';
    const spec = await call('get_spec', { project_id, spec_type: 'openapi', path });
    expect(spec).toMatchObject({ locked: true, content: { summary: 'Sign in' } });
    const file_path = 'src/api/auth.ts';
    expect(
      await call('validate_against_spec', {
        project_id,
        file_path,
        spec_type: 'openapi',
        spec_path: path,
      }),
    ).toMatchObject({ result: 'valid', checked: [{ file: file_path, line: 3 }] });

    await call('update_task_status', {
      task_id: 'TASK-015',
      status: 'blocked',
      error: {
        code: 'SPEC_AMBIGUOUS',
        message: 'OpenAPI spec does not define error response format for auth endpoint',
        blocked_by: 'spec_clarification',
      },
    });
    const { task_id } = await call('enqueue_task', {
      project_id,
      type: 'planning',
      priority: 'high',
      worker_category: 'planning',
      description: 'Define error response format for auth endpoints',
      context: { requesting_task: 'TASK-015', spec_section: 'openapi.paths./api/auth' },
    });
    expect(await queue.take('planner', { worker_category: 'planning' })).toMatchObject({
      task_id,
      brief: expect.stringContaining('Sign in'),
    });
    expect((await queue.get('TASK-015')).status).toBe('blocked');
    await queue.finish(task_id, { notes: 'Errors are problem+json.' });
    expect(await queue.take('builder')).toMatchObject({
      task_id: 'TASK-015',
      retry_count: 0,
      brief: expect.stringContaining('Errors are problem+json.'),
    });
  });

  test('an escalation with every field reaches a person, and the answer comes back', async () => {
    const project = newProject({ database });
    await project.cli(['status', '--write']);
    const queue = queueOf(await project.mcp());
    await queue.add('A');
    await queue.add('B');
    await queue.take();
    const kept = {
      level: 'L2',
      severity: 'critical',
      type: 'decision',
      summary: 'Which payment provider?',
      details: 'The contract ends this month.',
      impact: {
        blocked_agents: ['Agent 1', 'Agent 2'],
        timeline_impact_days: 3,
        cost_impact_usd: 500,
      },
      options: [
        {
          option: 'A',
          description: 'Renew',
          pros: ['Pro 1', 'Pro 2'],
          cons: ['Con 1'],
          recommendation: true,
        },
        {
          option: 'B',
          description: 'Move',
          pros: ['Pro 1'],
          cons: ['Con 1', 'Con 2'],
          recommendation: false,
        },
      ],
    };
    const escalation = {
      ...kept,
      id: 'ESC-042',
      timestamp: '2030-01-01T00:00:00Z',
      from_agent: 'Backend Developer',
      project: 'my-project',
      deadline: '2099-01-02T00:00:00Z',
      auto_resolution: { enabled: true, default_option: 'A', trigger_after_hours: 24 },
    };
    expect(
      (await queue.call('create_escalation', { escalation, task_id: 'A' })).escalation_id,
    ).toBe('ESC-042');
    expect((await queue.take()).task_id).toBe('B');

    expect((await project.cli(['inbox', '--json'])).json.decisions).toMatchObject([
      { ...kept, raised_by: 'Backend Developer', auto_resolution: { default_option: 'A' } },
    ]);
    expect(project.read('docs/STATUS.md')).toContain('ESC-042');
    await project.cli(['answer', 'ESC-042', 'B', '--note', 'Keep the old keys']);
    expect((await queue.take('other')).brief).toMatch(/chose B \(Move\).*Keep the old keys/);
  });

  test('no tool approves a gate, a spec change, an L2 or an L3', async () => {
    const project = newProject({ database, files: FILES });
    const { call, client } = await project.mcp();
    const ask = async (level) =>
      (await call('create_escalation', question({ level, summary: level }))).escalation_id;
    await call('register_spec', { spec_path: 'openapi.yaml', lock: true });
    project.write({ 'openapi.yaml': `${FILES['openapi.yaml']}# Changed\n` });
    const waiting = [
      await ask('L2'),
      await ask('L3'),
      (await call('request_gate', { gate: 'G1' })).decision_id,
      (await call('register_spec', { spec_path: 'openapi.yaml' })).decision_id,
    ];

    for (const escalation_id of waiting) {
      const { code } = await refusal(
        call('resolve_escalation', { escalation_id, option: 'approve' }),
      );
      expect(code).toBe('NEEDS_PERSON');
    }
    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(
      names.filter((name) => /approve|reject|answer|decision|unlock|reopen/.test(name)),
    ).toEqual([]);
    await refusal(call('approve_decision', { decision_id: 'G1' }));
    expect(
      await call('resolve_escalation', { escalation_id: await ask('L1'), option: 'B' }),
    ).toMatchObject({
      status: 'resolved',
    });
    expect(await call('get_status', {})).toMatchObject({ decisions_total: waiting.length });
  });

  test.each([
    ['asked', (queue) => queue.call('create_escalation', question({ task_id: 'A' }))],
    [
      'that Baton raised',
      (queue) => queue.fail('A', { error: { message: 'No', recoverable: false } }),
    ],
  ])('an agent cannot close an L2 %s by moving its task', async (_name, escalate) => {
    const queue = queueOf(await newProject({ database }).hub({ role: 'agent' }));
    await queue.add('A');
    await queue.take();
    await escalate(queue);
    for (const status of ['queued', 'cancelled'])
      expect((await refusal(queue.set('A', status))).code).toBe('NEEDS_PERSON');
    await Promise.allSettled([queue.take('other', { task_id: 'A' }), queue.finish('A')]);
    expect((await queue.get('A')).status).toMatch(/blocked|escalated/);
    expect(await queue.call('get_status', {})).toMatchObject({ decisions_total: 1 });
  });
});
