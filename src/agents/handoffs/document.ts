import * as z from 'zod';
import { HANDOFF_STATUSES } from '../../store/schema/handoffs.ts';

const text = z.string().regex(/\S/);
const note = z.string().nullish();
const label = z.union([z.string(), z.number()]).nullish();
const dateTime = z.iso.datetime({ offset: true });

const header = z.looseObject({
  agent: text.describe('Who hands the work over.'),
  timestamp: dateTime.describe('When, in ISO 8601 with a time zone.'),
  status: z.enum(HANDOFF_STATUSES).describe('How far the work got.'),
  phase: text.describe('The phase of the project.'),
  project: text.describe("The project's identifier."),
  idempotency_key: note.describe('A second handoff with the same agent and key is a repeat.'),
  checksum: note,
  previous_handoff_id: note,
});

const createdFile = z.looseObject({
  path: text,
  purpose: z.string().describe('What the file is for.'),
  lines: z.int().min(0).nullish(),
  checksum: note,
});

const blocker = z.looseObject({
  id: label,
  description: note,
  severity: z.enum(['critical', 'high', 'medium', 'low']).nullish(),
  owner: note,
  resolution_path: note.describe('What would unblock the work.'),
  blocked_agents: z.array(z.string()).nullish(),
});

const verification = z.looseObject({
  commands_executed: z
    .array(
      z.looseObject({ command: text, exit_code: z.int().nullish(), timestamp: dateTime.nullish() }),
    )
    .nullish(),
  all_passed: z.boolean().nullish(),
  checks: z
    .array(z.looseObject({ name: note, passed: z.boolean().nullish(), command: note }))
    .nullish(),
});

const risk = z.looseObject({
  id: label,
  description: note,
  probability: label,
  impact: label,
  mitigation: note,
  status: z.enum(['identified', 'mitigating', 'mitigated', 'accepted', 'realized']).nullish(),
});

const question = z.looseObject({
  id: label,
  question: note,
  owner: note,
  status: note,
  answer: note,
});

/** The source of schemas/handoff.schema.json. Keys that it does not name are kept. */
export const handoffDocument = z
  .looseObject({
    handoff: header,
    next_agent: text.describe('Who takes the work on.'),
    next_action: text.describe('The first thing that they should do.'),
    files_created: z.array(createdFile).nullish(),
    blockers: z.array(blocker).nullish(),
    verification: verification.nullish().describe('What the agent ran to test its work.'),
    risks: z.array(risk).nullish(),
    open_questions: z.array(question).nullish(),
  })
  .meta({
    title: 'Handoff',
    description: 'What one agent tells the next when work changes hands.',
  });

export type HandoffDocument = z.output<typeof handoffDocument>;

/** Shown to a sender whose second attempt is also invalid. */
export const EXAMPLE_HANDOFF = {
  handoff: {
    agent: 'Backend Developer',
    timestamp: '2025-03-04T09:15:00Z',
    status: 'complete',
    phase: 'development',
    project: 'shop',
  },
  summary: 'Orders can be refunded in full or in part.',
  files_created: [{ path: 'src/refunds.ts', purpose: 'Issues and records refunds' }],
  verification: { commands_executed: [{ command: 'npm test', exit_code: 0 }] },
  next_agent: 'QA Engineer',
  next_action: 'Test partial refunds in a second currency',
} satisfies HandoffDocument;
