import type { Tx } from '../../engine/context.ts';
import { nextNumberedId } from '../../store/counters.ts';
import { toJson } from '../../store/json.ts';
import type { DecisionOption, DecisionRow } from '../../store/schema/decisions.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';

type Identity = Pick<DecisionRow, 'kind' | 'topic' | 'subject'> & { decision_id: string };

declare module '../../engine/events.ts' {
  interface EventData {
    'decision.raised': Identity & Pick<DecisionRow, 'level' | 'severity' | 'summary'>;
    /** The feature that raised the decision reacts to this, going by its topic. */
    'decision.resolved': Identity & { option: string | null; answer: string | null };
    'decision.withdrawn': Identity & { reason: string };
  }
}

export interface DecisionDraft {
  kind: 'escalation' | 'gate' | 'spec_change' | 'rollback' | 'assessment';
  topic: string;
  subject?: string;
  task?: TaskRow | undefined;
  level?: DecisionRow['level'];
  severity: DecisionRow['severity'];
  summary: string;
  details: string;
  options: DecisionOption[];
  deadline?: number;
  /** Without this, the decision waits for a person however long that takes. */
  autoResolution?: { option: string; at: number };
}

const ID_PREFIXES = {
  escalation: 'ESC',
  gate: 'GATE',
  spec_change: 'SPEC',
  rollback: 'DEC',
  assessment: 'DEC',
};

/** Puts a question in the inbox. */
export async function raiseDecision(tx: Tx, draft: DecisionDraft): Promise<DecisionRow> {
  const decision = await tx.db
    .insertInto('decisions')
    .values({
      id: await nextNumberedId(tx, ID_PREFIXES[draft.kind]),
      kind: draft.kind,
      topic: draft.topic,
      subject: draft.subject,
      task_id: draft.task?.id,
      status: 'open',
      level: draft.level ?? 'L2',
      severity: draft.severity,
      summary: draft.summary,
      details: draft.details,
      options: toJson(draft.options),
      raised_by: tx.ctx.actor,
      raised_at: tx.now,
      deadline: draft.deadline,
      default_option: draft.autoResolution?.option,
      auto_resolve_at: draft.autoResolution?.at,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  const { level, severity, summary } = decision;
  const data = { ...identityOf(decision), level, severity, summary };
  await tx.emit({ type: 'decision.raised', task: draft.task, data });
  return decision;
}

export async function resolveDecision(
  tx: Tx,
  decision: DecisionRow,
  { option, answer }: { option: string | null; answer: string | null },
): Promise<void> {
  const task = await close(tx, decision, { status: 'resolved', chosen_option: option, answer });
  const data = { ...identityOf(decision), option, answer };
  await tx.emit({ type: 'decision.resolved', task, data });
}

/** Takes a question out of the inbox because it no longer needs an answer. */
export async function withdrawDecision(tx: Tx, decision: DecisionRow, reason: string) {
  const task = await close(tx, decision, { status: 'withdrawn', answer: reason });
  await tx.emit({ type: 'decision.withdrawn', task, data: { ...identityOf(decision), reason } });
}

/** Oldest first: all of them, or those about one task. */
export function openDecisions(reader: Reader, taskId?: string): Promise<DecisionRow[]> {
  const open = reader.db.selectFrom('decisions').selectAll().where('status', '=', 'open');
  const query = taskId === undefined ? open : open.where('task_id', '=', taskId);
  return query.orderBy('raised_at').orderBy('id').execute();
}

async function close(tx: Tx, decision: DecisionRow, outcome: Partial<DecisionRow>) {
  await tx.db
    .updateTable('decisions')
    .set({ ...outcome, resolved_by: tx.ctx.actor, resolved_at: tx.now })
    .where('id', '=', decision.id)
    .execute();
  if (decision.task_id === null) return undefined;
  return tx.db
    .selectFrom('tasks')
    .selectAll()
    .where('id', '=', decision.task_id)
    .executeTakeFirst();
}

function identityOf({ id, kind, topic, subject }: DecisionRow): Identity {
  return { decision_id: id, kind, topic, subject };
}
