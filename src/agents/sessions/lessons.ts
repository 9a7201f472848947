import { type SqlBool, sql } from 'kysely';
import type { Tx } from '../../engine/context.ts';
import { groupBy } from '../../kernel/collections.ts';
import { scopesOverlap } from '../../kernel/globs.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { fromJson, type Json } from '../../store/json.ts';
import type { TaskProblem, TaskRow } from '../../store/schema/queue.ts';
import { SCOPED } from '../../store/schema/sessions.ts';
import { compiled, type Lookup, type Query, type Reader } from '../../store/sql.ts';

/** How far back a brief looks, which bounds its cost in a workspace with a long history. */
const RECENT = 300;

/** The work that a lesson is wanted for. */
export interface Field {
  planId: string | null;
  scope: string[];
}

interface Lesson {
  id: number;
  scope: Json<string[]>;
}

/** The latest lessons of one table that were learnt in the same plan, or in an overlapping scope. */
function relevant<Row extends Lesson>(
  ofPlan: Query<{ planId: string }, Row>,
  scoped: Query<object, Row>,
) {
  const lookups = ({ planId, scope }: Field) => [
    ...(planId === null ? [] : [ofPlan.lookup({ planId })]),
    ...(scope.length === 0 ? [] : [scoped.lookup({})]),
  ];
  const read = async (reader: Reader, { planId, scope }: Field): Promise<Row[]> => {
    const inPlan = planId === null ? [] : await ofPlan(reader, { planId });
    const byScope = groupBy(scope.length === 0 ? [] : await scoped(reader, {}), (row) => row.scope);
    const inScope = [...byScope].flatMap(([theirs, rows]) =>
      scopesOverlap(fromJson(theirs), scope) ? rows : [],
    );
    const distinct = new Map([...inPlan, ...inScope].map((row) => [row.id, row]));
    return [...distinct.values()].sort((a, b) => a.id - b.id);
  };
  return Object.assign(read, { lookups });
}

const IS_SCOPED = sql.raw<SqlBool>(SCOPED);

const filesFoundIn = relevant(
  compiled((db, { planId }: { planId: string }) =>
    db
      .selectFrom('found_files')
      .selectAll()
      .where('plan_id', '=', planId)
      .orderBy('id', 'desc')
      .limit(RECENT),
  ),
  compiled((db) =>
    db.selectFrom('found_files').selectAll().where(IS_SCOPED).orderBy('id', 'desc').limit(RECENT),
  ),
);

export const blockersIn = relevant(
  compiled((db, { planId }: { planId: string }) =>
    db
      .selectFrom('blockers')
      .selectAll()
      .where('plan_id', '=', planId)
      .orderBy('id', 'desc')
      .limit(RECENT),
  ),
  compiled((db) =>
    db.selectFrom('blockers').selectAll().where(IS_SCOPED).orderBy('id', 'desc').limit(RECENT),
  ),
);

export function lessonLookups(field: Field): Lookup[] {
  return [...blockersIn.lookups(field), ...filesFoundIn.lookups(field)];
}

/** The files that other sessions had to find for themselves, those that most of them needed first. */
export async function filesOthersFound(reader: Reader, field: Field, sessionId?: string) {
  const finds = (await filesFoundIn(reader, field)).filter((row) => row.session_id !== sessionId);
  const byPath = [...groupBy(finds, (row) => row.path)];
  return byPath.sort(([, a], [, b]) => b.length - a.length).map(([path]) => path);
}

export async function recordBlocker(
  tx: Tx,
  task: TaskRow,
  problem: TaskProblem,
  sessionId: string | null,
) {
  await tx.db
    .insertInto('blockers')
    .values({
      session_id: sessionId,
      plan_id: task.plan_id,
      scope: task.scope,
      task_id: task.id,
      code: problem.code,
      notes: clip(oneLine(problem.message), 1000),
    })
    .execute();
}

/** Baton's own codes for blockers that were given none, which say nothing of the cause. */
const UNCODED = ['BLOCKED', 'AWAITING_DECISION', 'FAILED'];

/** Groups blockers that have the same error code, or the same notes apart from case and numbers. */
export function groupBlockers<Blocker extends { code: string; notes: string }>(
  blockers: Blocker[],
) {
  const patternOf = ({ code, notes }: Blocker) =>
    UNCODED.includes(code) ? oneLine(notes.toLowerCase().replace(/\d+/g, '#')) : `code ${code}`;
  return [...groupBy(blockers, patternOf).values()].sort((a, b) => b.length - a.length);
}
