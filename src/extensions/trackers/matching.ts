import { batches } from '../../kernel/collections.ts';
import { randomId } from '../../kernel/ids.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { ImportedState, ImportSourceRow } from '../../store/schema/trackers.ts';
import type { Reader } from '../../store/sql.ts';
import type { IncomingTask } from './incoming-tasks.ts';
import type { Format } from './source.ts';

/** A source, translated and ready to be compared with the queue. */
export interface IncomingSource {
  format: Format;
  name: string | undefined;
  /** The name was chosen by the user or is a tag, so another name means another source. */
  isNameFinal: boolean;
  path: string | undefined;
  planTitle: string;
  planDescription: string;
  arrivals: IncomingTask[];
  notWork: ReadonlySet<string>;
}

/** A task that the queue has already. One that was not imported from this source has no state. */
export interface Known {
  task: TaskRow;
  state: ImportedState | undefined;
}

/** The formats that Baton also writes, and whose ids may therefore be Baton's own. */
export function isOwnFormat(format: Format): boolean {
  return format === 'plan' || format === 'csv' || format === 'checklist';
}

/** Finds the earlier import of the same source, and the tasks that stand for its records. */
export async function matchEarlier(reader: Reader, delivery: IncomingSource) {
  const { format, name, path } = delivery;
  const earlier = await findSource(reader, delivery);
  const known = earlier ? await importedFrom(reader, earlier) : new Map<string, Known>();
  if (isOwnFormat(format)) await recogniseExported(reader, delivery, known);
  const source: ImportSourceRow = {
    id: earlier?.id ?? randomId('source'),
    format,
    name: name ?? null,
    path: path ?? earlier?.path ?? null,
    plan_id: earlier?.plan_id ?? null,
  };
  return { source, known };
}

/**
 * A source is known by its name and its path. One that was renamed, moved or piped in is
 * known by its tasks, as two unrelated lists may well both count their ids from 1.
 */
async function findSource(reader: Reader, delivery: IncomingSource) {
  const { format, name, path, isNameFinal } = delivery;
  const query = reader.db.selectFrom('import_sources').selectAll().where('format', '=', format);
  const sources = await query.orderBy('id').execute();
  const namesakes = sources.filter((source) => source.name === (name ?? null));
  const same = namesakes.find((source) => source.path === path);
  if (same) return same;

  const renamed = isNameFinal ? [] : sources.filter((source) => source.path === path);
  const candidates = [...namesakes, ...renamed];
  const titles = new Map(delivery.arrivals.map(({ id, title }) => [id, title]));
  for (const candidate of candidates) {
    const tasks = await tasksFrom(reader, candidate).select(['task.title']).execute();
    const alike = tasks.filter(({ record_id, title }) => titles.get(record_id) === title).length;
    if (isMost(alike, Math.min(tasks.length, titles.size))) return candidate;
  }
  // With no path to tell them apart, a name is enough.
  const isDecidedByName = name !== undefined && namesakes.length === 1;
  return namesakes.find((source) => isDecidedByName && !(path && source.path));
}

function isMost(count: number, total: number): boolean {
  return count > 0 && count * 2 >= total;
}

function tasksFrom(reader: Reader, source: ImportSourceRow) {
  return reader.db
    .selectFrom('imported_tasks as imported')
    .innerJoin('tasks as task', 'task.id', 'imported.task_id')
    .select('imported.external_id as record_id')
    .where('imported.source_id', '=', source.id);
}

async function importedFrom(reader: Reader, source: ImportSourceRow): Promise<Map<string, Known>> {
  const query = tasksFrom(reader, source).selectAll('task').select('imported.state');
  const rows = await query.orderBy('task.seq').execute();
  return new Map(
    rows.map(({ record_id, state, ...task }) => [record_id, { task, state: fromJson(state) }]),
  );
}

/** An export that comes back to the queue that it came from means the tasks that are there. */
async function recogniseExported(
  reader: Reader,
  delivery: IncomingSource,
  known: Map<string, Known>,
) {
  const taken = new Set([...known.values()].map(({ task }) => task.id));
  const pairs: { arrival: IncomingTask; task: TaskRow }[] = [];
  for (const batch of batches(delivery.arrivals.filter(({ id }) => !known.has(id)))) {
    const arrivals = new Map(batch.map((arrival) => [arrival.id, arrival]));
    const ids = [...arrivals.keys()];
    const rows = await reader.db
      .selectFrom('tasks')
      .leftJoin('plans', 'plans.id', 'tasks.plan_id')
      .selectAll('tasks')
      .select('plans.title as plan')
      .where((row) => row.or([row('tasks.id', 'in', ids), row('tasks.external_id', 'in', ids)]))
      .execute();
    for (const { plan, ...task } of rows) {
      const arrival = arrivals.get(task.id) ?? arrivals.get(task.external_id ?? '');
      if (!arrival || taken.has(task.id)) continue;
      if (plan === null || plan === (arrival.plan ?? delivery.planTitle))
        pairs.push({ arrival, task });
    }
  }
  const alike = pairs.filter(({ arrival, task }) => arrival.title === task.title);
  for (const { arrival, task } of isMost(alike.length, pairs.length) ? pairs : alike) {
    if (!known.has(arrival.id)) known.set(arrival.id, { task, state: undefined });
  }
}
