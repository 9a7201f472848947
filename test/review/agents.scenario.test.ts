import { expect, test } from 'vitest';
import { manualClock, onEachDatabase, refusal } from '../support/project.ts';
import { reviewedProject } from './reviewing.ts';

async function withCritic(options) {
  const reviewed = await reviewedProject({ review: { agent: 'always' }, ...options });
  const critic = await reviewed.project.hub({ role: 'agent', clock: options.clock });
  await reviewed.person.add('cart');
  return {
    ...reviewed,
    take: (worker_id = 'critic') => critic.call('dequeue_review', { worker_id }),
    judge: (verdict, more = {}) =>
      critic.call('submit_review', { task_id: 'cart', verdict, summary: 'Because', ...more }),
  };
}

onEachDatabase('review by an agent that was started by hand', (database) => {
  test('is for anybody but the author, and one agent at a time', async () => {
    const { author, submit, take, judge, inbox } = await withCritic({ database });
    await submit('cart', undefined, { notes: 'It counts them' });

    expect(await inbox()).toEqual([]);
    const asAuthor = await author.call('dequeue_review', { worker_id: 'somebody-else' });
    expect(asAuthor.reason).toBe('1 review is your own work.');
    const own = await refusal(
      author.call('submit_review', { task_id: 'cart', verdict: 'approve' }),
    );
    expect(own.code).toBe('OWN_WORK');
    expect((await refusal(judge('approve', { worker_id: 'author' }))).code).toBe('OWN_WORK');

    const { brief } = await take();
    expect(brief).toMatch(/# cart: Do cart.*git diff \w{40} \w{40}.*It counts them/s);
    expect((await take('other')).reason).toBe('1 review is with another reviewer.');
    expect((await judge('approve')).status).toBe('complete');
    expect((await refusal(judge('revise'))).message).toContain('critic approved it');
  });

  test("does not replace a person's verdict that the settings ask for", async () => {
    const review = { agent: 'always', person: 'always' };
    const { person, submit, judge, inbox } = await withCritic({ database, review });
    await submit('cart');

    expect((await judge('approve', { worker_id: 'critic' })).status).toBe('in_review');
    expect((await inbox())[0].details).toContain('critic has approved it');
    expect((await refusal(judge('approve', { worker_id: 'second' }))).code).toBe('ALREADY_DECIDED');
    await person.call('approve_decision', { decision_id: 'cart' });
    expect((await person.get('cart')).status).toBe('complete');
  });

  test('goes to a person after three rounds, whose word then comes first in the brief', async () => {
    const { person, submit, take, judge, inbox } = await withCritic({ database });
    const statuses = [];
    for (const round of [1, 2, 3]) {
      await submit('cart', { 'cart.js': `round(${round})\n` });
      expect((await take()).brief.includes(`This is round ${round}`)).toBe(round > 1);
      statuses.push((await judge('revise', { summary: `Not ${round}` })).status);
    }

    expect(statuses).toEqual(['queued', 'queued', 'in_review']);
    expect((await inbox())[0].details).toContain('After 3 rounds, critic still asks for changes');
    await person.call('revise_work', { task_id: 'cart', summary: 'Do as it says' });
    const { brief } = await submit('cart', { 'cart.js': 'round(4)\n' });
    expect(brief).toMatch(
      /ann \(a person\) says: Do as it says\n\ncritic \(an agent\) says: Not 3/,
    );
  });

  test('is refused if the work or the task has changed since the reviewer took it', async () => {
    const { person, submit, take, judge, review } = await withCritic({ database });
    await submit('cart');
    await take();
    await person.call('revise_work', { task_id: 'cart', summary: 'No' });
    await submit('cart', { 'cart.js': 'other()\n' });
    expect((await refusal(judge('approve'))).message).toContain(
      'round 1 of cart, which has changed',
    );

    await take();
    await person.call('edit_task', { task_id: 'cart', description: 'Something else' });
    expect((await refusal(judge('approve'))).message).toContain('its description changed');
    expect((await review('cart')).waits_for).toBe('person');
  });

  test('notifies a person when it is overdue, although a verdict that failed has put it in the inbox', async () => {
    const clock = manualClock();
    const { person, submit, inbox } = await withCritic({ database, clock: clock.now });
    await submit('cart');
    await refusal(person.call('reject_decision', { decision_id: 'cart' }));
    clock.advance(11 * 60_000);

    expect(await inbox()).toMatchObject([{ decision_id: 'REV-001', level: 'L2' }]);
  });

  test('is put before a person when no agent comes, and stays open to one', async () => {
    const clock = manualClock();
    const { submit, judge, inbox } = await withCritic({ database, clock: clock.now });
    await submit('cart');
    clock.advance(11 * 60_000);

    expect((await inbox())[0].details).toContain('No agent has reviewed it');
    expect((await judge('approve', { worker_id: 'late' })).status).toBe('complete');
    expect(await inbox()).toEqual([]);
  });
});
