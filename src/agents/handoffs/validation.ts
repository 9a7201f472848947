import * as z from 'zod';
import { MINUTE } from '../../kernel/clock.ts';
import { isRecord, listAt, valueAt } from '../../kernel/collections.ts';
import { parseJson } from '../../kernel/documents.ts';
import { BatonError } from '../../kernel/errors.ts';
import { inputJsonSchema, type JsonSchema } from '../../kernel/json-schema.ts';
import { clip, didYouMean, nearest } from '../../kernel/text.ts';
import { assertWithinLimits } from '../../kernel/validate.ts';
import { handoffDocument } from './document.ts';
import type { HandoffVerdict, HandoffViolation, HandoffWarning } from './verdict.ts';

/** Two machines' clocks differ by about this much without either being wrong. */
const CLOCK_SKEW = 5 * MINUTE;
const TIME_FORMAT = 'YYYY-MM-DDTHH:MM:SSZ';
const LONGEST_ACTUAL = 200;

export interface ValidationOptions {
  /** Warnings, too, make the handoff invalid. */
  strict?: boolean | undefined;
  /** The time against which a timestamp is in the future. Default: the system's. */
  now?: number | undefined;
}

/** Every way in which a document falls short of being a handoff. It touches no file or database. */
export function validateHandoff(
  document: unknown,
  options: ValidationOptions = {},
): HandoffVerdict {
  const issues = handoffDocument.safeParse(document).error?.issues ?? [];
  const errors = issues.map((issue) => describeIssue(issue, document));
  const warnings = findWarnings(document, options.now ?? Date.now());
  const valid = errors.length === 0 && !(options.strict && warnings.length > 0);
  return { valid, errors, warnings };
}

/** A document, or why the text holds none. */
export type Reading = { document: unknown; unreadable?: HandoffViolation };

/** Reads a handoff as agents write it: bare JSON, or JSON in a Markdown fence amid other words. */
export async function readHandoff(text: string): Promise<Reading> {
  try {
    const document = await parseJson(unfence(text), 'The handoff');
    assertWithinLimits(document);
    return { document };
  } catch (error) {
    if (!(error instanceof BatonError)) throw error;
    const { message } = error;
    const actual = clip(text.trim(), LONGEST_ACTUAL);
    return { document: undefined, unreadable: { path: '', message, actual, expected: 'JSON' } };
  }
}

export function judge(reading: Reading, options: ValidationOptions = {}): HandoffVerdict {
  if (reading.unreadable) return { valid: false, errors: [reading.unreadable], warnings: [] };
  return validateHandoff(reading.document, options);
}

