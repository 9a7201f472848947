import * as z from 'zod';
import { name } from '../../engine/fields.ts';
import type { Incident } from '../../store/schema/rollbacks.ts';

/** A version reaches the user's command as a value, and must not look like an option or two lines. */
export const version = name.regex(
  /^[^-\p{Control}]\P{Control}*$/u,
  'must be one line that does not start with a hyphen.',
);

export const rollbackId = name.optional().describe('Its id or number. Default: the latest.');

/** A percentage as a number, or as monitoring prints it: `0.5%`. */
export const percentage = z
  .union([z.number(), z.string()])
  .transform((given) => (typeof given === 'number' ? given : readPercentage(given)))
  .pipe(z.number({ error: 'must be a percentage, such as 0.5.' }).min(0).max(100));

function readPercentage(text: string): number {
  return Number(/^\s*(\d+(?:\.\d+)?|\.\d+)\s*(?:%\s*)?$/.exec(text)?.[1]);
}

const count = z.number().min(0);

export const incidentFields = {
  deployment_id: name.optional().describe("The deployment's id in your own system."),
  affected_components: z.array(name).max(100).optional().describe('Services that are affected.'),
  users_affected: count.optional().describe('How many users are affected.'),
};

/** The parts of a rollback's notification that a caller may supply, in their own shape. */
export const notificationFields = {
  deployment_reverted: z
    .object({
      from_version: version.optional(),
      to_version: version.optional(),
      deployment_id: name.optional(),
    })
    .optional()
    .meta({ unlisted: true }),
  impact: z
    .object({
      duration_minutes: count.optional(),
      users_affected: count.optional(),
      data_loss: z.boolean().optional(),
    })
    .optional()
    .describe('The harm done.'),
};

/** A whole notification. What only Baton can know, such as its status, is accepted and not used. */
export const notificationDocument = z
  .looseObject({
    id: name.optional(),
    trigger: z.string().trim().optional(),
    severity: z.string().optional(),
    affected_components: incidentFields.affected_components,
    ...notificationFields,
  })
  .optional()
  .meta({ description: 'The same facts, as a notification document.', opaque: true });

type Described = z.output<z.ZodObject<typeof incidentFields & typeof notificationFields>>;

/** Only the facts that were given, so that they can be laid over those already known. */
export function incidentIn(given: Described): Incident {
  const facts = {
    deployment_id: given.deployment_id ?? given.deployment_reverted?.deployment_id,
    affected_components: given.affected_components,
    ...given.impact,
    users_affected: given.users_affected ?? given.impact?.users_affected,
  };
  return Object.fromEntries(Object.entries(facts).filter(([, fact]) => fact !== undefined));
}
