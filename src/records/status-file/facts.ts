import { digestOf, findHandoffs, handoffsMatching } from '../../agents/handoffs/api.ts';
import { openDecisions } from '../../core/inbox/api.ts';
import { summariseTasks, tallyTasks } from '../../core/tasks/api.ts';
import { groupBy } from '../../kernel/collections.ts';
import type { HandoffRow } from '../../store/schema/handoffs.ts';
import type { Reader } from '../../store/sql.ts';
import { concernsOf } from './concerns.ts';

/** How far back each kind of history is read, so that a refresh does not slow as it grows. */
const LOOK_BACK = 200;
const LIVE_TASKS = 30;
const PHASES = 20;

export type StatusFacts = Awaited<ReturnType<typeof gatherStatus>>;

/** Every list is oldest first. */
export async function gatherStatus(reader: Reader) {
  const handoffs = digested(await findHandoffs(reader, {}, LOOK_BACK));
  const open = await openDecisions(reader);
  const tasksThat = async (filter: Parameters<typeof summariseTasks>[1], most = LIVE_TASKS) =>
    (await summariseTasks(reader, filter, most)).map(({ task }) => task);
  return {
    handoffs,
    ...concernsOf(handoffs, new Set(open.map(({ id }) => id))),
    phases: await phasesOf(reader),
    decisions: [...(await closedDecisions(reader)), ...open],
    rollbacks: await recentRollbacks(reader),
    tally: await tallyTasks(reader),
    completed: await completedTasks(reader),
    working: await tasksThat({ statuses: ['in_progress', 'verifying'] }),
    blocked: await tasksThat({ statuses: ['blocked'] }),
    ready: await tasksThat({ ready: true }, 5),
  };
}

function digested(newestFirst: HandoffRow[]) {
  return newestFirst.toReversed().map((handoff) => ({ handoff, digest: digestOf(handoff) }));
}

/** A phase is what handoffs say that it is, and lasts from the first of them to the last. */
async function phasesOf(reader: Reader) {
  const spans = await reader.db
    .selectFrom('handoffs')
    .select(({ fn }) => [
      'phase',
      'agent',
      fn.min('created_at').as('started'),
      fn.max('created_at').as('ended'),
      fn.max('seq').as('latest'),
    ])
    .groupBy(['phase', 'agent'])
    .orderBy('latest', 'desc')
    .execute();
  const phases = [];
  for (const [name, parts] of [...groupBy(spans, ({ phase }) => phase)].slice(0, PHASES)) {
    const last = handoffsMatching(reader, {}).where('phase', '=', name).selectAll();
    phases.unshift({
      name,
      started: Math.min(...parts.map(({ started }) => started)),
      ended: Math.max(...parts.map(({ ended }) => ended)),
      agents: parts.map(({ agent }) => agent).reverse(),
      handoffs: digested(await last.orderBy('seq', 'desc').limit(5).execute()),
    });
  }
  return phases;
}

async function closedDecisions(reader: Reader) {
  const closed = reader.db.selectFrom('decisions').selectAll().where('status', '<>', 'open');
  const latest = closed.orderBy('resolved_at', 'desc').orderBy('id', 'desc').limit(LOOK_BACK);
  return (await latest.execute()).reverse();
}

async function completedTasks(reader: Reader) {
  const tasks = await reader.db
    .selectFrom('tasks')
    .select(['id', 'title', 'evidence', 'completed_at'])
    .where('status', '=', 'complete')
    .where('completed_at', 'is not', null)
    .orderBy('completed_at', 'desc')
    .orderBy('seq', 'desc')
    .limit(LOOK_BACK)
    .execute();
  return tasks.reverse();
}

async function recentRollbacks(reader: Reader) {
  const latest = reader.db.selectFrom('rollbacks').selectAll().orderBy('seq', 'desc');
  return (await latest.limit(LOOK_BACK).execute()).reverse();
}
