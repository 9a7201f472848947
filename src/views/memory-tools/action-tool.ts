import * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import type { Reply } from '../../engine/feature.ts';
import { name } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { pageArguments } from '../../engine/paging.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import { clip, didYouMean } from '../../kernel/text.ts';

/** The arguments by which a call identifies its caller. */
const sessionArguments = {
  session_id: name.optional().meta({
    description: 'Your session, if this connection has several.',
    hint: 'from init',
  }),
  agent_type: name.optional().meta({ description: "Your session's agent type.", unlisted: true }),
};

export const paging = {
  limit: pageArguments.limit.unwrap().optional().describe('The most items to return.'),
  cursor: pageArguments.cursor,
};

export const textOffset = z.int().min(0).optional().describe('The next_offset of the last part.');

/** Gives an argument that the action cannot do without, or refuses the call. */
type RequireArgument<Input> = <Field extends keyof Input & string>(
  field: Field,
) => NonNullable<Input[Field]>;

type Action<Input> = (ctx: Context, input: Input, need: RequireArgument<Input>) => Promise<Reply>;

/**
 * A tool whose `action` picks what it does. Its schema is one flat object, as several clients refuse
 * a union, so each action asks for the arguments that it needs.
 */
export function defineActionTool<
  const Name extends string,
  Fields extends z.ZodRawShape,
  ActionName extends string,
>(tool: {
  name: Name;
  description: string;
  localOnly?: boolean;
  fields: Fields;
  actions: Record<ActionName, Action<z.output<z.ZodObject<Fields>>>>;
}) {
  const { fields, actions, ...about } = tool;
  const names = Object.keys(actions) as ActionName[];
  const error = ({ input }: { input?: unknown }) =>
    typeof input === 'string'
      ? `"${clip(input, 40)}" is an unknown action of ${tool.name}. It must be one of ${names.join(', ')}.${didYouMean(input, names)}`
      : `must be one of ${names.join(', ')}.`;
  const action = z.enum(names, { error }).describe('What to do.');
  return defineOperation({
    ...about,
    role: 'agent',
    tool: 'all',
    input: z.object({ action, ...sessionArguments, ...fields }),
    output: z.record(z.string(), z.unknown()),
    async handler(ctx, parsed) {
      const input = parsed as z.output<z.ZodObject<Fields>> & { action: ActionName };
      return actions[input.action](ctx, input, (field) => {
        const value = input[field];
        if (value !== undefined && value !== null) return value;
        throw invalidArgument(field, `is required for the action ${input.action}.`);
      });
    },
  });
}

/** The named arguments, for passing on to an operation that would warn of any others. */
export function pick<Input extends object, Field extends keyof Input>(
  input: Input,
  ...fields: Field[]
) {
  const given = fields.filter((field) => input[field] !== undefined);
  return Object.fromEntries(given.map((field) => [field, input[field]])) as Pick<Input, Field>;
}
