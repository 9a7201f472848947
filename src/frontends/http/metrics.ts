import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { openDecisions } from '../../core/inbox/api.ts';
import { countTasks, tallyTasks } from '../../core/tasks/api.ts';
import type { Store } from '../../store/store.ts';

let processMetrics: Registry | undefined;

/** Their collectors cannot be stopped, so a process starts them once, however many servers it runs. */
function ofProcess(): Registry {
  if (!processMetrics) {
    processMetrics = new Registry();
    collectDefaultMetrics({ register: processMetrics });
  }
  return processMetrics;
}

export type Metrics = ReturnType<typeof createMetrics>;

export function createMetrics(store: Store) {
  const registry = Registry.merge([ofProcess()]);
  const define = <Label extends string>(name: string, help: string, ...labelNames: Label[]) => ({
    name: `baton_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const databaseUp = new Gauge(define('database_up', 'Whether the database answered this scrape.'));
  const tasks = new Gauge(define('tasks', 'Tasks by status.', 'status'));
  const ready = new Gauge(define('tasks_ready', 'Queued tasks that can start now.'));
  const complete = new Gauge(define('tasks_complete', 'Complete tasks by evidence.', 'evidence'));
  const decisions = new Gauge(define('decisions_open', 'Questions that wait for an answer.'));

  async function measureWorkspace(): Promise<void> {
    const { byStatus, byEvidence } = await tallyTasks(store);
    for (const [status, count] of Object.entries(byStatus)) tasks.set({ status }, count);
    for (const [evidence, count] of Object.entries(byEvidence)) complete.set({ evidence }, count);
    ready.set(await countTasks(store, { ready: true }));
    decisions.set((await openDecisions(store)).length);
  }

  return {
    requests: new Counter(define('http_requests_total', 'Requests answered.', 'route', 'status')),
    calls: new Counter(
      define('calls_total', 'Calls by outcome: OK or an error code.', 'operation', 'outcome'),
    ),
    callSeconds: new Histogram({
      ...define('call_duration_seconds', 'How long calls took.', 'operation'),
      buckets: [0.005, 0.02, 0.1, 0.5, 2, 10, 60],
    }),
    streams: new Gauge(define('event_streams', 'Open event streams.')),

    /** An outage is when metrics matter most, so it fails no scrape. */
    async scrape(): Promise<Response> {
      await measureWorkspace().then(
        () => databaseUp.set(1),
        () => databaseUp.set(0),
      );
      const headers = { 'Content-Type': registry.contentType };
      return new Response(await registry.metrics(), { headers });
    },
  };
}
