import type { Command } from 'commander';

/** The commands of a normal day, in the order in which a person meets them. */
const EVERYDAY = [
  'init',
  'add',
  'run',
  'status',
  'show',
  'watch',
  'tell',
  'inbox',
  'review',
  'approve',
  'pr',
  'serve',
];

const FIRST_STEPS = 'Start with `baton demo`, or with `baton init` in your repository.';
const THE_REST = '`baton help all` lists every command, and `baton help COMMAND` explains one.';

/** What the words of a `baton help …` line ask for, as an ordinary line that ends in `--help`. */
export function readHelpRequest(argv: string[]): { argv: string[]; listsAll: boolean } {
  const [first, ...topic] = argv;
  if (first !== 'help') return { argv, listsAll: false };
  const listsAll = topic[0] === 'all';
  return { argv: [...(listsAll ? [] : topic), '--help'], listsAll };
}

/** Has the program's own help list the everyday commands, or else all of them under their headings. */
export function configureOverview(program: Command, listsAll: boolean): void {
  program.addHelpText('after', ['', FIRST_STEPS, ...(listsAll ? [] : [THE_REST])].join('\n'));
  if (listsAll) return;
  const everyday = EVERYDAY.flatMap((name) =>
    program.commands.filter((one) => one.name() === name),
  );
  for (const command of everyday) command.helpGroup('Everyday commands:');
  // Only once help is being printed: suggestions for a mistyped name come from the same list.
  program.on('beforeHelp', () =>
    program.configureHelp({ ...program.configureHelp(), visibleCommands: () => everyday }),
  );
}
