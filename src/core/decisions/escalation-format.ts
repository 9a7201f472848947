import * as z from 'zod';
import { name, taskId } from '../../engine/fields.ts';
import { DAY, isoTime } from '../../kernel/clock.ts';
import { unique } from '../../kernel/collections.ts';
import { invalid } from '../../kernel/errors.ts';
import { describeProblems, type Problem } from '../../kernel/validate.ts';
import { decisionImpact, decisionOption, LEVELS, SEVERITIES } from '../inbox/api.ts';
import { findOption } from './choices.ts';

const TYPES = ['blocker', 'decision', 'resource', 'technical', 'scope'] as const;
const zonedTime = z.iso
  .datetime({ offset: true })
  .or(z.iso.datetime({ offset: true, precision: -1 }));

/** Every field is optional here, so that one refusal can name all that is missing. */
export const escalationFields = z.object({
  summary: z.string().trim().max(1000).optional().describe('The question, in one sentence.'),
  details: z.string().optional().describe('All that is needed to decide.'),
  task_id: taskId
    .optional()
    .describe('The task that cannot go on. It is blocked until the answer.'),
  level: z.enum(LEVELS).optional().meta({
    description:
      'L1 is for an orchestrating agent, L2 for a person (the default), L3 for outsiders.',
    hint: 'L1 orchestrator, L2 person, L3 outside',
  }),
  severity: z.enum(SEVERITIES).optional().describe('Default: medium.'),
  type: z.enum(TYPES).optional().describe('Default: decision.'),
  options: z.array(decisionOption).max(20).optional().describe('With one of them recommended.'),
  deadline: z.string().trim().optional().meta({
    description: 'When the answer is needed, with a time zone. Default: in a day.',
    hint: 'ISO time',
  }),
  auto_resolution: z
    .object({
      enabled: z.boolean().optional(),
      default_option: name.optional(),
      trigger_after_hours: z
        .number()
        .min(0)
        .max(87_600)
        .optional()
        .describe('Default: at the deadline.'),
    })
    .optional()
    .describe('What happens if nobody answers. By default, it waits.'),
  impact: decisionImpact.optional().meta({ description: 'What waiting costs.', opaque: true }),
  from_agent: name.optional().describe('Who asks. Default: the worker.'),
  id: name.optional().meta({ description: 'An id such as ESC-042, used if free.', unlisted: true }),
  project: z.string().optional().meta({ description: 'Not needed.', unlisted: true }),
  timestamp: z.string().optional().meta({ description: 'Baton records its own.', unlisted: true }),
});
export type EscalationFields = z.output<typeof escalationFields>;

/** An escalation that keeps the rules. */
export interface Escalation extends Omit<EscalationFields, 'deadline' | 'auto_resolution'> {
  summary: string;
  options: NonNullable<EscalationFields['options']>;
  deadline: number;
  autoResolution: { option: string; afterHours: number | undefined } | undefined;
}

/** Refuses a question that a person could not settle in one step, and shows one that they could. */
export function checkEscalation(fields: EscalationFields, now: number): Escalation {
  const problems = findProblems(fields);
  if (problems.length > 0) {
    const example = exampleAt(now);
    const message = `${describeProblems(problems)} For example: ${JSON.stringify(example)}`;
    throw invalid('INVALID_ESCALATION', message, { field: problems[0]?.field, problems, example });
  }
  const { summary = '', options = [], deadline, auto_resolution: automatic, ...rest } = fields;
  const fallback =
    automatic?.enabled !== false && findOption(options, automatic?.default_option ?? '');
  return {
    ...rest,
    summary,
    options,
    deadline: deadline ? Date.parse(deadline) : now + DAY,
    autoResolution: fallback
      ? { option: fallback.option, afterHours: automatic?.trigger_after_hours }
      : undefined,
  };
}

export function describeDefaults(given: EscalationFields, { deadline }: Escalation) {
  const defaults = [
    !given.deadline && `The deadline is ${isoTime(deadline)}.`,
    !given.auto_resolution && 'There is no default option: it waits for an answer.',
  ];
  return defaults.filter(Boolean).join(' ') || undefined;
}

function findProblems(fields: EscalationFields): Problem[] {
  const found = {
    summary: fields.summary ? undefined : 'is required: the question, in one sentence.',
    options: problemWithOptions(fields),
    deadline: problemWithDeadline(fields),
    auto_resolution: problemWithAutoResolution(fields),
  };
  return Object.entries(found).flatMap(([field, problem]) => (problem ? { field, problem } : []));
}

function problemWithOptions({ options = [] }: EscalationFields) {
  if (options.length === 0) return 'are required: give the ways forward, with a recommendation.';
  const names = options.map(({ option }) => option.toLowerCase());
  if (unique(names).length < names.length) return 'must each have a name of their own.';
  const recommended = options.filter(({ recommendation }) => recommendation).length;
  if (recommended === 1) return undefined;
  return `exactly one must have "recommendation": true, and ${recommended || 'none'} do.`;
}

function problemWithDeadline({ deadline }: EscalationFields) {
  return !deadline || zonedTime.safeParse(deadline).success
    ? undefined
    : 'must be an ISO time with its zone.';
}

function problemWithAutoResolution({ auto_resolution: automatic, options = [] }: EscalationFields) {
  if (automatic === undefined || automatic.enabled === false) return undefined;
  if (automatic.default_option === undefined) {
    return 'must name the default_option for when nobody answers, or be {"enabled": false}.';
  }
  if (options.length === 0 || findOption(options, automatic.default_option)) return undefined;
  return `default_option "${automatic.default_option}" is not one of the options.`;
}

function exampleAt(now: number): EscalationFields {
  return {
    summary: 'Where should sessions be stored?',
    options: [
      { option: 'A', description: 'In the database', recommendation: true },
      { option: 'B', description: 'In signed cookies' },
    ],
    deadline: isoTime(now + DAY),
    auto_resolution: { enabled: true, default_option: 'A', trigger_after_hours: 24 },
  };
}
