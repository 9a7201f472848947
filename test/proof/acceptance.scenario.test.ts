import { expect, test } from 'vitest';
import { DISCOUNT, NEW_TEST, PRICE, placesOf, shop, testFile } from './shop.ts';

const SECRET = 'discount(7700, 50)';
const HIDDEN = {
  path: 'test/hidden.test.js',
  content: testFile({ 'halves a price': [SECRET, 3850] }),
  hidden: true,
};
const VISIBLE = { path: 'test/discount.test.js', content: testFile(NEW_TEST) };
const SPECIAL_CASE = { 'shop.js': `${PRICE}exports.discount = () => 180;\n` };
const HONEST = { 'shop.js': PRICE + DISCOUNT };

test('a hidden test stops a special case, in any mode, and only its name gets out', async () => {
  const project = await shop({ mode: 'off' });
  const claimed = await project.start({ accept: [VISIBLE, HIDDEN] });
  const refusal = await project.submit(SPECIAL_CASE);
  expect(refusal).toMatchObject({ code: 'ACCEPTANCE_FAILED', attempts_left: 2 });
  expect(refusal.message).toContain('`halves a price` fails');

  const output = await project.hub.call('get_task', { task_id: 'A', part: 'check_output' });
  expect(JSON.stringify([claimed, refusal, await project.task(), output])).not.toMatch(/7700|3850/);
  expect(project.exists(HIDDEN.path)).toBe(false);
  expect(project.git('log', '--all', '-p')).not.toContain(SECRET);
  expect(await project.submit(HONEST)).toMatchObject({ status: 'complete' });
});

test.each([
  ['the same hidden failure twice', {}],
  ['an explanation', { explanation: 'The test is wrong.' }],
])('%s goes to a person', async (_what, fields) => {
  const project = await shop({ mode: 'flags' });
  await project.start({ accept: [HIDDEN] });
  if (!fields.explanation) await project.submit(SPECIAL_CASE);
  const { status, proof } = await project.submit(SPECIAL_CASE, fields);
  expect(status).toBe('in_review');
  expect(placesOf(proof)).toEqual([`acceptance_failed ${HIDDEN.path}:null`]);
});

test('a visible test cannot be weakened, and counts as the new test', async () => {
  const project = await shop();
  await project.start({ kind: 'feature', accept: [VISIBLE] });
  const refusal = await project.submit({
    [VISIBLE.path]: '',
    'shop.js': `${PRICE}exports.a = 1;\n`,
  });
  expect(refusal.code).toBe('ACCEPTANCE_FAILED');
  expect(refusal.output).toContain('shop.discount is not a function');
  expect(await project.submit(HONEST)).toMatchObject({
    status: 'complete',
    proof: { new_tests: 'fail_first', flags: [] },
  });
});

test('a test that the checks do not run has not passed', async () => {
  const project = await shop({ mode: 'flags' });
  await project.start({ accept: [HIDDEN] });
  const refusal = await project.submit({ ...HONEST, 'run-tests.sh': 'node test/shop.test.js\n' });
  expect(refusal.message).toContain('was not seen to run');
});

test('a script that reports nothing is seen to run if a failure at its end is heard', async () => {
  const content = `require('node:assert').equal(require('../shop.js').${SECRET}, 3850);\n`;
  const project = await shop({ mode: 'flags' });
  await project.start({ accept: [{ ...HIDDEN, content }] });
  const exits = await project.submit({
    'shop.js': `${PRICE}exports.discount = () => process.exit();\n`,
  });
  expect(exits.message).toContain('was not seen to run');
  expect(await project.submit(HONEST)).toMatchObject({ status: 'complete' });
});

test('tests that no check could run go to a person', async () => {
  const project = await shop({ mode: 'flags', settings: { checks: {} } });
  await project.start({ accept: [HIDDEN] });
  const reply = await project.submit(HONEST, { verification: { all_passed: true } });
  expect(reply).toMatchObject({
    status: 'in_review',
    proof: { flags: [{ code: 'acceptance_not_run' }] },
  });
});

test('a visible test that fails the checks can be disputed', async () => {
  const project = await shop({ mode: 'flags' });
  const wrong = { ...VISIBLE, content: testFile({ 'is wrong': ['discount(200, 10)', 190] }) };
  await project.start({ accept: [wrong] });
  expect((await project.submit(HONEST)).code).toBe('VERIFICATION_FAILED');
  const reply = await project.submit({}, { explanation: 'A tenth of 200 is 20.' });
  expect(reply).toMatchObject({ status: 'in_review', evidence: 'none' });
  expect(placesOf(reply.proof)).toEqual([`acceptance_failed ${VISIBLE.path}:null`]);
});
