import type { Tx } from '../../engine/context.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, oneLine } from '../../kernel/text.ts';
import { type DecisionView, describeOutcome, requireDecision, viewDecision } from '../inbox/api.ts';
import { notify } from './outbox.ts';

interface DecisionEvent {
  type: string;
  data: { decision_id: string };
}

/**
 * Notifies a person of a decision. An L1 is left to an orchestrating agent until it becomes an L2.
 */
export async function announceQuestion(tx: Tx, { type, data }: DecisionEvent): Promise<void> {
  const decision = viewDecision(await requireDecision(tx, data.decision_id));
  if (decision.level === 'L1') return;
  const { decision_id: id, options, auto_resolution: automatic } = decision;
  const lines = [
    `From ${decision.raised_by}${decision.task_id ? `, about ${decision.task_id}` : ''}.`,
    ...options.map(({ option, description, recommendation }) => {
      return `${option}: ${clip(oneLine(maskSecrets(description)), 200)}${recommendation ? ' (recommended)' : ''}`;
    }),
    automatic.enabled && `Unanswered, ${automatic.default_option} applies at ${automatic.at}.`,
    `Read it with: baton inbox ${id}`,
  ];
  await announce(tx, type, decision, lines.filter(Boolean).join('\n'));
}

/** Notifies a person of a default that was applied, the only kind of answer that nobody chose. */
export async function announceDefault(tx: Tx, { data }: DecisionEvent): Promise<void> {
  const decision = viewDecision(await requireDecision(tx, data.decision_id));
  if (!decision.outcome?.automatic) return;
  await announce(tx, 'decision.resolved', decision, describeOutcome(decision));
}

function announce(tx: Tx, event: string, decision: DecisionView, body: string) {
  const { decision_id, severity, summary } = decision;
  const title = `${decision_id} (${severity}): ${summary}`;
  return notify(tx, { event, severity, title, body, subject: decision_id });
}
