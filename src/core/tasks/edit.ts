import type { Tx } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { oneLine } from '../../kernel/text.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import {
  acceptanceTestsOf,
  assertMayChangeTerms,
  replaceAcceptanceTests,
} from './acceptance-tests.ts';
import { gateName, titleFrom } from './create.ts';
import type { NewTask } from './fields.ts';
import { addLinks, recountWaits, relink, removeLinks } from './links.ts';
import { rankOf, routeFor } from './rules.ts';
import { unparkBehind } from './scopes.ts';
import { lockTask, patchTask, type TaskColumns } from './tasks.ts';

type Clearable = 'kind' | 'parent' | 'plan_id' | 'phase' | 'worker_category' | 'gate_dependency';

/** Fields to replace, with exact ids. Undefined leaves a field alone, and null empties it. */
export type TaskChanges = {
  [Field in Exclude<keyof NewTask, 'task_id'>]?:
    | NewTask[Field]
    | (Field extends Clearable ? null : never)
    | undefined;
};

export async function changeTask(tx: Tx, task: TaskRow, changes: TaskChanges): Promise<TaskRow> {
  const fields = Object.entries(changes).flatMap(([field, value]) =>
    value === undefined ? [] : field,
  );
  if (fields.length === 0) return task;
  if (changes.accept || changes.kind !== undefined) await assertMayChangeTerms(tx, task);
  const askedBefore = await whatIsAsked(tx, task);
  if (changes.accept) await replaceAcceptanceTests(tx, task, changes.accept);
  const patched = await patchTask(tx, task, columnsFor(task, changes));
  const terms = [...(await whatIsAsked(tx, patched))].flatMap(([term, value]) =>
    value === askedBefore.get(term) ? [] : term,
  );
  const asked = terms.length > 0 ? { version: patched.version, terms } : undefined;
  if (asked) await patchTask(tx, patched, { asked_version: asked.version });
  if (changes.scope && task.claim_id) await unparkBehind(tx, { claimId: task.claim_id });
  if (changes.dependencies) await replaceDependencies(tx, task, changes.dependencies);
  if (changes.parent !== undefined) await replaceParent(tx, task, changes.parent);

  const isRelinked = changes.dependencies !== undefined || changes.parent !== undefined;
  if (isRelinked) await relink(tx, [task.id]);
  await recountWaits(tx, [task.id, task.parent_id ?? [], changes.parent ?? []].flat());
  const edited = await lockTask(tx, task.id);
  await tx.emit({ type: 'task.edited', task: edited, data: { fields, ...(asked && { asked }) } });
  return edited;
}

/** What work is judged against. A new priority or label, or the same text again, changes none of it. */
async function whatIsAsked(tx: Tx, task: TaskRow): Promise<Map<string, string | null>> {
  const { title, description, kind, scope, context, spec_refs, story_refs } = task;
  const accept = JSON.stringify(await acceptanceTestsOf(tx, task.id));
  const terms = { title, description, kind, scope, accept, spec_refs, story_refs, context };
  return new Map(Object.entries(terms));
}

function columnsFor(task: TaskRow, changes: TaskChanges): TaskColumns {
  const { worker_category, gate_dependency, checks } = changes;
  const category = worker_category === undefined ? task.category : worker_category;
  const capabilities = unique(changes.capabilities ?? fromJson(task.capabilities));
  const list = (values: string[] | undefined) => values && toJson<string[]>(unique(values));
  return {
    title: changes.title && titleFrom(oneLine(changes.title)),
    description: changes.description,
    type: changes.type,
    kind: changes.kind,
    version: task.version + 1,
    priority: changes.priority && rankOf(changes.priority),
    category,
    capabilities: toJson(capabilities),
    route: routeFor(category, capabilities),
    scope: list(changes.scope),
    parked_by: changes.scope ? null : undefined,
    checks: checks?.length === 0 ? null : list(checks),
    spec_refs: list(changes.spec_refs),
    story_refs: list(changes.story_refs),
    labels: list(changes.labels),
    context: changes.context && toJson<Record<string, unknown>>(changes.context),
    gate: gate_dependency && gateName(gate_dependency),
    plan_id: changes.plan_id,
    phase: changes.phase,
    parent_id: changes.parent,
  };
}

async function replaceDependencies(tx: Tx, task: TaskRow, needs: string[]): Promise<void> {
  await removeLinks(tx, { task_id: task.id, kind: 'after' });
  await addLinks(
    tx,
    needs.map((needs_id) => ({ task_id: task.id, needs_id, kind: 'after' })),
  );
}

async function replaceParent(tx: Tx, task: TaskRow, parent: string | null): Promise<void> {
  await removeLinks(tx, { needs_id: task.id, kind: 'subtask' });
  if (parent !== null)
    await addLinks(tx, [{ task_id: parent, needs_id: task.id, kind: 'subtask' }]);
}
