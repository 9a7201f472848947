import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  afterFailure,
  afterPass,
  boardingOrder,
  newTrain,
  nextBatch,
} from '../../src/delivery/landing/train.ts';
import { isRed, landingOneByOne } from './one-by-one.ts';

const tasks = (count: number) => Array.from({ length: count }, (_, index) => `t${index}`);

/**
 * Lands the tasks by the rules, as a lander does. `faults` are the sets of tasks that fail when all of
 * a set are in one tree. `flakes` says of each run that is not alone whether it fails for no reason.
 */
function simulate({ ids, most = 16, faults = [], flakes = [], arrivals = [] }) {
  const [landed, culprits, sizes, tips] = [[], [], [], []];
  const coming = [...ids];
  let waiting: string[] = [];
  let train = newTrain(most);
  let failedTree = '';
  let runs = 0;
  for (let step = 0; coming.length + waiting.length > 0; step += 1) {
    waiting.push(...coming.splice(0, arrivals[step] ?? coming.length));
    const batch = nextBatch(train, waiting);
    if (batch.length === 0) continue;
    sizes.push(batch.length);
    const tree = [...landed, ...batch];
    const isKnownToFail = batch.length === 1 && failedTree === tree.join();
    let passes = !isKnownToFail && !flakes[runs++] && !isRed(tree, faults);
    if (!passes && batch.length === 1) {
      runs += 1;
      passes = !isRed(tree, faults);
    }
    train = (passes ? afterPass : afterFailure)(train, batch);
    if (passes) tips.push(tree);
    else failedTree = tree.join();
    if (passes || batch.length === 1) {
      (passes ? landed : culprits).push(...batch);
      waiting = waiting.filter((id) => !batch.includes(id));
    }
  }
  return { landed, culprits, runs, sizes, isEverRed: tips.some((tip) => isRed(tip, faults)) };
}

test('16 tasks take one run, and at most 10 whichever pair of them fails only together', () => {
  const ids = tasks(16);
  expect(simulate({ ids }).runs).toBe(1);
  for (const [index, first] of ids.entries()) {
    for (const second of ids.slice(index + 1)) {
      const { runs, culprits } = simulate({ ids, faults: [[first, second]] });
      expect(culprits).toEqual([second]);
      expect(runs).toBeLessThanOrEqual(10);
    }
  }
});

test('a lone task does not wait, and batches shrink after culprits and grow back', () => {
  expect(nextBatch(newTrain(16), ['a'])).toEqual(['a']);
  const ids = tasks(40);
  const { sizes } = simulate({ ids, most: 8, faults: [['t0'], ['t1']] });
  expect(sizes).toEqual([8, 4, 2, 1, 4, 2, 1, 2, 4, 8, 8, 8, 8]);
  expect(simulate({ ids, most: 1 }).sizes).toEqual(ids.map(() => 1));
});

test('a task boards behind what it builds on, and not without it', () => {
  const order = boardingOrder([
    { id: 'a', after: [] },
    { id: 'stuck', after: undefined },
    { id: 'b', after: ['a'] },
    { id: 'c', after: ['b', 'stuck'] },
    { id: 'd', after: ['a', 'b'] },
  ]);
  expect(order).toEqual(['a', 'b', 'd']);
});

test('with bad tasks, bad pairs and flaky checks, the tip is never red and every good task lands', () => {
  const scenario = fc.integer({ min: 2, max: 40 }).chain((count) =>
    fc.record({
      ids: fc.constant(tasks(count)),
      most: fc.integer({ min: 1, max: 20 }),
      faults: fc.array(fc.subarray(tasks(count), { minLength: 1, maxLength: 2 }), { maxLength: 6 }),
      flakes: fc.array(fc.boolean(), { maxLength: 30 }),
      arrivals: fc.array(fc.nat(6), { maxLength: 20 }),
    }),
  );
  const property = fc.property(scenario, (given) => {
    const { landed, culprits, sizes, isEverRed } = simulate(given);
    expect(isEverRed).toBe(false);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(given.most);
    // Batches change what it costs, and never who lands: that is as if each had been tried alone.
    const oneByOne = landingOneByOne(given.ids, given.faults);
    expect(landed).toEqual(oneByOne);
    expect(culprits).toEqual(given.ids.filter((id) => !oneByOne.includes(id)));
  });
  fc.assert(property, { seed: 19, numRuns: 2000 });
});
