import { evidenceOfSelfReport, reportFields } from '../../core/completion/api.ts';
import { createTasks, findClaim, type TaskDraft } from '../../core/tasks/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import type { FinishedWork } from '../../engine/feature.ts';
import { refused } from '../../kernel/errors.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { type RollbackRow, routeOf } from '../../store/schema/rollbacks.ts';
import type { Reader } from '../../store/sql.ts';
import { causeOf, requireRollback, tick } from './records.ts';

interface FollowUp {
  role: string;
  title: string;
  instructions: string;
  type: 'validation' | 'coordination' | 'planning';
  priority: TaskDraft['priority'];
  applies(rollback: RollbackRow): boolean;
}

const AI_COMPONENT = /(^|[^a-z])(ai|ml|llm|models?|inference|embeddings?)([^a-z]|$)/i;

const isComplete = (rollback: RollbackRow) => rollback.status === 'completed';

const FOLLOW_UPS: FollowUp[] = [
  {
    role: 'devops',
    title: 'Verify the infrastructure',
    instructions:
      'Confirm that every instance runs the old version, and that jobs, queues and migrations are ' +
      'consistent with it. Send its figures to report_health.',
    type: 'validation',
    priority: 'critical',
    applies: isComplete,
  },
  {
    role: 'aiops',
    title: 'Check the AI services',
    instructions:
      'Confirm that models, prompts and indexes are those that the old version expects.',
    type: 'validation',
    priority: 'critical',
    applies: (rollback) =>
      isComplete(rollback) &&
      (fromJson(rollback.incident).affected_components ?? []).some((name) =>
        AI_COMPONENT.test(name),
      ),
  },
  {
    role: 'qa',
    title: 'Smoke-test the critical paths',
    instructions:
      'Try what users depend on most. Give a passing verdict only if you saw it all work.',
    type: 'validation',
    priority: 'critical',
    applies: isComplete,
  },
  {
    role: 'security',
    title: 'Assess the security impact',
    instructions:
      'Find out whether the incident exposed data or credentials. A passing verdict says that it did ' +
      'not, and that the fix needs no security review before it is deployed.',
    type: 'validation',
    priority: 'high',
    applies: () => true,
  },
  {
    role: 'development',
    title: 'Find the root cause',
    instructions:
      'Compare the two versions, in the backend and the frontend. Record root_cause and fix_plan ' +
      'with update_rollback, and queue the fix with a regression test.',
    type: 'planning',
    priority: 'critical',
    applies: () => true,
  },
  {
    role: 'orchestrator',
    title: 'Coordinate and document',
    instructions:
      'Record the users and data affected with update_rollback, and escalate if anybody has yet ' +
      'to be told. The fix goes out to 10%, 50% and 100%; record each step with update_rollback, ' +
      'which needs the tasks that made the fix and ran the full regression.',
    type: 'coordination',
    priority: 'high',
    applies: isComplete,
  },
];

/** A follow-up is found again by its external id, which is indexed. */
function keyOf(rollbackId: string, role: string): string {
  return `${rollbackId}:${role}`;
}

function followUpOf(task: TaskRow | undefined) {
  const [, rollbackId, role] = /^(ROLLBACK-\d+):(\w+)$/.exec(task?.external_id ?? '') ?? [];
  return { rollbackId, role };
}

export async function followUpsOf(reader: Reader, rollback: RollbackRow) {
  const keys = FOLLOW_UPS.map(({ role }) => keyOf(rollback.id, role));
  const query = reader.db.selectFrom('tasks').selectAll().where('external_id', 'in', keys);
  const tasks = await query.orderBy('seq').execute();
  return tasks.map((task) => ({ role: followUpOf(task).role ?? '', task }));
}

/** Each role gets its task once, however often the rollback fails and is tried again. */
export async function queueFollowUps(tx: Tx, rollback: RollbackRow): Promise<void> {
  const queued = (await followUpsOf(tx, rollback)).map(({ role }) => role);
  const drafts = FOLLOW_UPS.filter(
    (duty) => !queued.includes(duty.role) && duty.applies(rollback),
  ).map(({ role, title, instructions, type, priority }) => ({
    title: `${title} after ${rollback.id}`,
    description: `${rollback.id} (${routeOf(rollback)}). ${causeOf(rollback)}\n\n${instructions}`,
    type,
    priority,
    labels: ['rollback', role],
    context: { rollback_id: rollback.id, role },
    external_id: keyOf(rollback.id, role),
  }));
  if (drafts.length > 0) await createTasks(tx, drafts);
}

export async function assertCauseRecorded(reader: Reader, { task }: FinishedWork): Promise<void> {
  const { rollbackId, role } = followUpOf(task);
  if (role !== 'development' || (await requireRollback(reader, rollbackId)).root_cause) return;
  throw refused(
    'ROOT_CAUSE_REQUIRED',
    `${rollbackId} has no root cause yet. Record it with update_rollback or ` +
      `\`baton rollback update ${rollbackId} --root-cause TEXT\`, then complete ${task.id}.`,
  );
}

/** The project's checks, which may have passed too, say nothing of what is deployed. */
export async function hasPassingVerdict(reader: Reader, claimId: string | null): Promise<boolean> {
  const report = fromJson((await findClaim(reader, claimId))?.report ?? null);
  const { data } = reportFields.verification.safeParse(report?.verification);
  return evidenceOfSelfReport({ verification: data }) === 'reported';
}

export async function tickSmokeTest(tx: Tx, { task, data }: DomainEvent<'task.completed'>) {
  const { rollbackId, role } = followUpOf(task);
  if (!task || role !== 'qa') return;
  if (!(await hasPassingVerdict(tx, data.claim_id))) {
    const advice = `\`baton rollback update ${rollbackId} --tick functionality_verified\` vouches for it.`;
    tx.ctx.warn(`${task.id} gave no passing verdict, so nothing is ticked. ${advice}`);
    return;
  }
  await tick(tx, await requireRollback(tx, rollbackId), ['functionality_verified'], task.id);
}
