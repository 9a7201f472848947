import type { Context } from '../../engine/context.ts';
import { type BriefSection, type BriefSubject, defineFeature, lazy } from '../../engine/feature.ts';
import { oneLine } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { findDecision } from '../inbox/api.ts';
import { labelOf } from './catalogue.ts';
import { readGate } from './records.ts';

export const gates = defineFeature({
  operations: {
    request_gate: async () => (await import('./operations.ts')).requestGate,
    check_gate: async () => (await import('./operations.ts')).checkGate,
    list_gates: async () => (await import('./operations.ts')).listGates,
    reopen_gate: async () => (await import('./operations.ts')).reopenGate,
  },
  reactions: {
    'checks.finished': lazy(async () => (await import('./requests.ts')).concludeRequest),
  },
  briefSections: conditionSections,
});

/** People put conditions into an approval's note too, so that is passed on with them. */
async function conditionSections(ctx: Context, { task }: BriefSubject): Promise<BriefSection[]> {
  const gate = task?.gate ? await readGate(ctx.store, task.gate) : undefined;
  if (gate?.status !== 'approved') return [];
  const note = (await findDecision(ctx.store, gate.decision_id))?.answer;
  const conditions = [...fromJson(gate.conditions), ...(note ? [`Said on approval: ${note}`] : [])];
  if (conditions.length === 0) return [];
  return [
    {
      topic: 'answers',
      title: `Conditions of gate ${labelOf(gate)}`,
      body: conditions.map((condition) => `- ${oneLine(condition)}`).join('\n'),
      source: `\`baton gate show ${gate.name}\``,
    },
  ];
}
