import * as z from 'zod';
import { isRecord } from '../../../kernel/collections.ts';
import { didYouMean } from '../../../kernel/text.ts';
import { validate } from '../../../kernel/validate.ts';
import type { ImportFindings } from '../findings.ts';
import { fold } from '../vocabulary.ts';

export const word = z.string().trim().optional();
export const words = z.array(z.string().trim()).optional();
/** A list, which people also type as `a, b`. */
export const wordList = z
  .union(
    [
      z.array(z.string().trim()),
      z.string().transform(splitList),
      z.number().transform((id) => [String(id)]),
    ],
    {
      error: 'must be a list, such as [a, b].',
    },
  )
  .optional();
/** Prose, which some tools also write as a list of points. */
export const passage = z.union([z.string(), z.array(z.string())]).optional();
export const records = z.array(z.unknown()).optional();

export interface Place {
  where: string;
  findings: ImportFindings;
  /** Whether a field that the schema lacks is a mistake, and not just the other tool's own. */
  isClosed?: boolean;
}

/** Reads one record. A field of the wrong type is reported and dropped, and the rest is kept. */
export function readRecord<Schema extends z.ZodType>(
  schema: Schema,
  data: unknown,
  { where, findings, isClosed }: Place,
): z.output<Schema> | undefined {
  if (!isRecord(data)) {
    findings.add('BROKEN_RECORD', where, `is ${JSON.stringify(data)}, not a record with fields.`);
    return undefined;
  }
  const result = validate(schema, data);
  for (const { key, unused } of isClosed ? result.unknownKeys : []) {
    findings.add('BROKEN_FIELD', where, `"${key}" is not a field.${didYouMean(key, unused)}`);
  }
  if (result.ok) return result.value;

  const broken = new Set<string>();
  for (const { field, problem } of result.problems) {
    broken.add(fold(field.replace(/[.[].*/s, '')));
    findings.add('BROKEN_FIELD', where, `${field}: ${problem}`);
  }
  const sound = Object.entries(data).filter(([key]) => !broken.has(fold(key)));
  const retried = validate(schema, Object.fromEntries(sound));
  return retried.ok ? retried.value : undefined;
}

/** A field's value, in whatever case its name was typed. */
export function fieldOf(data: unknown, name: string): unknown {
  if (!isRecord(data)) return undefined;
  return data[name] ?? Object.entries(data).find(([key]) => fold(key) === fold(name))?.[1];
}

/** The items of `a, b; c`. A comma in braces belongs to a glob. */
export function splitList(text: string): string[] {
  const items = text.match(/(?:\{[^{}]*\}|[^,;|\n])+/g) ?? [];
  return items.map((item) => item.trim()).filter(Boolean);
}

/** What a tool knows of a task that Baton has no field for, without whatever is empty. */
export function contextOf(facts: Record<string, string | string[] | undefined>) {
  return { context: Object.fromEntries(Object.entries(facts).filter(([, fact]) => fact?.length)) };
}

type Passage = z.output<typeof passage>;

/** One Markdown description from the several fields in which a tool keeps a task's text. */
export function describe(lead: Passage, sections: Record<string, Passage> = {}): string {
  const headed = Object.entries(sections).map(([heading, body]) => {
    const text = textOf(body);
    return text && `## ${heading}\n\n${text}`;
  });
  return [textOf(lead), ...headed].filter(Boolean).join('\n\n');
}

function textOf(body: Passage = ''): string {
  return (typeof body === 'string' ? body : body.map((point) => `- ${point}`).join('\n')).trim();
}
