import * as z from 'zod';

/** An invalid handoff may be sent this often before a person is asked. */
export const HANDOFF_ATTEMPTS = 3;

const warning = z.object({
  path: z.string().describe('A JSON Pointer.'),
  message: z.string(),
});

const violation = warning.extend({
  actual: z.unknown().describe('The value that was found; null where there is none.'),
  expected: z.string(),
});

export const handoffVerdict = z.object({
  valid: z.boolean(),
  errors: z.array(violation),
  warnings: z.array(warning),
});

export type HandoffWarning = z.output<typeof warning>;
export type HandoffViolation = z.output<typeof violation>;
export type HandoffVerdict = z.output<typeof handoffVerdict>;

export function describeFinding({ path, message }: HandoffWarning): string {
  return path === '' ? message : `${path}: ${message}`;
}
