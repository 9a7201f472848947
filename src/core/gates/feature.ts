import type { Context } from '../../engine/context.ts';
import { type BriefSection, type BriefSubject, defineFeature } from '../../engine/feature.ts';
import { oneLine } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { labelOf } from './catalogue.ts';
import { checkGate, listGates, reopenGate, requestGate } from './operations.ts';
import { readGate } from './records.ts';
import { concludeRequest } from './requests.ts';

export const gates = defineFeature({
  operations: [requestGate, checkGate, listGates, reopenGate],
  reactions: { 'checks.finished': concludeRequest },
  briefSections: conditionSections,
});

async function conditionSections(ctx: Context, { task }: BriefSubject): Promise<BriefSection[]> {
  const gate = task?.gate ? await readGate(ctx.store, task.gate) : undefined;
  const conditions = gate ? fromJson(gate.conditions) : [];
  if (!gate || conditions.length === 0) return [];
  return [
    {
      topic: 'answers',
      title: `Conditions of gate ${labelOf(gate)}`,
      body: conditions.map((condition) => `- ${oneLine(condition)}`).join('\n'),
      source: `\`baton gate show ${gate.name}\``,
    },
  ];
}
