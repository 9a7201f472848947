import { once } from 'node:events';
import { join } from 'node:path';
import { DAY, isoTime, MINUTE } from '../../kernel/clock.ts';
import { writeFileAtomically } from '../../kernel/files.ts';
import { git } from '../../repo/git.ts';
import { startServer } from '../http/server.ts';
import { type Hub, openHub } from '../library.ts';
import { inventPast } from './past.ts';
import { PLAN } from './sample.ts';

/** Leases are long, as no process stands behind the claims that are left on show. */
const SETTINGS = `checks:
  test: node --test --test-reporter=tap
lease_seconds: 86400
cost:
  budget_usd: 40
rollback:
  command: echo "Pretending to deploy $BATON_TO_VERSION"
  health_check: echo "Pretending to be healthy"
`;

const NEXT_PLAN = {
  title: 'Tally 2',
  tasks: [
    { id: 'stdin', title: 'Read standard input when no file is named', priority: 'high' },
    { id: 'stems', title: 'Count "run" and "running" as one word' },
    { id: 'stream', title: 'Stream large files instead of reading them whole' },
    { id: 'locale', title: 'Take the common words from a list for each language' },
    { id: 'top', title: 'Add --top to choose how many words are shown' },
    { id: 'json', title: 'Add --json for other programs to read', priority: 'low' },
    { id: 'speed', title: 'Measure a gigabyte of text', after: ['stream', 'stdin'] },
    { id: 'manual', title: 'Write the manual', after: ['top', 'json', 'stems', 'locale'] },
    { id: 'release', title: 'Release version 2', after: ['manual', 'speed'] },
  ],
};

const QUESTION = {
  summary: 'May the program take a dependency for stemming?',
  options: [
    {
      option: 'library',
      description: 'Use a Porter stemmer from npm: right for English, and one more package.',
      recommendation: true,
    },
    { option: 'suffixes', description: 'Strip -s, -ed and -ing by hand: no package, more errors.' },
  ],
  auto_resolution: { enabled: false },
};

/** Gives every page something to show, with a task in every state, and serves them. */
export async function showOnPage(
  root: string,
  person: Hub,
  say: (text: string) => void,
  stop: AbortSignal,
): Promise<void> {
  say('\nLanding that work, and making up a history with costs, an assessment and a rollback…');
  writeFileAtomically(join(root, 'baton.yaml'), SETTINGS);
  await git(root, ['commit', '-m', 'Prepare for releases', 'baton.yaml']);
  await inventPast(root);
  await person.call('land_work', { plan_id: PLAN.title });
  await person.call('archive_plan', { plan_id: PLAN.title });
  await person.call('import_plan', { content: JSON.stringify(NEXT_PLAN) });
  await asWorkers(root, 25 * MINUTE, (workers) => take(workers, 'worker-4', 'top'));
  await asWorkers(root, 0, overstate);
  await asWorkers(root, 0, startWork);

  const server = await startServer({ root, port: 0 });
  try {
    say('A second plan is under way, and a question waits for you. Ctrl-C ends the demo.');
    say(await server.createLink());
    if (!stop.aborted) await once(stop, 'abort');
  } finally {
    await server.close();
  }
}

async function asWorkers(root: string, ago: number, work: (workers: Hub) => Promise<unknown>) {
  const clock = () => Date.now() - ago;
  const workers = await openHub({ root, role: 'agent', actor: 'script', remote: true, clock });
  await work(workers).finally(() => workers.close());
}

async function take(workers: Hub, worker_id: string, task_id: string) {
  await workers.call('dequeue_task', { worker_id, task_id });
  return { worker_id, task_id };
}

/** A session that claims more than Baton counted. */
async function overstate(workers: Hub): Promise<void> {
  const worker_id = 'worker-5';
  await workers.call('start_session', { worker_id, agent_type: 'Executor' });
  await take(workers, worker_id, 'json');
  await workers.call('store_memory', {
    slug: 'decision-json-output',
    content:
      '# JSON output\n\nPrint an array of `[word, count]` pairs, as objects lose their order.',
  });
  await workers.call('memory_agent', {
    action: 'handoff',
    to_agent: 'Reviewer',
    reason: 'The flag is parsed; the output needs a review.',
    data: { status: 'partial', handoff_stats: { steps_completed: 1, steps_attempted: 1 } },
  });
  await workers.call('end_session', { worker_id, summary: 'Added --json.' });
}

async function startWork(workers: Hub): Promise<void> {
  await workers.call('update_task_status', {
    ...(await take(workers, 'worker-2', 'locale')),
    status: 'blocked',
    reason: 'No word list with a fitting licence was found.',
  });
  await workers.call('create_escalation', {
    ...(await take(workers, 'worker-3', 'stems')),
    ...QUESTION,
    deadline: isoTime(Date.now() + DAY),
  });
  await workers.call('log_progress', {
    ...(await take(workers, 'worker-1', 'stdin')),
    message: 'Pipes work; an empty input is next.',
  });
  await take(workers, 'worker-3', 'stream');
}
