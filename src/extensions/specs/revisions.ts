import { type Asker, resumeIfAnswered, waitForAnswer } from '../../core/decisions/api.ts';
import { raiseDecision, requireDecision, withdrawDecision } from '../../core/inbox/api.ts';
import type { Tx } from '../../engine/context.ts';
import type { DomainEvent } from '../../engine/events.ts';
import { SECOND } from '../../kernel/clock.ts';
import { unique } from '../../kernel/collections.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import type { SpecRow, SpecVersionRow } from '../../store/schema/specs.ts';
import { putInForce, versionsOf } from './records.ts';
import { type Draft, storeVersion } from './registration.ts';

const TOPIC = 'spec_revision';
const LONGEST_DIFF = 20_000;

/** A unified diff between two versions' files. */
export async function diffFiles(before: Record<string, string>, after: Record<string, string>) {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const options = { headerOptions: FILE_HEADERS_ONLY, timeout: 5 * SECOND };
  const patches = unique([...Object.keys(before), ...Object.keys(after)])
    .filter((path) => before[path] !== after[path])
    .map((path) => {
      const patch = createTwoFilesPatch(
        `a/${path}`,
        `b/${path}`,
        before[path] ?? '',
        after[path] ?? '',
        undefined,
        undefined,
        options,
      );
      return patch ?? `${path} was rewritten, and has too many changes to list.\n`;
    });
  return patches.join('');
}

export interface Proposal {
  draft: Draft;
  diff: string;
  reason: string | null;
  asker: Asker | undefined;
}

/** Asks a person to approve a new version. It replaces any other that is waiting. */
export async function proposeRevision(
  tx: Tx,
  spec: SpecRow,
  { draft, diff, reason, asker }: Proposal,
) {
  const waiting = (await versionsOf(tx, spec.name)).find(({ status }) => status === 'proposed');
  const earlier = waiting?.decision_id ? await requireDecision(tx, waiting.decision_id) : undefined;
  const isRepeat =
    waiting?.hashes === draft.hashes && (!asker || asker.task.id === earlier?.task_id);
  if (waiting && isRepeat) return waiting;

  const rest =
    diff.length > LONGEST_DIFF && `\`baton spec diff ${spec.name}\` shows the whole change.`;
  const decision = await raiseDecision(tx, {
    kind: 'spec_change',
    topic: TOPIC,
    subject: spec.name,
    task: asker?.task,
    severity: 'high',
    summary: `Revise the locked spec ${spec.name}${reason ? `: ${clip(oneLine(reason), 160)}` : '?'}`,
    details: [reason, clip(diff, LONGEST_DIFF), rest].filter(Boolean).join('\n\n'),
    options: [
      { option: 'approve', description: 'Make this the version that agents work to.' },
      { option: 'reject', description: `Keep version ${spec.version}.` },
    ],
  });
  if (asker) await waitForAnswer(tx, asker, decision);
  if (earlier) await withdrawDecision(tx, earlier, `${decision.id} replaces it.`);
  return storeVersion(tx, draft, {
    name: spec.name,
    status: 'proposed',
    reason,
    decision_id: decision.id,
  });
}

/** For when the spec moves on by other means, after which the proposal's diff would mislead. */
export async function withdrawProposal(tx: Tx, name: string, reason: string): Promise<void> {
  for (const { status, decision_id } of await versionsOf(tx, name)) {
    if (status !== 'proposed' || decision_id === null) continue;
    await withdrawDecision(tx, await requireDecision(tx, decision_id), reason);
  }
}

export async function settleRevision(
  tx: Tx,
  { task, data }: DomainEvent<'decision.resolved'> | DomainEvent<'decision.withdrawn'>,
): Promise<void> {
  if (data.topic !== TOPIC) return;
  let status: SpecVersionRow['status'] = 'withdrawn';
  if ('option' in data) status = data.option === 'approve' ? 'accepted' : 'rejected';
  const version = await tx.db
    .updateTable('spec_versions')
    .set({ status })
    .where('decision_id', '=', data.decision_id)
    .returningAll()
    .executeTakeFirstOrThrow();
  if (status === 'accepted') await putInForce(tx, version);
  if (task) await resumeIfAnswered(tx, task, `${data.decision_id} was ${status}.`);
}
