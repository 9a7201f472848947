import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { remoteQueue } from '../support/queue.ts';
import { CART, reviewedProject } from './reviewing.ts';

onEachDatabase('review by a person', (database) => {
  test('holds work, frees its worker, and completes it with its follow-ups on approval', async () => {
    const { person, author, submit, inbox } = await reviewedProject({ database });
    await person.add('cart');
    await person.add('checkout', { dependencies: ['cart'] });
    const report = { spawned_tasks: [{ description: 'Round it' }], usage: { cost_usd: 0.25 } };
    const held = await submit('cart', undefined, report);

    expect(held).toMatchObject({ status: 'in_review', spawned_tasks: [] });
    expect((await person.call('get_status', {})).evidence).toEqual({
      verified: 0,
      reported: 0,
      none: 0,
    });
    expect(await author.finish('cart')).toMatchObject({ status: 'in_review' });
    expect(await author.take('author')).toMatchObject({ task_id: null, remaining: 2 });
    expect((await person.get('checkout')).reason).toBe('waits for cart (in_review)');
    expect((await refusal(author.set('cart', 'cancelled'))).code).toBe('NEEDS_PERSON');
    expect(await inbox()).toMatchObject([{ decision_id: 'REV-001', kind: 'review', holds_up: 2 }]);

    await person.call('approve_decision', { decision_id: 'cart', note: 'Good' });

    expect(await inbox()).toEqual([]);
    const { tasks } = await person.call('list_tasks', {});
    expect(tasks.map(({ title, status, ready }) => [title, status, ready])).toEqual([
      ['Do cart', 'complete', false],
      ['Do checkout', 'queued', true],
      ['Round it', 'queued', true],
    ]);
    expect((await person.call('get_cost', {})).spent.cost_usd).toBe(0.25);
    const second = await refusal(person.call('approve_work', { task_id: 'cart' }));
    expect(second.code).toBe('ALREADY_DECIDED');
    expect(second.message).toMatch(/ann approved it at .*"Good"/);
  });

  test('sends work back at no cost, with a brief that opens with the comments and their lines', async () => {
    const { person, submit, review, inbox } = await reviewedProject({ database });
    await person.add('cart');
    await submit('cart', undefined, { spawned_tasks: [{ description: 'Round it' }] });
    const first = await review('cart');
    const revise = (comments) =>
      person.call('revise_work', { task_id: 'cart', summary: 'Nearly', comments });

    const slip = await refusal(revise([{ path: 'cart.js', line: 9, body: 'No' }]));
    expect(slip.message).toContain('cart.js has only 3 lines');
    expect((await refusal(revise([{ path: 'cart.ts', body: 'No' }]))).message).toContain('cart.js');
    await revise([{ path: './cart.js', line: 2, body: 'Add up the prices' }]);
    expect(await person.get('cart')).toMatchObject({ status: 'queued', retry_count: 0 });
    expect(await inbox()).toEqual([]);
    expect((await refusal(revise([]))).message).toMatch(/ann asked for changes at .*"Nearly"/);

    const { brief } = await submit('cart', { 'cart.js': CART.replace('length', 'sum') });
    expect(brief).toMatch(/^# cart was sent back\n/);
    expect(brief).toContain('`cart.js:2`: Add up the prices');
    expect(brief).toContain('> 2 |   return items.length;');
    expect(await review('cart')).toMatchObject({
      round: 2,
      follow_ups: ['Round it'],
      earlier_rounds: [{ verdicts: [{ verdict: 'revise', comments: [{ line: 2 }] }] }],
    });

    const { submission_id } = first;
    const stale = await refusal(person.call('approve_work', { task_id: 'cart', submission_id }));
    expect(stale.code).toBe('SUBMISSION_CHANGED');
    expect(stale.message).toMatch(/author then submitted \w{12}, which changes cart.js/);
    const closed = await refusal(person.call('approve_decision', { decision_id: 'REV-001' }));
    expect(closed.code).toBe('ALREADY_DECIDED');
    expect((await person.get('cart')).status).toBe('in_review');
  });

  test('refuses to approve work for a task that now asks for something else', async () => {
    const { person, submit, review } = await reviewedProject({ database });
    await person.add('cart');
    await submit('cart');
    await person.call('edit_task', { task_id: 'cart', priority: 'high' });
    expect((await review('cart')).edited).toEqual([]);
    await person.call('edit_task', { task_id: 'cart', description: 'Count the items' });

    const approve = (more) => person.call('approve_decision', { decision_id: 'REV-001', ...more });
    expect((await refusal(approve({}))).message).toContain('its description changed');
    const seenBefore = { task_id: 'cart', summary: 'No', task_version: 2 };
    expect((await refusal(person.call('revise_work', seenBefore))).code).toBe('SUBMISSION_CHANGED');
    await approve({ override: 'It does count them' });
    expect((await person.get('cart')).status).toBe('complete');
  });

  test('takes a rejection, a retry and a cancellation as the end of a review', async () => {
    const { person, submit, inbox } = await reviewedProject({ database });
    await person.add('cart');
    await submit('cart');
    const reject = (reason) => person.call('reject_decision', { decision_id: 'cart', reason });
    expect((await refusal(reject(undefined))).message).toContain('reason: is required');
    await reject('Too slow');
    expect((await submit('cart', { 'a.js': '1\n' })).brief).toContain('says: Too slow');

    await person.call('retry_task', { task_id: 'cart', note: 'Still slow' });
    const { brief } = await submit('cart', { 'a.js': '2\n' });
    expect(brief).toContain('says: Still slow');
    expect(brief).not.toContain('Too slow');

    await person.set('cart', 'cancelled');
    expect(await inbox()).toEqual([]);
    expect((await person.call('list_reviews', {})).total).toBe(0);
  });

  test('tells the author of a follow-up that is wrong, and blocks one that no longer fits', async () => {
    const { person, author, worktree } = await reviewedProject({ database });
    await person.add('cart');
    await person.add('epic');
    await author.take('author', { task_id: 'cart' });
    worktree.write({ 'cart.js': CART });
    const naming = (...spawned_tasks) => author.finish('cart', { spawned_tasks });
    const unknown = await refusal(naming({ description: 'Round it', dependencies: ['nothing'] }));
    expect(unknown.code).toBe('TASK_NOT_FOUND');
    const own = await refusal(naming({ description: 'Round it', parent: 'cart' }));
    expect(own.code).toBe('TASK_NOT_READY');

    await naming(
      { task_id: 'round', description: 'Round it', parent: 'epic' },
      { task_id: 'show', description: 'Show it', dependencies: ['round'] },
    );
    expect((await person.call('list_tasks', {})).total).toBe(2);
    await person.set('epic', 'cancelled');

    expect((await person.call('approve_work', { task_id: 'cart' })).status).toBe('complete');
    expect((await person.get('round')).status).toBe('blocked');
    expect((await person.get('show')).reason).toBe('waits for round (blocked)');
  });

  test('notices an edit that an import made together with new links', async () => {
    const { person, submit, review } = await reviewedProject({ database });
    const track = (cart) => {
      const tasks = [
        { id: 'a', title: 'Cart', ...cart },
        { id: 'b', title: 'Shop' },
      ];
      const content = JSON.stringify({ title: 'Shop', tasks });
      return person.call('import_plan', { content, name: 'plan.json' });
    };
    await track({ description: 'Add up' });
    await submit('TASK-001');
    await track({ description: 'Count', parent: 'b' });

    expect((await review('TASK-001')).edited).toEqual(['description']);
  });

  test('lands no work that was sent back when a tracker says that its task is done', async () => {
    const { person, submit } = await reviewedProject({ database });
    const track = (status) => {
      const content = JSON.stringify({
        title: 'Shop',
        tasks: [{ id: 'a', title: 'Cart', status }],
      });
      return person.call('import_plan', { content, name: 'plan.json' });
    };
    await track('queued');
    await submit('TASK-001');
    await person.call('revise_work', { task_id: 'TASK-001', summary: 'No' });
    await track('complete');

    expect((await person.get('TASK-001')).status).toBe('complete');
    expect((await person.call('land_work', {})).landings).toEqual([]);
  });

  test('lets only one of two verdicts that race stand', async () => {
    const { project, person, submit, review } = await reviewedProject({ database });
    await person.add('cart');
    await submit('cart');
    const other = await project.hub();
    const outcomes = await Promise.allSettled(
      [person, other].map((door) => door.call('revise_work', { task_id: 'cart', summary: 'No' })),
    );

    expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual([
      'ALREADY_DECIDED',
      undefined,
    ]);
    expect((await review('cart')).verdicts).toHaveLength(1);
  });

  test('holds the work of a remote agent that names no commit', async () => {
    const project = newProject({ database, settings: { review: { person: 'always' } } });
    const queue = await remoteQueue(project);
    await queue.add('cart');
    await queue.take();

    expect((await queue.finish('cart')).status).toBe('in_review');
    expect((await queue.call('approve_work', { task_id: 'cart' })).status).toBe('complete');
  });
});

test('held work does not land beneath the next task that its author did on top of it', async () => {
  const { person, worktree, submit } = await reviewedProject();
  await person.add('cart');
  await person.add('next');
  await submit('cart');
  worktree.commit({ 'cart.js': CART });
  await submit('next', { 'next.js': '1\n' });
  await person.call('approve_work', { task_id: 'next' });
  const land = async () => (await person.call('land_work', {})).landings;

  expect(await land()).toMatchObject([
    { outcome: 'refused', reason: expect.stringContaining('on top of the work of cart') },
  ]);
  await person.call('approve_work', { task_id: 'cart' });
  expect(await land()).toMatchObject([{ task_id: 'next', outcome: 'landed' }, { task_id: 'cart' }]);
});
