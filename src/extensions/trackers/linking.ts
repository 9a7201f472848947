import { batches, groupBy, unique } from '../../kernel/collections.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { Reader } from '../../store/sql.ts';
import { breakCycles, type Link } from './cycle-breaking.ts';
import type { ImportFindings } from './findings.ts';
import type { IncomingTask } from './incoming-tasks.ts';
import { type IncomingSource, isOwnFormat, type Known } from './matching.ts';
import { difference } from './merging.ts';
import { fold } from './vocabulary.ts';

/** A record with its place in the queue. Links name keys, as new tasks have no ids yet. */
export interface ImportEntry {
  /** The id of its task, or a stand-in for a new one. */
  key: string;
  arrival: IncomingTask;
  known: Known | undefined;
  /** The source's links that remain valid. */
  after: string[];
  parent: string | null;
}

export interface LinkChanges {
  added: Link[];
  removed: Link[];
}

/** Points each entry's links at keys, and drops those that point at nothing. */
export async function resolveLinks(
  reader: Reader,
  delivery: IncomingSource,
  entries: readonly ImportEntry[],
  known: ReadonlyMap<string, Known>,
  findings: ImportFindings,
): Promise<void> {
  const find = await directory(reader, delivery, entries, known);
  for (const entry of entries) {
    const { arrival } = entry;
    const resolve = (id: string, relation: string) => {
      const key = find(id);
      if (key !== undefined) return [key];
      const [code, problem] = delivery.notWork.has(id)
        ? (['IDLE_LINK', 'is not work'] as const)
        : (['DANGLING_LINK', 'is not among the tasks'] as const);
      findings.add(code, arrival.where, `${relation} ${id}, which ${problem}.`);
      return [];
    };
    const needed = unique([...arrival.after, ...arrival.inferred]);
    entry.after = unique(needed.flatMap((id) => resolve(id, 'waits for')));
    entry.parent = (arrival.parent && resolve(arrival.parent, 'is a subtask of')[0]) || null;
  }
}

