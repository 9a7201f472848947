import { expect, test } from 'vitest';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf, remoteQueue } from '../support/queue.ts';

const MINUTE = 60_000;

onEachDatabase('leases', (database) => {
  async function claimedTask(options = {}) {
    const clock = manualClock();
    const project = newProject({ database });
    const hub = await project.hub({ clock: clock.now, ...options });
    const holder = queueOf(hub);
    const other = await remoteQueue(project, { clock: clock.now });
    await holder.add('A');
    const claim = await holder.take('x');
    const leaseLeft = async () =>
      Date.parse((await other.get('A')).claims[0].expires_at) - clock.now();
    return { clock, project, hub, holder, other, claim, leaseLeft };
  }

  test('a claim lasts 30 minutes, any call renews it, and a lapse ends the run', async () => {
    const { clock, holder, other } = await claimedTask();
    clock.advance(29 * MINUTE);
    await holder.call('get_status', {});
    clock.advance(29 * MINUTE);
    expect((await other.get('A')).status).toBe('in_progress');

    clock.advance(MINUTE);
    expect(await other.get('A')).toMatchObject({
      status: 'queued',
      retry_count: 1,
      priority: 'high',
      error: { code: 'LEASE_LAPSED' },
    });
  });

  test("the holder's next call restores a lapsed claim at no cost", async () => {
    const { clock, holder, other, claim } = await claimedTask();
    clock.advance(31 * MINUTE);
    await other.get('A');

    await holder.call('log_progress', { task_id: 'A', message: 'Awake again' });
    expect(await other.get('A')).toMatchObject({
      status: 'in_progress',
      retry_count: 0,
      priority: 'medium',
      error: null,
      claims: [{ claim_id: claim.claim_id, state: 'held' }],
    });
  });

  test('a late holder is refused, the new one keeps the task, and the late work is saved', async () => {
    const { clock, project, holder, other } = await claimedTask();
    clock.advance(31 * MINUTE);
    await other.take('x');
    project.write({ 'late.txt': 'written after the lapse\n' });

    const { code, details } = await refusal(holder.finish('A', { worker_id: 'x' }));
    expect(code).toBe('CLAIM_LOST');
    expect(project.git('show', `${details.saved_work}:late.txt`)).toBe('written after the lapse');
    expect((await refusal(holder.call('log_progress', { task_id: 'A', message: 'Hm' }))).code).toBe(
      'CLAIM_LOST',
    );
    expect((await refusal(holder.set('A', 'queued'))).code).toBe('CLAIM_LOST');
    expect((await other.finish('A')).status).toBe('complete');
  });

  test('a worker that never held the task can neither finish it nor hand it back', async () => {
    const { other } = await claimedTask();
    expect((await refusal(other.finish('A', { worker_id: 'y' }))).code).toBe('NOT_CLAIMED');
    expect((await refusal(other.finish('A'))).code).toBe('NOT_CLAIMED');
    expect((await refusal(other.set('A', 'queued'))).code).toBe('NOT_CLAIMED');
    expect((await other.finish('A', { worker_id: 'x' })).status).toBe('complete');
  });

  test('a server renews by itself while the worktree changes, and stops after an idle hour', async () => {
    const { clock, project, other, leaseLeft } = await claimedTask({ renewClaims: true });
    const pass = async (minutes) => {
      clock.advance(minutes * MINUTE);
      await expect.poll(leaseLeft).toBe(5 * MINUTE);
    };
    await pass(4);
    await pass(50);
    project.write({ 'work.txt': 'still at it\n' });
    await pass(4);
    await pass(57);
    expect((await other.get('A')).retry_count).toBe(0);
    const [{ last_active_at }] = (await other.call('get_status', {})).workers.active;
    expect(clock.now() - Date.parse(last_active_at)).toBe(57 * MINUTE);

    clock.advance(6 * MINUTE);
    await expect.poll(async () => (await other.get('A')).status).toBe('queued');
    expect((await other.take('y')).task_id).toBe('A');
  });

  test('a client that goes away hands its task back, and can pick it up where it was', async () => {
    const project = newProject({ database });
    const first = await project.mcp();
    await queueOf(first).add('A');
    await queueOf(first).take('x');
    project.write({ 'half.txt': 'half\n' });
    await first.close();

    const observer = await remoteQueue(project);
    await expect.poll(async () => (await observer.get('A')).status).toBe('queued');
    expect(await observer.get('A')).toMatchObject({
      retry_count: 0,
      claims: [{ state: 'handed_back', saved_work: { files: 1 } }],
    });
    const second = queueOf(await project.mcp());
    expect((await second.finish('A', { worker_id: 'x' })).status).toBe('complete');
  });

  test('a killed server stops renewing, and a waiting worker gets its task and its work', async () => {
    const project = newProject({ database, settings: { lease_seconds: 2 } });
    const doomed = await project.mcp();
    await queueOf(doomed).add('A');
    await queueOf(doomed).take('x');
    project.write({ 'half.txt': 'half\n' });
    process.kill(doomed.pid, 'SIGKILL');

    const elsewhere = project.addWorktree('second');
    const successor = queueOf(await project.hub({ root: elsewhere.root, renewClaims: true }));
    const { task_id, retry_count, brief } = await successor.take('y', { wait_seconds: 60 });

    expect([task_id, retry_count]).toEqual(['A', 1]);
    elsewhere.git('merge', /git merge (\S+)`/.exec(brief)[1]);
    expect(elsewhere.read('half.txt')).toBe('half\n');
  });
});
