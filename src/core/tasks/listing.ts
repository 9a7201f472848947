import { type SqlBool, sql } from 'kysely';
import type { Listing } from '../../engine/paging.ts';
import { sum, unique } from '../../kernel/collections.ts';
import { fromJson } from '../../store/json.ts';
import { type Evidence, TASK_STATUSES, type TaskStatus } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { isFinished } from '../lifecycle.ts';
import { levelOf } from './proof-view.ts';
import { readinessOf } from './readiness.ts';
import { findOverlap, heldScopes, NO_SCOPE } from './scopes.ts';
import { type ListedTask, SUMMARY_LENGTH, summariseTask } from './views.ts';

export interface TaskFilter {
  statuses?: readonly TaskStatus[] | undefined;
  /** False selects the queued tasks that are waiting. */
  ready?: boolean | undefined;
  planId?: string | undefined;
  parentId?: string | undefined;
  ids?: readonly string[] | undefined;
  label?: string | undefined;
  text?: string | undefined;
}

const NAMES = "id || ' ' || title || ' ' || coalesce(external_id, '')";

export async function selectTasks(reader: Reader, filter: TaskFilter) {
  let query = reader.db.selectFrom('tasks');
  if (filter.statuses?.length) query = query.where('status', 'in', filter.statuses);
  if (filter.planId) query = query.where('plan_id', '=', filter.planId);
  if (filter.parentId) query = query.where('parent_id', '=', filter.parentId);
  if (filter.ids) query = query.where('id', 'in', filter.ids);
  if (filter.label) query = query.where(contains(reader, 'labels', JSON.stringify(filter.label)));
  if (filter.text) query = query.where(contains(reader, NAMES, filter.text));
  if (filter.ready !== undefined) {
    const isReady = await readyCondition(reader);
    query = query.where('status', '=', 'queued');
    query = query.where(filter.ready ? isReady : sql<SqlBool>`not ${isReady}`);
  }
  // Wrapped, because an async function would try to await the builder itself.
  return { query };
}

/** Each letter is spelled out in both cases, as a database may know the cases of ASCII only. */
function contains({ kind }: Reader, expression: string, text: string) {
  const isSqlite = kind === 'sqlite';
  const pattern = [...text.normalize()]
    .map((character) => {
      const cases = unique([character, character.toLowerCase(), character.toUpperCase()]);
      const letters = cases.filter((letter) => [...letter].length === 1);
      if (letters.length > 1)
        return isSqlite ? `[${letters.join('')}]` : `(?:${letters.join('|')})`;
      return isSqlite
        ? character.replace(/[*?[]/, '[$&]')
        : character.replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
    })
    .join('');
  return isSqlite
    ? sql<SqlBool>`(${sql.raw(expression)}) glob ${`*${pattern}*`}`
    : sql<SqlBool>`(${sql.raw(expression)}) ~ ${pattern}`;
}

/** Only code can compare globs, so the scopes that are in a held task's way are found first. */
async function readyCondition(reader: Reader) {
  const held = await heldScopes(reader);
  const unparked = sql<SqlBool>`(waits = 0 and parked_by is null)`;
  if (held.length === 0) return unparked;
  const scopes = await reader.db
    .selectFrom('tasks')
    .select('scope')
    .distinct()
    .where('status', '=', 'queued')
    .where(unparked)
    .where('scope', '<>', NO_SCOPE)
    .execute();
  const inTheWay = JSON.stringify(
    scopes.map(({ scope }) => scope).filter((s) => findOverlap(held, s)),
  );
  const rows =
    reader.kind === 'sqlite'
      ? sql`select value from json_each(${inTheWay})`
      : sql`select json_array_elements_text(${inTheWay}::json)`;
  return sql<SqlBool>`(${unparked} and scope not in (${rows}))`;
}

export async function countTasks(reader: Reader, filter: TaskFilter): Promise<number> {
  const { query } = await selectTasks(reader, filter);
  const row = await query.select(({ fn }) => fn.countAll<number>().as('count')).executeTakeFirst();
  return row?.count ?? 0;
}

/** Ready tasks come in the order in which they will be offered; any others, oldest first. */
export async function summariseTasks(
  reader: Reader,
  filter: TaskFilter,
  limit: number,
  after: number[] = [],
) {
  const [seq = 0, priority = -1] = after;
  const { query } = await selectTasks(reader, filter);
  const ordered = filter.ready
    ? query.where(sql<SqlBool>`(priority, seq) > (${priority}, ${seq})`).orderBy('priority')
    : query.where('seq', '>', seq);
  const rows = await ordered
    .select(['id', 'seq', 'title', 'status', 'priority', 'retry_count', 'evidence', 'external_id'])
    .select(['plan_id', 'parent_id', 'waits', 'gate', 'scope', 'route', 'problem', 'landed_commit'])
    .select(sql<string>`substr(description, 1, ${sql.lit(SUMMARY_LENGTH + 1)})`.as('description'))
    .select((task) =>
      task
        .selectFrom('submissions')
        .select('proof')
        .whereRef('submissions.id', '=', 'tasks.submission_id')
        .as('proof'),
    )
    .orderBy('seq')
    .limit(limit)
    .execute();
  const readiness = await readinessOf(reader, rows);
  return rows.map((row) => ({
    task: { ...summariseTask(row, readiness(row)), proof_level: levelOf(fromJson(row.proof)) },
    cursor: `${row.seq}.${row.priority}`,
  }));
}

/** The tasks that match, for reading page by page. */
export function taskListing(
  reader: Reader,
  filter: TaskFilter,
): Listing<{ task: ListedTask; cursor: string }> {
  return {
    count: () => countTasks(reader, filter),
    read: (after, limit) => summariseTasks(reader, filter, limit, after),
    cursorAfter: ({ cursor }) => cursor,
  };
}

/** How many complete tasks have landed, and how many have work that has yet to. */
export async function tallyLandings(reader: Reader, planId?: string) {
  const { query } = await selectTasks(reader, { planId, statuses: ['complete'] });
  const unlanded = sql`case when landed_commit is null then result_commit end`;
  return query
    .select(({ fn }) => [
      fn.count<number>('landed_commit').as('landed'),
      fn.count<number>(unlanded).as('unlanded'),
    ])
    .executeTakeFirstOrThrow();
}

/** How many tasks have each status and how many complete ones each kind of evidence. */
export async function tallyTasks(reader: Reader, planId?: string) {
  const { query } = await selectTasks(reader, { planId });
  const rows = await query
    .select(({ fn }) => ['status', 'evidence', fn.countAll<number>().as('count')])
    .groupBy(['status', 'evidence'])
    .execute();
  const count = (matches: (row: (typeof rows)[number]) => boolean) =>
    sum(rows.filter(matches).map((row) => row.count));
  const completeWith = (evidence: Evidence) =>
    count((row) => row.status === 'complete' && row.evidence === evidence);
  const entries = TASK_STATUSES.map((status) => [status, count((row) => row.status === status)]);
  return {
    total: count(() => true),
    remaining: count((row) => !isFinished(row)),
    byStatus: Object.fromEntries(entries) as Record<TaskStatus, number>,
    byEvidence: {
      verified: completeWith('verified'),
      reported: completeWith('reported'),
      none: completeWith('none'),
    },
  };
}
