import { raiseDecision } from '../../core/inbox/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { unique } from '../../kernel/collections.ts';
import { forbidden, invalidArgument, refused } from '../../kernel/errors.ts';
import { numberedId } from '../../kernel/ids.ts';
import { clip } from '../../kernel/text.ts';
import { takeNumbers } from '../../store/counters.ts';
import { fromJson, toJson } from '../../store/json.ts';
import { type Incident, type RollbackRow, routeOf } from '../../store/schema/rollbacks.ts';
import { askAboutFailure, openQuestionOf, startRollback, withdrawQuestion } from './lifecycle.ts';
import {
  APPROVED_STATUSES,
  patchRollback,
  requireRollback,
  rollbacksIn,
  runningRollback,
  summaryOf,
} from './records.ts';
import { STAGE_LIMITS } from './stages.ts';
import { type MetTrigger, TRIGGERS } from './triggers.ts';
import { findTarget } from './versions.ts';

const APPROVAL = 'rollback_approval';
export const SEVERITIES = ['critical', 'high', 'medium'] as const;

export interface Proposal {
  version: string;
  /** When the triggers were met. */
  at: number;
  findings: MetTrigger[];
  incident: Incident;
  /** Default: the last other version that was seen healthy. */
  target?: string | undefined;
  severity?: RollbackRow['severity'] | undefined;
  /** A reason to ask a person even if a trigger is an automatic one. */
  doubt?: string | undefined;
}

/** Whether it is running, or waits for a person to approve it or to deal with its failure. */
export async function isUnsettled(tx: Tx, rollback: RollbackRow): Promise<boolean> {
  return rollback.status === 'in_progress' || (await openQuestionOf(tx, rollback)) !== undefined;
}

/**
 * Starts a rollback or asks for one. A version has one unsettled rollback at most, which further
 * triggers join; that, in an exclusive write, is what makes the command run only once.
 */
export async function proposeRollback(tx: Tx, proposal: Proposal): Promise<RollbackRow> {
  const history = await rollbacksIn(tx).where('from_version', '=', proposal.version).execute();
  const [latest] = history;
  const open = latest && (await isUnsettled(tx, latest)) ? latest : undefined;
  if (open && (open.status !== 'awaiting_approval' || !addsTo(open, proposal))) return open;

  const rollback = await join(tx, open ?? (await insertRollback(tx, proposal)), proposal);
  const { reason } = rollback;
  await tx.emit(
    open
      ? { type: 'rollback.updated', data: { ...summaryOf(rollback), fields: ['trigger'] } }
      : { type: 'rollback.opened', data: { ...summaryOf(rollback), reason } },
  );
  const isAutomatic = proposal.findings.some(
    ({ trigger }) => trigger && TRIGGERS[trigger].isAutomatic,
  );
  const doubt = proposal.doubt ?? (await reasonToAskPerson(tx, rollback, history));
  await withdrawQuestion(tx, rollback, 'It is replaced by a newer question.');
  if (isAutomatic && !doubt) return startRollback(tx, rollback, { auto_triggered: 1 });
  return askForApproval(tx, rollback, doubt);
}

function addsTo(open: RollbackRow, proposal: Proposal): boolean {
  const isRetargeted = proposal.target !== undefined && proposal.target !== open.to_version;
  return isRetargeted || newFindings(open, proposal).length > 0;
}

function newFindings(rollback: RollbackRow, { findings }: Proposal): MetTrigger[] {
  return findings.filter(({ trigger, reason }) =>
    trigger ? !fromJson(rollback.triggers).includes(trigger) : !rollback.reason.includes(reason),
  );
}

