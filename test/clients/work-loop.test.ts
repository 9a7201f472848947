import { describe, expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { REAL_CLIENTS } from './harness/installs.ts';
import { CAN_ISOLATE } from './harness/isolation.ts';
import { newMachine } from './harness/machine.ts';
import { inOrder } from './harness/model.ts';

/** How a user who trusts the project, and allows edits and the shell, runs each. None names Baton. */
const COMMANDS = {
  claude: 'claude -p --permission-mode acceptEdits --allowedTools Bash',
  codex: 'codex exec --sandbox workspace-write --trust --dangerously-bypass-hook-trust',
  gemini:
    'env GEMINI_CLI_TRUST_WORKSPACE=true gemini --approval-mode auto_edit --allowed-tools run_shell_command',
  opencode: 'opencode run',
};

const FILES = {
  Makefile: 'test:\n\t@sh check.sh\n',
  'check.sh': 'grep -qx 42 answer.txt || { echo "The answer is wrong."; exit 1; }\n',
};

describe.skipIf(!CAN_ISOLATE).each(REAL_CLIENTS)('the real %s', (client) => {
  test('works a task from the queue, once `baton init` has run', async () => {
    const project = newProject({ files: FILES });
    const answer = project.path('answer.txt');
    const claimsDone = { task_id: 'answer', verification: { all_passed: true } };
    // `opencode run` exits at the first stop, whatever a plugin has to say.
    const canBeReminded = client !== 'opencode';
    const machine = await newMachine(
      [client],
      inOrder(
        { baton: 'dequeue_task', input: { worker_id: client } },
        { read: project.path('README.md') },
        { write: answer, content: '41\n' },
        ...(canBeReminded ? [{ say: 'That will do.' }] : []),
        { baton: 'complete_task', input: claimsDone },
        { shell: 'sh check.sh' },
        { write: answer, content: '42\n' },
        { shell: 'sh check.sh' },
        { baton: 'complete_task', input: claimsDone },
      ),
    );
    const run = (line: string, input = '') =>
      machine.run(line.split(' '), { cwd: project.root, input });
    expect(await run('baton init')).toMatchObject({ code: 0 });
    project.commit();
    const hub = await project.hub();
    await hub.call('enqueue_task', { task_id: 'answer', description: 'Write down the answer' });

    const projects = { [project.root]: { hasTrustDialogAccepted: true } };
    machine.home.write({ '.claude.json': JSON.stringify({ projects }) });

    const ran = await run(COMMANDS[client], 'Work from the queue.');

    expect(ran.code, ran.stderr).toBe(0);
    const [first, last] = [machine.turns.at(0), machine.turns.at(-1)];
    expect(first.request, 'the instructions').toContain(
      'Agents share this repository through Baton',
    );
    expect(first.request, 'the brief').toContain('Write down the answer');
    expect(last.request.includes('you still hold answer'), 'the reminder').toBe(canBeReminded);
    expect(last.results[3]).toMatch(/VERIFICATION_FAILED.*The answer is wrong/);
    expect(await hub.call('get_task', { task_id: 'answer' })).toMatchObject({
      status: 'complete',
      evidence: 'verified',
    });
    expect(project.git('status', '--short', '--', '.', ':!.agents')).toBe('?? answer.txt');

    // Codex reads through the shell, and does not tell hooks that a command failed.
    const isCodex = client === 'codex';
    const sessions = async () => (await hub.call('list_sessions', {})).sessions;
    await expect.poll(sessions).toMatchObject([
      {
        worker_id: client,
        state: 'completed',
        handoff_stats: {
          steps_attempted: 1,
          steps_completed: 1,
          tool_call_count: 8,
          tool_retries: isCodex ? 1 : 2,
          files_read: isCodex ? 0 : 1,
          files_modified: 2,
        },
        unobserved: isCodex ? ['files_read', 'unsolicited_context_reads'] : [],
      },
    ]);
  }, 300_000);

  test("hears a person's message through its hook", async () => {
    const project = newProject({ files: FILES });
    const machine = await newMachine(
      [client],
      inOrder(
        { baton: 'dequeue_task', input: { worker_id: client } },
        { shell: 'until [ -e told ]; do sleep 0.2; done' },
      ),
    );
    await machine.run(['baton', 'init'], { cwd: project.root });
    project.commit();
    const { call } = await project.hub();
    await call('enqueue_task', { task_id: 'answer', description: 'Write down the answer' });
    const projects = { [project.root]: { hasTrustDialogAccepted: true } };
    machine.home.write({ '.claude.json': JSON.stringify({ projects }) });
    const running = machine.run(COMMANDS[client].split(' '), { cwd: project.root, input: 'Work.' });
    await expect.poll(() => machine.turns.length, { timeout: 120_000 }).toBe(2);

    await call('tell_agent', { task_id: 'answer', message: 'The answer is 43' });
    project.write({ told: '' });
    await running;

    expect(machine.turns[2].request).toContain('The answer is 43');
    expect((await call('list_messages', { task_id: 'answer' })).messages).toMatchObject([
      { delivered_by: 'hook' },
    ]);
  });
});
