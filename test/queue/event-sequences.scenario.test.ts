import { expect, test } from 'vitest';
import { MINUTE } from '../../src/kernel/clock.ts';
import { finishes, scriptedRun } from '../runner/scripted-run.ts';
import { QUESTION } from '../support/agents.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

// The event log is public: pages, counters and users' scripts read it. These pin what each of the
// main roads through a task's life writes there, in what order, and in whose name.

const CHECKED = { checks: { test: 'test ! -e broken' } };

async function history(door, filter = {}) {
  const { events } = await door.call('list_events', { limit: 500, ...filter });
  const lines = events.map(({ type, task_id, actor, session_id }) =>
    [type, task_id, `by ${actor}`, session_id && 'in a session'].filter(Boolean).join(' '),
  );
  return `${lines.join('\n')}\n`;
}

const pinned = (name: string) => `../fixtures/events/${name}.txt`;

onEachDatabase('the events of', (database) => {
  async function start(settings, options = {}) {
    const project = newProject({ database, settings });
    return { project, queue: queueOf(await project.hub({ actor: 'person', ...options })) };
  }

  test('a refusal, a completion and a landing', async () => {
    const { project, queue } = await start(CHECKED);
    await queue.add('a');
    await queue.add('b', { dependencies: ['a'] });
    await queue.take();
    await queue.call('log_progress', { task_id: 'a', message: 'Halfway' });
    project.write({ broken: '' });
    await refusal(queue.finish('a'));
    project.git('clean', '-fq', 'broken');
    project.write({ 'a.txt': 'a' });
    await queue.finish('a', { spawned_tasks: [{ task_id: 'c', description: 'Follow up' }] });
    await queue.call('land_work', {});
    await queue.call('mark_done', { task_id: 'b' });
    await queue.call('retry_task', { task_id: 'b', force: true, note: 'Once more' });

    await expect(await history(queue)).toMatchFileSnapshot(pinned('completion'));
  });

  test('spent attempts, and the three answers to a spent task', async () => {
    const { project, queue } = await start(CHECKED);
    project.write({ broken: '' });
    await queue.add('a');
    await queue.take();
    for (let attempt = 0; attempt < 3; attempt += 1) await refusal(queue.finish('a'));
    for (const option of ['retry', 'fail', 'cancel']) {
      await queue.take();
      await queue.fail('a', { error: { message: 'Impossible', recoverable: false } });
      const [{ decision_id }] = (await queue.call('list_decisions', {})).decisions;
      await queue.call('answer_decision', { decision_id, option });
      if (option === 'fail') await queue.call('retry_task', { task_id: 'a' });
    }

    await expect(await history(queue)).toMatchFileSnapshot(pinned('failure'));
  });

  test('a lapse, a restored claim, a hand-back, a block and a cancellation', async () => {
    const clock = manualClock();
    const { queue } = await start({}, { clock: clock.now });
    await queue.add('parent');
    await queue.add('a', { parent: 'parent' });
    await queue.take();
    clock.advance(31 * MINUTE);
    await queue.get('a');
    await queue.call('log_progress', { task_id: 'a', message: 'Awake again' });
    await queue.set('a', 'queued');
    await queue.take();
    await queue.set('a', 'blocked', { reason: 'No access' });
    await queue.set('a', 'queued');
    await queue.take();
    await queue.set('parent', 'cancelled');

    await expect(await history(queue)).toMatchFileSnapshot(pinned('interruptions'));
  });

  test('a question and a gate', async () => {
    const { queue } = await start({});
    await queue.add('a');
    await queue.add('b', { gate_dependency: 'G3' });
    await queue.take();
    const asked = await queue.call('create_escalation', { ...QUESTION, task_id: 'a' });
    await queue.call('answer_decision', { decision_id: asked.escalation_id, option: 'A' });
    await queue.call('request_gate', { gate: 'G3' });
    await queue.call('approve_decision', { decision_id: 'G3' });
    await queue.take('worker', { task_id: 'b' });
    await queue.finish('b');

    await expect(await history(queue)).toMatchFileSnapshot(pinned('decisions'));
  });

  test('a run with a crash, a refusal and a dependent', async () => {
    const run = await scriptedRun({
      database,
      settings: CHECKED,
      tasks: {
        a: 'case $BATON_RUN.$BATON_ATTEMPT in 1.1) exit 1;; 2.1) touch broken;; *) mv broken a;; esac',
        b: { script: 'touch b', dependencies: ['a'] },
      },
    });
    await finishes(run.run());

    const byTask = (await history(run, { task_id: 'a' })) + (await history(run, { task_id: 'b' }));
    const withoutUser = byTask.replace(/by (?!exec-1|baton)\S+/g, 'by person');
    await expect(withoutUser).toMatchFileSnapshot(pinned('run'));
  });
});
