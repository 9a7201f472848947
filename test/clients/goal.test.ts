import { describe, expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { CAN_ISOLATE } from './harness/isolation.ts';
import { newMachine } from './harness/machine.ts';
import { inOrder, type Script } from './harness/model.ts';

const PLAN = `title: Greeting
decisions: [Greet in French.]
tasks: [{ id: hello, title: Write hello.txt }]
`;

/** The role shows in the prompt, and each client tells its model the folder that it works in. */
const script: Script = (turn) => {
  const [folder] = /\/[\w/-]+\.baton\/[\w-]+/.exec(turn.request);
  if (turn.request.includes('# Plan this goal')) {
    return inOrder({ write: `${folder}/baton-plan.yaml`, content: PLAN })(turn);
  }
  if (turn.request.includes('How to review')) {
    const verdict = turn.request.includes('+Bonjour') ? 'approve' : 'revise';
    const input = { task_id: 'TASK-001', verdict, summary: 'I read the greeting.' };
    return inOrder({ baton: 'submit_review', input })(turn);
  }
  const content = turn.request.includes('Greet in French.') ? 'Bonjour\n' : 'Hello\n';
  return inOrder({ write: `${folder}/hello.txt`, content })(turn);
};

describe.skipIf(!CAN_ISOLATE)('a goal with real clients', () => {
  test.each([
    ['codex', 'claude', 'gemini'],
    ['claude', 'opencode', 'codex'],
  ])('%s plans, %s builds and %s reviews', { timeout: 600_000 }, async (...clients) => {
    const roles = ['planner', 'worker', 'reviewer'];
    const workers = Object.fromEntries(
      clients.map((agent, index) => [agent, { agent, role: roles[index] }]),
    );
    const project = newProject({ settings: { review: { agent: 'always' }, runner: { workers } } });
    const machine = await newMachine(clients, script);

    const args = ['baton', 'run', '--goal', 'Greet the reader', '--yes', '--json'];
    const { code, stdout, stderr } = await machine.run(args, { cwd: project.root });

    expect(code, stderr).toBe(0);
    const [planner, builder, reviewer] = clients;
    expect(stderr).toMatch(
      new RegExp(`${planner} is writing.*started by ${builder}.*approved by ${reviewer}`, 's'),
    );
    expect(project.git('show', 'baton/integration:hello.txt')).toBe('Bonjour');
    expect(JSON.parse(stdout).spending).toMatchObject({ runs: 3, runs_without_tokens: 0 });
    expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  });
});
