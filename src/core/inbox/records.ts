import type { Tx } from '../../engine/context.ts';
import { DAY } from '../../kernel/clock.ts';
import { missing, refused } from '../../kernel/errors.ts';
import { numberedId } from '../../kernel/ids.ts';
import { nextNumberedId } from '../../store/counters.ts';
import { toFlag, toJson } from '../../store/json.ts';
import type { DecisionImpact, DecisionOption, DecisionRow } from '../../store/schema/decisions.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { Reader } from '../../store/sql.ts';
import { type DECISION_KINDS, describeOutcome, viewDecision } from './views.ts';

type DecisionIdentity = Pick<DecisionRow, 'kind' | 'topic' | 'subject'> & { decision_id: string };

declare module '../../engine/events.ts' {
  interface EventData {
    'decision.raised': DecisionIdentity &
      Pick<DecisionRow, 'level' | 'severity' | 'summary' | 'escalation_type'>;
    /** An L1 went unanswered, and is now an L2. */
    'decision.rose': DecisionIdentity;
    /** The feature that raised the decision reacts to this, going by its topic. */
    'decision.resolved': DecisionIdentity & Omit<Resolution, 'automatic' | 'conditions'>;
    'decision.withdrawn': DecisionIdentity & { reason: string };
  }
}

export interface DecisionDraft {
  /** An unused id. Default: the next of its kind. */
  id?: string | undefined;
  kind: (typeof DECISION_KINDS)[number];
  topic: string;
  subject?: string;
  task?: TaskRow | undefined;
  level?: DecisionRow['level'];
  severity: DecisionRow['severity'];
  summary: string;
  details: string;
  /** `baton approve` and `baton reject` choose the options of those names. */
  options: DecisionOption[];
  escalationType?: string;
  impact?: DecisionImpact | undefined;
  /** Default for an escalation: in a day. */
  deadline?: number;
  /** When an L1 becomes an L2. Default: at the deadline. */
  risesAt?: number;
  /** Only for an escalation. Without it, the decision waits for a person however long that takes. */
  autoResolution?: { option: string; at: number } | undefined;
}

const ID_PREFIXES = {
  escalation: 'ESC',
  gate: 'GATE',
  spec_change: 'SPEC',
  rollback: 'DEC',
  assessment: 'DEC',
  review: 'REV',
  plan: 'DEC',
};

