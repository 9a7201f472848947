import { expect, test } from 'vitest';
import { plannedRun, writes } from '../goals/planned-run.ts';
import { finishes } from '../runner/scripted-run.ts';
import { onEachDatabase } from '../support/project.ts';

const rate = { id: 'rate', title: 'Set the rate', scope: ['rate.txt'] };
const banner = { id: 'banner', title: 'Show the rate', after: ['rate'] };

/** Each rate is an answer to what the brief says about the one before. */
const builder = `says() { grep -q "$1" "$BATON_BRIEF_FILE"; }
says 'Whole percents' || exit 1
if [ "$BATON_TASK_ID" != TASK-001 ]; then echo "Save $(cat rate.txt)%" > banner.txt
elif says 'Finance said 5'; then [ ! -e rate.txt ] && echo 5 > rate.txt
elif says '> 1 | 50'; then echo 20 > rate.txt
elif says 'Not everything is free'; then grep -q 100 rate.txt && echo 50 > rate.txt
else echo 100 > rate.txt; fi`;

const reviewer = `if grep -q 100 rate.txt; then echo 'BATON_REVISE: Not everything is free'
else echo 'BATON_APPROVE: It does what was asked'; fi`;

onEachDatabase('from a goal to a landed branch', (database) => {
  test('through a broken plan, a rejected draft, two send-backs and a revert', {
    timeout: 240_000,
  }, async () => {
    const plan = { title: 'Coupons', decisions: ['Whole percents only.'] };
    const project = await plannedRun({
      database,
      builder,
      reviewer,
      settings: {
        checks: { number: '[ ! -e rate.txt ] || grep -qx "[0-9]*" rate.txt' },
        review: { agent: 'always', person: 'always' },
      },
      plans: [
        writes({ ...plan, tasks: [{ ...rate, after: ['nothing'] }] }),
        writes({ ...plan, tasks: [rate] }),
        writes({ ...plan, tasks: [rate, banner] }),
      ],
    });
    let answered: string | undefined;
    /** Waits for the next question, which must be about this, and answers it from the shell. */
    const answer = async (about: object, ...command: string[]) => {
      const next = async () => {
        const question = await project.question();
        return question.decision_id === answered ? undefined : question;
      };
      await expect.poll(next, { timeout: 60_000 }).toMatchObject(about);
      answered = (await next()).decision_id;
      await finishes(project.cli(command));
    };
    const approveBoth = async () => {
      for (const task_id of ['TASK-001', 'TASK-002']) await answer({ task_id }, 'approve', task_id);
    };

    const run = project.start('--goal', 'Add coupons', '--wait');
    await answer({ kind: 'plan', holds_up: 1 }, 'revise', 'Coupons', 'Show it too');
    await answer({ kind: 'plan', holds_up: 2 }, 'approve', 'Coupons');
    await answer({ task_id: 'TASK-001' }, 'revise', '1', 'Too much', '--at', 'rate.txt:1');
    await approveBoth();
    await finishes(run.finished);

    expect(project.note('planner.2.md')).toContain('waits for nothing');
    expect(project.note('planner.3.md')).toContain('Show it too');
    expect(project.landed('banner.txt')).toBe('Save 20%');
    expect((await project.task('TASK-001')).retry_count).toBe(0);
    // Three plans, four pieces of work, and a review of each.
    expect((await project.call('get_cost', { plan_id: 'Coupons' })).spent.runs).toBe(11);
    expect((await project.cli(['status'])).stdout).toMatch(
      /Landed in .*\(2\)\n +TASK-002 +Show the rate +1 file/,
    );

    const reverted = await project.cli([
      'revert',
      '1',
      '--reason',
      'Finance said 5',
      '--with-dependents',
    ]);
    expect(reverted.code).toBe(0);
    expect(project.landedFiles().filter((path) => path.endsWith('.txt'))).toEqual([]);
    expect((await project.call('get_status', {})).recap.landed).toEqual([]);

    const again = project.start('--wait');
    await approveBoth();
    await finishes(again.finished);
    expect(project.landed('banner.txt')).toBe('Save 5%');
  });
});
