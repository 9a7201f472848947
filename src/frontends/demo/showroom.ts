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
  await startNextPlan(root);

  const server = await startServer({ root, port: 0 });
  try {
    say('A second plan is under way, and a question waits for you. Ctrl-C ends the demo.');
    say(await server.createLink());
    if (!stop.aborted) await once(stop, 'abort');
  } finally {
    await server.close();
  }
}

/** Plays the last half hour, so that attempts have a length and one worker has stalled. */
async function startNextPlan(root: string): Promise<void> {
  let minutesAgo = 30;
  const clock = () => Date.now() - minutesAgo * MINUTE;
  const hub = await openHub({ root, actor: 'script', remote: true, clock });
  const take = async (at: number, worker_id: string, task_id: string) => {
    minutesAgo = at;
    await hub.call('dequeue_task', { worker_id, task_id });
    return { worker_id, task_id };
  };
  try {
    await hub.call('import_plan', { content: JSON.stringify(NEXT_PLAN) });
    const json = await take(29, 'worker-5', 'json');
    const stems = await take(27, 'worker-3', 'stems');
    await take(25, 'worker-4', 'top');
    const locale = await take(23, 'worker-2', 'locale');
    const stdin = await take(20, 'worker-1', 'stdin');
    minutesAgo = 14;
    await hub.call('create_escalation', {
      ...stems,
      ...QUESTION,
      deadline: isoTime(clock() + DAY),
    });
    await take(13, 'worker-3', 'stream');
    minutesAgo = 9;
    const reason = 'No word list with a fitting licence was found.';
    await hub.call('update_task_status', { ...locale, status: 'blocked', reason });
    minutesAgo = 6;
    await overstate(hub, json.worker_id);
    minutesAgo = 0;
    await hub.call('log_progress', { ...stdin, message: 'Pipes work; an empty input is next.' });
    await hub.call('log_progress', { task_id: 'stream', message: 'Chunks can end inside a word.' });
  } finally {
    await hub.close();
  }
}

/** Ends a session that claims more than Baton counted. */
async function overstate(hub: Hub, worker_id: string): Promise<void> {
  await hub.call('store_memory', {
    slug: 'decision-json-output',
    content:
      '# JSON output\n\nPrint an array of `[word, count]` pairs, as objects lose their order.',
  });
  await hub.call('memory_agent', {
    action: 'handoff',
    worker_id,
    to_agent: 'Reviewer',
    reason: 'The flag is parsed; the output needs a review.',
    data: { status: 'partial', handoff_stats: { steps_completed: 1, steps_attempted: 1 } },
  });
  await hub.call('end_session', { worker_id, summary: 'Added --json.' });
}
