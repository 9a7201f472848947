import * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import { name } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { invalidArgument, missing } from '../../kernel/errors.ts';
import { didYouMean } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import type { DecisionRow } from '../../store/schema/decisions.ts';
import { decideGate, findGate, type GateVerdict, knownGates } from '../gates/api.ts';
import {
  assertOpen,
  type DecisionView,
  decisionView,
  lookUpDecision,
  type Resolution,
  requireDecision,
  resolveDecision,
  viewDecision,
} from '../inbox/api.ts';
import { decisionOnDraft } from '../tasks/api.ts';
import { findOption, readChoice } from './choices.ts';

const text = z.string().trim().min(1);
const decisionOrGate = name.describe(
  "A decision's id, a gate's name, a draft plan, or a task in review.",
);

export const answerDecision = defineOperation({
  name: 'answer_decision',
  description:
    "Answer a decision with one of its options, or an agent's question in your own words.",
  role: 'admin',
  input: z.object({
    decision_id: name.describe('Such as ESC-004.'),
    option: text.optional().describe("An option's name, or a sentence of your own."),
    answer: text.optional().describe('A note on the option, or the whole answer.'),
    draft_version: text
      .optional()
      .describe("A draft plan's version in get_draft. It is not approved if it has changed since."),
  }),
  output: decisionView,
  async handler(ctx, { decision_id, draft_version, ...reply }) {
    const decision = await requireDecision(ctx.store, decision_id);
    assertOpen(decision);
    const choice = readChoice(decision, reply);
    if (decision.kind !== 'gate') return recordAnswer(ctx, decision, { ...choice, draft_version });
    const option = choice.option === 'approve' ? 'approve' : 'reject';
    return giveVerdict(ctx, decision.id, { option, note: choice.answer ?? undefined });
  },
});

export const approveDecision = defineOperation({
  name: 'approve_decision',
  description:
    'Approve work in review, a draft plan, a gate, a spec change or a rollback, or accept what an escalation recommends.',
  role: 'admin',
  input: z.object({
    decision_id: decisionOrGate,
    note: text.optional().describe('A note to keep with the approval.'),
    conditions: z
      .array(text)
      .max(50)
      .optional()
      .describe('What the work that follows must respect.'),
    override: text
      .optional()
      .describe(
        'Why a gate may pass in spite of what stands in its way, or work in spite of an edit to its task.',
      ),
  }),
  output: decisionView,
  handler: (ctx, { decision_id, ...verdict }) =>
    giveVerdict(ctx, decision_id, { option: 'approve', ...verdict }),
});

export const rejectDecision = defineOperation({
  name: 'reject_decision',
  description: 'Reject work in review, a draft plan, a gate, a spec change or a rollback.',
  role: 'admin',
  input: z.object({
    decision_id: decisionOrGate,
    reason: text.optional().describe('Why, for whoever has to try again. A gate requires one.'),
  }),
  output: decisionView,
  handler: (ctx, { decision_id, reason }) =>
    giveVerdict(ctx, decision_id, { option: 'reject', note: reason }),
});

async function giveVerdict(
  ctx: Context,
  given: string,
  verdict: GateVerdict,
): Promise<DecisionView> {
  const decision = await lookUpDecision(ctx.store, given);
  if (decision) assertOpen(decision);
  if (decision && decision.kind !== 'gate')
    return recordAnswer(ctx, decision, asChoice(decision, verdict));

  const gate = await findGate(ctx, decision?.subject ?? given);
  if (gate) return viewDecision(await decideGate(ctx, gate, verdict, decision?.id));
  const onDraft = await decisionOnDraft(ctx.store, given);
  if (onDraft) return giveVerdict(ctx, onDraft.id, verdict);
  for (const { decisionAbout } of ctx.workspace.features) {
    const meant = await decisionAbout?.(ctx, given);
    if (meant) return giveVerdict(ctx, meant.id, verdict);
  }
  const suggestion = didYouMean(given, await knownGates(ctx));
  throw missing(
    'DECISION_NOT_FOUND',
    `There is no decision or gate "${given}". See \`baton inbox\` and \`baton gate\`.${suggestion}`,
    { field: 'decision_id' },
  );
}

/** To approve a question that has no option of that name is to accept its recommendation. */
function asChoice(
  decision: DecisionRow,
  { option, note, override, conditions = [] }: GateVerdict,
): Resolution {
  const options = fromJson(decision.options);
  const recommended = options.find(({ recommendation }) => recommendation);
  const chosen = findOption(options, option) ?? (option === 'approve' ? recommended : undefined);
  if (!chosen) {
    const names = options.map((candidate) => candidate.option).join(', ');
    const advice = `Use \`baton answer ${decision.id}\` with one of: ${names}.`;
    throw invalidArgument('decision_id', `${decision.id} is not a yes-or-no question. ${advice}`);
  }
  const words = [note, ...conditions.map((condition) => `On condition: ${condition}`)];
  return { option: chosen.option, answer: words.filter(Boolean).join('\n') || null, override };
}

async function recordAnswer(
  ctx: Context,
  known: DecisionRow,
  choice: Resolution,
): Promise<DecisionView> {
  return ctx.write(async (tx) => {
    const decision = await requireDecision(tx, known.id);
    assertOpen(decision);
    await resolveDecision(tx, decision, choice);
    return viewDecision(await requireDecision(tx, known.id));
  });
}
