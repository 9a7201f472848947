import { expect, test } from 'vitest';
import { BRANCH, finishes, scriptedRun, WITH_SIGNALS } from './scripted-run.ts';

/** Holds every landing until the signal, and then refuses a tree with a file named `unfit`. */
const landingAfter = (signal: string) => ({
  checks: {
    test: `${WITH_SIGNALS} case $PWD in */landing-*) await ${signal}; [ ! -e unfit ] ;; esac`,
  },
});

const after = (id: string, script: string) => ({ dependencies: [id], script });

test('a chain is worked through while its first task is still being landed', async () => {
  const project = await scriptedRun({
    settings: landingAfter('last'),
    tasks: {
      a: { scope: ['list'], script: 'echo a > list' },
      b: { scope: ['list'], ...after('a', 'echo b >> list') },
      other: 'touch other',
      c: { dependencies: ['b', 'other'], script: 'test -e other && echo c >> list; signal last' },
    },
  });

  await finishes(project.run('--workers', '2'));

  expect(project.launches()).toHaveLength(4);
  expect(project.landed('list')).toBe('a\nb\nc');
  expect(project.note('c.1.1.md')).not.toContain('git merge');
  const { files } = await project.call('get_diff', { task_id: 'c' });
  expect(files.map(({ path }) => path)).toEqual(['list']);
  expect(project.git('log', '--format=%ce', BRANCH)).not.toContain('baton@localhost');
});

test("a repaired prerequisite stays repaired, and a dependent's conflict with that is a real merge", async () => {
  const project = await scriptedRun({
    settings: landingAfter('started'),
    tasks: {
      a: 'touch unfit; echo draft > text; echo draft > notes',
      b: after('a', 'echo mine > text; touch b; signal started'),
    },
    other: `
      if [ -e unfit ]; then rm unfit; echo mended | tee text > notes; exit; fi
      git status --porcelain --untracked-files=no -- ':!.agents' >> "$NOTES/status"
      [ $BATON_RUN = 1 ] && { touch half; exit 1; }
      git checkout --ours text; cp text ours; git checkout --theirs text
      git add . && git merge --continue`,
  });

  await finishes(project.run('--workers', '2'));

  expect(project.note('status')).toBe('A  b\nUU text\nA  b\nA  half\nUU text\n');
  const texts = ['text', 'ours', 'notes'].map(project.landed);
  expect(texts).toEqual(['mine', 'mended', 'mended']);
  expect(project.landedFiles()).not.toContain('unfit');
  expect(project.launches()).toHaveLength(5);
});

test('when a prerequisite is sent back before it lands, its dependent waits and keeps only its own work', async () => {
  const project = await scriptedRun({
    settings: landingAfter('revised'),
    tasks: {
      a: 'if [ -e rejected ]; then mv rejected accepted; else echo a > rejected; fi',
      b: after('a', '[ -e b ] && exec cp accepted seen; touch b; signal started; sleep 40'),
    },
  });
  const run = project.start('--workers', '2');
  await project.signalled('started');

  expect((await project.cli(['revise', 'a', 'Not so'])).code).toBe(0);
  project.signal('revised');
  await finishes(run.finished);

  expect(project.git('diff', '--name-only', 'main', BRANCH, '--', ':!.agents')).toBe(
    'accepted\nb\nseen',
  );
  expect(await project.task('b')).toMatchObject({ retry_count: 0 });
});

test('work that began on a prerequisite does not bring it back after its revert', async () => {
  const project = await scriptedRun({
    settings: landingAfter('started'),
    tasks: {
      a: 'if [ -e "$NOTES/started" ]; then touch second; else echo a > first; fi',
      b: after(
        'a',
        '[ -e b ] && exec touch done; test -e first && touch b; signal started; sleep 40',
      ),
    },
  });
  const run = project.start('--workers', '2');
  await expect.poll(async () => (await project.task('a')).landed_commit).not.toBeNull();

  expect((await project.cli(['revert', 'a'])).code).toBe(0);
  await finishes(run.finished);

  expect(project.git('diff', '--name-only', 'main', BRANCH, '--', ':!.agents')).toBe(
    'b\ndone\nsecond',
  );
});

test('prerequisites that conflict with each other are waited for', async () => {
  const project = await scriptedRun({
    settings: landingAfter('both'),
    tasks: {
      a: 'await b; echo a > text',
      b: 'signal b; echo b > text',
      c: { dependencies: ['a', 'b'], script: 'cp text seen' },
    },
    // As an agent whose sandbox keeps it from git.
    other: 'echo both > text',
  });
  const run = project.start('--workers', '2');
  await expect.poll(async () => (await project.task('a')).status).toBe('complete');
  await expect.poll(async () => (await project.task('b')).status).toBe('complete');

  project.signal('both');
  await finishes(run.finished);

  expect(project.landed('seen')).toBe('both');
});

test('a dependent is not blamed, or launched again, for prerequisites that fail together', async () => {
  const fit = '[ ! -e a ] || [ ! -e b ] || [ -e mended ]';
  const project = await scriptedRun({
    settings: {
      checks: {
        test: `${WITH_SIGNALS} case $PWD in */landing-*) await tried ;; */c-*) signal tried ;; esac; ${fit}`,
      },
    },
    tasks: { a: 'touch a', b: 'touch b', c: { dependencies: ['a', 'b'], script: 'touch c' } },
    other: 'touch mended',
  });

  const { stdout } = await finishes(project.run());

  expect(stdout).toContain('c handed back at no cost');
  expect(project.launches().filter((line) => line.startsWith('c '))).toHaveLength(1);
  expect(project.launches()).toHaveLength(4);
  expect(project.landedFiles()).toEqual(expect.arrayContaining(['a', 'b', 'c', 'mended']));
});
