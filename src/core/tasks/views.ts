import * as z from 'zod';
import { freeForm } from '../../engine/fields.ts';
import { isoTime, isoTimeOrNull } from '../../kernel/clock.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import {
  CLAIM_STATES,
  type ClaimRow,
  EVIDENCE_KINDS,
  TASK_KINDS,
  TASK_STATUSES,
  type TaskRow,
} from '../../store/schema/queue.ts';
import { proofLevel } from './proof-view.ts';
import type { Readiness, ReadinessRow } from './readiness.ts';
import { PRIORITIES, priorityAt } from './rules.ts';

/** How much of a description a list shows. */
export const SUMMARY_LENGTH = 160;

const texts = z.array(z.string());
const textOrNull = z.string().nullable();

export const taskStatus = z.enum(TASK_STATUSES);
export const evidence = z.enum(EVIDENCE_KINDS).nullable();

export const taskSummary = z.object({
  task_id: z.string(),
  title: z.string(),
  description: z.string(),
  status: taskStatus,
  priority: z.enum(PRIORITIES),
  dependencies: texts,
  retry_count: z.number(),
  evidence,
  landed: z.boolean().describe('Whether its work is on an integration branch.'),
  external_id: textOrNull,
  plan_id: textOrNull,
  parent: textOrNull,
  ready: z.boolean(),
  reason: textOrNull.describe('Why nobody is working on it.'),
  worker_id: textOrNull.describe('Who holds it.'),
});
export type TaskSummary = z.output<typeof taskSummary>;

export const listedTask = taskSummary.extend({ proof_level: proofLevel });
export type ListedTask = z.output<typeof listedTask>;

export type SummaryRow = ReadinessRow &
  Pick<
    TaskRow,
    | 'title'
    | 'description'
    | 'priority'
    | 'retry_count'
    | 'evidence'
    | 'external_id'
    | 'parent_id'
    | 'landed_commit'
  >;

export function summariseTask(task: SummaryRow, readiness: Readiness): TaskSummary {
  const own = readiness.prerequisites.filter((link) => link.kind === 'after');
  return {
    task_id: task.id,
    title: task.title,
    description: clip(task.description, SUMMARY_LENGTH),
    status: task.status,
    priority: priorityAt(task.priority),
    dependencies: own.map((link) => link.needs_id),
    retry_count: task.retry_count,
    evidence: task.evidence,
    landed: task.landed_commit !== null,
    external_id: task.external_id,
    plan_id: task.plan_id,
    parent: task.parent_id,
    ready: readiness.ready,
    reason: readiness.reason,
    worker_id: readiness.workerId,
  };
}

export const taskView = taskSummary.extend({
  type: z.string(),
  kind: z.enum(TASK_KINDS).nullable(),
  version: z.number().describe('Rises with each edit.'),
  phase: textOrNull,
  worker_category: textOrNull,
  capabilities: texts,
  scope: texts,
  checks: texts.nullable().describe('The checks that it names; null means all.'),
  spec_refs: texts,
  story_refs: texts,
  labels: texts,
  gate_dependency: textOrNull,
  context: freeForm,
  attempts: z.number().describe('Refusals in the current run.'),
});
export type TaskView = z.output<typeof taskView>;

export function viewTask(task: TaskRow, readiness: Readiness): TaskView {
  return {
    ...summariseTask(task, readiness),
    description: task.description,
    type: task.type,
    kind: task.kind,
    version: task.version,
    phase: task.phase,
    worker_category: task.category,
    capabilities: fromJson(task.capabilities),
    scope: fromJson(task.scope),
    checks: fromJson(task.checks),
    spec_refs: fromJson(task.spec_refs),
    story_refs: fromJson(task.story_refs),
    labels: fromJson(task.labels),
    gate_dependency: task.gate,
    context: fromJson(task.context),
    attempts: task.attempts,
  };
}

export const claimView = z.object({
  claim_id: z.string(),
  worker_id: z.string(),
  session_id: z.string(),
  state: z.enum(CLAIM_STATES),
  attempts: z.number(),
  worktree: textOrNull,
  shared_checkout: z.boolean(),
  started_at: z.string(),
  expires_at: z.string(),
  ended_at: textOrNull,
  saved_work: z
    .object({
      ref: textOrNull,
      commit: textOrNull,
      files: z.number(),
      left_out: texts.describe('Changed, but only in the worktree: the commit lacks them.'),
      set_aside: texts.describe('Stashes, and refs to commits that the worker switched away from.'),
    })
    .nullable(),
});
export type ClaimView = z.output<typeof claimView>;

export function viewClaim(claim: ClaimRow): ClaimView {
  const work = fromJson(claim.work);
  return {
    claim_id: claim.id,
    worker_id: claim.worker_id,
    session_id: claim.session_id,
    state: claim.state,
    attempts: claim.attempts,
    worktree: claim.worktree,
    shared_checkout: claim.shared_checkout === 1,
    started_at: isoTime(claim.started_at),
    expires_at: isoTime(claim.expires_at),
    ended_at: isoTimeOrNull(claim.ended_at),
    saved_work: work && {
      ref: work.ref,
      commit: work.commit,
      files: work.files.length,
      left_out: work.left_out.slice(0, 20),
      set_aside: work.set_aside ?? [],
    },
  };
}

/** The reply of operations that only move a task. */
export const taskState = z.object({ task_id: z.string(), status: taskStatus });

export function stateOf(task: TaskRow): z.output<typeof taskState> {
  return { task_id: task.id, status: task.status };
}
