import { sql } from 'kysely';
import type { Tx } from '../../../engine/context.ts';
import { refused } from '../../../kernel/errors.ts';
import { compiled, type Reader } from '../../../store/sql.ts';
import { recountPlan } from '../links.ts';
import { lookUpPlan } from './records.ts';

// A draft is a plan that nobody has approved yet. Each of its tasks counts that among the things
// that it waits for, so every road to a task is closed by the same rule.

export async function approveDraft(tx: Tx, planId: string): Promise<void> {
  await tx.db.updateTable('plans').set({ is_draft: 0 }).where('id', '=', planId).execute();
  await recountPlan(tx, planId);
  await tx.emit({ type: 'plan.approved', data: { plan_id: planId } });
}

/** From now on, tasks that are added from this worktree join the draft. Null ends that. */
export async function setPlannerWorktree(tx: Tx, planId: string, worktree: string | null) {
  const plan = tx.db.updateTable('plans').where('id', '=', planId);
  await plan.set({ planner_worktree: worktree }).execute();
}

const selectByWorktree = compiled((db, { worktree }: { worktree: string }) =>
  db.selectFrom('plans').select('id').where('planner_worktree', '=', worktree),
);

/** The draft that the caller is writing, if it is a planner that Baton launched. */
export async function callersDraft(tx: Tx): Promise<string | undefined> {
  const { worktree, isBaton } = tx.ctx;
  if (worktree === null || isBaton) return undefined;
  const [plan] = await selectByWorktree(tx, { worktree });
  return plan?.id;
}

/** The latest question on the draft of this id or title. Undefined if there is no such plan. */
export async function decisionOnDraft(reader: Reader, given: string) {
  const plan = await lookUpPlan(reader, given);
  if (!plan) return undefined;
  const decision = await reader.db
    .selectFrom('decisions')
    .selectAll()
    .where('kind', '=', 'plan')
    .where('subject', '=', plan.id)
    .orderBy(sql`resolved_at is null`, 'desc')
    .orderBy('raised_at', 'desc')
    .executeTakeFirst();
  if (decision) return decision;
  const why = plan.is_draft ? 'No planner has finished its draft yet' : 'It is not a draft';
  throw refused('NOTHING_TO_DECIDE', `The plan "${plan.title}" does not wait for you. ${why}.`, {
    plan_id: plan.id,
  });
}
