import { expect, test } from 'vitest';
import { plannedRun, writes } from '../goals/planned-run.ts';
import { BRANCH, finishes } from './scripted-run.ts';

/** It first deletes the test that is in its way, and when told so, adds a rate beside the price. */
const builder = `
echo >> "$NOTES/builds"; build=$(grep -c '' "$NOTES/builds")
cp "$BATON_BRIEF_FILE" "$NOTES/brief.$build"
if [ $build = 1 ]; then echo 8 > price.txt; rm test/price.sh; exit; fi
git checkout -q main -- price.txt test/price.sh
if grep -q 'Make it 20' "$BATON_BRIEF_FILE"; then rate=20; else rate=100; fi
echo $rate > rate.txt; echo "grep -x $rate rate.txt" > test/rate.sh`;

const reviewer = `if grep -qx 20 rate.txt; then echo 'BATON_APPROVE: It does what was asked'
else echo 'BATON_REVISE: rate.txt:1: Make it 20'; fi`;

test('a goal is planned, built, proved, reviewed and landed, and can be taken out again', async () => {
  const project = await plannedRun({
    builder,
    reviewer,
    settings: {
      checks: { test: 'for file in test/*.sh; do sh -e "$file" || exit 1; done' },
      proof: { mode: 'enforce' },
      review: { agent: 'always', person: 'always' },
    },
    files: { 'price.txt': '10\n', 'test/price.sh': 'grep -x 10 price.txt\n', 'test/other.sh': '' },
    plans: [writes({ title: 'Coupons', tasks: [{ id: 'rate', title: 'Set the rate' }] })],
  });
  const start = project.git('rev-parse', 'main');
  const run = project.start('--goal', 'Add coupons', '--wait');

  await expect.poll(project.question).toMatchObject({ kind: 'plan', holds_up: 1 });
  await finishes(project.cli(['approve', 'Coupons']));
  await expect.poll(project.question).toMatchObject({ kind: 'review', task_id: 'TASK-001' });
  expect(project.note('brief.2')).toContain('test/price.sh:1');
  expect(await project.task('TASK-001')).toMatchObject({
    status: 'in_review',
    landed_commit: null,
    proof: { old_tests: 'pass', flags: [] },
  });

  await finishes(project.cli(['approve', 'TASK-001']));
  const { stdout } = await finishes(run.finished);
  expect(stdout).toMatch(/sent back by exec-\d with 1 comment.*approved by exec-\d/s);
  expect([project.landed('price.txt'), project.landed('rate.txt')]).toEqual(['10', '20']);
  expect(project.git('rev-parse', 'main')).toBe(start);

  expect((await project.cli(['revert', 'TASK-001', '--reason', 'Too generous'])).code).toBe(0);
  expect(project.git('diff', '--name-only', 'main', BRANCH, '--', ':!.agents')).toBe('');
  expect(await project.task('TASK-001')).toMatchObject({ ready: true, landed_commit: null });
});
