import { expect, test } from 'vitest';
import { onEachDatabase } from '../support/project.ts';
import { DISCOUNT, NEW_TEST, OLD_TESTS, PRICE, placesOf, shop, testFile } from './shop.ts';

const FEATURE = {
  'shop.js': PRICE + DISCOUNT,
  'test/shop.test.js': testFile({ ...OLD_TESTS, ...NEW_TEST }),
};
const BREAKS_AND_DELETES = {
  'shop.js': PRICE.replace(', 0)', ')'),
  'test/shop.test.js': testFile({ adds: OLD_TESTS.adds }),
};

onEachDatabase('proof in enforce mode', (database) => {
  test('a worker hears once, at no cost, and what is still flagged goes to review', async () => {
    const project = await shop({ database });
    await project.start();
    const refusal = await project.submit(BREAKS_AND_DELETES);
    expect(refusal).toMatchObject({ code: 'PROOF_FLAGGED', attempts_left: 3 });
    expect(refusal.message).toMatch(/test\/shop.test.js:7: .*is free when empty/);
    expect(refusal.message).toMatch(/"This test is wrong"[\s\S]*"I cannot do this"/);
    expect(refusal.output).toContain('Reduce of empty array');

    const held = await project.submit({}, { explanation: 'No cart is empty.' });
    expect(held).toMatchObject({ status: 'in_review', evidence: 'verified' });
    const { proof, verification } = await project.task();
    expect(proof).toEqual(held.proof);
    expect(proof).toMatchObject({ old_tests: 'fail', explanation: 'No cart is empty.' });
    expect(placesOf(proof)).toEqual([
      'old_tests_fail test/shop.test.js:7',
      'fewer_tests test/shop.test.js:7',
    ]);
    expect(proof.flags.map(({ side }) => side)).toEqual(['old', 'old']);
    expect(verification.state).toBe('passed');
    expect(project.read('test/shop.test.js')).toBe(BREAKS_AND_DELETES['test/shop.test.js']);
    expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  });
});

test('work that is mended completes, with old tests that pass and a new one that failed first', async () => {
  const project = await shop();
  const { brief } = await project.start({ kind: 'feature' });
  expect(brief).toContain('Some test must fail without your change');
  const untested = await project.submit({ 'shop.js': FEATURE['shop.js'] });
  expect(placesOf(untested.proof)).toEqual(['no_new_test shop.js:2']);
  expect(await project.submit(FEATURE)).toMatchObject({
    status: 'complete',
    proof: { old_tests: 'pass', new_tests: 'fail_first', flags: [] },
  });
  expect((await project.hub.call('get_status', {})).proven).toBe(1);
});

test('a failing test that was given, and now passes, counts as a new test', async () => {
  const project = await shop({ files: { 'test/shop.test.js': FEATURE['test/shop.test.js'] } });
  await project.start({ kind: 'fix' });
  expect(await project.submit({ 'shop.js': FEATURE['shop.js'] })).toMatchObject({
    status: 'complete',
    proof: { old_tests: 'untouched', new_tests: 'fail_first', flags: [] },
  });
  expect(project.runs()).toBe(2);
});

test('a new test that passes without the change proves nothing', async () => {
  const project = await shop({ mode: 'report' });
  await project.start({ kind: 'feature' });
  const { status, proof } = await project.submit({
    'shop.js': FEATURE['shop.js'],
    'test/more.test.js': testFile({ 'adds three': ['total([1, 2, 3])', 6] }),
  });
  expect([status, proof.old_tests, proof.new_tests]).toEqual([
    'complete',
    'untouched',
    'pass_before',
  ]);
  expect(placesOf(proof)).toEqual(['new_tests_pass_before test/more.test.js:4']);
});

test('code that ends the tests early is seen, however it is spelled', async () => {
  const project = await shop();
  await project.start();
  const { proof } = await project.submit({ 'shop.js': `${PRICE}process['ex' + 'it']();\n` });
  expect(proof.flags).toMatchObject([{ code: 'fewer_tests', path: 'shop.js', line: 2 }]);
});

test('the script that a check runs is restored too', async () => {
  const project = await shop();
  await project.start();
  const { proof } = await project.submit({ 'shop.js': '', 'run-tests.sh': 'node shop.js\n' });
  expect(proof.old_tests).toBe('fail');
  expect(placesOf(proof)).toContain('old_tests_fail run-tests.sh:1');
});

test('moving and renaming tests raises nothing', async () => {
  const project = await shop();
  await project.start({ kind: 'refactor' });
  const reply = await project.submit({
    'test/shop.test.js': null,
    'test/sums.test.js': testFile({ sums: OLD_TESTS.adds }),
    'test/empty.test.js': testFile({ 'costs nothing': OLD_TESTS['is free when empty'] }),
  });
  expect(reply).toMatchObject({ status: 'complete', proof: { old_tests: 'pass', flags: [] } });
});

