import * as z from 'zod';
import { name } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { MINUTE } from '../../../kernel/clock.ts';
import { refused } from '../../../kernel/errors.ts';
import { fromJson } from '../../../store/json.ts';
import { writeOpeningDocument } from '../documents/files.ts';
import { type Assessment, describeMissing, findAssessment } from '../records.ts';
import { findByAgent, type WeightedAssessor, weightedAssessors } from '../roles.ts';
import { agentsFor, SIZINGS } from '../sizing.ts';
import { DEFAULT_TIME_LIMIT, openAssessment, survey } from '../starting.ts';
import { assessorView, completionView, factsView, viewAssessor, viewCompletion } from '../views.ts';

const weight = z.number().min(0.01).max(100);

export const startParallelAssessment = defineOperation({
  name: 'start_parallel_assessment',
  description: 'Measure the repository and start an assessment by several roles at once.',
  role: 'agent',
  tool: 'all',
  input: z.object({
    agents: z
      .array(z.union([name, z.object({ agent: name, weight: weight.optional() })]))
      .min(1)
      .max(30)
      .optional()
      .meta({
        description: "The assessors' roles. Default: those that suit the repository's size.",
        hint: 'Architect, Security, QA, DevOps, Frontend, Backend, Data/ML',
      }),
    weights: z.record(name, weight).optional().describe('By role; a role of your own needs one.'),
    timeout_minutes: z
      .number()
      .positive()
      .max(100_000)
      .default(DEFAULT_TIME_LIMIT / MINUTE)
      .describe('How long each assessor may work.'),
    queue_tasks: z.boolean().optional().describe('Queue a task for each assessor.'),
    plan_id: name
      .optional()
      .meta({ description: 'The plan whose phase and tasks follow from it.', unlisted: true }),
    restart: z.boolean().optional().describe('Replace an assessment that is under way.'),
  }),
  output: completionView.extend({
    is_new: z.boolean().describe('False if the same assessment was already under way.'),
    assessors: z.array(assessorView),
    facts: factsView,
    usual_duration: z.string().describe('For a repository of this size.'),
  }),
  async handler(ctx, input) {
    const weights = { ...input.weights };
    const agents = input.agents?.map((entry) => {
      if (typeof entry === 'string') return entry;
      if (entry.weight !== undefined) weights[entry.agent] = entry.weight;
      return entry.agent;
    });
    const facts = await survey(ctx);
    const seats = weightedAssessors(agents ?? agentsFor(facts), weights);
    const { assessment, is_new } = await ctx.write(async (tx) => {
      const latest = await findAssessment(tx);
      if (latest?.status === 'in_progress' && !input.restart) {
        if (agents) assertSameAssessors(latest, seats);
        return { assessment: latest, is_new: false };
      }
      const opened = await openAssessment(tx, {
        seats,
        facts,
        timeLimit: Math.ceil(input.timeout_minutes * MINUTE),
        planId: input.plan_id,
        queuesTasks: input.queue_tasks ?? false,
      });
      return { assessment: opened, is_new: true };
    });
    if (is_new)
      await ctx.attempt('Starting ASSESSMENT.md', () => writeOpeningDocument(ctx, assessment));
    const measured = fromJson(assessment.facts);
    return {
      ...viewCompletion(assessment),
      is_new,
      assessors: assessment.assessors.map(viewAssessor),
      facts: measured,
      usual_duration: SIZINGS[measured.size].duration,
    };
  },
});

function assertSameAssessors(running: Assessment, seats: readonly WeightedAssessor[]): void {
  const { id, assessors } = running;
  const isSeated = ({ agent, weight }: WeightedAssessor) =>
    findByAgent(assessors, agent)?.weight === weight;
  if (seats.length === assessors.length && seats.every(isSeated)) return;
  throw refused(
    'ASSESSMENT_RUNNING',
    `${id} is under way with other assessors, and lacks ${describeMissing(running)}. ` +
      'Let it finish, or replace it with restart.',
    { assessment_id: id },
  );
}
