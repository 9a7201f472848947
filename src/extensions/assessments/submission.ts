import * as z from 'zod';
import { PRIORITIES } from '../../core/tasks/api.ts';
import { freeForm, name } from '../../engine/fields.ts';
import { isRecord } from '../../kernel/collections.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import { clip, oneLine, slugify } from '../../kernel/text.ts';
import type { AssessmentFinding, AssessorResult } from '../../store/schema/assessments.ts';
import { roleOf } from './roles.ts';

const finding = z.union([z.string(), freeForm], {
  error: 'must be text, or an object with a description.',
});
const findingList = z.array(finding).max(500).optional();

const findings = z.looseObject({
  strengths: findingList,
  weaknesses: findingList,
  recommendations: findingList,
});

const header = z
  .looseObject({ agent: name.optional(), status: z.string().optional() })
  .optional()
  .meta({ unlisted: true });

/** An assessor is named by `agent`, or in the header of a parallel or a sequential handoff. */
export const agentFields = {
  agent: name.optional().describe("The assessor's role, such as Architect or Security."),
  assessment_handoff: header,
  handoff: header,
};

const resultFields = {
  section: name.optional().describe("Default: the role's."),
  score: z.number().optional().meta({ description: 'From 1 to 10.', hint: '1 to 10' }),
  max_score: z.number().positive().optional().meta({ unlisted: true }),
  findings: findings.optional().describe('Strengths, weaknesses and recommendations.'),
  metrics: freeForm.optional().describe('What was counted.'),
  details: freeForm.optional().describe('Anything else; critical_issues is read as findings.'),
  effort: z
    .union([z.string(), z.number(), freeForm])
    .optional()
    .describe('How much work the recommendations are.'),
  risks: findingList.describe('What could go wrong in carrying them out.'),
};

export const submission = z.object({
  ...agentFields,
  ...resultFields,
  assessment: z
    .object({ ...resultFields, category: name.optional() })
    .optional()
    .meta({ unlisted: true }),
  next_agent: z.string().optional().meta({ unlisted: true }),
  next_action: z.string().optional().meta({ unlisted: true }),
});
export type Submission = z.output<typeof submission>;

export function agentIn(given: Pick<Submission, keyof typeof agentFields>): string {
  const agent = given.agent ?? given.assessment_handoff?.agent ?? given.handoff?.agent;
  if (agent !== undefined) return agent;
  throw invalidArgument('agent', 'is required; name your role, such as Architect or Security.');
}

/** One result, whichever of the formats it came in. Keys that Baton has no use for are kept. */
export function readResult(given: Submission, agent: string): AssessorResult {
  const fields = { ...given, ...given.assessment };
  const { strengths, weaknesses, recommendations, ...others } = fields.findings ?? {};
  const { critical_issues, vulnerabilities, ...details } = { ...others, ...fields.details };
  const section = fields.section ?? given.assessment?.category ?? roleOf(agent)?.section ?? agent;
  const grave = readFindings(critical_issues);
  return {
    section: slugify(section, 60).replaceAll('-', '_') || 'other',
    score: readScore(fields.score, fields.max_score),
    strengths: readFindings(strengths),
    weaknesses: readFindings(weaknesses),
    recommendations: readFindings(recommendations),
    issues: [
      ...grave.map((issue) => ({ ...issue, severity: issue.severity ?? 'critical' })),
      ...readFindings(vulnerabilities),
    ],
    risks: readFindings(fields.risks),
    effort: describeValue(fields.effort) || null,
    metrics: fields.metrics ?? {},
    // A count in place of a list is no finding, but it is still what the assessor said.
    details: { ...details, ...unlessListed({ critical_issues, vulnerabilities }) },
  };
}

/** In hundredths, rounded down so that no score gains a band. */
function readScore(score: number | undefined, outOf = 10): number {
  if (score === undefined) throw invalidArgument('score', 'is required; give 1 to 10.');
  const scaled = Number(((score * 1000) / outOf).toFixed(6));
  if (scaled >= 100 && scaled <= 1000) return Math.floor(scaled);
  throw invalidArgument('score', `must be from ${outOf / 10} to ${outOf}, not ${score}.`);
}

function unlessListed(values: Record<string, unknown>) {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => !Array.isArray(value)));
}

function readFindings(list: unknown): AssessmentFinding[] {
  return (Array.isArray(list) ? list : []).map(readFinding).filter(({ text }) => text !== '');
}

function readFinding(given: unknown): AssessmentFinding {
  if (!isRecord(given)) return { text: describeValue(given) };
  const { id, title, description, severity, priority, location, effort, mitigation, ...rest } =
    given;
  const rating = describeValue(severity ?? priority).toLowerCase();
  const known = PRIORITIES.find((level) => level === rating);
  const words = [title, description].map(describeValue).filter(Boolean).join(': ');
  const remarks = describeValue({ ...rest, severity: known ? undefined : (severity ?? priority) });
  const marks = describeValue({ id, location });
  if (!words && !remarks && marks) {
    throw invalidArgument('description', `is required in the finding with ${clip(marks, 100)}.`);
  }
  return {
    text: words && remarks ? `${words} (${remarks})` : words || remarks,
    severity: known,
    location: describeValue(location) || undefined,
    reference: describeValue(id) || undefined,
    effort: describeValue(effort) || undefined,
    mitigation: describeValue(mitigation) || undefined,
  };
}

/** Any JSON as one line for a person. */
export function describeValue(value: unknown): string {
  if (Array.isArray(value)) return value.map(describeValue).filter(Boolean).join(', ');
  if (!isRecord(value)) return oneLine(String(value ?? ''));
  const entries = Object.entries(value).map(([key, item]) => [key, describeValue(item)] as const);
  const given = entries.filter(([, text]) => text !== '');
  return given.map(([key, text]) => `${oneLine(key).replaceAll('_', ' ')}: ${text}`).join('; ');
}