async function insertRollback(tx: Tx, { version, at }: Proposal): Promise<RollbackRow> {
  const seq = await takeNumbers(tx, 'ROLLBACK');
  return tx.db
    .insertInto('rollbacks')
    .values({
      id: numberedId('ROLLBACK', seq),
      seq,
      status: 'awaiting_approval',
      triggers: toJson([]),
      reason: '',
      severity: 'medium',
      auto_triggered: 0,
      from_version: version,
      incident: toJson({}),
      runs: toJson([]),
      post_checks: toJson({}),
      checklist: toJson({}),
      onset_at: at,
      triggered_at: at,
      detected_at: tx.now,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
}

async function join(tx: Tx, rollback: RollbackRow, proposal: Proposal): Promise<RollbackRow> {
  const added = newFindings(rollback, proposal);
  const triggers = [...fromJson(rollback.triggers), ...added.flatMap((one) => one.trigger ?? [])];
  const severities = [
    rollback.severity,
    ...added.map(({ trigger }) => (trigger ? TRIGGERS[trigger].severity : proposal.severity)),
  ];
  const reasons = [rollback.reason, ...added.map(({ reason }) => reason)];
  return patchRollback(tx, rollback, {
    triggers: toJson(unique(triggers)),
    reason: reasons.filter(Boolean).join('; '),
    severity: SEVERITIES.find((severity) => severities.includes(severity)) ?? 'medium',
    // Found afresh each time: a target that somebody named must not ride on an automatic trigger.
    to_version: proposal.target ?? (await findTarget(tx, rollback.from_version)),
    incident: toJson<Incident>({ ...fromJson(rollback.incident), ...proposal.incident }),
    onset_at: Math.min(rollback.onset_at, ...added.map(({ onset }) => onset ?? proposal.at)),
    triggered_at: Math.max(rollback.triggered_at, proposal.at),
  });
}

async function reasonToAskPerson(tx: Tx, rollback: RollbackRow, history: RollbackRow[]) {
  const earlier = history.find(({ status }) => APPROVED_STATUSES.includes(status));
  if (earlier) return `${earlier.id} was for this same version, yet it is reported again.`;
  const running = await runningRollback(tx);
  if (running) return `${running.id} was running at the time.`;
  const usual = await findTarget(tx, rollback.from_version);
  if (rollback.to_version === usual) return undefined;
  return `The target was named in the request. The last version seen healthy is ${usual ?? 'unknown'}.`;
}

async function askForApproval(tx: Tx, rollback: RollbackRow, doubt: string | undefined) {
  const { id, from_version, to_version, reason } = rollback;
  const components = fromJson(rollback.incident).affected_components ?? [];
  const details = [
    `${id}: ${reason}`,
    components.length > 0 && `Affected: ${components.join(', ')}.`,
    doubt,
    to_version === null &&
      `No other version is known to be healthy. Name one with \`baton rollback update ${id} --to VERSION\`.`,
  ];
  const decision = await raiseDecision(tx, {
    kind: 'rollback',
    topic: APPROVAL,
    subject: id,
    severity: rollback.severity,
    summary: `Roll back ${routeOf(rollback)}? ${clip(reason, 160)}`,
    details: details.filter(Boolean).join('\n'),
    options: [
      { option: 'approve', description: 'Run the rollback command now.' },
      { option: 'reject', description: `Keep ${from_version} running, to be fixed in place.` },
    ],
    deadline: rollback.detected_at + STAGE_LIMITS.assess,
  });
  return patchRollback(tx, rollback, { decision_id: decision.id });
}

export async function applyApproval(tx: Tx, { data }: DomainEvent<'decision.resolved'>) {
  if (data.topic !== APPROVAL) return;
  const rollback = await requireRollback(tx, data.subject);
  if (data.option === 'approve') {
    await startRollback(tx, rollback);
    return;
  }
  const ending = { status: 'rejected', decided_at: tx.now, ended_at: tx.now } as const;
  const rejected = await patchRollback(tx, rollback, ending);
  await tx.emit({ type: 'rollback.ended', data: { ...summaryOf(rejected), failure: null } });
}

/** Names another target. A question about the old one is asked anew, so nobody approves it blind. */
export async function retarget(tx: Tx, rollback: RollbackRow, target: string) {
  if (target === rollback.to_version) return rollback;
  if (target === rollback.from_version) {
    throw invalidArgument('to_version', `is ${target}, the version to remove.`);
  }
  const isWaiting = rollback.status === 'awaiting_approval';
  if (!isWaiting && rollback.status !== 'failed') {
    const message = `${rollback.id} is ${rollback.status}, so its target cannot change.`;
    throw refused('INVALID_TRANSITION', message);
  }
  if (!isWaiting && tx.ctx.caller.role !== 'admin') {
    throw forbidden('FORBIDDEN', `Only a person may choose where ${rollback.id} is retried to.`);
  }
  const changed = await patchRollback(tx, rollback, { to_version: target });
  if (!(await openQuestionOf(tx, changed))) return changed;
  await withdrawQuestion(tx, changed, 'The target changed.');
  if (isWaiting) return askForApproval(tx, changed, `${tx.ctx.actor} named the target.`);
  const decision = await askAboutFailure(tx, changed, changed.failure ?? '');
  return patchRollback(tx, changed, { decision_id: decision.id });
}
