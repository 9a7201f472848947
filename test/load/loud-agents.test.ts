import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { finishes, scriptedRun } from '../runner/scripted-run.ts';
import { transcriptsOf } from '../runner/transcripts.ts';

test('an agent that prints 500 MB finishes in a small heap, and leaves under 30 MB on disk', async () => {
  const script = `echo first words; sleep 1
    yes 'a line of build output, with token=abcdef123456 in it' | head -c 400000000
    head -c 100000000 /dev/zero | tr '\\0' x; echo; echo last words; touch a.txt`;
  const project = await scriptedRun({ tasks: { a: script } });
  const env = { NODE_OPTIONS: '--max-old-space-size=128' };

  await finishes(project.cli(['run', '--exec', project.agent], { env }));

  const [{ entries }] = await transcriptsOf(project.call, 'a');
  expect(entries[1].text).toBe('first words\n');
  expect(entries.at(-1).text).toMatch(/last words\n$/);
  const kilobytes = execFileSync('du', ['-sk', project.path('.git/baton')], { encoding: 'utf8' });
  expect(Number.parseInt(kilobytes, 10)).toBeLessThan(30 * 1024);
});
