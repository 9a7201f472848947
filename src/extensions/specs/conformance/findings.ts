import * as z from 'zod';
import { unique } from '../../../kernel/collections.ts';
import { specType } from '../views.ts';

const finding = z.object({ file: z.string(), line: z.number().optional(), message: z.string() });
export type ConformanceFinding = z.output<typeof finding>;

const result = z.enum(['valid', 'invalid', 'unknown']);
export type Result = z.output<typeof result>;

const item = z.object({
  path: z.string().describe('A part of the spec.'),
  result,
  file: z.string().optional(),
  line: z.number().optional(),
});

const findings = {
  errors: z.array(finding),
  warnings: z.array(finding),
  undecided: z
    .array(finding)
    .describe('What could not be established, and so keeps it from being valid.'),
  checked: z
    .array(item)
    .describe('Each part of the spec that was looked for, and where it is in the code.'),
  not_checked: z.array(z.string()).describe('What the result says nothing about.'),
};

export const conformanceView = z.object({
  result,
  name: z.string(),
  spec_type: specType,
  spec_path: z.string(),
  ...findings,
});

export const coverageView = z.object({
  result,
  name: z.string(),
  spec_type: specType,
  covered: z.number().describe('How many of its operations, models or schemas the code has.'),
  total: z.number(),
  ...findings,
});

export type Findings = Pick<z.output<typeof conformanceView>, keyof typeof findings>;

export function noFindings(...not_checked: string[]): Findings {
  return { errors: [], warnings: [], undecided: [], checked: [], not_checked };
}

/** The result is valid only if something was checked, and nothing is wrong or uncertain. */
export function conclude(found: Findings): Findings & { result: Result } {
  const isProven =
    found.undecided.length === 0 && found.checked.some((part) => part.result === 'valid');
  const sound = isProven ? 'valid' : 'unknown';
  return {
    result: found.errors.length > 0 ? 'invalid' : sound,
    errors: withoutRepeats(found.errors),
    warnings: withoutRepeats(found.warnings),
    undecided: withoutRepeats(found.undecided),
    checked: found.checked,
    not_checked: unique(found.not_checked),
  };
}

/**
 * Removes repeated findings. A function is traced once for each call to it, and gives the same
 * findings each time.
 */
function withoutRepeats(list: ConformanceFinding[]): ConformanceFinding[] {
  return [
    ...new Map(
      list.map(({ file, line, message }) => [
        `${file}:${line} ${message}`,
        { file, line, message },
      ]),
    ).values(),
  ];
}
