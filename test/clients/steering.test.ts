import { describe, expect, test } from 'vitest';
import { transcriptsOf } from '../runner/transcripts.ts';
import { newProject } from '../support/project.ts';
import { REAL_CLIENTS } from './harness/installs.ts';
import { CAN_ISOLATE } from './harness/isolation.ts';
import { newMachine } from './harness/machine.ts';
import type { Script } from './harness/model.ts';
import { TOKENS } from './harness/wires.ts';

/** Only a conversation that has been resumed has this, from the model's own earlier tool call. */
const MEMORY = 'first-coat-4711';

/** Paints, hangs until it is told to repaint, gets that wrong, and mends it when it is refused. */
const script: Script = ({ request }) => {
  const [folder] = /\/[\w/-]+\.baton\/task-\d+-paint-\w+/.exec(request);
  const has = (words: string) => request.includes(words);
  const write = (name: string, content: string) => ({
    write: `${folder}/${name}`,
    content: `${content}\n`,
  });
  if (!has(MEMORY)) return write('red.txt', MEMORY);
  if (!has('Make it blue')) return { hang: true };
  if (!has('second-coat')) return write('blue.txt', 'second-coat');
  if (has('was not accepted') && !has('third-coat')) return write('dry.txt', 'third-coat');
  return { say: 'Painted.' };
};

describe.skipIf(!CAN_ISOLATE)('steering a real client', { timeout: 300_000 }, () => {
  test.each([
    ...REAL_CLIENTS.map((agent) => [agent, agent, { agent }]),
    ['gemini over ACP', 'gemini', { acp: 'gemini --acp --skip-trust' }],
    ['opencode over ACP', 'opencode', { acp: 'opencode acp' }],
  ])('%s gets a message and a refusal in the same conversation', async (name, client, worker) => {
    const project = newProject({
      settings: { checks: { dry: 'test -e dry.txt' }, runner: { workers: { [client]: worker } } },
    });
    const { call } = await project.hub();
    const { task_id } = await call('enqueue_task', { description: 'Paint' });
    const machine = await newMachine([client], script);
    const finished = machine.run(['baton', 'run', '--json', '--no-preflight'], {
      cwd: project.root,
    });
    await expect.poll(() => machine.turns.length, { timeout: 120_000 }).toBe(2);

    await call('tell_agent', { task_id, message: 'Make it blue' });

    const { code, stdout, stderr } = await finished;
    const launches = await transcriptsOf(call, task_id);
    expect(code, stderr).toBe(0);
    expect(stderr).not.toContain('could not resume');
    expect(machine.turns.find(({ request }) => request.includes('Make it blue')).request).toContain(
      MEMORY,
    );
    expect(launches.map(({ resumed }) => resumed)).toEqual([false, true, true]);
    expect((await call('list_messages', { task_id })).messages).toMatchObject([
      { delivered_by: 'conversation' },
    ]);
    expect(await call('get_task', { task_id })).toMatchObject({ claims: [{ attempts: 1 }] });
    const edits = launches.map(({ entries }) => entries.filter(({ kind }) => kind === 'edit'));
    expect(edits).toMatchObject(
      ['red', 'blue', 'dry'].map((name) => [{ title: expect.stringContaining(`${name}.txt`) }]),
    );
    expect(launches[2].entries.slice(-2)).toMatchObject([
      { text: 'Painted.\n' },
      { kind: 'check' },
    ]);
    // Over ACP, opencode reports one reply's tokens for a turn that ends, and none for a cancelled one.
    const replies = name === 'opencode over ACP' ? 2 : machine.turns.length - 1;
    const { spending } = JSON.parse(stdout);
    const { events } = await call('list_events', { types: ['usage.recorded'] });
    const byLaunch = events.map(({ data }) => data.output_tokens).join(' + ');
    expect(spending.output_tokens, byLaunch).toBe(replies * TOKENS.output);
    // Claude Code prices the scripted model itself, and on resuming reports the whole conversation's cost.
    if (client === 'claude') expect(spending.cost_usd).toBeCloseTo(replies * 0.0006, 6);
  });
});
