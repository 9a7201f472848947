import {
  type AcceptanceTest,
  gateName,
  priorityAt,
  type TaskChanges,
} from '../../core/tasks/api.ts';
import { unique } from '../../kernel/collections.ts';
import { sha256 } from '../../kernel/ids.ts';
import { oneLine } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { ImportedState } from '../../store/schema/trackers.ts';
import type { ImportFindings } from './findings.ts';
import type { IncomingTask } from './incoming-tasks.ts';
import type { Known } from './matching.ts';

/** The fields that are merged as wholes, with the queue's defaults spelled out. */
function fieldsOfIncomingTask({ title, description, priority, details }: IncomingTask) {
  return {
    title,
    description,
    priority,
    type: details.type ?? 'generation',
    kind: details.kind ?? null,
    accept: inOrder(details.accept ?? []),
    phase: details.phase ?? null,
    worker_category: details.worker_category ?? null,
    capabilities: unique(details.capabilities ?? []),
    scope: unique(details.scope ?? []),
    checks: unique(details.checks ?? []),
    spec_refs: details.spec_refs ?? [],
    story_refs: details.story_refs ?? [],
    gate_dependency: details.gate_dependency ? gateName(details.gate_dependency) : null,
    context: details.context ?? {},
  } satisfies TaskChanges;
}
type Fields = ReturnType<typeof fieldsOfIncomingTask>;

export function fieldsOfTask(task: TaskRow, accept: AcceptanceTest[]): Fields {
  return {
    title: task.title,
    description: task.description,
    priority: priorityAt(task.priority),
    type: task.type,
    kind: task.kind,
    accept: inOrder(accept),
    phase: task.phase,
    worker_category: task.category,
    capabilities: fromJson(task.capabilities),
    scope: fromJson(task.scope),
    checks: fromJson(task.checks) ?? [],
    spec_refs: fromJson(task.spec_refs),
    story_refs: fromJson(task.story_refs),
    gate_dependency: task.gate,
    context: fromJson(task.context),
  };
}

function inOrder(tests: AcceptanceTest[]): AcceptanceTest[] {
  return tests.toSorted((one, other) => (one.path < other.path ? -1 : 1));
}

const EMPTY = new Set(['null', '[]', '{}']);

/** Enough of each field that is not empty to tell later whether it has changed. */
function fingerprints(fields: Fields): Record<string, string> {
  const prints: Record<string, string> = {};
  for (const [name, value] of Object.entries(fields)) {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    if (typeof value !== 'string' && EMPTY.has(text)) continue;
    prints[name] = text.length <= 60 ? text : sha256(text).slice(0, 24);
  }
  return prints;
}

/** What to remember of a record, apart from its links. */
export function stateOf(arrival: IncomingTask): Omit<ImportedState, 'after' | 'parent'> {
  const { labels, status } = arrival;
  return { fields: fingerprints(fieldsOfIncomingTask(arrival)), labels, status };
}

/**
 * A field follows its source only if it changed there and not in Baton. An export that comes back
 * has no earlier state: what it spells out counts as changed, and what it leaves out does not.
 */
export function mergeFields(
  arrival: IncomingTask,
  { task, state }: Known,
  accept: AcceptanceTest[],
  findings: ImportFindings,
) {
  const offered = fieldsOfIncomingTask(arrival);
  const theirs = fingerprints(offered);
  const ours = fingerprints(fieldsOfTask(task, accept));
  const changes: TaskChanges = {};
  for (const [name, value] of Object.entries(offered)) {
    const base = state ? state.fields[name] : ours[name];
    const isUnstated =
      !state &&
      (theirs[name] === undefined || isDefault(name, arrival) || isRespaced(name, arrival, task));
    if (theirs[name] === base || theirs[name] === ours[name] || isUnstated) continue;
    if (ours[name] === base) Object.assign(changes, { [name]: value });
    else
      findings.add('KEPT', arrival.where, `its ${name} changed in ${task.id} too, which stands.`);
  }
  const labels = fromJson(task.labels);
  const { added, removed } = difference(state?.labels ?? [], arrival.labels, labels);
  if (added.length + removed.length > 0) {
    changes.labels = [...labels.filter((label) => !removed.includes(label)), ...added];
  }
  return changes;
}

function isDefault(field: string, arrival: IncomingTask): boolean {
  if (field === 'description') return arrival.description === arrival.title;
  if (field === 'priority') return arrival.priority === 'medium';
  return field === 'type' && arrival.details.type === undefined;
}

/** An export to Markdown does not keep the spacing of a description. */
function isRespaced(field: string, arrival: IncomingTask, task: TaskRow): boolean {
  return field === 'description' && oneLine(arrival.description) === oneLine(task.description);
}

/** What the source added to a set and took from it, as far as that is still to be done. */
export function difference(base: string[], theirs: string[], ours: string[]) {
  const [before, now, present] = [new Set(base), new Set(theirs), new Set(ours)];
  return {
    added: theirs.filter((item) => !before.has(item) && !present.has(item)),
    removed: base.filter((item) => !now.has(item) && present.has(item)),
  };
}

/** Whether the task takes the source's status: only if that changed, and Baton's has not. */
export function followsStatus(
  arrival: IncomingTask,
  { task, state }: Known,
  findings: ImportFindings,
) {
  const base = state?.status ?? 'queued';
  if (arrival.status === base || arrival.status === task.status) return false;
  const isBatonsDoing = task.status !== base || (base !== 'queued' && task.claim_id !== null);
  if (!isBatonsDoing) return true;
  const message = `is ${arrival.status} there, but ${task.id} stays ${task.status}.`;
  findings.add('KEPT', arrival.where, message);
  return false;
}
