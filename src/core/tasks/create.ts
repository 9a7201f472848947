import { sql } from 'kysely';
import type { Tx } from '../../engine/context.ts';
import { batches, unique } from '../../kernel/collections.ts';
import { numberedId } from '../../kernel/ids.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { takeNumbers } from '../../store/counters.ts';
import { toJson } from '../../store/json.ts';
import type { LinkRow, TaskProblem, TaskRow } from '../../store/schema/queue.ts';
import type { ImportedStatus } from '../lifecycle.ts';
import { insertAcceptanceTests } from './acceptance-tests.ts';
import type { NewTask } from './fields.ts';
import { addLinks, recountWaits, relink } from './links.ts';
import { callersDraft } from './plans/drafts.ts';
import { rankOf, routeFor } from './rules.ts';

const TITLE_LENGTH = 200;

/** A task to create. Its `dependencies`, `parent` and `plan_id` are exact ids that exist or will. */
export interface TaskDraft extends NewTask {
  external_id?: string | undefined;
  /** For imported tasks. Complete ones get the evidence `none`. */
  status?: ImportedStatus | undefined;
  problem?: TaskProblem | undefined;
}

/** Unused ids in the series `TASK-001`, so that drafts can name each other before they exist. */
export async function reserveTaskIds(tx: Tx, count: number): Promise<string[]> {
  const ids: string[] = [];
  while (ids.length < count) {
    const wanted = Math.min(500, count - ids.length);
    const first = await takeNumbers(tx, 'TASK', wanted);
    const offered = Array.from({ length: wanted }, (_, index) => numberedId('TASK', first + index));
    const rows = await tx.db.selectFrom('tasks').select('id').where('id', 'in', offered).execute();
    const taken = new Set(rows.map(({ id }) => id));
    ids.push(...offered.filter((id) => !taken.has(id)));
  }
  return ids;
}

/** Creates any number of tasks, in order, and returns their ids. A planner's all join its draft. */
export async function createTasks(
  tx: Tx,
  drafts: readonly TaskDraft[],
  afterBatch?: () => Promise<void>,
): Promise<string[]> {
  const unnamed = drafts.filter((draft) => draft.task_id === undefined).length;
  const reserved = (await reserveTaskIds(tx, unnamed)).reverse();
  const firstSeq = await takeNumbers(tx, 'task order', drafts.length);
  const draftPlan = await callersDraft(tx);
  const ids: string[] = [];
  const links: LinkRow[] = [];

  for (const batch of batches(drafts, 200)) {
    const rows = batch.map((draft) => {
      const id = draft.task_id ?? reserved.pop() ?? '';
      for (const link of linksOf(id, draft)) links.push(link);
      const row = toRow(draft, id, firstSeq + ids.push(id) - 1, tx.now);
      return { ...row, plan_id: draftPlan ?? row.plan_id };
    });
    await tx.db.insertInto('tasks').values(rows).execute();
    for (const [index, { id }] of rows.entries()) {
      await insertAcceptanceTests(tx, id, batch[index]?.accept ?? []);
    }
    await tx.emitAll(
      rows.map((task) => ({ type: 'task.created', task, data: { title: task.title } })),
    );
    if (drafts.length > batch.length) {
      tx.ctx.progress({ message: 'Adding tasks', done: ids.length, total: drafts.length });
      await afterBatch?.();
    }
  }

  await addLinks(tx, links);
  // Until it has seen the new rows, PostgreSQL plans for the small tables that it remembers.
  if (tx.kind === 'postgres' && ids.length >= 1000) await sql`analyze tasks, links`.execute(tx.db);
  const parents = unique(drafts.flatMap((draft) => draft.parent ?? []));
  // Nothing waits for a single new task that has no parent, so it cannot be part of a cycle.
  const isLeaf = ids.length === 1 && links.every((link) => link.needs_id !== ids[0]);
  await (isLeaf ? recountWaits(tx, ids) : relink(tx, ids));
  await recountWaits(tx, parents);
  return ids;
}

export function titleFrom(text: string): string {
  const firstLine = text.trim().split('\n', 1)[0] ?? '';
  return clip(oneLine(firstLine.slice(0, 10 * TITLE_LENGTH)), TITLE_LENGTH);
}

/** Gates are named in upper case, whichever way they were typed. */
export function gateName(given: string): string {
  return given.trim().toUpperCase();
}

function linksOf(id: string, { dependencies = [], parent }: TaskDraft): LinkRow[] {
  const links = dependencies.map((needs_id): LinkRow => ({ task_id: id, needs_id, kind: 'after' }));
  return parent ? [...links, { task_id: parent, needs_id: id, kind: 'subtask' }] : links;
}

function toRow(draft: TaskDraft, id: string, seq: number, now: number): TaskRow {
  const category = draft.worker_category ?? null;
  const capabilities = unique(draft.capabilities ?? []);
  const isComplete = draft.status === 'complete';
  return {
    id,
    seq,
    title: titleFrom(draft.title === undefined ? draft.description : oneLine(draft.title)),
    description: draft.description,
    type: draft.type ?? 'generation',
    kind: draft.kind ?? null,
    version: 1,
    asked_version: 1,
    status: draft.status ?? 'queued',
    priority: rankOf(draft.priority ?? 'medium'),
    category,
    capabilities: toJson(capabilities),
    route: routeFor(category, capabilities),
    scope: toJson(unique(draft.scope ?? [])),
    checks: draft.checks?.length ? toJson(unique(draft.checks)) : null,
    waivers: toJson([]),
    spec_refs: toJson(draft.spec_refs ?? []),
    story_refs: toJson(draft.story_refs ?? []),
    labels: toJson(unique(draft.labels ?? [])),
    context: toJson(draft.context ?? {}),
    gate: draft.gate_dependency === undefined ? null : gateName(draft.gate_dependency),
    plan_id: draft.plan_id ?? null,
    phase: draft.phase ?? null,
    parent_id: draft.parent ?? null,
    external_id: draft.external_id ?? null,
    waits: 0,
    parked_by: null,
    claim_id: null,
    submission_id: null,
    attempts: 0,
    retry_count: 0,
    failed_by: toJson([]),
    problem: draft.problem ? toJson(draft.problem) : null,
    evidence: isComplete ? 'none' : null,
    notes: null,
    result_commit: null,
    landed_commit: null,
    shipped_commit: null,
    created_at: now,
    updated_at: now,
    completed_at: isComplete ? now : null,
  };
}
