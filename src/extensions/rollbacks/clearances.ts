import { requireTask } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import { codeOf, refused } from '../../kernel/errors.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { CLEARANCE_ITEMS, type Clearance, type RollbackRow } from '../../store/schema/rollbacks.ts';
import { followUpsOf, hasPassingVerdict } from './follow-ups.ts';

type Item = Clearance['item'];

/** For each item, the task that shows it. A person may give their own words instead. */
export type Sources = { [Name in Item]?: string | undefined };

const NEEDS: Record<Item, string> = {
  fix: 'the fix applied and tested',
  regression: 'a full regression',
  security_review: 'a security review',
};

/** Refuses a rollout unless the fix, its regression and its security review each have evidence. */
export async function clearRollout(tx: Tx, rollback: RollbackRow, given: Sources) {
  const security_review = given.security_review ?? (await securityAllClear(tx, rollback));
  const sources = { ...given, security_review };
  const lacking = CLEARANCE_ITEMS.filter((item) => sources[item] === undefined);
  if (lacking.length > 0) {
    const needs = lacking.map((item) => `${NEEDS[item]} (${item})`).join(', ');
    throw notCleared(
      `The rollout needs evidence of ${needs}. Name the task that did each.`,
      lacking,
    );
  }
  const clearances: Clearance[] = [];
  let fix: TaskRow | undefined;
  for (const item of CLEARANCE_ITEMS) {
    const source = sources[item] ?? '';
    const task = await findSource(tx, item, source);
    const flaw = task && flawOf(item, task, rollback, fix);
    if (flaw)
      throw notCleared(`${item}: ${task.id} ${flaw}, so it does not show ${NEEDS[item]}.`, [item]);
    if (item === 'fix') fix = task;
    const evidence = task?.evidence === 'verified' ? 'verified' : 'reported';
    clearances.push({ item, evidence, source: task?.id ?? source, by: tx.ctx.actor });
  }
  return clearances;
}

/** The task that assessed the incident, if it found that the fix needs no review of its own. */
async function securityAllClear(tx: Tx, rollback: RollbackRow): Promise<string | undefined> {
  if (fromJson(rollback.triggers).includes('security_vulnerability')) return undefined;
  const { task } = (await followUpsOf(tx, rollback)).find(({ role }) => role === 'security') ?? {};
  const isClear = task?.status === 'complete' && (await hasPassingVerdict(tx, task.claim_id));
  return isClear ? task.id : undefined;
}

/** Undefined for a person's own words. One word that ends in a number is taken for a mistyped id. */
async function findSource(tx: Tx, item: Item, source: string): Promise<TaskRow | undefined> {
  try {
    return await requireTask(tx, source, item);
  } catch (error) {
    const isWords = tx.ctx.caller.role === 'admin' && !/^[\w-]*\d$/.test(source);
    if (isWords && codeOf(error) === 'TASK_NOT_FOUND') return undefined;
    throw error;
  }
}

function flawOf(item: Item, task: TaskRow, rollback: RollbackRow, fix: TaskRow | undefined) {
  const completedAt = task.completed_at ?? 0;
  if (task.status !== 'complete') return `is ${task.status.replace('_', ' ')}`;
  if (task.evidence === 'none') return 'was completed with no evidence';
  if (completedAt < rollback.detected_at) return `was completed before ${rollback.id}`;
  if (item !== 'regression' || !fix) return undefined;
  if (completedAt < (fix.completed_at ?? 0)) return 'was completed before the fix';
  const isSelfTested = task.id === fix.id && task.evidence !== 'verified';
  return isSelfTested
    ? "is the fix itself, and Baton did not run the project's checks on it"
    : undefined;
}

function notCleared(message: string, lacking: Item[]) {
  return refused('REDEPLOY_NOT_CLEARED', message, { lacking });
}
