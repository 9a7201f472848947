import type { DemoOptions } from '../../demo/demo.ts';
import type { CommandSpec } from '../command.ts';

export const demo: CommandSpec = {
  name: 'demo',
  summary:
    'Watch three scripted workers finish a plan, and Baton catch a crash and a false "done".',
  examples: ['baton demo', 'baton demo --serve'],
  handlesInterrupt: true,
  configure(command) {
    command
      .option('--keep', 'Keep the scratch repository, to look around in it.')
      .option('--serve', 'Afterwards, show it on the web page with a second plan under way.');
  },
  async run(shell, command) {
    const { runDemo } = await import('../../demo/demo.ts');
    await runDemo(shell, command.opts<DemoOptions>());
  },
};
