import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { loadAllOperations } from '../../src/hub.ts';
import { question } from '../decisions/questions.ts';
import { recordPullRequests } from '../github/recorded.ts';
import { handoffOf } from '../handoffs/sample.ts';
import { recorded } from '../launches/recorded.ts';
import { recordedRun } from '../runs/recorded-runs.ts';
import { manualClock, newProject, onEachDatabase } from '../support/project.ts';

const BACKUP = fileURLToPath(new URL('../fixtures/databases/0.1.0.jsonl.gz', import.meta.url));

/** An operation, the field that holds its items, and the arguments that choose a list. */
const listsOf = (plan_id: string) => [
  ['list_tasks', 'tasks'],
  ['list_tasks', 'tasks', { ready: true }],
  ['list_plans', 'plans'],
  ['list_events', 'events', { types: ['task.completed'] }],
  ['list_events', 'events', { types: ['task.completed'], order: 'newest' }],
  ['list_sessions', 'sessions'],
  ['list_incident_reports', 'reports'],
  ['list_difficulty_profiles', 'profiles'],
  ['list_handoffs', 'handoffs'],
  ['list_decisions', 'decisions', { status: 'all' }],
  ['list_notifications', 'notifications'],
  ['list_assessments', 'assessments'],
  ['list_rollbacks', 'rollbacks'],
  ['list_reviews', 'reviews'],
  ['list_pull_requests', 'pull_requests'],
  ['list_runs', 'runs'],
  ['get_run', 'lines'],
  ['get_run', 'lines', { after_line: 0 }],
  ['list_launches', 'launches'],
  ['list_messages', 'messages', { task_id: 'told' }],
  ['list_memories', 'memories'],
  ['search', 'results', { query: 'paging' }],
  ['get_stats', 'rows'],
  ['get_cost', 'groups', { by: 'task' }],
  ['memory_plan', 'steps', { action: 'get', plan_id }],
  ['memory_agent', 'sessions', { action: 'get_lineage', plan_id }],
  ['memory_context', 'contexts', { action: 'list' }],
  ['memory_filesystem', 'entries', { action: 'list' }],
];

/** The demo's workspace, with more of whatever it has too few of. The clock stands, so times tie. */
async function busyWorkspace(database: string | undefined) {
  const settings = {
    rollback: { command: 'true' },
    notifications: { command: 'true' },
    review: { person: 'always' },
  };
  const project = newProject({ database, settings });
  const { call } = await project.hub({ clock: manualClock(Date.UTC(2026, 11, 25)).now });
  await call('restore_backup', { path: BACKUP });
  await call('report_health', { version: 'healthy' });
  await call('enqueue_task', { task_id: 'told', description: 'Listen' });
  for (const [name, priority] of Object.entries({ one: 'low', two: 'critical', three: 'high' })) {
    await call('enqueue_task', { description: name, priority });
    const { task_id } = await call('enqueue_task', { description: `Review ${name}` });
    await call('mark_done', { task_id });
    await (await recordedRun(project)).beat(['a', 'b', 'c'], { outcome: 'stalled' });
    await recorded(project, () => {});
    await call('tell_agent', { task_id: 'told', message: name });
    await call('store_memory', { slug: name, content: `Paging, part ${name}` });
    await call('memory_context', { action: 'store', type: name, data: { name } });
    await call('submit_handoff', handoffOf({ next_action: name }));
    await call('create_escalation', question({ summary: name }));
    await call('archive_plan', { plan_id: (await call('create_plan', { title: name })).plan_id });
    await call('report_health', { version: name, data_corruption: true });
    await call('start_parallel_assessment', { agents: ['architect'] });
    await call('submit_assessment_result', { agent: 'architect', score: 9 });
  }
  await recordPullRequests(project, 3);
  await call('send_notifications', { wait_seconds: 20 });
  return call;
}

test('every operation that takes a cursor is walked below', async () => {
  const paged = (await loadAllOperations())
    .filter(({ input }) => 'cursor' in input.shape)
    .map(({ name }) => name);
  expect(new Set(listsOf('any').map(([name]) => name))).toEqual(new Set(paged));
});

onEachDatabase('every list', (database) => {
  test('gives the same items page by page as in one page', async () => {
    const call = await busyWorkspace(database);
    const { plans } = await call('list_plans', {});
    const [largest] = plans.toSorted((a, b) => b.total_tasks - a.total_tasks);

    for (const [operation, field, filter] of listsOf(largest.plan_id)) {
      const whole = await call(operation, { ...filter, limit: 10_000 });
      const total = whole.total ?? whole.total_tasks;
      expect.soft(whole[field], operation).toHaveLength(total);
      expect.soft(total, `${operation} needs more than one page`).toBeGreaterThan(2);

      const pages = [];
      let cursor: string | undefined;
      do {
        const page = await call(operation, { ...filter, limit: 2, cursor });
        expect(page.total, operation).toBe(whole.total);
        pages.push(page[field]);
        cursor = page.next_cursor ?? undefined;
      } while (cursor !== undefined && pages.length <= total);
      expect.soft(pages, operation).toHaveLength(Math.ceil(total / 2));
      expect.soft(pages.flat(), operation).toEqual(whole[field]);
    }
  });
});
