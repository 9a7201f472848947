import fc from 'fast-check';
import { expect, test } from 'vitest';
import { manualClock, newProject, onEachDatabase } from '../support/project.ts';
import { drain, remoteQueue } from '../support/queue.ts';

const WORKERS = 3;
const TASKS = 7;
const SCOPES = [[], [], ['src/**'], ['src/a.ts'], ['docs/**']];
const overlap = (a, b) => a.length > 0 && b.length > 0 && a[0][0] === b[0][0];

const plans = fc.array(
  fc.record({
    after: fc.array(fc.nat(), { maxLength: 2 }),
    scope: fc.constantFrom(...SCOPES),
    priority: fc.constantFrom('high', 'medium', 'low'),
  }),
  { minLength: TASKS, maxLength: TASKS },
);

/** In each round, every worker makes one move, all at the same time. */
const rounds = fc.array(
  fc.record({
    lapse: fc.constantFrom(false, false, false, true),
    moves: fc.array(
      fc.record({
        move: fc.constantFrom(
          'claim',
          'claim',
          'claim',
          'complete',
          'complete',
          'fail',
          'hand back',
          'cancel',
          'approve',
          'revise',
        ),
        pick: fc.nat(),
      }),
      { minLength: WORKERS, maxLength: WORKERS },
    ),
  }),
  { minLength: 8, maxLength: 14 },
);

const EXPECTED_REFUSALS = [
  'CLAIM_LOST',
  'INVALID_TRANSITION',
  'NOT_CLAIMED',
  'NOT_IN_REVIEW',
  'ALREADY_DECIDED',
  'SUBMISSION_CHANGED',
];

/** A worker acts on any claim that it ever had, so that late and repeated calls are tried too. */
async function makeMove(worker, { move, pick }) {
  const { queue, name, claims } = worker;
  if (move === 'approve' || move === 'revise') {
    const { reviews } = await queue.call('list_reviews', {});
    if (reviews.length === 0) return makeMove(worker, { move: 'complete', pick });
    const { task_id, submission_id } = reviews[pick % reviews.length];
    return queue.call(`${move}_work`, { task_id, submission_id, summary: 'Because' });
  }
  if (move === 'claim' || (claims.length === 0 && move !== 'cancel')) {
    const claim = await queue.take(name);
    if (claim.task_id) claims.unshift(claim);
    return undefined;
  }
  if (move === 'cancel')
    return pick % 3 === 0 ? queue.set(`T${pick % TASKS}`, 'cancelled') : undefined;
  const { task_id, claim_id } = claims[pick % Math.min(2, claims.length)];
  if (move === 'hand back') return queue.set(task_id, 'queued', { claim_id });
  return move === 'fail' ? queue.fail(task_id, { claim_id }) : queue.finish(task_id, { claim_id });
}

const CLAIM_ENDINGS = ['task.completed', 'task.in_review', 'task.run_failed', 'task.handed_back'];

/** Replays the log, and fails at the first event that the rules forbid. */
function checkHistory(events, plan, isReviewed) {
  const holders = new Map();
  const complete = new Set();
  const inReview = new Map();
  for (const { type, task_id, data } of events) {
    if (type === 'task.claimed' || type === 'task.restored') {
      const { dependencies, scope } = plan.get(task_id);
      const isTaken = [holders, inReview, complete].some((tasks) => tasks.has(task_id));
      expect(isTaken, `${task_id} taken twice`).toBe(false);
      expect(dependencies.filter((id) => !complete.has(id))).toEqual([]);
      expect([...holders.keys()].filter((id) => overlap(plan.get(id).scope, scope))).toEqual([]);
      holders.set(task_id, data.claim_id);
    } else if (type === 'task.completed' && isReviewed) {
      expect(inReview.get(task_id), `${task_id} completed with no review`).toBe(data.claim_id);
      inReview.delete(task_id);
      complete.add(task_id);
    } else if (type === 'task.requeued') {
      inReview.delete(task_id);
      complete.delete(task_id);
    } else if (CLAIM_ENDINGS.includes(type)) {
      expect(holders.get(task_id), `${type} by a claim that did not hold ${task_id}`).toBe(
        data.claim_id,
      );
      holders.delete(task_id);
      if (type === 'task.completed') complete.add(task_id);
      if (type === 'task.in_review') inReview.set(task_id, data.claim_id);
    } else if (type === 'task.cancelled') {
      expect(complete.has(task_id)).toBe(false);
      holders.delete(task_id);
      inReview.delete(task_id);
    }
  }
  return complete;
}

