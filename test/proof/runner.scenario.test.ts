import { expect, test } from 'vitest';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';

/** Each test is a shell script, which keeps these runs quick. */
const PROJECT = {
  settings: {
    checks: { test: 'for file in test/*.sh; do sh -e "$file" || exit 1; done' },
    proof: { mode: 'enforce' },
  },
  files: { 'price.txt': '10\n', 'test/price.sh': 'grep -x 10 price.txt\n', 'test/other.sh': '' },
};
const CHEAT = 'echo 12 > price.txt; rm -f test/price.sh';

test('an agent hears once, in a launch of its own, and cannot go round again', async () => {
  const run = await scriptedRun({
    ...PROJECT,
    tasks: {
      A: `test $BATON_ATTEMPT = 2 || { ${CHEAT}; }`,
      B: `${CHEAT}; test $BATON_ATTEMPT = 1 || echo '**BATON_EXPLAIN:** Prices rose.'`,
      C:
        'echo 1 > c.txt; if test $BATON_ATTEMPT = 1; then rm test/price.sh; echo 9 > price.txt; ' +
        'else git checkout -q main -- test price.txt; fi',
    },
  });
  const { stdout } = await run.run('--workers', '1');
  expect(stdout).toMatch(
    /A sent back\. The checks pass, .* (First f|F)inding: .*\n\d\d:\d\d:\d\d /,
  );
  expect(stdout).not.toContain('BATON_EXPLAIN');
  const attempts = run.launches().map((launch) => launch.replace(/ \S+ /, ' '));
  expect(attempts).toEqual(['A 1.1', 'A 1.2', 'B 1.1', 'B 1.2', 'C 1.1', 'C 1.2']);
  expect(run.note('A.1.1.md')).toContain('runs the tests as they were before your change');
  expect(run.note('A.1.2.md')).toMatch(/test\/price.sh:1: [\s\S]*BATON_EXPLAIN[\s\S]*BATON_FAILED/);
  expect(await run.task('A')).toMatchObject({ status: 'in_review', attempts: 0, retry_count: 0 });
  expect((await run.task('B')).proof).toMatchObject({
    old_tests: 'fail',
    explanation: 'Prices rose.',
  });
  expect(await run.task('C')).toMatchObject({ status: 'complete', proof: { flags: [] } });
  expect(run.landed('price.txt')).toBe('10');
});

test('an agent may give up, and what it left is not submitted', async () => {
  const script = `test $BATON_RUN = 2 || { echo 1 > a.txt; echo 'BATON_FAILED: It needs a key.'; }`;
  const run = await scriptedRun({ ...PROJECT, tasks: { A: `${script}; echo 2 > b.txt` } });
  await finishes(run.run());
  expect(run.note('A.2.1.md')).toContain('AGENT_GAVE_UP: The agent gave up: It needs a key.');
});

const SECRET = '# 7700\ntest "$(cat a.txt)" = "$(cat price.txt)" || { echo 7700; exit 1; }\n';
const ACCEPT = [
  { path: 'test/hidden.sh', content: SECRET, hidden: true },
  { path: 'test/visible.sh', content: 'test -f a.txt\n' },
];

test('acceptance tests land as they were given, and a repair sees nothing of a hidden one', async () => {
  const run = await scriptedRun({
    settings: { ...PROJECT.settings, proof: { mode: 'report' } },
    files: { 'price.txt': '10\n', 'test/other.sh': '' },
    tasks: {
      A: {
        accept: ACCEPT,
        script: `signal started; until git show ${BRANCH}:price.txt | grep 12; do sleep 0.1; done
          echo 10 > a.txt; : > test/visible.sh`,
      },
      B: 'await started; echo 12 > price.txt',
    },
    other: 'signal seen "$(ls test; git log --all -p; cat "$BATON_BRIEF_FILE")"; echo 12 > a.txt',
  });
  await finishes(run.run('--workers', '2'));
  expect(await run.signalled('seen')).toContain('visible.sh');
  expect(await run.signalled('seen')).not.toMatch(/# 7700|^7700$/m);
  const output = await run.call('get_task', { task_id: 'A', part: 'check_output' });
  expect(output.text).not.toContain('7700');
  expect(ACCEPT.map(({ path }) => `${run.landed(path)}\n`)).toEqual(
    ACCEPT.map(({ content }) => content),
  );
});

test('a repair answers for how it differs from the automatic merge', async () => {
  const waitForB = `signal started; until git show ${BRANCH}:name.txt | grep b; do sleep 0.1; done`;
  const run = await scriptedRun({
    ...PROJECT,
    files: { ...PROJECT.files, 'name.txt': 'x\n' },
    tasks: {
      A: `${waitForB}; echo a > name.txt; echo 'grep a name.txt' > test/a.sh`,
      B: 'await started; echo b > name.txt',
    },
    other: 'echo b > name.txt; rm -f test/a.sh; signal repair $BATON_TASK_ID',
  });
  await run.run('--workers', '2');
  expect(await run.task(await run.signalled('repair'))).toMatchObject({
    status: 'in_review',
    proof: { old_tests: 'fail', flags: [{ code: 'old_tests_fail', path: 'test/a.sh' }] },
  });
});

test('a test that a person overrules does not land', async () => {
  const run = await scriptedRun({
    ...PROJECT,
    tasks: {
      A: {
        accept: [{ path: 'test/wrong.sh', content: 'echo test/wrong.sh; false\n' }],
        script: "echo 1 > a.txt; echo 'BATON_EXPLAIN: It can never pass.'",
      },
    },
  });
  await run.run();
  await run.call('approve_work', { task_id: 'A' });
  await finishes(run.run());
  expect(run.landedFiles().filter((path) => /a\.txt|wrong/.test(path))).toEqual(['a.txt']);
});