/** Puts a question in the inbox. */
export async function raiseDecision(tx: Tx, draft: DecisionDraft): Promise<DecisionRow> {
  const isEscalation = draft.kind === 'escalation';
  const deadline = draft.deadline ?? (isEscalation ? tx.now + DAY : undefined);
  const autoResolution = isEscalation ? draft.autoResolution : undefined;
  const decision = await tx.db
    .insertInto('decisions')
    .values({
      id: draft.id ?? (await unusedId(tx, ID_PREFIXES[draft.kind])),
      kind: draft.kind,
      topic: draft.topic,
      subject: draft.subject,
      task_id: draft.task?.id,
      status: 'open',
      level: draft.level ?? 'L2',
      severity: draft.severity,
      summary: draft.summary,
      details: draft.details,
      escalation_type: draft.escalationType ?? (isEscalation ? 'blocker' : null),
      impact: draft.impact && toJson<DecisionImpact>(draft.impact),
      options: toJson(draft.options),
      raised_by: tx.ctx.actor,
      raised_at: tx.now,
      deadline,
      default_option: autoResolution?.option,
      auto_resolve_at: autoResolution?.at,
      rises_at: draft.level === 'L1' ? (draft.risesAt ?? deadline) : null,
      automatic: 0,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  const { level, severity, summary, escalation_type } = decision;
  const data = { ...identityOf(decision), level, severity, summary, escalation_type };
  await tx.emit({ type: 'decision.raised', task: draft.task, data });
  return decision;
}

/** Agents may bring ids of their own, which the series has to step over. */
async function unusedId(tx: Tx, prefix: string): Promise<string> {
  for (;;) {
    const id = await nextNumberedId(tx, prefix);
    if (!(await findDecision(tx, id))) return id;
  }
}

export interface Resolution {
  option: string | null;
  answer: string | null;
  /** Why it is approved in spite of what stands in its way. */
  override?: string | undefined;
  conditions?: string[] | undefined;
  /** The version of the draft plan that the person read. */
  draft_version?: string | undefined;
  automatic?: boolean;
}

export async function resolveDecision(
  tx: Tx,
  decision: DecisionRow,
  { option, answer, override, conditions, draft_version, automatic = false }: Resolution,
): Promise<void> {
  const outcome = { chosen_option: option, answer, automatic: toFlag(automatic) };
  const terms = { conditions: toJson<string[]>(conditions ?? []), override: override ?? null };
  const task = await close(tx, decision, { ...outcome, ...terms, status: 'resolved' });
  const data = { ...identityOf(decision), option, answer, override, draft_version };
  await tx.emit({ type: 'decision.resolved', task, data });
}

/** Takes a question out of the inbox because it no longer needs an answer. */
export async function withdrawDecision(tx: Tx, decision: DecisionRow, reason: string) {
  const task = await close(tx, decision, { status: 'withdrawn', answer: reason });
  await tx.emit({ type: 'decision.withdrawn', task, data: { ...identityOf(decision), reason } });
}

/** Hands an L1 on to a person. */
export async function promoteDecision(tx: Tx, decision: DecisionRow): Promise<void> {
  const task = await change(tx, decision, { level: 'L2', rises_at: null });
  await tx.emit({ type: 'decision.rose', task, data: identityOf(decision) });
}

export function findDecision(reader: Reader, id: string | null): Promise<DecisionRow | undefined> {
  return reader.db.selectFrom('decisions').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Finds a decision as people name it: `ESC-004`, `esc-4` or `esc4`. */
export async function lookUpDecision(reader: Reader, given: string) {
  const exact = await findDecision(reader, given.toUpperCase());
  const [, prefix, number] = /^([a-z]+)-?(\d{1,9})$/i.exec(given) ?? [];
  if (exact || prefix === undefined) return exact;
  return findDecision(reader, numberedId(prefix.toUpperCase(), Number(number)));
}

export async function requireDecision(reader: Reader, given: string, field = 'decision_id') {
  const decision = await lookUpDecision(reader, given);
  if (decision) return decision;
  const message = `${field}: there is no decision "${given}". \`baton inbox\` lists the open ones.`;
  throw missing('DECISION_NOT_FOUND', message, { field });
}

/** The first answer stands, and whoever comes second is shown it. */
export function assertOpen(decision: DecisionRow, advice = 'That stands.'): void {
  if (decision.status === 'open') return;
  const view = viewDecision(decision);
  const message = `${decision.id} is closed. ${describeOutcome(view)} ${advice}`;
  throw refused('ALREADY_DECIDED', message, { decision_id: decision.id, outcome: view.outcome });
}

/** Oldest first: all of them, or those about one task. */
export function openDecisions(reader: Reader, taskId?: string): Promise<DecisionRow[]> {
  const open = reader.db.selectFrom('decisions').selectAll().where('status', '=', 'open');
  const query = taskId === undefined ? open : open.where('task_id', '=', taskId);
  return query.orderBy('raised_at').orderBy('id').execute();
}

function close(tx: Tx, decision: DecisionRow, outcome: Partial<DecisionRow>) {
  return change(tx, decision, { ...outcome, resolved_by: tx.ctx.actor, resolved_at: tx.now });
}

/** Returns the decision's task, which its events carry. */
async function change(tx: Tx, decision: DecisionRow, changes: Partial<DecisionRow>) {
  await tx.db.updateTable('decisions').set(changes).where('id', '=', decision.id).execute();
  if (decision.task_id === null) return undefined;
  return tx.db
    .selectFrom('tasks')
    .selectAll()
    .where('id', '=', decision.task_id)
    .executeTakeFirst();
}

function identityOf({ id, kind, topic, subject }: DecisionRow): DecisionIdentity {
  return { decision_id: id, kind, topic, subject };
}
