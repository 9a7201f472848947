import { acceptanceTestsByTask, type TaskChanges } from '../../core/tasks/api.ts';
import { groupBy } from '../../kernel/collections.ts';
import type { ImportSourceRow } from '../../store/schema/trackers.ts';
import type { Reader } from '../../store/sql.ts';
import type { ImportFindings } from './findings.ts';
import { type ImportEntry, type LinkChanges, planLinks, resolveLinks } from './linking.ts';
import { type IncomingSource, type Known, matchEarlier } from './matching.ts';
import { followsStatus, mergeFields } from './merging.ts';

interface Update {
  entry: ImportEntry;
  known: Known;
  changes: TaskChanges;
  takesStatus: boolean;
}

/** All that importing one source would change. Working it out only reads. */
export interface Reconciled {
  delivery: IncomingSource;
  source: ImportSourceRow;
  entries: ImportEntry[];
  links: LinkChanges;
  updates: Update[];
}

export async function reconcile(
  reader: Reader,
  delivery: IncomingSource,
  findings: ImportFindings,
): Promise<Reconciled> {
  return reconcileWith(reader, delivery, await matchEarlier(reader, delivery), findings);
}

/** `known` has the tasks that stand for the source's records, by the records' ids. */
export async function reconcileWith(
  reader: Reader,
  delivery: IncomingSource,
  { source, known }: { source: ImportSourceRow; known: Map<string, Known> },
  findings: ImportFindings,
): Promise<Reconciled> {
  const entries = delivery.arrivals.map((arrival, index): ImportEntry => {
    const match = known.get(arrival.id);
    return { key: match?.task.id ?? `+${index}`, arrival, known: match, after: [], parent: null };
  });
  await resolveLinks(reader, delivery, entries, known, findings);
  const links = await planLinks(reader, entries, findings);
  passDownStatuses(entries, findings);
  noteDoubtfulLinks(entries, links, findings);
  reportMissingTasks(entries, known, findings);

  const relinked = new Set([...links.added, ...links.removed].map((link) => link.task));
  const testsOf = await acceptanceTestsByTask(reader);
  const updates = entries.flatMap((entry): Update[] => {
    if (!entry.known) return [];
    const changes = mergeFields(entry.arrival, entry.known, testsOf(entry.key), findings);
    const takesStatus = followsStatus(entry.arrival, entry.known, findings);
    const isChanged = takesStatus || relinked.has(entry.key) || Object.keys(changes).length > 0;
    return isChanged ? [{ entry, known: entry.known, changes, takesStatus }] : [];
  });
  return { delivery, source, entries, links, updates };
}

/** The queue offers subtasks whatever their parent's status, so putting off a task must reach them. */
function passDownStatuses(entries: ImportEntry[], findings: ImportFindings): void {
  const children = groupBy(entries, (entry) => entry.parent);
  const stopped = entries.filter(
    ({ arrival }) => arrival.status === 'cancelled' || arrival.problem?.code === 'DEFERRED',
  );
  for (const { key, arrival: parent } of stopped) {
    for (const child of children.get(key) ?? []) {
      if (child.arrival.status !== 'queued') continue;
      child.arrival = { ...child.arrival, status: parent.status, problem: parent.problem };
      const state = parent.status === 'cancelled' ? 'cancelled' : 'deferred';
      findings.add(
        'CHANGED_STATUS',
        child.arrival.where,
        `is ${state} with its parent ${parent.id}.`,
      );
      stopped.push(child);
    }
  }
}

function noteDoubtfulLinks(
  entries: ImportEntry[],
  { added }: LinkChanges,
  findings: ImportFindings,
): void {
  const arrivals = new Map(entries.map(({ key, arrival }) => [key, arrival]));
  for (const link of added) {
    const task = arrivals.get(link.task);
    const target = arrivals.get(link.target);
    if (!task || !target || link.kind === 'parent') continue;
    if (link.kind === 'inferred')
      findings.add('INFERRED_LINK', task.where, `waits for ${target.id}.`);
    if (target.status === 'cancelled' && task.status === 'queued') {
      const message = `waits for ${target.id}, which is cancelled, until you remove the link.`;
      findings.add('CANCELLED_PREREQUISITE', task.where, message);
    }
  }
}

function reportMissingTasks(
  entries: ImportEntry[],
  known: Map<string, Known>,
  findings: ImportFindings,
): void {
  const present = new Set(entries.map(({ arrival }) => arrival.id));
  for (const [id, { task }] of known) {
    if (present.has(id) || task.status === 'complete' || task.status === 'cancelled') continue;
    findings.add('ABSENT', id, `is no longer there; ${task.id} stays ${task.status}.`);
  }
}
