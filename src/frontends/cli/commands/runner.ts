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
    'baton run --agent codex --dry-run',
  ],
  handlesInterrupt: true,
  configure(command) {
    runFlags.configure(command);
    command.option('--goal-file <file>', 'Read the goal from a file, or - for standard input.');
  },
  async run(shell, command) {
    const { performRun } = await import('./run.ts');
    await performRun(shell, runFlags.read(command), command.opts().goalFile).catch(
      (error: unknown) => {
        throw runFlags.explain(error);
      },
    );
  },
};
