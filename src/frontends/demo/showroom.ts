import { once } from 'node:events';
import { DAY, isoTime } from '../../kernel/clock.ts';
import { startServer } from '../http/server.ts';
import { type Hub, openHub } from '../library.ts';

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

/** Leaves a second plan under way, so that the page has something in every state, and serves it. */
export async function showOnPage(
  root: string,
  person: Hub,
  say: (text: string) => void,
  stop: AbortSignal,
): Promise<void> {
  await person.call('import_plan', { content: JSON.stringify(NEXT_PLAN) });
  const workers = await openHub({ root, role: 'agent', remote: true, renewClaims: true });
  const server = await startServer({ root, port: 0 });
  try {
    await startWork(workers);
    say(`\nA second plan is under way, and a question waits for you. Ctrl-C ends the demo.`);
    say(await server.createLink());
    if (!stop.aborted) await once(stop, 'abort');
  } finally {
    await server.close();
    await workers.close();
  }
}

async function startWork(workers: Hub): Promise<void> {
  const take = async (worker_id: string, task_id: string) => {
    await workers.call('dequeue_task', { worker_id, task_id });
    return { worker_id, task_id };
  };
  await workers.call('update_task_status', {
    ...(await take('worker-2', 'locale')),
    status: 'blocked',
    reason: 'No word list with a fitting licence was found.',
  });
  await workers.call('create_escalation', {
    ...(await take('worker-3', 'stems')),
    ...QUESTION,
    deadline: isoTime(Date.now() + DAY),
  });
  await workers.call('log_progress', {
    ...(await take('worker-1', 'stdin')),
    message: 'Pipes work; an empty input is next.',
  });
  await take('worker-3', 'stream');
}
