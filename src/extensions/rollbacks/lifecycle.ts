import { raiseDecision, withdrawDecision } from '../../core/inbox/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { SECOND } from '../../kernel/clock.ts';
import { refused } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import { clip, clipStart } from '../../kernel/text.ts';
import { fromJson, toJson } from '../../store/json.ts';
import { type RollbackRow, routeOf } from '../../store/schema/rollbacks.ts';
import type { Reader } from '../../store/sql.ts';
import { queueFollowUps } from './follow-ups.ts';
import { postNotice } from './notices.ts';
import {
  APPROVED_STATUSES,
  patchRollback,
  requireRollback,
  rollbacksIn,
  runningRollback,
  summaryOf,
  tick,
} from './records.ts';
import { findTarget } from './versions.ts';

const FAILURE = 'rollback_failure';

/** A process id alone would not do: a restarted container has the same one. */
export const THIS_PROCESS = randomId('process');

/** A rollback whose process has not been heard from for this long has died with it. */
export const EXECUTOR_LEASE = 30 * SECOND;

export function openQuestionOf(reader: Reader, { decision_id }: RollbackRow) {
  return reader.db
    .selectFrom('decisions')
    .selectAll()
    .where('id', '=', decision_id)
    .where('status', '=', 'open')
    .executeTakeFirst();
}

export async function withdrawQuestion(tx: Tx, rollback: RollbackRow, reason: string) {
  const question = await openQuestionOf(tx, rollback);
  if (question) await withdrawDecision(tx, question, reason);
}

/** Takes the rollback for this process, which runs the command once the write has committed. */
export async function startRollback(tx: Tx, due: RollbackRow, changes: Partial<RollbackRow> = {}) {
  const running = await runningRollback(tx);
  if (running) {
    const message = `${running.id} (${routeOf(running)}) is still running. Answer when it has ended.`;
    throw refused('ROLLBACK_RUNNING', message, { rollback_id: running.id });
  }
  const rollback = await patchRollback(tx, due, {
    ...changes,
    status: 'in_progress',
    to_version: await confirmTarget(tx, due),
    failure: null,
    post_checks: toJson({}),
    executor: THIS_PROCESS,
    host: tx.ctx.workspace.host,
    pid: process.pid,
    expires_at: tx.now + EXECUTOR_LEASE,
    decided_at: due.decided_at ?? tx.now,
    ended_at: null,
  });
  await postNotice(tx, rollback, 'is under way');
  await tx.emit({ type: 'rollback.started', data: summaryOf(rollback) });
  return rollback;
}

/** A question can wait for days, and the version that it named may have gone bad since. */
async function confirmTarget(tx: Tx, rollback: RollbackRow): Promise<string | null> {
  if (rollback.to_version === null) return findTarget(tx, rollback.from_version);
  const since = await rollbacksIn(tx)
    .where('from_version', '=', rollback.to_version)
    .where('status', 'in', APPROVED_STATUSES)
    .where('decided_at', '>', rollback.detected_at)
    .executeTakeFirst();
  if (!since) return rollback.to_version;
  throw refused(
    'TARGET_ROLLED_BACK',
    `${rollback.to_version} has itself been rolled back since (${since.id}). Name another ` +
      `target with \`baton rollback update ${rollback.id} --to VERSION\`, then answer again.`,
  );
}

export async function completeRollback(tx: Tx, due: RollbackRow, vouchedBy: string) {
  await withdrawQuestion(tx, due, 'The rollback completed after all.');
  const ending = { status: 'completed', failure: null, ended_at: tx.now } as const;
  const ended = await patchRollback(tx, due, ending);
  const rollback = await tick(tx, ended, ['old_version_running'], vouchedBy);
  await queueFollowUps(tx, rollback);
  await postNotice(tx, rollback, 'is complete');
  await tx.emit({ type: 'rollback.ended', data: { ...summaryOf(rollback), failure: null } });
}

/** Baton never tries again by itself: it cannot know what a half-run command has left behind. */
export async function failRollback(tx: Tx, due: RollbackRow, failure: string): Promise<void> {
  await withdrawQuestion(tx, due, 'The rollback has since ended.');
  const decision = await askAboutFailure(tx, due, failure);
  const ending = { status: 'failed', failure, ended_at: tx.now, decision_id: decision.id } as const;
  const rollback = await patchRollback(tx, due, ending);
  await queueFollowUps(tx, rollback);
  await postNotice(tx, rollback, 'failed, and a person has been asked');
  await tx.emit({ type: 'rollback.ended', data: { ...summaryOf(rollback), failure } });
}

export function askAboutFailure(tx: Tx, rollback: RollbackRow, failure: string) {
  const output = fromJson(rollback.runs).at(-1)?.output;
  return raiseDecision(tx, {
    kind: 'escalation',
    topic: FAILURE,
    subject: rollback.id,
    severity: 'critical',
    summary: `${rollback.id} failed, and ${rollback.from_version} may still be live. ${clip(failure, 200)}`,
    details: [
      `${routeOf(rollback)}: ${rollback.reason}`,
      failure,
      output && clipStart(output, 2000),
    ]
      .filter(Boolean)
      .join('\n\n'),
    options: [
      { option: 'retry', description: 'Run the command again, with the settings as they are now.' },
      { option: 'handled', description: 'You have put the old version back yourself.' },
      { option: 'dismiss', description: 'Leave the rollback failed.' },
    ],
    deadline: tx.now,
  });
}

export async function applyAnswerOnFailure(tx: Tx, { data }: DomainEvent<'decision.resolved'>) {
  if (data.topic !== FAILURE) return;
  const rollback = await requireRollback(tx, data.subject);
  if (data.option === 'retry') await startRollback(tx, rollback);
  if (data.option === 'handled') await completeRollback(tx, rollback, tx.ctx.actor);
}
