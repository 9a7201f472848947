import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { BATON } from '../support/processes.ts';
import { scriptedRun } from './scripted-run.ts';

/** util-linux's `script` gives a command a real terminal. */
const HAS_SCRIPT = spawnSync('script', ['--version']).status === 0;
const ERASE_BELOW = '\x1b[J';

test.skipIf(!HAS_SCRIPT)('a terminal shows who does what, until Ctrl-C is typed', async () => {
  const project = await scriptedRun({
    tasks: { a: `printf '\\033]0;title\\007Thinking hard\\n'; exec sleep 600` },
  });
  const command = `stty cols 100 rows 24; exec "$NODE" "$BATON" run --workers 2 --exec "$AGENT"`;
  const words = { NODE: process.execPath, BATON, AGENT: project.agent, NOTES: project.notes };
  const terminal = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], {
    cwd: project.root,
    env: { ...process.env, ...words, TERM: 'xterm', SHELL: '/bin/sh' },
  });
  onTestFinished(() => void terminal.kill());
  let output = '';
  terminal.stdout.setEncoding('utf8').on('data', (chunk) => {
    output += chunk;
  });
  const lastDrawn = () => stripVTControlCharacters(output.split(ERASE_BELOW).at(-1));

  await expect.poll(lastDrawn).toMatch(/exec-1 +a +Do a +1\/3 +\d+s +Thinking hard\s+exec-2 +idle/);
  terminal.stdin.write('\x03');

  expect(await once(terminal, 'close')).toEqual([130, null]);
  expect(lastDrawn()).toMatch(/^\s*Interrupted after/);
  expect(output).not.toContain('\x1b]0;');
});
