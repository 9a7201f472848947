import { cpSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { onEachDatabase, refusal } from '../support/project.ts';
import { drain } from '../support/queue.ts';
import { findingsOf, newBacklog, outline, samplePath, sampleText } from './backlogs.ts';

const ORDER = 'Take an order – “to go”';

const EXPECTED = {
  'plan.yaml': {
    format: 'plan',
    tasks: [
      'menu complete',
      'order queued high after:menu',
      'total queued parent:order',
      'loyalty deferred after:order',
    ],
    text: 'Prices are in €.\n\n## Acceptance criteria\n\n- An empty order is refused',
    labels: ['web', 'till'],
    findings: [],
  },
  'beads.jsonl': {
    format: 'beads',
    tasks: [
      'c-1 complete critical',
      'c-2 queued high after:c-1',
      'c-3 queued low parent:c-2',
      'c-4 deferred after:c-2',
    ],
    text: expect.stringMatching(/€\.[\s\S]*integers[\s\S]*empty order[\s\S]*agent: Ask about tips/),
    labels: ['web'],
    findings: ['IDLE_LINK c-3', 'NOT_WORK c-5', 'NOT_WORK c-6', 'NOT_WORK c-7'],
  },
  backlog: {
    format: 'backlog',
    tasks: [
      'CAFE-2.1 queued parent:CAFE-2',
      'CAFE-2 queued high after:CAFE-1',
      'CAFE-1 complete',
      'DRAFT-1 deferred',
      'CAFE-3 cancelled',
    ],
    text: 'Prices are in €.\n\n## Acceptance Criteria\n\n- [ ] #1 An empty order is refused',
    labels: ['web'],
    findings: [
      'COMMAND config.yml',
      'COMMAND CAFE-2',
      'REPAIRED completed/cafe-1.md',
      'CHANGED_STATUS CAFE-2.1',
    ],
  },
  'checklist.md': {
    format: 'checklist',
    tasks: [
      'menu complete',
      'take-an-order-to-go queued high after:menu',
      'take-an-order-to-go/add-up-the-total queued parent:take-an-order-to-go',
      'offer-a-loyalty-card-some-day deferred',
      'sell-hats cancelled',
    ],
    text: 'Prices are in €.',
    labels: ['web', 'till'],
    findings: [],
  },
  'github.json': {
    format: 'github',
    tasks: ['1 complete', '2 queued high after:1', '3 queued after:1 parent:2', '4 cancelled'],
    text: 'Prices are in €.\nBlocked by #1',
    labels: ['web', 'priority: high'],
    findings: ['INFERRED_LINK #2'],
  },
  'table.csv': {
    format: 'csv',
    tasks: [
      'C-1 complete',
      'C-2 queued high after:C-1',
      'C-3 queued low parent:C-2',
      'C-4 deferred after:C-1,C-2',
    ],
    text: 'Prices are in €, with tax.',
    labels: ['web', 'till'],
    findings: [],
  },
};

onEachDatabase('importing', (database) => {
  test.each(Object.entries(EXPECTED))('%s keeps all that it says', async (name, expected) => {
    const backlog = await newBacklog({ database });
    // The name says nothing, so the content has to.
    cpSync(samplePath(name), backlog.project.path('input'), { recursive: true });
    const report = await backlog.call('import_plan', { path: 'input' });
    expect(report).toMatchObject({ format: expected.format, applied: true, lost: 0 });
    expect(findingsOf(report)).toEqual(expected.findings);

    const tasks = await backlog.tasks();
    expect(tasks.map(outline)).toEqual(expected.tasks);
    const { text: description, labels } = expected;
    expect(tasks.find(({ title }) => title === ORDER)).toMatchObject({ description, labels });
    expect(tasks.find(({ status }) => status === 'complete').evidence).toBe('none');
    const again = await backlog.call('import_plan', { path: 'input' });
    expect(again).toMatchObject({ created: 0, updated: 0, unchanged: tasks.length });
  });

  test('Task Master gives a plan for each tag, and offers only what it would offer', async () => {
    const backlog = await newBacklog({ database });
    const report = await backlog.load('tasks.json', sampleText('taskmaster.json'));
    expect(report.plans).toMatchObject([
      { title: 'master', tasks: 6 },
      { title: 'kiosk', tasks: 1 },
    ]);
    expect((await backlog.tasks({ plan_id: 'master' })).map(outline)).toEqual([
      '1 complete',
      '1.1 deferred parent:1',
      '2 queued high after:1',
      '2.1 queued high parent:2',
      '2.2 queued high after:2.1 parent:2',
      '3 deferred after:2.2',
    ]);
    const worked = await Promise.all((await drain(backlog)).map(backlog.get));
    expect(worked.map((task) => task.external_id)).toEqual(['2.1', '2.2', '2']);
    expect(worked[2].description).toMatch(/€[\s\S]*integers[\s\S]*rm -rf build/);
  });
});

test('Task Master: one tag can be named, and a file without tags is the tag master', async () => {
  const backlog = await newBacklog();
  const tagged = JSON.parse(sampleText('taskmaster.json'));
  const mistyped = await refusal(backlog.load('tasks.json', tagged, { tag: 'kiosc' }));
  expect(mistyped.message).toContain('Did you mean "kiosk"?');
  expect(await backlog.load('tasks.json', tagged, { tag: 'kiosk' })).toMatchObject({ tasks: 1 });

  const older = await backlog.load('tasks.json', { tasks: tagged.master.tasks });
  expect(older).toMatchObject({ format: 'taskmaster', created: 6, plans: [{ title: 'master' }] });
  expect(await backlog.load('tasks.json', tagged)).toMatchObject({ created: 0, unchanged: 7 });
});

test('Spec Kit: phases follow each other, while stories and [P] tasks run side by side', async () => {
  const backlog = await newBacklog();
  const report = await backlog.load('tasks.md', sampleText('speckit.md'));
  expect(report).toMatchObject({ format: 'speckit', lost: 0, guessed: 8, skipped: 1 });
  const tasks = await backlog.tasks();
  expect(tasks.map(outline)).toEqual([
    'T001 complete',
    'T002 queued after:T001',
    'T003 queued after:T001',
    'T004 queued high after:T002,T003',
    'T005 queued after:T001,T002,T003',
    'T006 queued after:T004,T005',
  ]);
  expect(tasks[3].story_refs).toEqual(['US1']);
});

test('beads: a memory is kept, and a link with no equivalent is a loss', async () => {
  const backlog = await newBacklog();
  const records = [
    { _type: 'memory', key: 'rounding', value: 'Round half up.' },
    { id: 'a', title: 'Deploy', issue_type: 'task' },
    { id: 'b', title: 'Undo', dependencies: [{ depends_on_id: 'a', type: 'conditional-blocks' }] },
  ];
  const text = records.map((record) => JSON.stringify(record)).join('\n');
  const report = await backlog.load('.beads/issues.jsonl', text);
  expect(report).toMatchObject({ tasks: 2, memories: 1, dependencies: 0, lost: 1 });
  expect(findingsOf(report)).toEqual(['UNSUPPORTED_LINK b']);
  expect(report.warnings).toEqual([expect.stringContaining('bd export')]);
  expect(backlog.project.git('grep', '--untracked', '-l', 'Round half up')).toMatch(/rounding\.md/);
  expect(await backlog.call('import_plan', { path: '.' })).toMatchObject({ memories: 0 });
});

test('GitHub: exactly 30 issues bring a warning that gh may have cut the list', async () => {
  const backlog = await newBacklog();
  const issues = Array.from({ length: 30 }, (_, number) => ({ number, title: `Bug ${number}` }));
  const { warnings } = await backlog.load('issues.json', issues);
  expect(warnings).toEqual([expect.stringContaining('--limit')]);
});

test('Backlog.md: a link that leads out of the folder is not followed', async () => {
  const backlog = await newBacklog();
  const { project } = backlog;
  project.write({
    'private.md': '---\nid: X-9\ntitle: Private\nstatus: To Do\n---\n',
    'backlog/tasks/x-1.md': '---\nid: X-1\ntitle: Public\nstatus: To Do\n---\n',
  });
  symlinkSync(project.path('private.md'), project.path('backlog/tasks/x-9.md'));
  const report = await backlog.call('import_plan', { path: 'backlog' });
  expect(findingsOf(report)).toEqual(['BROKEN_RECORD tasks/x-9.md']);
  expect(await backlog.exported()).not.toContain('Private');
});

test('nothing that a file gives as a command is run, even when its task is completed', async () => {
  const backlog = await newBacklog({ settings: { checks: { test: 'true' } } });
  await backlog.call('import_plan', { path: samplePath('backlog') });
  const plan = { title: 'Own', tasks: [{ id: 'a', title: '$(touch ran)', checks: ['touch ran'] }] };
  expect(findingsOf(await backlog.load('plan.json', plan))).toEqual(['BROKEN_FIELD a']);
  expect(await drain(backlog)).toHaveLength(3);
  expect((await backlog.get('a')).evidence).toBe('verified');
  expect(backlog.project.git('status', '--short')).toBe('?? plan.json');
  expect(await backlog.exported()).not.toContain('ran-from');
});

test("tasks in a backlog's subfolders are imported, and criteria alone give a title", async () => {
  const { project, call, load, tasks } = await newBacklog();
  const file = (id, title) => `---\nid: ${id}\ntitle: ${title}\nstatus: To Do\n---\n`;
  project.write({
    'backlog/tasks/task-1.md': file('task-1', 'On top'),
    'backlog/tasks/epics/task-2.md': file('task-2', 'Further down'),
  });
  await call('import_plan', { path: 'backlog' });
  await load('plan.json', {
    tasks: [{ id: 'x', acceptance_criteria: ['Totals are whole cents'] }],
  });

  const titles = (await tasks()).map(({ title }) => title);
  expect(titles.sort()).toEqual(['Further down', 'On top', 'Totals are whole cents']);
});
