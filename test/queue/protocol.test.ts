import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';

const WORKER = { worker_id: 'full-stack-generator', worker_category: 'generation' };

async function projectWithLoginTask(database, options = {}) {
  const project = newProject({ database, ...options });
  const agent = await project.mcp();
  await agent.call('enqueue_task', {
    task_id: 'TASK-015',
    description: 'Implement user authentication',
    spec_refs: ['openapi.paths./api/auth.post'],
    story_refs: ['US-001'],
    priority: 'high',
    worker_category: 'generation',
  });
  return { project, agent };
}

const COMPLETION = {
  task_id: 'TASK-015',
  worker_id: WORKER.worker_id,
  status: 'complete',
  output: {
    files_created: ['src/auth/login.ts'],
    files_modified: ['src/index.ts'],
    spec_sections_implemented: ['openapi.paths./api/auth.post'],
  },
  verification: {
    all_passed: true,
    checks: ['build', 'lint', 'test'].map((name) => ({
      name,
      passed: true,
      command: `npm run ${name}`,
    })),
  },
};

onEachDatabase('the worker protocol, through the official MCP client', (database) => {
  test('a worker pulls a task and completes it on its own word', async () => {
    const { project, agent } = await projectWithLoginTask(database);

    expect(await agent.call('dequeue_task', WORKER)).toMatchObject({
      task_id: 'TASK-015',
      description: 'Implement user authentication',
      spec_refs: ['openapi.paths./api/auth.post'],
      story_refs: ['US-001'],
      priority: 'high',
      claim_id: expect.any(String),
      session_id: expect.any(String),
      brief: expect.stringContaining('Implement user authentication'),
    });
    expect((await refusal(agent.call('complete_task', COMPLETION))).code).toBe('FILES_MISSING');

    project.write({ 'src/auth/login.ts': 'export {};\n' });
    const done = await agent.call('complete_task', COMPLETION);
    expect(done).toMatchObject({ task_id: 'TASK-015', status: 'complete', evidence: 'reported' });
  });

  test('with checks, only they decide', async () => {
    const settings = {
      checks: { test: 'echo looking for a session; grep -q session src/auth/login.ts' },
    };
    const { project, agent } = await projectWithLoginTask(database, { settings });
    await agent.call('dequeue_task', WORKER);

    project.write({ 'src/auth/login.ts': 'export {};\n' });
    expect(await refusal(agent.call('complete_task', COMPLETION))).toMatchObject({
      code: 'VERIFICATION_FAILED',
      details: { attempts_left: 2, output: expect.stringContaining('\nlooking for a session') },
    });

    const commit = project.commit({ 'src/auth/login.ts': 'export const session = 1;\n' });
    expect(await agent.call('complete_task', COMPLETION)).toMatchObject({
      evidence: 'verified',
      commit,
      verification: { tree: project.git('rev-parse', 'HEAD^{tree}'), checks: [{ exit_code: 0 }] },
    });
  });

  test('a failed task is requeued with a higher priority, and escalated the third time', async () => {
    const { agent } = await projectWithLoginTask(database);
    const failure = {
      task_id: 'TASK-015',
      worker_id: WORKER.worker_id,
      status: 'failed',
      error: {
        code: 'SELF_HEALING_EXHAUSTED',
        message: 'Type errors remain',
        attempts: 3,
        last_error: 'TS2322',
      },
    };

    const outcomes = [];
    for (let run = 1; run <= 3; run += 1) {
      const { priority, brief } = await agent.call('dequeue_task', WORKER);
      const { status, retry_count } = await agent.call('complete_task', failure);
      outcomes.push([priority, brief.includes('TS2322'), status, retry_count]);
    }

    expect(outcomes).toEqual([
      ['high', false, 'queued', 1],
      ['critical', true, 'queued', 2],
      ['critical', true, 'escalated', 3],
    ]);
    const { decisions } = await agent.call('get_status');
    expect(decisions).toMatchObject([{ level: 'L2', task_id: 'TASK-015' }]);
  });
});
