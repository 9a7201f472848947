import { Command } from 'commander';
import type { CommandSpec } from '../../src/frontends/cli/command.ts';
import { loadCommands } from '../../src/frontends/cli/commands/index.ts';
import { paragraphs } from '../../src/frontends/cli/terminal.ts';
import { fenced, inlineCode, markdownTable } from '../../src/kernel/markdown.ts';

const INTRODUCTION = `# Commands

\`baton --help\` lists the everyday commands, and \`baton help all\` lists them all.

Every command takes \`--help\`, \`--root PATH\` (default: \`BATON_ROOT\`, else the current folder) and
\`--json\`, which prints one document on stdout and all else on stderr. Exit 0 is success, 1 is "no"
(refused, invalid, over budget, work left undone), and 2 is a wrong call.`;

const groups = await loadCommands();

function describe(spec: CommandSpec, parent: string): string[] {
  const name = `${parent} ${spec.name}`;
  const command = new Command(spec.name);
  spec.configure?.(command);
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments.map((given) => [
      inlineCode(given.required ? `<${given.name()}>` : `[${given.name()}]`),
      help.argumentDescription(given),
    ]),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map((option) => [inlineCode(option.flags), help.optionDescription(option)]),
  ];
  const own = paragraphs(
    `### ${name}`,
    spec.summary,
    rows.length > 0 && markdownTable(['Argument', 'Meaning'], rows),
    fenced(spec.examples.join('\n'), 'sh'),
  );
  return [own, ...(spec.subcommands ?? []).flatMap((subcommand) => describe(subcommand, name))];
}

export function commandsPage(): string {
  const contents = groups.map(([group, specs]) => [
    group,
    specs.map(({ name }) => `[${name}](#baton-${name})`).join(', '),
  ]);
  return paragraphs(
    INTRODUCTION,
    markdownTable(['Group', 'Commands'], contents),
    ...groups.flatMap(([group, specs]) => [
      `## ${group}`,
      ...specs.flatMap((spec) => describe(spec, 'baton')),
    ]),
  );
}