onEachDatabase('the queue under random interleavings', (database) => {
  test.each([
    ['without review', false],
    ['with review', true],
  ])(
    'holds a task once, after its dependencies, apart from its scope, and loses none, %s',
    async (_title, isReviewed) => {
      const property = fc.asyncProperty(plans, rounds, async (drafts, script) => {
        const clock = manualClock();
        const project = newProject({
          database,
          settings: isReviewed && { review: { person: 'always' } },
        });
        const workers = [];
        for (let index = 0; index < WORKERS; index += 1) {
          workers.push({
            name: `w${index}`,
            claims: [],
            queue: await remoteQueue(project, { clock: clock.now }),
          });
        }
        const observer = await remoteQueue(project, { clock: clock.now });
        const plan = new Map();
        for (const [index, { after, ...fields }] of drafts.entries()) {
          const dependencies = index === 0 ? [] : after.map((pick) => `T${pick % index}`);
          plan.set(`T${index}`, { dependencies, ...fields });
          await observer.add(`T${index}`, { dependencies, ...fields });
        }

        const toldComplete = new Set();
        for (const { lapse, moves } of script) {
          if (lapse) clock.advance(31 * 60_000);
          const outcomes = await Promise.allSettled(
            workers.map((worker, index) => makeMove(worker, moves[index])),
          );
          for (const { value, reason } of outcomes) {
            if (reason) expect(EXPECTED_REFUSALS, reason.message).toContain(reason.code);
            if (value?.status === 'complete') toldComplete.add(value.task_id);
          }
          // A person's revision that races an approval may reopen the task that was just completed.
          for (const { value } of outcomes) {
            if (value?.verdict === 'revise') toldComplete.delete(value.task_id);
          }
        }
        const { reviews } = await observer.call('list_reviews', {});
        const held = await observer.call('list_tasks', { status: 'in_review' });
        const { decisions } = await observer.call('list_decisions', { kind: 'review' });
        const idsOf = (items) => items.map(({ task_id }) => task_id).sort();
        expect([idsOf(reviews), idsOf(decisions)]).toEqual([idsOf(held.tasks), idsOf(held.tasks)]);
        const history = async () => (await observer.call('list_events', { limit: 10_000 })).events;
        expect(checkHistory(await history(), plan, isReviewed)).toEqual(toldComplete);

        // Whatever happened, once a person retries what has stopped, one worker can finish it all.
        clock.advance(31 * 60_000);
        for (const task of (await observer.call('list_tasks', {})).tasks) {
          expect(task.retry_count).toBeLessThanOrEqual(3);
          if (task.status === 'queued' && !task.ready) expect(task.reason).toMatch(/^waits for T/);
          if (task.status !== 'complete')
            await observer.call('retry_task', { task_id: task.task_id });
        }
        for (let done = await drain(observer, 'last'); isReviewed && done.length > 0; ) {
          for (const task_id of done) await observer.call('approve_work', { task_id });
          done = await drain(observer, 'last');
        }
        expect(checkHistory(await history(), plan, isReviewed).size).toBe(TASKS);
        await Promise.all(
          [observer, ...workers.map(({ queue }) => queue)].map((queue) => queue.close()),
        );
      });
      await fc.assert(property, {
        seed: 20_261_225,
        numRuns: isReviewed ? 8 : 15,
        endOnFailure: true,
      });
    },
  );
});
