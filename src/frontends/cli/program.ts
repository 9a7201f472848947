import { Command, CommanderError } from 'commander';
import { SECOND } from '../../kernel/clock.ts';
import { type BatonError, invalid, toBatonError } from '../../kernel/errors.ts';
import { VERSION } from '../../kernel/version.ts';
import type { CommandSpec } from './command.ts';
import { type CommandGroup, loadCommands } from './commands/index.ts';
import { configureOverview, readHelpRequest } from './help.ts';
import { Shell } from './shell.ts';
import { indent, paragraphs, prose, style } from './terminal.ts';

const INTERRUPTED = 130;
/** One stop may arrive twice: `timeout` and `npx` pass on a signal that the whole group gets too. */
const SAME_STOP_WITHIN = SECOND;

type Action = (spec: CommandSpec, command: Command) => Promise<void>;

/** Only commands for which `isWanted` holds get their flags, as deriving them is slow. */
export function buildProgram(
  groups: CommandGroup[],
  isWanted: (name: string) => boolean,
  action: Action,
): Command {
  const program = new Command('baton')
    .description('A hub for AI coding agents on one repository: one queue, and "done" is checked.')
    .version(VERSION)
    .option('--root <path>', 'The repository. Default: BATON_ROOT, else the current folder.')
    .option('--json', 'Print one JSON document on stdout.')
    .configureHelp({ showGlobalOptions: true })

    .helpCommand(false)
    .exitOverride();
  program.configureOutput({ outputError: () => {} });

  const add = (parent: Command, spec: CommandSpec) => {
    const command = parent.command(spec.name).description(spec.summary);
    if (!isWanted(spec.name)) return command;
    spec.configure?.(command);
    command.addHelpText('after', `\nExamples:\n${indent(spec.examples.join('\n'))}`);
    if (spec.run) command.action(() => action(spec, command));
    for (const subcommand of spec.subcommands ?? []) add(command, subcommand);
    return command;
  };
  for (const [heading, specs] of groups) {
    for (const spec of specs) add(program, spec).helpGroup(`${heading}:`);
  }
  return program;
}

/** Runs one command line, and returns its exit code: 0 for yes, 1 for no, 2 for a wrong call. */
export async function runCli(words: string[]): Promise<number> {
  const { argv, listsAll } = readHelpRequest(words);
  let exitCode = 0;
  const program = buildProgram(
    await loadCommands(commandIn(argv)),
    (name) => argv.includes(name),
    async (spec, command) => {
      exitCode = await runCommand(spec, command);
    },
  );
  configureOverview(program, listsAll);
  try {
    if (argv.length === 0) program.help();
    await program.parseAsync(argv, { from: 'user' });
    return exitCode;
  } catch (error) {
    const shell = new Shell({ json: argv.includes('--json') });
    if (!(error instanceof CommanderError)) return report(shell, toBatonError(error));
    if (error.exitCode === 0) return 0;
    if (error.code === 'commander.help') return 2;
    const message = error.message.replace(/^error: /, '');
    return report(shell, invalid('USAGE', `${message}\nAdd --help to see how to call it.`));
  }
}

/** The first word after the flags that all commands share. */
function commandIn([word, ...rest]: string[]): string | undefined {
  if (word === '--root') return commandIn(rest.slice(1));
  return word === '--json' || word?.startsWith('--root=') ? commandIn(rest) : word;
}

async function runCommand(spec: CommandSpec, command: Command): Promise<number> {
  const shell = new Shell(command.optsWithGlobals());
  let stoppedAt: number | undefined;
  const onSignal = () => {
    if (stoppedAt !== undefined) {
      // A second stop means that the user will not wait for an orderly end.
      if (performance.now() - stoppedAt > SAME_STOP_WITHIN) process.exit(INTERRUPTED);
      return;
    }
    shell.interrupt();
    stoppedAt = performance.now();
    if (!spec.handlesInterrupt) void shell.close().finally(() => process.exit(INTERRUPTED));
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal);
  try {
    await spec.run?.(shell, command);
    return shell.exitCode;
  } catch (error) {
    return report(shell, toBatonError(error));
  } finally {
    await shell.close();
  }
}

function report(shell: Shell, error: BatonError): number {
  const { output, warnings } = error.details;
  shell.warnOf(warnings);
  if (shell.wantsJson) shell.print(JSON.stringify(error, null, 2));
  shell.note(
    paragraphs(
      typeof output === 'string' && !shell.wantsJson && indent(prose(output)),
      `${style.red('error:')} ${prose(error.message)} ${style.dim(`[${error.code}]`)}`,
      process.env.BATON_DEBUG && (error.cause instanceof Error ? error.cause : error).stack,
    ),
  );
  return exitCodeFor(error);
}

function exitCodeFor(error: BatonError): number {
  return error.kind === 'invalid' ? 2 : 1;
}