/** What is outside the fence becomes empty lines, so that errors keep their line numbers. */
function unfence(given: string): string {
  const text = given.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  if (/^\s*[{[]/.test(text)) return text;
  const oneLiner = /^\s*`{3,}(?:json)?\s*(\{.*\})\s*`{3,}\s*$/i.exec(text)?.[1];
  if (oneLiner) return oneLiner;
  const lines = text.split('\n');
  const isFence = (line: string) => /^\s*(`{3,}|~{3,})/.test(line);
  const opening = lines.findIndex(
    (line, index) =>
      isFence(line) && /^\s*([{[]|$)/.test(lines[index + 1] ?? '') && /json/i.test(line),
  );
  const start = opening === -1 ? lines.findIndex(isFence) : opening;
  if (start === -1) return text;
  const end = lines.findIndex((line, index) => index > start && isFence(line));
  return '\n'.repeat(start + 1) + lines.slice(start + 1, end === -1 ? undefined : end).join('\n');
}

function describeIssue(issue: z.core.$ZodIssue, document: unknown): HandoffViolation {
  const steps = issue.path.map(String);
  const value = valueAt(document, ...steps);
  const expected = expectationAt(steps);
  const path = steps.map((step) => `/${step}`).join('');
  const message =
    value === undefined && steps.length > 0
      ? describeAbsence(document, steps)
      : describeMismatch(issue, value, expected);
  return { path, message, actual: abridge(value), expected };
}

function describeAbsence(document: unknown, steps: string[]): string {
  const name = steps.at(-1) ?? '';
  const siblings = Object.keys(recordAt(document, steps.slice(0, -1)));
  const lookalike = nearest(name, siblings);
  return `Missing required property '${name}'${lookalike ? ` (found '${clip(lookalike, 40)}')` : ''}`;
}

function describeMismatch(issue: z.core.$ZodIssue, value: unknown, expected: string): string {
  if (issue.code === 'invalid_format') {
    if (issue.format !== 'datetime') return 'String must not be empty';
    const lacksZone = z.iso.datetime().safeParse(`${value}Z`).success;
    return `String does not match ISO 8601 date-time format${lacksZone ? ': it has no time zone' : ''}`;
  }
  if (issue.code === 'invalid_value') {
    const options = issue.values.map(String);
    const suggestion = typeof value === 'string' ? didYouMean(clip(value, 40), options) : '';
    return `Value must be ${expected}.${suggestion}`;
  }
  if (issue.code === 'too_small') return 'Number must not be negative';
  const found = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return `Wrong type: expected ${expected}, found ${found}`;
}

/** What the schema wants at a path, in a few words. */
function expectationAt(steps: string[]): string {
  const choices = (schema: JsonSchema): JsonSchema[] =>
    schema.anyOf?.flatMap(choices) ?? (schema.type === 'null' ? [] : [schema]);
  let options = [inputJsonSchema(handoffDocument)];
  for (const step of steps) {
    const [parent] = options;
    options = choices(parent?.items ?? parent?.properties?.[step] ?? {});
  }
  const describe = (schema: JsonSchema) => {
    if (schema.enum) return `one of ${schema.enum.join(', ')}`;
    if (schema.format === 'date-time') return TIME_FORMAT;
    if (schema.required) return `object with ${schema.required.join(', ')}`;
    const types = [schema.type].flat().filter((type) => type !== 'null');
    return schema.pattern ? 'non-empty string' : types.join(' or ');
  };
  return options.map(describe).join(' or ');
}

/**
 * Warnings are looked for even in a document that fails the schema, so that one round of
 * corrections can fix everything.
 */
function findWarnings(document: unknown, now: number): HandoffWarning[] {
  const warnings: HandoffWarning[] = [];
  const warn = (path: string, message: string) => warnings.push({ path, message });
  const { status, timestamp } = recordAt(document, ['handoff']);
  const verification = valueAt(document, 'verification');

  if (status === 'complete' && (verification ?? undefined) === undefined) {
    warn('/verification', "Status is 'complete', but there is no verification section");
  }
  const commands = ['commands_executed', 'checks'].flatMap((key) => listAt(verification, key));
  if (isRecord(verification) && commands.length === 0) {
    warn('/verification/commands_executed', 'Verification lists no command that was executed');
  }
  listAt(document, 'files_created').forEach((file, index) => {
    const purpose = valueAt(file, 'purpose');
    if (typeof purpose === 'string' && isBlank(purpose)) {
      warn(`/files_created/${index}/purpose`, "The file's purpose is blank");
    }
  });
  if (typeof timestamp === 'string' && Date.parse(timestamp) > now + CLOCK_SKEW) {
    warn('/handoff/timestamp', 'The timestamp is in the future');
  }
  listAt(document, 'blockers').forEach((blocker, index) => {
    if (isRecord(blocker) && blocker.severity !== 'critical' && isBlank(blocker.resolution_path)) {
      warn(`/blockers/${index}/resolution_path`, 'A non-critical blocker has no resolution_path');
    }
  });
  return warnings;
}

function recordAt(root: unknown, steps: string[]): Record<string, unknown> {
  const value = valueAt(root, ...steps);
  return isRecord(value) ? value : {};
}

function isBlank(value: unknown): boolean {
  return typeof value !== 'string' || value.trim() === '';
}

function abridge(value: unknown): unknown {
  if (typeof value === 'string') return clip(value, LONGEST_ACTUAL);
  const json = JSON.stringify(value ?? null);
  return json.length > LONGEST_ACTUAL ? clip(json, LONGEST_ACTUAL) : (value ?? null);
}
