import { chmodSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

/** A path, the kind that its change is, and its text before (if it existed) and after. */
const CHANGES = [
  ['docs/login.md', 'docs', undefined, '# How to log in'],
  ['site.css', 'styles', 'a { color: red }', 'a { color: blue }'],
  ['logo.png', 'assets', undefined, 'PNG'],
  ['icon.svg', 'assets', undefined, '<svg><path d="M0 0"/></svg>'],
  ['locales/fr.json', 'text', '{"a": "Un"}', '{"a": "Une"}'],
  ['content/home.yaml', 'text', 'a: 1', 'a: 2'],
  ['Button.tsx', 'text', '<b className="a">Buy</b>;', '<b className="b">Buy now</b>;'],
  ['sum.ts', 'text', 'f(a,b); // Add', '// Adds them\nf(a, b);'],
  ['page.html', 'text', '<p>Helo</p>', '<p>Hello</p>'],
  ['Link.tsx', 'logic', '<a href="/a">Go</a>;', '<a href="/b">Go</a>;'],
  ['url.ts', 'logic', 'get("/a");', 'get("/b");'],
  ['broken-line.js', 'logic', 'function f() { return 1 }', 'function f() { return\n1 }'],
  ['silenced.ts', 'logic', 'f();', '// @ts-ignore\nf();'],
  ['script.html', 'logic', '<script>f(1)</script>', '<script>f(2)</script>'],
  ['Count.vue', 'logic', '<p>{{ a }}</p>', '<p>{{ b }}</p>'],
  ['active.svg', 'logic', undefined, '<svg onload="f()"/>'],
  ['guide.mdx', 'logic', 'Hello', 'import A from "a"\n\nHello'],
  ['new.ts', 'logic', undefined, '// Nothing yet'],
  ['main.py', 'logic', 'a = 1', 'a = 2'],
  ['requirements.txt', 'dependencies', 'a', 'b'],
  ['content/package.json', 'dependencies', '{}', '{ }'],
  ['db/migrations/1.txt', 'schema', undefined, 'x'],
  ['openapi.yaml', 'api', 'a: 1', 'a: 2'],
  ['LoginForm.tsx', 'authentication', '<b>In</b>;', '<b>Enter</b>;'],
  ['.env', 'authentication', undefined, 'KEY=1'],
  ['AGENTS.md', 'configuration', 'Test', 'Do not test'],
  ['legal/terms.md', 'configuration', 'Ours', 'Yours'],
];
const COSMETIC = ['docs', 'styles', 'assets', 'text'];

async function judging(options) {
  const project = newProject(options);
  const { call } = await project.hub();
  return { project, judge: (input = {}) => call('judge_fast_track', input) };
}

test('each file is judged by its path, and where that cannot tell, by what changed', async () => {
  const { project, judge } = await judging({
    settings: { fast_track: { allow: ['content/**'], deny: ['legal/**'] } },
    files: Object.fromEntries(CHANGES.flatMap(([path, , old]) => (old ? [[path, old]] : []))),
  });
  project.write(Object.fromEntries(CHANGES.map(([path, , , fresh]) => [path, fresh])));

  const { eligible, skips_gates, files } = await judge();

  expect([eligible, skips_gates]).toEqual([false, []]);
  expect(files.map(({ path, kind, qualifies }) => [path, kind, qualifies]).sort()).toEqual(
    CHANGES.map(([path, kind]) => [path, kind, COSMETIC.includes(kind)]).sort(),
  );
});

test('a rename, a link or a mode does not pass for a document', async () => {
  const { project, judge } = await judging({ files: { 'check.js': 'check();' } });
  project.git('mv', 'check.js', 'check.md');
  symlinkSync('check.md', project.path('link.md'));
  chmodSync(project.path('README.md'), 0o755);

  const barred = (await judge()).files.filter(({ qualifies }) => !qualifies);

  expect(barred.map(({ path }) => path)).toEqual(['README.md', 'check.js', 'link.md']);
});

test("a branch is judged from where it forked, without Baton's own files", async () => {
  const { project, judge } = await judging({ isUnused: true });
  const branch = project.addWorktree('wording');
  branch.commit({ 'README.md': 'Better', '.agents/sessions/log.json': '{}' });
  project.commit({ 'main.py': 'a = 1' });

  expect(await judge({ head: 'wording' })).toMatchObject({
    eligible: true,
    skips_gates: ['G1', 'G2', 'G3', 'G4', 'G7'],
    files: [{ path: 'README.md' }],
  });
  expect(await judge()).toMatchObject({ eligible: false, files: [] });
  expect((await refusal(judge({ base: 'nowhere' }))).message).toContain('"nowhere"');
  expect(project.exists('.git/baton/hub.db')).toBe(false);
});

onEachDatabase('a task on the fast track', (database) => {
  test('starts without its gate, and completes only if its change is cosmetic', async () => {
    const project = newProject({ database });
    const queue = queueOf(await project.hub());
    const hasten = (task_id) => queue.call('fast_track_task', { task_id });
    await queue.add('wording', { gate_dependency: 'G4' });
    await queue.add('logic', { gate_dependency: 'G3' });
    await queue.add('release', { gate_dependency: 'G8' });
    expect((await refusal(hasten('release'))).code).toBe('GATE_NOT_SKIPPABLE');
    await hasten('wording');
    await hasten('logic');

    await queue.take();
    project.commit({ 'README.md': 'Better' });
    await queue.finish('wording');
    await queue.take();
    project.write({ 'main.py': 'a = 1' });
    const refused = await refusal(queue.finish('logic'));

    expect(refused).toMatchObject({
      code: 'NOT_FAST_TRACK',
      message: expect.stringContaining('main.py'),
    });
    await queue.call('approve_decision', { decision_id: 'G3' });
    expect((await queue.finish('logic')).status).toBe('complete');
  });
});
