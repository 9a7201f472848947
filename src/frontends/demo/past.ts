/** A made-up fortnight, so that the charts, assessments and rollbacks have something to show. */
import { DAY, MINUTE } from '../../kernel/clock.ts';
import { git } from '../../repo/git.ts';
import { type Hub, openHub } from '../library.ts';

type Mishap = 'fails once' | 'is blocked' | 'is not pushed';
type PastTask = [daysAgo: number, title: string, mishap?: Mishap];

const PLANS: Record<string, PastTask[]> = {
  Groundwork: [
    [12, 'Set up the package'],
    [12, 'Choose a test runner', 'is not pushed'],
    [11, 'Split a text into words', 'is blocked'],
    [11, 'Add a sample text'],
    [11, 'Drop punctuation'],
    [9, 'Keep apostrophes inside words', 'is blocked'],
    [8, 'Accept letters of any script', 'fails once'],
    [8, 'Handle an empty text'],
  ],
  Hardening: [
    [5, 'Test on very long lines'],
    [5, 'Read files with a byte-order mark', 'is blocked'],
    [4, 'Settle on ES modules'],
    [4, 'Describe the package', 'is not pushed'],
    [4, 'Mark the package private'],
    [2, 'Keep numbers out of the count', 'fails once'],
    [1, 'Remove the unused tokenizer'],
    [1, 'Run the tests as a check'],
  ],
};

const ASSESSORS = [
  ['Architect', 8, 'Each module has one job', 'Whole files are read into memory', 'Stream input'],
  ['Security', 7, 'No dependencies', 'Any path is read unchecked', 'Limit the size of input'],
  ['QA', 6, 'Every module has a test', 'No test has an empty input', 'Test the edge cases'],
  ['DevOps', 3, 'Nothing needs building', 'No CI runs the tests', 'Run the tests in CI'],
] as const;

export async function inventPast(root: string): Promise<void> {
  const today = Date.now();
  let now = today;
  const hub = await openHub({ root, actor: 'script', remote: true, clock: () => now });
  const commit = await git(root, ['rev-list', '--max-parents=0', 'HEAD']);
  try {
    for (const [title, tasks] of Object.entries(PLANS)) {
      now = today - (tasks[0]?.[0] ?? 0) * DAY;
      const { plan_id } = await hub.call('create_plan', { title });
      for (const [index, [daysAgo, description, mishap]] of tasks.entries()) {
        now = today - daysAgo * DAY + index * 40 * MINUTE;
        const { task_id } = await hub.call('enqueue_task', { description, plan_id });
        const worker_id = `worker-${(index % 3) + 1}`;
        const run = async (end: (held: Held) => Promise<unknown>) => {
          await hub.call('dequeue_task', { worker_id, task_id });
          now += (description.length / 2) * MINUTE;
          const cost_usd = description.length / 50;
          await hub.call('report_usage', { task_id, cost_usd, model: 'scripted' });
          await end({ worker_id, task_id });
          await hub.call('end_session', { worker_id });
        };
        if (mishap === 'fails once') await run((held) => fail(hub, held));
        if (mishap === 'is blocked') await run((held) => block(hub, held));
        await run((held) => complete(hub, held, mishap === 'is not pushed' ? undefined : commit));
      }
      await hub.call('archive_plan', { plan_id });
    }
    now = today - DAY / 2;
    await rollBack(hub);
    await assess(hub);
  } finally {
    await hub.close();
  }
}

type Held = { worker_id: string; task_id: string };

function fail(hub: Hub, held: Held) {
  const error = { message: 'The pattern takes digits for letters.' };
  return hub.call('complete_task', { ...held, status: 'failed', error });
}

async function block(hub: Hub, held: Held) {
  const reason = 'No sample text has such a case.';
  await hub.call('update_task_status', { ...held, status: 'blocked', reason });
  await hub.call('retry_task', { task_id: held.task_id });
}

function complete(hub: Hub, held: Held, commit: string | undefined) {
  return hub.call('complete_task', { ...held, commit, verification: { all_passed: true } });
}

async function rollBack(hub: Hub): Promise<void> {
  await hub.call('report_health', { version: '0.9.0', error_rate_percent: 0.1 });
  await hub.call('report_health', {
    version: '0.9.1',
    data_corruption: true,
    details: 'The table of counts is written over the input file.',
    affected_components: ['tally'],
    users_affected: 14,
  });
  await hub.call('update_rollback', { root_cause: 'The output path defaulted to the input path.' });
}

async function assess(hub: Hub): Promise<void> {
  await hub.call('start_parallel_assessment', { agents: ASSESSORS.map(([agent]) => agent) });
  for (const [agent, score, strength, weakness, advice] of ASSESSORS) {
    const findings = { strengths: [strength], weaknesses: [weakness], recommendations: [advice] };
    const outlook = { effort: 'A day', risks: ['Scripts that read the output may break'] };
    await hub.call('submit_assessment_result', { agent, score, findings, ...outlook });
  }
}
