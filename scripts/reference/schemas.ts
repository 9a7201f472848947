import * as z from 'zod';
import { handoffDocument } from '../../src/agents/handoffs/document.ts';
import { settingsSchema } from '../../src/kernel/settings/index.ts';

/** Marks that only Baton's own front ends understand. A strict validator would refuse them. */
const PRIVATE_KEYWORDS = ['hint', 'unlisted', 'opaque', 'verbatim'];

function publish(schema: z.ZodType, title: string, { refusesStrays = false } = {}): string {
  const published = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      for (const keyword of PRIVATE_KEYWORDS) delete jsonSchema[keyword];
      if (refusesStrays && jsonSchema.properties) jsonSchema.additionalProperties ??= false;
    },
  });
  return JSON.stringify({ title, ...published }, null, 2);
}

export function settingsJsonSchema(): string {
  return publish(settingsSchema, 'baton.yaml', { refusesStrays: true });
}

export function handoffJsonSchema(): string {
  return publish(handoffDocument, 'Baton handoff');
}
