import { raiseDecision, withdrawDecision } from '../../core/inbox/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { DAY } from '../../kernel/clock.ts';
import { type BatonError, refused } from '../../kernel/errors.ts';
import { randomId } from '../../kernel/ids.ts';
import { clip, listSome, oneLine } from '../../kernel/text.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { EXAMPLE_HANDOFF } from './document.ts';
import { HANDOFF_INVALID, openEscalations } from './escalations.ts';
import { agentKey } from './records.ts';
import { agentOf, markdownReport } from './report.ts';
import { describeFinding, HANDOFF_ATTEMPTS, type HandoffVerdict } from './verdict.ts';

/** A reply has room for this many violations, each given as data and again in the report. */
const MOST_IN_REPLY = 12;

/** Counts a failed attempt, escalates the last one, and returns the error to answer with. */
export async function rejectHandoff(
  ctx: Context,
  document: unknown,
  verdict: HandoffVerdict,
  task: TaskRow | undefined,
): Promise<BatonError> {
  const agent = agentOf(document);
  const { attempt, escalationId } = await ctx.write((tx) =>
    countAttempt(tx, document, verdict, task),
  );
  const most = Number.isFinite(ctx.caller.replyLimit) ? MOST_IN_REPLY : undefined;
  const errors = verdict.errors.slice(0, most);
  const warnings = verdict.warnings.slice(0, most);
  const advice = escalationId
    ? `A person has been asked (${escalationId}); a valid handoff withdraws the question.`
    : `Correct it and send it again${attempt > 1 ? ', going by the example' : ''}.`;
  const problems = listSome(verdict.errors.map(describeFinding), 3);
  const message = `The handoff is invalid (attempt ${attempt} of ${HANDOFF_ATTEMPTS}): ${problems}. ${advice}`;
  return refused('HANDOFF_INVALID', message, {
    attempt,
    attempts_left: HANDOFF_ATTEMPTS - attempt,
    errors_total: verdict.errors.length,
    errors,
    warnings: warnings.map(describeFinding),
    report: markdownReport({ valid: false, errors, warnings }, agent, attempt),
    ...(attempt > 1 && { example: EXAMPLE_HANDOFF }),
    ...(escalationId && { escalation_id: escalationId }),
  });
}

/** A valid handoff ends its sender's run of failures, and any question about them. */
export async function forgetRejections(tx: Tx, agent: string): Promise<void> {
  await clearStreak(tx, agentKey(agent));
  for (const subject of new Set([agentKey(agent), tx.ctx.actor])) {
    for (const decision of await openEscalations(tx, HANDOFF_INVALID, subject)) {
      await withdrawDecision(tx, decision, 'A valid handoff has arrived.');
    }
  }
}

async function countAttempt(tx: Tx, document: unknown, verdict: HandoffVerdict, task?: TaskRow) {
  const agent = agentOf(document) ?? null;
  const sender = agent === null ? null : agentKey(agent);
  const subject = sender ?? tx.ctx.actor;
  await tx.db
    .deleteFrom('handoff_rejections')
    .where('at', '<', tx.now - DAY)
    .execute();
  const earlier = await streakOf(tx, sender).select('account').orderBy('attempt').execute();
  const [pending] = await openEscalations(tx, HANDOFF_INVALID, subject);
  const attempt = pending ? HANDOFF_ATTEMPTS : Math.min(earlier.length + 1, HANDOFF_ATTEMPTS);
  const data = { agent, attempt, errors: verdict.errors.length };
  await tx.emit({ type: 'handoff.rejected', task, data });
  if (pending) return { attempt, escalationId: pending.id };

  const account = accountOf(attempt, document, verdict);
  if (attempt < HANDOFF_ATTEMPTS) {
    const row = { id: randomId('rej'), sender, actor: tx.ctx.actor, attempt, account, at: tx.now };
    await tx.db.insertInto('handoff_rejections').values(row).execute();
    return { attempt };
  }
  await clearStreak(tx, sender);
  const decision = await raiseDecision(tx, {
    kind: 'escalation',
    topic: HANDOFF_INVALID,
    subject,
    task,
    severity: 'high',
    summary: `${oneLine(agent ?? subject)} sent an invalid handoff ${HANDOFF_ATTEMPTS} times`,
    details: [...earlier.map((row) => row.account), account].join('\n\n'),
    options: [
      {
        option: 'retry',
        description: 'Give the agent fresh attempts, with your answer as guidance.',
        recommendation: true,
      },
      { option: 'dismiss', description: 'Go on without this handoff.' },
    ],
    deadline: tx.now + DAY,
  });
  return { attempt, escalationId: decision.id };
}

/** A document too broken to name its agent counts against whoever sent it. */
function streakOf(tx: Tx, sender: string | null) {
  return tx.db.selectFrom('handoff_rejections').where((row) => {
    const unsigned = row.and([row('sender', 'is', null), row('actor', '=', tx.ctx.actor)]);
    return sender === null ? unsigned : row.or([row('sender', '=', sender), unsigned]);
  });
}

async function clearStreak(tx: Tx, sender: string | null): Promise<void> {
  const streak = streakOf(tx, sender).select('id');
  await tx.db.deleteFrom('handoff_rejections').where('id', 'in', streak).execute();
}

function accountOf(attempt: number, document: unknown, { errors }: HandoffVerdict): string {
  const lines = errors.slice(0, MOST_IN_REPLY).map((error) => {
    return `- ${describeFinding(error)} (actual: ${JSON.stringify(error.actual)}; expected: ${error.expected})`;
  });
  if (errors.length > lines.length) lines.push(`- and ${errors.length - lines.length} more`);
  if (document !== undefined) lines.push(`Sent: ${clip(JSON.stringify(document), 1000)}`);
  return [`Attempt ${attempt}:`, ...lines].join('\n');
}
