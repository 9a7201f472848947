import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { type Benchmark, type Figure, race } from './benchmark.ts';
import { BATON, scratchRepository } from './scratch.ts';

const ROUNDS = 41;
const MOST_FOR_A_TOOL = 2;

export const hook: Benchmark = {
  name: 'hook',
  async run() {
    const cwd = scratchRepository();
    // Extra certificates would slow every start of Node alike, and flatter the ratio.
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, CLAUDE_PROJECT_DIR: cwd };
    const node = (args: string[], input = '') => {
      const { status, stdout, stderr } = spawnSync(process.execPath, args, {
        cwd,
        env,
        input,
        encoding: 'utf8',
      });
      if (status !== 0 || stderr) throw new Error(`node ${args.join(' ')} failed: ${stderr}`);
      return stdout;
    };
    const send = (hook_event_name: string, fields = {}) => {
      const payload = { hook_event_name, session_id: 'bench', cwd, tool_use_id: randomUUID() };
      return node([BATON, 'hook', 'claude'], JSON.stringify({ ...payload, ...fields }));
    };
    const edit = { file_path: join(cwd, 'README.md'), content: 'A line of code.\n'.repeat(2000) };

    send('SessionStart');
    const tools = await race(ROUNDS, {
      bare: () => node(['-e', '0']),
      after: () => send('PostToolUse', { tool_name: 'Write', tool_input: edit }),
      before: () => send('PreToolUse', { tool_name: 'mcp__baton__get_task', tool_input: {} }),
    });
    const rare = await race(7, {
      bare: () => node(['-e', '0']),
      start: () => send('SessionStart'),
      stop: () => send('Stop'),
    });

    const { sessions } = JSON.parse(node([BATON, '--json', 'session', 'list']));
    const counted = sessions[0]?.handoff_stats.files_modified;
    if (counted !== ROUNDS) throw new Error(`${ROUNDS} edits were sent, and ${counted} counted.`);
    return [
      figure("Hook after an agent's tool", tools.after, tools.bare, MOST_FOR_A_TOOL),
      figure("Hook before one of Baton's tools", tools.before, tools.bare, MOST_FOR_A_TOOL),
      figure('Hook at the start of a conversation', rare.start, rare.bare),
      figure('Hook at the end of a turn', rare.stop, rare.bare),
    ];
  },
};

function figure(measure: string, time: number, bare: number, most?: number): Figure {
  const result = `${(time / bare).toFixed(2)}× \`node -e 0\` (${time.toFixed(0)} ms)`;
  if (most === undefined) return { measure, result, goal: '' };
  return { measure, result, goal: `at most ${most}×`, isMet: time / bare <= most };
}
