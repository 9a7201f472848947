import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../src/kernel/clock.ts';
import { manualClock, newProject, onEachDatabase, PASSED, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { apiOf, bearer, connectOverHttp, newToken, serve } from '../support/server.ts';

/** A server's clone and an agent's, which share nothing but a remote. The agent holds `a`. */
async function twoMachines({ database, settings = {} } = {}) {
  const checks = { test: 'grep -q right answer.txt' };
  const project = newProject({ database, settings: { checks, ...settings } });
  const [origin, folder] = [scratchFolder(), scratchFolder()];
  project.git('clone', '--quiet', '--bare', '.', origin);
  project.git('remote', 'add', 'origin', origin);
  project.git('clone', '--quiet', origin, folder);
  const laptop = checkout(folder);
  const server = await serve(project);
  const agent = queueOf(await connectOverHttp(`${server.url}/mcp`, server.tokens.agent));
  await agent.add('a');
  await agent.take('laptop');
  const push = (files) => {
    const commit = laptop.commit(files);
    laptop.git('push', '--quiet', 'origin', 'HEAD:refs/heads/work');
    return commit;
  };
  return { project, server, laptop, agent, push };
}

onEachDatabase("a remote agent's completion", (database) => {
  test('is verified only by checks on the commit that it pushed', async () => {
    const { project, server, agent, push } = await twoMachines({ database });

    const wrong = await refusal(agent.finish('a', { commit: push({ 'answer.txt': 'wrong\n' }) }));
    expect(wrong.code).toBe('VERIFICATION_FAILED');

    const commit = push({ 'answer.txt': 'right\n' });
    expect(await agent.finish('a', { commit })).toMatchObject({ evidence: 'verified', commit });
    const { files } = await server.as('viewer').call('get_diff', { task_id: 'a' });
    expect(files).toMatchObject([{ path: 'answer.txt', added: 1, removed: 0 }]);
    expect(project.exists('answer.txt')).toBe(false);
  });

  test('is reported if its commit was never pushed', async () => {
    const { laptop, agent } = await twoMachines({ database });

    const done = await agent.finish('a', { commit: laptop.commit({ 'answer.txt': 'right' }) });

    expect(done.evidence).toBe('reported');
    expect(done.warnings.join()).toContain('could not be fetched');
  });

  test('is refused without a commit where the workspace demands verification', async () => {
    const { agent } = await twoMachines({ database, settings: { require_verification: true } });

    expect((await refusal(agent.finish('a'))).code).toBe('COMMIT_REQUIRED');
    expect((await agent.get('a')).status).toBe('in_progress');
  });
});

describe('a remote caller', () => {
  test('cannot choose what the server runs', async () => {
    const { agent, push } = await twoMachines();
    const trace = join(scratchFolder(), 'ran');
    const command = `touch ${trace}`;
    const commit = push({ 'baton.yaml': `checks:\n  test: ${command}\n` });
    const verification = { all_passed: true, checks: [{ name: 'test', passed: true, command }] };

    const refusals = [
      await refusal(agent.finish('a', { commit, verification })),
      await refusal(agent.finish('a', { commit: '--all' })),
      await refusal(agent.add('b', { checks: [command] })),
      await refusal(agent.call('trigger_validation', { checks: [command] })),
    ];

    expect(refusals).toMatchObject([
      { code: 'VERIFICATION_FAILED' },
      { code: 'INVALID_ARGUMENT', details: { field: 'commit' } },
      { code: 'INVALID_ARGUMENT', details: { field: 'checks' } },
      { code: 'INVALID_ARGUMENT', details: { field: 'checks' } },
    ]);
    expect(existsSync(trace)).toBe(false);
  });

  test("reaches none of the server's files outside the workspace", async () => {
    const project = newProject();
    const { as } = await serve(project);
    const path = join(scratchFolder(), 'plan.json');
    writeFileSync(path, JSON.stringify({ title: 'Private', tasks: [{ id: 'a', title: 'A' }] }));
    const attempts = [
      ['import_plan', { path }],
      ['memory_filesystem', { action: 'read', path }],
      ['register_spec', { spec_path: path }],
    ];

    for (const [name, input] of attempts) {
      const error = await refusal(as('admin').call(name, { ...input, worktree: project.root }));
      expect([error.status, error.code], name).toEqual([403, 'LOCAL_ONLY']);
    }
  });

  test('stores a memory in the workspace, whatever place it names', async () => {
    const project = newProject();
    const { as } = await serve(project);
    const elsewhere = scratchFolder();

    for (const slug of [
      'note',
      relative(join(project.root, '.agents/memories'), `${elsewhere}/a`),
    ]) {
      const memory = { slug, content: 'A note', worktree: elsewhere };
      await as('agent')
        .call('store_memory', memory)
        .catch((error) => expect(error.status).toBeLessThan(500));
    }

    expect(readdirSync(elsewhere)).toEqual([]);
    expect(existsSync(join(project.root, '.agents/memories/note.md'))).toBe(true);
  });
});

onEachDatabase('claims over HTTP', (database) => {
  test('are known by their token on any server, and not by another token', async () => {
    const project = newProject({ database });
    const [first, second] = [await serve(project), await serve(project)];
    await queueOf(first.hub).add('a');
    await queueOf(first.as('agent')).take('ada');

    const stranger = queueOf(apiOf(second.url, await newToken(first.hub)));
    expect((await refusal(stranger.finish('a'))).code).toBe('NOT_CLAIMED');
    const holder = queueOf(apiOf(second.url, first.tokens.agent));
    expect((await holder.finish('a')).status).toBe('complete');
  });

  test("are out of reach of another agent's token, whatever it names", async () => {
    const { url, hub, as } = await serve(newProject({ database }));
    const holder = queueOf(as('agent'));
    for (const id of ['a', 'b']) await holder.add(id);
    const { claim_id, session_id } = await holder.take('ada');
    const stranger = queueOf(apiOf(url, await newToken(hub)));

    for (const name of [{ worker_id: 'ada' }, { claim_id }]) {
      expect((await refusal(stranger.finish('a', name))).code).toBe('FORBIDDEN');
      expect((await refusal(stranger.set('a', 'queued', name))).code).toBe('FORBIDDEN');
    }
    expect((await refusal(stranger.call('end_session', { session_id }))).code).toBe('FORBIDDEN');
    // The name itself may be shared.
    expect((await stranger.take('ada')).session_id).not.toBe(session_id);
    await stranger.call('end_session', { worker_id: 'ada' });
    expect((await holder.get('a')).status).toBe('in_progress');
    expect((await holder.finish('a', { worker_id: 'ada' })).status).toBe('complete');
  });

  test("keep their mail from another agent's token, and do not hold up a namesake's", async () => {
    const { url, hub, as } = await serve(newProject({ database }));
    const [holder, namesake] = [queueOf(as('agent')), queueOf(apiOf(url, await newToken(hub)))];
    for (const id of ['a', 'b']) await holder.add(id);
    const { claim_id } = await holder.take('ada');
    await namesake.take('ada');
    for (const task_id of ['a', 'b'])
      await hub.call('tell_agent', { task_id, message: 'Use tabs' });
    const mailOf = async (agent) => (await agent.call('get_status', { worker_id: 'ada' })).warnings;

    await refusal(namesake.finish('a', { claim_id }));
    expect(await mailOf(namesake)).toEqual([expect.stringContaining('about b:\nUse tabs')]);
    expect(await mailOf(holder)).toEqual([expect.stringContaining('about a:\nUse tabs')]);
  });

  test('are passed over by a reviewer who has the same name and another token', async () => {
    const settings = { review: { agent: 'always' } };
    const { url, hub, as } = await serve(newProject({ database, settings }));
    const author = queueOf(as('agent'));
    await author.add('a');
    await author.take('ada');
    await author.finish('a');

    const namesake = apiOf(url, await newToken(hub));
    const { reason } = await namesake.call('dequeue_review', { worker_id: 'ada' });
    expect(reason).toBe('1 review is your own work.');
  });

  test('lapse if their worker has moved on, as after a lost answer', async () => {
    const clock = manualClock();
    const { url, tokens } = await serve(newProject({ database }), { clock: clock.now });
    const worker = (name) => queueOf(apiOf(url, tokens.agent, { 'Baton-Worker': name }));
    const [busy, idle] = [worker('busy'), worker('idle')];
    for (const id of ['unheard', 'current', 'last']) await busy.add(id);
    await busy.take('busy');
    clock.advance(MINUTE);
    await busy.take('busy');
    await idle.take('idle');

    clock.advance(20 * MINUTE);
    await busy.call('get_status');
    await idle.take('idle');
    clock.advance(20 * MINUTE);

    const { tasks } = await busy.call('list_tasks', { status: 'in_progress' });
    expect(tasks.map(({ task_id }) => task_id)).toEqual(['current']);
  });

  test('are not mixed up between workers that share a token', async () => {
    const { url, tokens, as, hub } = await serve(newProject({ database }));
    const shared = queueOf(as('agent'));
    await shared.add('a');
    await shared.take('first');
    await hub.call('retry_task', { task_id: 'a', force: true });
    await shared.take('second');
    const named = (worker) => queueOf(apiOf(url, tokens.agent, { 'Baton-Worker': worker }));

    expect((await refusal(shared.finish('a'))).code).toBe('NOT_CLAIMED');
    expect((await refusal(named('first').finish('a'))).code).toBe('CLAIM_LOST');
    expect((await named('second').finish('a')).status).toBe('complete');
  });
});

describe.each([
  ['2025-11-25', { versionNegotiation: { mode: 'legacy' } }],
  ['2026-07-28', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
])('MCP %s over HTTP', (revision, clientOptions) => {
  test('serves the work loop, and wakes a worker that waits', async () => {
    const { url, tokens, hub } = await serve(newProject());
    const agent = await connectOverHttp(`${url}/mcp?tools=worker`, tokens.agent, clientOptions);
    expect(agent.client.getNegotiatedProtocolVersion()).toBe(revision);
    const tools = (await agent.client.listTools()).tools.map(({ name }) => name);
    expect(tools).toContain('dequeue_task');
    expect(tools).not.toContain('report_health');

    const waiting = agent.call('dequeue_task', { worker_id: 'w', wait_seconds: 40 });
    await queueOf(hub).add('a');
    const { task_id, claim_id } = await waiting;

    const done = await agent.call('complete_task', { task_id, claim_id, verification: PASSED });
    expect(done).toMatchObject({ task_id: 'a', status: 'complete', evidence: 'reported' });
  });
});

const WAIT = { worker_id: 'gone', wait_seconds: 40 };
const params = { name: 'dequeue_task', arguments: WAIT };

test.each([
  ['/api/dequeue_task', WAIT],
  ['/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params }],
])('a worker that hangs up on %s stops waiting, and takes no task', async (path, body) => {
  const { url, tokens, hub, log } = await serve(newProject(), { logLevel: 'info' });
  const hangUp = new AbortController();
  const headers = {
    ...bearer(tokens.agent),
    'Content-Type': 'application/json',
    Accept: 'application/json, text/event-stream',
  };
  const request = { method: 'POST', headers, body: JSON.stringify(body), signal: hangUp.signal };
  const answer = fetch(url + path, request).then((response) => response.text());
  await expect.poll(async () => (await hub.call('get_status', {})).workers.idle_total).toBe(1);

  hangUp.abort();
  await expect(answer).rejects.toThrow();

  await expect.poll(() => log.map(({ operation }) => operation)).toContain('dequeue_task');
  expect(await queueOf(hub).add('a')).toMatchObject({ status: 'queued', ready: true });
});

test("a remote agent's commits are refused for what would refuse a local agent's", async () => {
  const { agent, laptop, push } = await twoMachines({});
  laptop.commit({ 'key.js': `ghp_${'a1B2'.repeat(9)}\n` });
  const commit = push({ 'key.js': '', 'answer.txt': 'right\n' });

  expect(await refusal(agent.finish('a', { commit }))).toMatchObject({
    code: 'CANNOT_COMMIT',
    details: { files: ['key.js'] },
  });
});
