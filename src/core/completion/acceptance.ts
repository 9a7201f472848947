import type { Tx } from '../../engine/context.ts';
import { refused } from '../../kernel/errors.ts';
import { scopeMatcher } from '../../kernel/globs.ts';
import type { WriteMode } from '../../store/engines/engine.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow, Evidence, SavedWork, TaskRow } from '../../store/schema/queue.ts';
import type { SubmissionRow } from '../../store/schema/submissions.ts';
import type { Reader } from '../../store/sql.ts';
import {
  acceptanceTestsOf,
  completeClaim,
  enqueue,
  findClaim,
  type Held,
  holdForReview,
  lockHeld,
  lockTask,
  readinessOf,
} from '../tasks/api.ts';
import type { Report } from './report.ts';

/** Work that is offered as complete, with what its worker says about it. */
export interface Offer {
  claim: ClaimRow;
  /** Null if the work was done out of Baton's sight. */
  submission: SubmissionRow | null;
  work: SavedWork | null;
  report: Report;
}

/** A plain completion touches only its own rows and counters, so many can commit side by side. */
export function writeModeFor(task: TaskRow, report: Report): WriteMode {
  return report.spawned_tasks?.length || task.context !== '{}' ? 'exclusive' : 'shared';
}

/** Completes the task and adds its follow-ups, both or neither. A second call changes nothing. */
export async function acceptWork(
  tx: Tx,
  offer: Offer,
  evidence: Evidence,
  hold?: string,
): Promise<Held> {
  const { work, report } = offer;
  const task = await lockTask(tx, offer.claim.task_id);
  const current = (await findClaim(tx, offer.claim.id)) ?? offer.claim;
  if (current.state === 'completed') return { task, claim: current };
  const held = current.state === 'held' ? { task, claim: current } : await lockHeld(tx, current);
  await assertNothingAwaited(tx, held.task);

  // Baton put the acceptance tests there, wherever the scope ends.
  const given = (await acceptanceTestsOf(tx, task.id)).map(({ path }) => path);
  const outsideScope = filesOutsideScope(held, work).filter((path) => !given.includes(path));
  if (hold !== undefined) {
    const kept = { ...report, outside_scope: outsideScope };
    return holdForReview(tx, held, { evidence, work, outsideScope, report: kept }, hold);
  }
  const { spawned_tasks = [], ...said } = report;
  const spawned: string[] = [];
  for (const draft of spawned_tasks) {
    const plan_id = draft.plan_id ?? task.plan_id ?? undefined;
    const followUp = await enqueue(tx, { ...draft, plan_id });
    spawned.push(followUp.task.id);
  }
  // A follow-up that is a subtask of this very task would leave it complete with work outstanding.
  if (spawned.length > 0) await assertNothingAwaited(tx, await lockTask(tx, task.id));

  const stored = { ...said, spawned, outside_scope: outsideScope };
  return completeClaim(tx, held, { evidence, work, outsideScope, report: stored });
}

/** Subtasks or dependencies may have been added to the task while it was held. */
export async function assertNothingAwaited(reader: Reader, task: TaskRow): Promise<void> {
  if (task.waits === 0) return;
  const waiting = { ...task, status: 'queued' as const };
  const { prerequisites, reason } = (await readinessOf(reader, [waiting]))(waiting);
  if (!prerequisites.some((link) => link.is_unmet && link.kind !== 'fix')) return;
  throw refused(
    'TASK_NOT_READY',
    `${task.id} ${reason}, so it cannot be complete yet. Hand it back with update_task_status; ` +
      'it is offered again after them.',
    { task_id: task.id },
  );
}

/** In a shared checkout nobody can tell whose change a file is, so nothing is inferred. */
function filesOutsideScope({ task, claim }: Held, work: SavedWork | null): string[] {
  const scope = fromJson(task.scope);
  if (scope.length === 0 || claim.shared_checkout || !work) return [];
  const isInScope = scopeMatcher(scope);
  return work.files.filter((path) => !isInScope(path));
}
