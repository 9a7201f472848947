import * as z from 'zod';
import { wholeOutputAdvice } from '../../core/checks/api.ts';
import {
  cancelTask,
  createTasks,
  escalateTask,
  findTask,
  lockTask,
  patchTask,
  requeueTask,
} from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { FinishedWork } from '../../engine/feature.ts';
import { unique } from '../../kernel/collections.ts';
import { refused } from '../../kernel/errors.ts';
import { fenced, inlineCode } from '../../kernel/markdown.ts';
import { clip, listSome } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { filesWithConflictMarkers } from './merging.ts';

declare module '../../engine/events.ts' {
  interface EventData {
    'landing.failed': { branch: string; reason: string; repair_id: string };
  }
}

/** How many repairs may fail against a branch that has not moved before they count as stuck. */
export const MOST_STALLS = 2;
export const LISTED_CONFLICTS = 20;

const commitId = z.string().regex(/^[0-9a-f]{40,64}$/);

const repairContext = z.object({
  repairs: z.string(),
  /** The work that would not land, and where the branch stood. */
  commit: commitId,
  tip: commitId,
  conflicts: z.array(z.string()),
  stalls: z.number(),
});
export type Repair = z.output<typeof repairContext>;

/** Repair tasks are found again by this external id, which is indexed. */
export function repairKey(taskId: string): string {
  return `land:${taskId}`;
}

/** What the task is to repair, if it is a repair task. */
export function repairOf(task: TaskRow): Repair | undefined {
  if (!task.external_id?.startsWith(repairKey(''))) return undefined;
  return repairContext.safeParse(fromJson(task.context)).data;
}

/** The task whose work a repair, or a repair of a repair, is to land. Any other task is its own. */
export async function originalOf(reader: Reader, task: TaskRow): Promise<TaskRow> {
  const repair = repairOf(task);
  const repaired = repair && (await findTask(reader, repair.repairs));
  return repaired && repaired.seq < task.seq ? originalOf(reader, repaired) : task;
}

/** The latest task that was queued to get this commit of the task landed. */
export async function findRepairTask(reader: Reader, taskId: string, commit: string) {
  const query = reader.db.selectFrom('tasks').selectAll().orderBy('seq', 'desc');
  const repairs = await query.where('external_id', '=', repairKey(taskId)).execute();
  return repairs.find((repair) => repairOf(repair)?.commit === commit);
}

/** Every task that was queued to get this one landed, or to get one of those landed. */
export async function repairsOf(reader: Reader, taskId: string): Promise<TaskRow[]> {
  const query = reader.db.selectFrom('tasks').selectAll();
  const repairs = await query.where('external_id', '=', repairKey(taskId)).execute();
  for (const { id } of [...repairs]) repairs.push(...(await repairsOf(reader, id)));
  return repairs;
}

/** For a task that is open again: its repairs would land the very work that was taken back. */
export async function callOffRepairs(tx: Tx, taskId: string): Promise<void> {
  const reason = `${taskId} is being done again.`;
  for (const { id } of await repairsOf(tx, taskId)) {
    const repair = await lockTask(tx, id);
    if (repair.status === 'cancelled' || repair.landed_commit !== null) continue;
    const open = repair.status === 'complete' ? await requeueTask(tx, repair, reason) : repair;
    await cancelTask(tx, open, reason, new Map());
  }
}

export interface LandingFailure {
  /** What happened, worded to follow the task's id: `conflicts with main in a.ts`. */
  reason: string;
  conflicts: string[];
  failedChecks: string[];
  output: string;
  /** The subjects of what landed while the task was being done. */
  landedMeanwhile: string[];
}

export interface FailedLanding extends LandingFailure {
  task: TaskRow;
  commit: string;
  branch: string;
  tip: string;
  earlierRepair: TaskRow | undefined;
}

export async function queueRepair(tx: Tx, failed: FailedLanding): Promise<TaskRow> {
  const { task, commit, branch, tip, reason } = failed;
  const previous = repairOf(failed.earlierRepair ?? task);
  const stalls = previous?.tip === tip ? previous.stalls + 1 : 0;
  const conflicts = failed.conflicts.slice(0, LISTED_CONFLICTS);
  const chosenChecks = fromJson(task.checks);
  const [id = ''] = await createTasks(tx, [
    {
      title: repairOf(task) ? task.title : `Make ${task.id} land: ${task.title}`,
      description: describeRepair(failed),
      type: 'repair',
      priority: 'critical',
      plan_id: task.plan_id ?? undefined,
      worker_category: task.category ?? undefined,
      capabilities: fromJson(task.capabilities),
      checks: chosenChecks ? unique([...chosenChecks, ...failed.failedChecks]) : undefined,
      context: { repairs: task.id, commit, tip, conflicts, stalls } satisfies Repair,
      external_id: repairKey(task.id),
    },
  ]);
  const repair = await patchTask(tx, await lockTask(tx, id), { waivers: task.waivers });
  await tx.emit({ type: 'landing.failed', task, data: { branch, reason, repair_id: id } });
  if (stalls < MOST_STALLS) return repair;
  const message = `after repeated repairs, the work still ${reason}.`;
  return escalateTask(tx, id, { code: 'LANDING_STALLED', message, recoverable: false });
}

function describeRepair(failed: FailedLanding): string {
  const { task, commit, branch, conflicts, landedMeanwhile, output } = failed;
  const goal = conflicts.length > 0 ? 'Resolve every conflict' : 'Make the checks pass';
  const meanwhile = landedMeanwhile.map((subject) => `- ${subject}`).join('\n');
  const parts = [
    `${task.id} is complete, but it ${failed.reason}. ${goal}, and keep what both sides set out ` +
      'to do.',
    `\`baton run\` starts you with both sides merged. Otherwise, start from ${inlineCode(branch)} ` +
      `and run \`git merge ${commit}\`.`,
    output && fenced(output),
    failed.failedChecks.length > 0 && wholeOutputAdvice(task.id),
    meanwhile && `Landed while ${task.id} was being done:\n${meanwhile}`,
    `${task.id} was: ${clip(task.description, 1500)}`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** A project's checks need not read every file, so they cannot be relied on to notice markers. */
export async function refuseUnresolvedConflicts(_ctx: Context, work: FinishedWork): Promise<void> {
  const { task, claim, worktree, files } = work;
  const mayHaveConflicts = claim.holder === 'runner' || repairOf(task) !== undefined;
  if (worktree === null || !mayHaveConflicts) return;
  const marked = filesWithConflictMarkers(worktree, files);
  if (marked.length === 0) return;
  throw refused(
    'CONFLICT_UNRESOLVED',
    `Conflict markers remain in ${listSome(marked)}. Resolve them, keeping what both sides meant.`,
    { task_id: task.id, files: marked },
  );
}