/** Finds a task by its id here, else as people type links: in another case, or by its title. */
async function directory(
  reader: Reader,
  { format }: IncomingSource,
  entries: readonly ImportEntry[],
  known: ReadonlyMap<string, Known>,
) {
  const keys = new Map([...known].map(([id, { task }]) => [id, task.id]));
  for (const { arrival, key } of entries) keys.set(arrival.id, key);
  const unmatched = entries
    .flatMap(({ arrival }) => [...arrival.after, arrival.parent ?? []].flat())
    .filter((id) => !keys.has(id));
  if (unmatched.length === 0) return (id: string) => keys.get(id);

  const byId = groupBy(entries, ({ arrival }) => arrival.id.toLowerCase());
  const byTitle = groupBy(isOwnFormat(format) ? entries : [], ({ arrival }) => fold(arrival.title));
  for (const batch of batches(isOwnFormat(format) ? unique(unmatched) : [])) {
    const query = reader.db.selectFrom('tasks').select('id').where('id', 'in', batch);
    for (const { id } of await query.execute()) keys.set(id, id);
  }
  return (id: string) => {
    const alike = byId.get(id.toLowerCase().replace(/^#/, '')) ?? byTitle.get(fold(id));
    return keys.get(id) ?? (alike?.length === 1 ? alike[0]?.key : undefined);
  };
}

/** Works out the links to add and remove, and gives up those that would leave tasks stuck. */
export async function planLinks(
  reader: Reader,
  entries: readonly ImportEntry[],
  findings: ImportFindings,
) {
  const byKey = new Map(entries.map((entry) => [entry.key, entry]));
  const reachesQueue = entries.some(
    ({ known, after, parent }) =>
      known || [...after, parent ?? []].flat().some((key) => !byKey.has(key)),
  );
  const standing = reachesQueue ? await existingLinks(reader) : [];
  const { added, removed } = compare(entries, standing, findings);
  const gone = new Set(removed);
  const links = [...standing.filter((link) => !gone.has(link)), ...added];

  const dropped = new Set<Link>();
  const nameOf = (key: string) => byKey.get(key)?.arrival.id ?? key;
  const drop = (link: Link, code: 'CYCLE' | 'IDLE_LINK' | 'UNSUPPORTED_LINK', why: string) => {
    const entry = byKey.get(link.task);
    if (!entry) return;
    dropped.add(link);
    if (link.kind === 'parent') entry.parent = null;
    else entry.after = entry.after.filter((key) => key !== link.target);
    const relation = link.kind === 'parent' ? 'is a subtask of' : 'waits for';
    findings.add(code, entry.arrival.where, `${relation} ${nameOf(link.target)}, ${why}.`);
  };

  const parents = new Map(
    links.flatMap((link) => (link.kind === 'parent' ? [[link.task, link.target]] : [])),
  );
  for (const link of added) {
    const ancestors = ancestorsOf(link.kind === 'parent' ? link.task : link.target, parents);
    if (link.kind === 'parent' && ancestors.length > LIMITS.requestDepth) {
      drop(link, 'UNSUPPORTED_LINK', `which would nest it over ${LIMITS.requestDepth} deep`);
      parents.delete(link.task);
    } else if (
      link.kind !== 'parent' &&
      link.task !== link.target &&
      ancestors.includes(link.task)
    ) {
      drop(link, 'IDLE_LINK', 'its own subtask, as every parent does');
    }
  }
  for (const [link, cycle] of breakCycles(links.filter((link) => !dropped.has(link)))) {
    const why = `which would close the cycle ${cycle.map(nameOf).join(' → ')}`;
    drop(link, link.kind === 'inferred' ? 'IDLE_LINK' : 'CYCLE', why);
  }
  return { added: added.filter((link) => !dropped.has(link)), removed } satisfies LinkChanges;
}

/**
 * A task's ancestors, nearest first. The walk stops one level past the nesting limit, or when it
 * meets a cycle.
 */
function ancestorsOf(key: string, parents: ReadonlyMap<string, string>): string[] {
  const ancestors: string[] = [];
  let parent = parents.get(key);
  while (parent !== undefined && !ancestors.includes(parent)) {
    if (ancestors.push(parent) > LIMITS.requestDepth) break;
    parent = parents.get(parent);
  }
  return ancestors;
}

async function existingLinks(reader: Reader): Promise<Link[]> {
  const query = reader.db.selectFrom('links').selectAll().where('kind', '<>', 'inherited');
  return (await query.execute()).map(({ task_id, needs_id, kind }) =>
    kind === 'subtask'
      ? { kind: 'parent', task: needs_id, target: task_id, isFixed: true }
      : { kind: 'after', task: task_id, target: needs_id, isFixed: true },
  );
}

/** Only what changed in the source is carried over, so links edited in Baton stay as they are. */
function compare(
  entries: readonly ImportEntry[],
  standing: Link[],
  findings: ImportFindings,
): LinkChanges {
  const standingOf = groupBy(standing, (link) => link.task);
  const ids = new Map(entries.map(({ key, arrival }) => [key, arrival.id]));
  const changes: LinkChanges = { added: [], removed: [] };
  for (const { key, arrival, known, after, parent } of entries) {
    const own = standingOf.get(key) ?? [];
    const needs = own.filter((link) => link.kind === 'after');
    const present = needs.map((link) => link.target);
    const { added, removed } = difference(known?.state?.after ?? [], after, present);
    for (const target of added) {
      const id = ids.get(target) ?? target;
      const isInferred = arrival.inferred.includes(id) && !arrival.after.includes(id);
      changes.added.push({
        kind: isInferred ? 'inferred' : 'after',
        task: key,
        target,
        isFixed: false,
      });
    }
    for (const link of needs) if (removed.includes(link.target)) changes.removed.push(link);

    const ours = own.find((link) => link.kind === 'parent');
    const base = known?.state?.parent ?? null;
    if (parent === base || parent === (ours?.target ?? null)) continue;
    if (known?.state && base !== (ours?.target ?? null)) {
      findings.add('KEPT', arrival.where, `its parent changed in ${key} too, which stands.`);
      continue;
    }
    if (ours) changes.removed.push(ours);
    if (parent) changes.added.push({ kind: 'parent', task: key, target: parent, isFixed: false });
  }
  return changes;
}
