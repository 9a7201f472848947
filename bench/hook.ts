import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { againstNode, type Benchmark, race } from './benchmark.ts';
import { BATON, PLAIN_ENV, scratchRepository } from './scratch.ts';

const ROUNDS = 41;
const MOST_FOR_A_TOOL = 2;

export const hook: Benchmark = {
  name: 'hook',
  async run() {
    const cwd = scratchRepository();
    const env = { ...PLAIN_ENV, CLAUDE_PROJECT_DIR: cwd };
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
      againstNode("Hook after an agent's tool", tools.after, tools.bare, MOST_FOR_A_TOOL),
      againstNode("Hook before one of Baton's tools", tools.before, tools.bare, MOST_FOR_A_TOOL),
      againstNode('Hook at the start of a conversation', rare.start, rare.bare),
      againstNode('Hook at the end of a turn', rare.stop, rare.bare),
    ];
  },
};
