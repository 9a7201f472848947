import { type Command, Option } from 'commander';
import type { InputOf, Operation, ResultOf } from '../../engine/operation.ts';
import { BatonError } from '../../kernel/errors.ts';
import { inputJsonSchema, type JsonSchema } from '../../kernel/json-schema.ts';
import type { Shell } from './shell.ts';

export interface CommandSpec {
  name: string;
  summary: string;
  /** Whole command lines, shown by --help and in the reference. */
  examples: string[];
  subcommands?: CommandSpec[];
  /** Declares arguments and flags. It runs only for the command that was asked for. */
  configure?(command: Command): void;
  /** For a command with subcommands, what it does when none is named. */
  run?(shell: Shell, command: Command): Promise<void>;
  /** The command runs until it is stopped, and winds down by itself when the shell is interrupted. */
  handlesInterrupt?: boolean;
}

type Field<Op extends Operation> = Extract<keyof InputOf<Op>, string>;

export interface OperationCommand<Op extends Operation, Extra> {
  name: string;
  /** Default: the operation's description. */
  summary?: string;
  examples: string[];
  subcommands?: CommandSpec[];
  operation: Op;
  /** Positional arguments, as in `{ '<id>': 'task_id' }`. */
  arguments?: Record<string, Field<Op>>;
  /** Flags, as in `{ '--after <id>': 'dependencies' }`. Their types and help come from the schema. */
  flags?: Record<string, Field<Op>>;
  /** Flags that are no field of the operation, each with its help. They reach `prepare` and `render`. */
  extraFlags?: Record<string, string>;
  /** The same, for flags that may be repeated. */
  extraLists?: Record<string, string>;
  /** Adjusts the input before it is checked. */
  prepare?(input: Record<string, unknown>, extra: Extra, shell: Shell): unknown;
  render(result: ResultOf<Op>, extra: Extra): string;
  /** Whether the result is a "no", which exits with 1. */
  isNo?(result: ResultOf<Op>): boolean;
}

/** Derives a command from an operation: all that it adds is the names of flags, and a rendering. */
export function operationCommand<Op extends Operation, Extra = Record<string, never>>(
  spec: OperationCommand<Op, Extra>,
): CommandSpec {
  const { name, operation, examples, subcommands } = spec;
  const fields = schemaFlags(operation.input, spec);
  return {
    name,
    summary: spec.summary ?? operation.description,
    examples,
    subcommands,
    configure(command) {
      fields.configure(command);
      for (const [syntax, help] of Object.entries(spec.extraFlags ?? {}))
        command.option(syntax, help);
      for (const [syntax, description] of Object.entries(spec.extraLists ?? {}))
        command.addOption(optionFor(syntax, { type: 'array', description }));
    },
    async run(shell, command) {
      const given = fields.read(command);
      const extra = command.opts() as Extra;
      const input = spec.prepare ? await spec.prepare(given, extra, shell) : given;
      const result = await shell.call(operation, input as InputOf<Op>).catch((error: unknown) => {
        throw fields.explain(error);
      });
      shell.show(result, () => spec.render(result, extra));
      if (spec.isNo?.(result)) shell.exitCode = 1;
    },
  };
}

/** Ties a command's arguments and flags to the fields of a schema. */
export function schemaFlags(
  schema: Operation['input'],
  names: { arguments?: Record<string, string>; flags?: Record<string, string> },
) {
  const positionals = Object.entries(names.arguments ?? {});
  const flags = Object.entries(names.flags ?? {});
  return {
    configure(command: Command): void {
      const fields = inputJsonSchema(schema).properties ?? {};
      for (const [syntax, field] of positionals) command.argument(syntax, helpFor(fields[field]));
      for (const [syntax, field] of flags)
        command.addOption(optionFor(syntax, fields[field] ?? {}));
    },
    /** What was typed, by field and unchecked. */
    read(command: Command): Record<string, unknown> {
      const options = command.opts();
      return Object.fromEntries(
        [
          ...positionals.map(([, field], index) => [field, command.processedArgs[index]]),
          ...flags.map(([syntax, field]) => [field, options[new Option(syntax).attributeName()]]),
        ].filter(([, value]) => value !== undefined),
      );
    },
    explain: (error: unknown) => inTermsOfFlags(error, [...positionals, ...flags]),
  };
}

function helpFor(schema: JsonSchema = {}): string {
  const choices = schema.enum ?? schema.items?.enum;
  const hasPlainDefault =
    ['string', 'number'].includes(typeof schema.default) && schema.default !== 0;
  const parts = [
    schema.description,
    choices && `One of: ${choices.join(', ')}.`,
    hasPlainDefault && `Default: ${schema.default}.`,
  ];
  return parts.filter(Boolean).join(' ');
}

function optionFor(syntax: string, schema: JsonSchema): Option {
  if (schema.type !== 'array') return new Option(syntax, helpFor(schema));
  // Ids and names may be joined by commas. Free text and globs may contain them, and are not split.
  const isSplit = /<(id|name|field|type)s?>/.test(syntax);
  const option = new Option(syntax, `${helpFor(schema)} Repeatable.`);
  return option.argParser((value, earlier: string[] = []) => [
    ...earlier,
    ...(isSplit ? value.split(',') : [value]),
  ]);
}

/** An error about `dependencies` should name `--after` to somebody who typed that. */
function inTermsOfFlags(error: unknown, names: [syntax: string, field: string][]): unknown {
  if (!(error instanceof BatonError)) return error;
  const [syntax, field] = names.find(([, name]) => error.message.startsWith(`${name}:`)) ?? [];
  if (syntax === undefined || field === undefined) return error;
  const typed = /--[\w-]+/.exec(syntax)?.[0] ?? syntax.replace(/[<>[\].]/g, '');
  error.message = typed + error.message.slice(field.length);
  return error;
}
