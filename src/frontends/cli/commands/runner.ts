import { Option } from 'commander';
import { ORDER_FLAG } from '../../../extensions/runs/api.ts';
import { runRequest } from '../../../runner/api.ts';
import { type CommandSpec, schemaFlags } from '../command.ts';
import { INTEGRATION_FLAGS } from './landing.ts';

const runFlags = schemaFlags(runRequest, {
  flags: {
    '--agent <name>': 'agents',
    '--exec <command>': 'exec',
    '--workers <count>': 'workers',
    '--model <model>': 'model',
    '--skip-permissions': 'skip_permissions',
    '--plan <plan>': 'plan_id',
    '--goal <text>': 'goal',
    '--yes': 'yes',
    ...INTEGRATION_FLAGS,
    '--timeout <seconds>': 'timeout_seconds',
    '--budget <dollars>': 'budget_usd',
    '--wait': 'wait',
    '--no-preflight': 'preflight',
    '--dry-run': 'dry_run',
  },
});

export const run: CommandSpec = {
  name: 'run',
  summary: 'Launch agents on the queue, each in its own worktree, and land what passes the checks.',
  examples: [
    'baton run --workers 3 --agent claude',
    'baton run --workers 4 --agent claude,codex --budget 20',
    `baton run --exec './agent.sh "$BATON_BRIEF_FILE"'`,
    'baton run --agent claude --goal "Add coupons" --wait',
    'baton run --agent claude --detach',
    'baton run --agent codex --dry-run',
  ],
  handlesInterrupt: true,
  configure(command) {
    runFlags.configure(command);
    command.option('--goal-file <file>', 'Read the goal from a file, or - for standard input.');
    command.option('--detach', "Run in the background, and print the run's id.");
    command.addOption(new Option(ORDER_FLAG).hideHelp());
  },
  async run(shell, command) {
    const { performOrder, performRun } = await import('./run.ts');
    if (command.opts().awaitOrder) return performOrder(shell);
    await performRun(shell, runFlags.read(command), command.opts()).catch((error: unknown) => {
      throw runFlags.explain(error);
    });
  },
};
