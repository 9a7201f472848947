import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { drain } from '../support/queue.ts';
import { findingsOf, manyTasks, newBacklog, outline, samplePath, sampleText } from './backlogs.ts';

const bead = (id, fields = {}, ...needs) =>
  JSON.stringify({
    id,
    title: `Do ${id}`,
    issue_type: 'task',
    dependencies: needs.map((depends_on_id) => ({ depends_on_id, type: 'blocks' })),
    ...fields,
  });

const FLAWED = [
  bead('forward', {}, 'later'),
  bead('dangling', {}, 'nowhere'),
  bead('odd', { status: 'marinating' }),
  '{"id": "cut", "title": "Cut sh',
  bead('later'),
  bead('later', { title: 'Another with that id' }),
  bead('hen', {}, 'egg'),
  bead('egg', {}, 'hen'),
].join('\n');

onEachDatabase('an import with flaws', (database) => {
  test('names each one, keeps the rest, and makes no duplicates when it is run again', async () => {
    const backlog = await newBacklog({ database });
    const report = await backlog.load('issues.jsonl', FLAWED);
    expect(report).toMatchObject({ created: 7, dependencies: 2, lost: 3, guessed: 2 });
    expect(findingsOf(report)).toEqual([
      'BROKEN_RECORD line 4',
      'DUPLICATE_ID later',
      'UNKNOWN_STATUS odd',
      'DANGLING_LINK dangling',
      expect.stringMatching(/^CYCLE (hen|egg)$/),
    ]);
    const tasks = await backlog.tasks();
    expect(tasks.map(outline)).toEqual(
      expect.arrayContaining(['forward queued after:later', 'odd blocked', 'later~2 queued']),
    );

    const again = await backlog.load('issues.jsonl', FLAWED);
    expect(again).toMatchObject({ created: 0, updated: 0, lost: 3 });
    expect(await backlog.tasks()).toEqual(tasks);
    expect(await drain(backlog)).toHaveLength(6);
    await backlog.load('issues.jsonl', FLAWED, { statuses: { Marinating: 'queued' } });
    expect(await drain(backlog)).toHaveLength(1);
  });

  test.each([{ dry_run: true }, { strict: true }])('changes nothing with %o', async (flags) => {
    const backlog = await newBacklog({ database });
    const memory = '{"_type": "memory", "key": "tip", "value": "Be kind."}';
    const report = await backlog.load('issues.jsonl', `${FLAWED}\n${memory}`, flags);
    expect(report).toMatchObject({ applied: false, created: 7, lost: 3 });
    expect(backlog.project.git('status', '--short')).toBe('?? issues.jsonl');
    expect((await backlog.call('create_backup', {})).rows).toBe(0);
  });

  test('leaves nothing behind when it is interrupted', async () => {
    const backlog = await newBacklog({ database });
    const stop = new AbortController();
    const options = { signal: stop.signal, onProgress: () => stop.abort() };
    const error = await refusal(backlog.load('plan.json', manyTasks(1200), {}, options));
    expect(error.code).toBe('INTERRUPTED');
    expect((await backlog.call('create_backup', {})).rows).toBe(0);
  });

  test('stores text that neither database takes as it is', async () => {
    const backlog = await newBacklog({ database });
    const odd = 'a\0b\ud800';
    const task = { id: odd, title: odd, labels: [odd], scope: [odd], context: { [odd]: odd } };
    await backlog.load('plan.json', { title: odd, tasks: [task] });
    expect(await backlog.tasks()).toMatchObject([{ title: 'a\ufffdb\ufffd' }]);
  });
});

test('a bad field costs that field, and a mistyped one gets the nearest right name', async () => {
  const backlog = await newBacklog();
  const plan = 'tasks:\n  - {id: a, title: A, afer: [b]}\n  - {id: b, title: B, labels: {x: 1}}\n';
  const report = await backlog.load('plan.yaml', plan);
  expect(report).toMatchObject({ created: 2, lost: 2 });
  expect(report.findings[0].message).toContain('Did you mean "after"?');
});

test('a row with an unclosed quote does not swallow the rows after it', async () => {
  const backlog = await newBacklog();
  const table = 'id,title\n1,"Never closed\n2,A 5" disk\n3,"Fine, thanks"\n4,Too,many\n';
  const report = await backlog.load('tasks.csv', table);
  const titles = (await backlog.tasks()).map(({ title }) => title);
  expect(titles).toEqual(['A 5" disk', 'Fine, thanks']);
  expect(findingsOf(report)).toEqual(['BROKEN_RECORD row 2', 'BROKEN_RECORD row 5']);
});

test('the command exits with 1 for a loss, and with 0 for records that are not work', async () => {
  const project = newProject();
  const lossy = await project.cli(['import', '-'], { input: FLAWED });
  expect(lossy.code).toBe(1);
  expect(lossy.stdout).toContain('dangling waits for nowhere, which is not among the tasks.');
  expect(lossy.stdout).toMatch(/Imported 7 tasks from standard input[\s\S]*3 lost, 2 guessed/);

  const input = Buffer.from(`\ufeff${sampleText('beads.jsonl')}`, 'utf16le');
  const whole = await project.cli(['import', '-', '--strict', '--json'], { input });
  expect(whole).toMatchObject({ code: 0, json: { created: 4, lost: 0, skipped: 4 } });
});

test('a dry run shows every inferred link', async () => {
  const { stdout } = await newProject().cli(['import', samplePath('speckit.md'), '--dry-run']);
  expect(stdout.match(/T\d+ waits for T\d+/g)).toHaveLength(8);
  expect(stdout).toContain('Nothing was changed.');
});
