import * as z from 'zod';

const text = z.string().trim().min(1);

const gate = z.object({
  title: text.optional().describe('What the gate stands for.'),
  checks: z
    .array(text)
    .optional()
    .describe('Checks that must pass first. Default: all are run and shown, and none must pass.'),
});

export const decisionsSettings = {
  gates: z
    .record(z.string(), gate)
    .default({})
    .describe('Gates of your own, and the proof that any gate requires, by name.'),
  escalations: z
    .object({
      rise_after_minutes: z
        .number()
        .positive()
        .max(525_600)
        .default(60)
        .describe('How long an L1 waits for an agent before it goes to a person.'),
    })
    .prefault({})
    .describe('How escalations move between levels.'),
  notifications: z
    .object({
      command: text
        .optional()
        .describe('A shell command. It gets BATON_TITLE and BATON_BODY, and JSON as its input.'),
      webhook: z
        .url({ protocol: /^https?$/, error: 'must be an http or https URL.' })
        .optional()
        .describe('A URL to which Slack-compatible JSON is posted.'),
      webhook_env: text
        .regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable.')
        .optional()
        .describe('The environment variable that holds the URL, to keep a secret out of git.'),
      timeout_seconds: z.number().positive().max(300).default(10).describe('For each attempt.'),
    })
    .prefault({})
    .describe('How a person hears that something waits for them.'),
};
