import * as z from 'zod';
import { taskFields } from '../../../core/tasks/api.ts';
import { isRecord } from '../../../kernel/collections.ts';
import type { ImportFindings } from '../findings.ts';
import type { Source, SourceTask } from '../source.ts';
import { describe, passage, readRecord, records, word, wordList } from './records.ts';

const planFile = z.object({
  title: word,
  description: passage,
  decisions: passage,
  tasks: records,
  $schema: word,
});

const plannedTask = z.object({
  id: word,
  title: word,
  description: passage,
  acceptance_criteria: passage,
  status: word,
  reason: word,
  evidence: word,
  priority: word,
  after: wordList,
  dependencies: wordList,
  depends_on: wordList,
  parent: word,
  subtasks: records,
  plan: word,
  labels: wordList,
  phase: taskFields.phase,
  type: taskFields.type,
  kind: taskFields.kind,
  accept: taskFields.accept,
  worker_category: taskFields.worker_category,
  capabilities: taskFields.capabilities,
  scope: taskFields.scope,
  checks: taskFields.checks,
  spec_refs: taskFields.spec_refs,
  story_refs: taskFields.story_refs,
  gate_dependency: taskFields.gate_dependency,
  context: taskFields.context,
});

/** Reads Baton's own plan file. A bare list of tasks is one too. */
export function readPlanFile(document: unknown, findings: ImportFindings): Source {
  const data = Array.isArray(document) ? { tasks: document } : withoutAnchors(document);
  const plan = readRecord(planFile, data, { where: 'the plan', findings, isClosed: true });
  const tasks: SourceTask[] = [];
  const readAll = (entries: unknown[], path: string, parent?: SourceTask) => {
    for (const [index, entry] of entries.entries()) {
      const read = readPlannedTask(entry, `${path}${index + 1}`, findings);
      if (!read) continue;
      read.task.parent ??= parent;
      tasks.push(read.task);
      readAll(read.subtasks, `${path}${index + 1}.`, read.task);
    }
  };
  readAll(plan?.tasks ?? [], 'task ');
  const description = describe(plan?.description, { Decisions: plan?.decisions });
  return { name: plan?.title, description, tasks };
}

/** Reads one task in Baton's own words. `position` names it if it has no id. */
export function readPlannedTask(entry: unknown, position: string, findings: ImportFindings) {
  const data = typeof entry === 'string' ? { title: entry } : entry;
  const where = isRecord(data) && isId(data.id) ? String(data.id).trim() : position;
  const record = readRecord(plannedTask, data, { where, findings, isClosed: true });
  if (!record) return undefined;
  const { id, title, description, acceptance_criteria, status, reason, priority, ...rest } = record;
  // An export states evidence for its readers. No file can vouch for work, so it is passed over.
  const { after, dependencies, depends_on, parent, subtasks, plan, labels, evidence, ...details } =
    rest;
  const task: SourceTask = {
    id,
    where,
    title: title ?? '',
    description: describe(description, { 'Acceptance criteria': acceptance_criteria }),
    status,
    reason,
    priority,
    labels,
    after: [after, dependencies, depends_on].flatMap((ids) => ids ?? []),
    parent,
    plan,
    details,
  };
  return { task, subtasks: subtasks ?? [] };
}

function isId(value: unknown): boolean {
  return typeof value === 'number' || (typeof value === 'string' && value.trim() !== '');
}

/** Keys that start with `x-` are the author's own, such as a place for YAML anchors. */
function withoutAnchors(document: unknown): unknown {
  if (!isRecord(document)) return document;
  return Object.fromEntries(Object.entries(document).filter(([key]) => !key.startsWith('x-')));
}
