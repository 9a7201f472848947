import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newRepository } from '../support/repository.ts';
import { finishes, scriptedRun } from './scripted-run.ts';

const NO_BUG = { checks: { test: '! grep -s bug work.txt' } };

test('an agent may read its input to the end, print 10 MB, or say that nothing is needed', async () => {
  const project = await scriptedRun({
    settings: NO_BUG,
    tasks: {
      reader: 'cat; touch read.txt',
      loud: 'head -c 10000000 /dev/zero | tr "\\0" x; touch loud.txt',
      idle: 'cat "$BATON_BRIEF_FILE"; echo "BATON_NO_CHANGE: it works already"',
    },
  });

  const { code, json } = await project.run('--workers', '3', '--json');

  expect([code, json.outcome]).toEqual([0, 'finished']);
  expect(project.landedFiles()).toEqual(expect.arrayContaining(['read.txt', 'loud.txt']));
  expect(await project.task('idle')).toMatchObject({
    evidence: 'verified',
    notes: 'No change needed: it works already',
  });
  const folder = join(json.output_folder, 'loud');
  const [run] = readdirSync(folder);
  expect(statSync(join(folder, run, 'attempt-1.log')).size).toBe(10_000_000);
});

test('three refusals pass the saved work to another vendor, and nine go to a person', async () => {
  const exec = 'sh "$NOTES/agent.sh"';
  const workers = { first: { exec, count: 2 }, second: { exec } };
  const project = await scriptedRun({
    settings: { ...NO_BUG, runner: { workers } },
    tasks: {
      hard: 'echo "bug $BATON_RUN.$BATON_ATTEMPT" >> work.txt',
      later: { script: 'touch later.txt', dependencies: ['hard'] },
    },
  });

  const { code, stdout } = await project.cli(['run']);

  expect(code).toBe(1);
  expect(project.launches()).toEqual(
    ['first-1', 'second', 'first-2'].flatMap((worker, run) =>
      [1, 2, 3].map((attempt) => `hard ${worker} ${run + 1}.${attempt}`),
    ),
  );
  expect(project.note('hard.1.2.md')).toContain('bug 1.1');
  expect(project.note('hard.3.2.md')).toMatch(/bug 1\.1[\s\S]*bug 2\.3[\s\S]*bug 3\.1/);
  expect(await project.task('hard')).toMatchObject({ status: 'escalated', retry_count: 3 });
  expect(stdout).toMatch(/Waiting for you\s+ESC-001/);
  expect(stdout).toMatch(/later\s+queued.*hard/);
  expect(project.landings()).toBe('');
});

test('an agent that only echoes its prompt has not done the task', async () => {
  const project = await scriptedRun({ tasks: { a: 'cat "$BATON_BRIEF_FILE"' } });

  const { code, stdout } = await project.run();

  expect(code).toBe(1);
  expect(stdout).toContain('exited with 0 but changed nothing');
  expect(await project.task('a')).toMatchObject({ status: 'escalated' });
});

test('a usage limit pauses the vendor for longer each time, and costs no attempt', async () => {
  const script = `case $(wc -l < "$NOTES/launches") in
      *1) echo "You've hit your usage limit. Try again later." ;;
      *2) exit 75 ;;
      *) touch done.txt ;;
    esac`;
  const project = await scriptedRun({
    settings: { runner: { rate_limit_pause_seconds: 0.1 } },
    tasks: { a: script },
  });

  const { stdout } = await finishes(project.run());

  expect(stdout).toMatch(/rate limited \(You've hit.*paused for 100ms[\s\S]*paused for 200ms/);
  expect(project.launches()).toEqual(Array(3).fill('a exec-1 1.1'));
  expect(await project.task('a')).toMatchObject({ status: 'complete', retry_count: 0 });
});

test('a command that does not exist costs no task an attempt', async () => {
  const project = await scriptedRun({ tasks: { a: '', b: '' } });

  const { code, stdout } = await project.cli(['run', '--exec', './no-such-agent']);

  expect(code).toBe(1);
  expect(stdout).toMatch(/could not start .*no-such-agent.*out of this run/);
  expect(await project.task('a')).toMatchObject({ status: 'queued', retry_count: 0, attempts: 0 });
});

test("trouble with Baton's own files during the checks costs the task no attempt", async () => {
  const project = await scriptedRun({
    settings: { checks: { test: 'true' } },
    tasks: { a: 'echo work > a' },
  });
  project.write({ '.git/baton/checks': 'Lies where the folder of logs belongs.' });

  const { stdout } = await project.run('--no-preflight');

  expect(stdout).toContain('a handed back at no cost: EEXIST');
  expect(project.launches()).toHaveLength(1);
  expect(await project.task('a')).toMatchObject({ status: 'queued', retry_count: 0, attempts: 0 });
});

test("a submodule's commit that only the agent has is no outage, and the agent is told", async () => {
  const commit = 'git -C part commit -q --allow-empty -m Mine; git -C part tag mine';
  const accept = [{ path: 'test/a.test.js', content: '// Passes.' }];
  const project = await scriptedRun({
    settings: { checks: { test: 'true' } },
    tasks: { a: { script: `[ $BATON_RUN.$BATON_ATTEMPT = 1.1 ] || exit 1; ${commit}`, accept } },
  });
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', newRepository().root, 'part');
  project.commit();

  const { stdout } = await project.run('--no-preflight');

  expect(stdout).not.toContain('handed back at no cost');
  expect(project.note('a.1.2.md')).toContain('The submodule part could not be checked out');
});
