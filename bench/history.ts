import { createTasks } from '../src/core/tasks/create.ts';
import { appendEvents, type DomainEvent } from '../src/engine/events.ts';
import { type Hub, openHub } from '../src/index.ts';
import type { TaskRow } from '../src/store/schema/queue.ts';
import { type Benchmark, race } from './benchmark.ts';
import { scratchRepository } from './scratch.ts';
import { seed } from './workloads.ts';

const EVENTS = 1_000_000;
const LOGS = 5000;
const TASKS = 1000;
const VOCABULARY = 20_000;
const EVENTS_PER_WRITE = 10_000;

const LOG_SECTIONS = [
  'Objective',
  'Work Completed',
  'Decisions',
  'Protocol Compliance',
  'Next Steps',
];

const wordAt = (rank: number) => `w${rank.toString(36)}x`;

/** A common, a middling and a rare word. */
const QUERY = [30, 300, 3000].map(wordAt).join(' ');

/** Text whose words are as unevenly common as a language's: by Zipf's law, from a fixed seed. */
function writer() {
  let state = 1;
  const nextWord = () => {
    state = (state * 48_271) % 0x7fff_ffff;
    return wordAt(Math.floor(VOCABULARY ** (state / 0x7fff_ffff)));
  };
  return (words: number) => Array.from({ length: words }, nextWord).join(' ');
}

/** One event in ten is a note, which search must index. */
function eventAt(index: number, task: TaskRow | undefined, note: () => string): DomainEvent {
  const common = { task, at: Date.now(), sessionId: null, actor: 'bench' };
  return index % 10 === 0
    ? { ...common, type: 'task.progress', data: { message: note() } }
    : { ...common, type: 'task.restored', data: { claim_id: `claim_${index}` } };
}

async function projectWithHistory(fraction: number): Promise<Hub> {
  const write = writer();
  const logs = Array.from({ length: LOGS * fraction }, (_, index) => {
    const day = new Date(Date.UTC(2025, 0, 1 + index / 10)).toISOString().slice(0, 10);
    const sections = LOG_SECTIONS.map((title) => `## ${title}\n\n${write(60)}\n`);
    const text = [`# Session: ${write(5)}\n`, ...sections].join('\n');
    return [`.agents/sessions/${day}-session-0${index % 10}.md`, text];
  });
  const root = scratchRepository(Object.fromEntries(logs));

  let tasks: TaskRow[] = [];
  const drafts = Array.from({ length: TASKS }, () => ({ description: write(40) }));
  await seed(root, async (tx) => {
    await createTasks(tx, drafts);
    tasks = await tx.db.selectFrom('tasks').selectAll().execute();
  });
  for (let done = 0; done < EVENTS * fraction; done += EVENTS_PER_WRITE) {
    const events = Array.from({ length: EVENTS_PER_WRITE }, (_, index) =>
      eventAt(index, tasks[Math.floor(index / 10) % TASKS], () => write(10)),
    );
    await seed(root, (tx) => appendEvents(tx, events));
  }
  return openHub({ root });
}

const READS: Record<string, (hub: Hub) => Promise<unknown>> = {
  Status: (hub) => hub.call('get_status', {}),
  "A task's brief": (hub) => hub.call('get_brief', { task_id: 'TASK-500' }),
  "The project's brief": (hub) => hub.call('get_brief', {}),
  Search: (hub) => hub.call('search', { query: QUERY }),
};

export const history: Benchmark = {
  name: 'history',
  async run() {
    const [small, large] = [await projectWithHistory(0.01), await projectWithHistory(1)];
    const figures = [];
    for (const [name, read] of Object.entries(READS)) {
      const contenders = { small: () => read(small), large: () => read(large) };
      await race(5, contenders);
      const times = await race(41, contenders);
      const ratio = times.large / times.small;
      figures.push({
        measure: `${name}, with a million events and 5,000 logs, against a hundredth`,
        result: `${ratio.toFixed(2)}× (${times.large.toFixed(1)} ms, ${times.small.toFixed(1)} ms)`,
        goal: '≤ 2×',
        isMet: ratio <= 2,
      });
    }
    await Promise.all([small.close(), large.close()]);
    return figures;
  },
};