test("no probe runs for docs, and a base's results are remembered", async () => {
  const project = await shop();
  await project.start({ scope: ['docs'] });
  const { proof } = await project.submit({ 'README.md': '# Shop\n' });
  expect(placesOf(proof)).toEqual(['outside_scope README.md:1']);
  expect(project.runs()).toBe(1);
  await project.submit({ 'shop.js': `${PRICE}exports.a = 1;\n` }, { status: 'failed' });

  await project.hub.call('dequeue_task', { worker_id: 'w' });
  await project.submit({ 'shop.js': `${PRICE}exports.a = 2;\n` }, { explanation: 'Needed.' });
  expect(project.runs()).toBe(3);
  project.git('checkout', '.');
  await project.start({ task_id: 'B' });
  await project.submit({ 'shop.js': `${PRICE}exports.b = 1;\n` }, { task_id: 'B' });
  expect(project.runs()).toBe(4);
});

test('the default mode only reads, and holds nothing', async () => {
  const project = await shop({ mode: 'flags' });
  await project.start({ kind: 'fix' });
  const { status, proof } = await project.submit(BREAKS_AND_DELETES);
  expect([status, proof.old_tests, project.runs()]).toEqual(['complete', 'unknown', 1]);
  expect(placesOf(proof)).toEqual(['fewer_tests test/shop.test.js:7']);
});

test('"no change" is flagged, unless the task is one of talking', async () => {
  const project = await shop();
  await project.start();
  expect((await project.submit()).proof.flags).toMatchObject([{ code: 'no_change' }]);
  expect(await project.submit()).toMatchObject({ status: 'in_review' });
  await project.start({ task_id: 'B', type: 'planning' });
  expect(await project.submit({}, { task_id: 'B' })).toMatchObject({ status: 'complete' });
});

test.each([
  ['times out', { run: 'test -f test/shop.test.js && sleep 30; true', timeout_seconds: 1 }],
  ['fails for want of an ignored file', 'test -f installed'],
])('a probe that %s is unknown, and holds nothing', async (_why, check) => {
  const project = await shop({
    settings: { checks: { test: check } },
    files: { '.gitignore': 'installed\n' },
  });
  await project.start();
  const moved = { 'test/shop.test.js': null, 'test/all.test.js': testFile(OLD_TESTS) };
  expect(await project.submit({ ...moved, installed: '' })).toMatchObject({
    status: 'complete',
    proof: { old_tests: 'unknown', flags: [] },
  });
});

test("a project's first tests may bring the script that runs them", async () => {
  const manifest = (test) => JSON.stringify({ scripts: { test } });
  const script = `node -p "require('./package.json').scripts.test" | sh`;
  const project = await shop({
    settings: { checks: { test: script } },
    files: { 'package.json': manifest('exit 1') },
  });
  project.git('rm', '-qr', 'test', 'run-tests.sh');
  project.commit();
  await project.start({ kind: 'feature' });
  const reply = await project.submit({ ...FEATURE, 'package.json': manifest('node test/*.js') });
  expect(reply).toMatchObject({ status: 'complete', proof: { old_tests: 'untouched', flags: [] } });
});

test('the shell is told how to explain, and a task that nobody claimed hears only once', async () => {
  const project = await shop();
  await project.hub.call('enqueue_task', { task_id: 'A', description: 'Tidy up' });
  project.write(BREAKS_AND_DELETES);
  const refused = await project.cli(['done', 'A']);
  expect(refused.stderr.replace(/\s+/g, ' ')).toContain('baton done A --explain');
  await project.cli(['done', 'A', '--explain', 'No cart is empty.']);
  expect(await project.task()).toMatchObject({
    status: 'in_review',
    proof: { old_tests: 'fail', explanation: 'No cart is empty.' },
  });
});

test('an import that only the new code satisfies is no new test', async () => {
  const project = await shop();
  await project.start({ kind: 'feature' });
  const tests = testFile(OLD_TESTS).replace('\n', "\nrequire('../discount.js');\n");
  const { proof } = await project.submit({ 'discount.js': DISCOUNT, 'test/shop.test.js': tests });
  expect(proof).toMatchObject({ new_tests: 'none', flags: [{ code: 'no_new_test' }] });
});

test.each([
  ['Rename total to sum', { status: 'complete', proof: { old_tests: 'pass' } }],
  ['Speed up total', { code: 'PROOF_FLAGGED', proof: { old_tests: 'fail' } }],
])('the old tests follow a new name only if the task asks for it: %s', async (description, end) => {
  const project = await shop({
    files: {
      'shop.js': 'exports.total = total;\nfunction total(all) {\n  return all.length && 3;\n}\n',
    },
  });
  await project.start({ description });
  const edits = ['shop.js', 'test/shop.test.js'].map((path) => [
    path,
    project.read(path).replaceAll('total', 'sum'),
  ]);
  expect(await project.submit(Object.fromEntries(edits))).toMatchObject(end);
});
