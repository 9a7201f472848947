import { describe, expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { CAN_ISOLATE } from './harness/isolation.ts';
import { newMachine } from './harness/machine.ts';
import { inOrder, type Script } from './harness/model.ts';
import { TOKENS } from './harness/wires.ts';

const PLAN = `
title: Greeting
tasks:
  - { id: hello, title: Write hello.txt }
  - { id: world, title: Write world.txt }
  - { id: both, title: Write both.txt, after: [hello, world] }
`;

const CHECK = "! grep -r typo --include='*.txt' .";

/** Each client tells its model the folder that it works in, which is named after the task. */
const script: Script = (turn) => {
  const [folder, task_id, name] = /\/[\w/-]+\.baton\/(task-\d+)-write-(\w+)-txt-\w+/.exec(
    turn.request,
  );
  const write = (content: string) => ({ write: `${folder}/${name}.txt`, content });
  const isSecondTry = turn.request.includes('hello.txt:typo');
  const steps = {
    // Never calls Baton, and gets it wrong until it is refused.
    hello: [
      write('typo\n'),
      ...(isSecondTry ? [{ read: `${folder}/hello.txt` }, write('Hello\n')] : []),
    ],
    // Goes through the work loop, as an agent that was started by hand would.
    world: [
      { baton: 'dequeue_task', input: { worker_id: 'me' } },
      write('world\n'),
      { baton: 'complete_task', input: { task_id: task_id.toUpperCase(), notes: 'Lower case.' } },
      { baton: 'dequeue_task', input: { worker_id: 'me' } },
    ],
    both: [{ read: `${folder}/hello.txt` }, write('Hello world\n')],
  };
  // A refusal continues the conversation, in which the model has also had its last word once.
  return inOrder(...steps[name])({ ...turn, index: turn.results.length });
};

describe.skipIf(!CAN_ISOLATE)('baton run with real clients', () => {
  test.each([
    ['claude', 'codex', 'without'],
    ['codex', 'claude', 'without'],
    ['gemini', 'opencode', 'without'],
    ['claude', 'gemini', 'after'],
    ['opencode', 'codex', 'after'],
  ])('%s and %s finish a plan, %s `baton init`', { timeout: 600_000 }, async (...row) => {
    const clients = row.slice(0, 2);
    const project = newProject({ settings: { checks: { spelling: CHECK } } });
    const hub = await project.hub();
    await hub.call('import_plan', { content: PLAN });
    const machine = await newMachine(clients, script);
    if (row[2] === 'after') {
      const init = ['baton', 'init', '--clients', clients.join()];
      expect((await machine.run(init, { cwd: project.root })).code).toBe(0);
      project.git('add', '.');
      project.git('commit', '--no-verify', '--message', 'Set Baton up');
    }

    const args = ['baton', 'run', '--agent', clients.join(), '--json'];
    const { code, stdout, stderr } = await machine.run(args, { cwd: project.root });

    expect(code, stderr).toBe(0);
    const files = ['hello', 'world', 'both'].map((name) => `baton/integration:${name}.txt`);
    expect(project.git('show', ...files)).toBe('Hello\nworld\nHello world');
    const [hello, world] = await Promise.all(
      ['TASK-001', 'TASK-002'].map((task_id) => hub.call('get_task', { task_id })),
    );
    expect(hello.claims).toMatchObject([{ worker_id: `${clients[0]}-1`, attempts: 1 }]);
    expect(world.claims).toMatchObject([{ worker_id: `${clients[1]}-1`, attempts: 0 }]);
    expect(world).toMatchObject({ evidence: 'verified', notes: 'Lower case.' });
    expect(machine.turns.flatMap(({ results }) => results).join()).toContain('Stop now');
    expect(machine.turns.filter(({ request }) => request.includes('you still hold'))).toEqual([]);
    expect(JSON.parse(stdout).spending.output_tokens).toBeGreaterThanOrEqual(
      machine.turns.length * TOKENS.output,
    );
    const changed = project.git('diff', '--name-only', 'main', 'baton/integration').split('\n');
    const log = expect.stringMatching(/^\.agents\/sessions\//);
    expect(changed).toEqual([log, log, log, 'both.txt', 'hello.txt', 'world.txt']);
    expect(project.git('status', '--porcelain')).toBe('');
    expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  });
});
