import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { handoffOf, UNRULY } from '../handoffs/sample.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { cloneOf, DASHBOARD, filesIn, setUp, workASession } from './checkouts.ts';

const SECTIONS = [
  'Active Work',
  'Needs a Person',
  'Recent Sessions',
  'Key ADRs',
  'Protocol Compliance',
];
const sectionsOf = (text) => text.match(/(?<=^## ).*/gm);

onEachDatabase('the dashboard', (database) => {
  test('stays within 5,000 tokens with every section, however much is under way', async () => {
    const project = newProject({ database });
    const queue = queueOf(await project.hub({ remote: true }));
    const title = `${UNRULY} ${'長'.repeat(100)}`;
    for (let task = 0; task < 20; task += 1) {
      await queue.add(`T${task}`, { title });
      await queue.take(`worker-${task}`);
      const blocked = handoffOf({
        header: { agent: `Agent ${task}`, status: 'failed' },
        summary: title,
      });
      await queue.call('submit_handoff', { ...blocked, ...(task % 2 && { task_id: `T${task}` }) });
    }
    const hub = await project.hub();
    expect((await hub.call('write_dashboard', {})).tokens).toBeLessThanOrEqual(5000);
    const text = project.read(DASHBOARD);
    expect(sectionsOf(text)).toEqual(SECTIONS);
    expect(text).toMatch(/\| T\d+ \|.*ESC-001/s);
    expect(text.match(/<!--/g)).toHaveLength(1);
    expect((await hub.call('write_dashboard', {})).changed).toBe(false);
  });
});

test('a fresh clone gets branches, five sessions and the ADRs in force, and no database', async () => {
  const project = newProject({
    files: {
      'docs/adr/0001-use-files.md': '# Use files\n\nStatus: Superseded\n',
      'docs/adr/0002-use-sqlite.md': '# Use SQLite\n\n## Status\n\nAccepted\n',
    },
  });
  for (let number = 1; number <= 6; number += 1) {
    await workASession(project, project.root, { summary: `Part ${number}` });
  }
  project.commit();
  const side = project.addWorktree('side');
  const there = await project.hub({ root: side.root });
  await there.call(
    'submit_handoff',
    handoffOf({ header: { status: 'blocked' }, blockers: [{ description: 'No key' }] }),
  );
  side.commit();
  expect((await refusal(there.call('write_dashboard', {}))).code).toBe('NOT_DEFAULT_BRANCH');

  const clone = cloneOf(project);
  await (await project.hub({ root: clone.root })).call('write_dashboard', {});
  const text = clone.read(DASHBOARD);
  expect(text.match(/(?<=\| Part )\d/g)).toEqual(['6', '5', '4', '3', '2']);
  expect(text).toContain('`side` blocked: No key');
  expect(text).toContain('[Use SQLite](../docs/adr/0002-use-sqlite.md) (Accepted)');
  expect(text).not.toContain('Use files');
  expect(text).toContain('Of the last 6 logs, 6 passed');
  expect(clone.exists('.git/baton/hub.db')).toBe(false);
});

test('budget counts four characters or one ideograph as a token, and allows exactly 5,000', async () => {
  const project = newProject({
    files: { [DASHBOARD]: 'a'.repeat(20_000), 'wide.md': '長'.repeat(5001) },
  });
  const within = await project.cli(['budget', '--json']);
  expect([within.code, within.json]).toMatchObject([0, { tokens: 5000, limit: 5000, ok: true }]);
  const over = await project.cli(['budget', 'wide.md', '--json']);
  expect([over.code, over.json]).toMatchObject([1, { tokens: 5001, ok: false }]);
});

test('the workflow names the default branch, guards pull requests and refreshes after a merge', async () => {
  const project = newProject();
  project.git('branch', '--move', 'trunk');
  const { path } = await (await project.hub()).call('write_workflow', {});
  const { on, env, jobs } = parse(project.read(path));
  expect([on.push.branches, env.DEFAULT_BRANCH]).toEqual([['trunk'], 'trunk']);
  expect(jobs.guard.steps.at(-1).run).toContain('baton guard --base');
  expect(jobs.refresh.steps.at(-1).run).toMatch(/baton prune\s+baton dashboard/);
});

describe('migrate', () => {
  const history = '### An old session\n\nThe quokka cache was flushed.\n\n'.repeat(600);
  const text = `# Handoff\n\n## Next Steps\n\n- [ ] Ship refunds\n- [x] Ship carts\n\n## History\n\n${history}`;
  const original = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`);

  test('archives the file byte for byte, where search finds it, and carries its open work over', async () => {
    const project = newProject({ files: { [DASHBOARD]: original } });
    const { archive } = (await project.cli(['migrate', '--json'])).json;
    expect(readFileSync(project.path(archive.path)).equals(original)).toBe(true);
    expect(project.read(DASHBOARD).match(/Ship \w+/g)).toEqual(['Ship refunds']);
    const hub = await project.hub();
    expect(JSON.stringify(await hub.call('search', { query: 'quokka' }))).toContain(archive.path);
    expect((await hub.call('write_dashboard', {})).archive).toBeNull();
  });

  test('--undo takes every step of the way back, and loses no handoff', async () => {
    const files = {
      [DASHBOARD]: original,
      '.gitattributes': '*.png binary\n',
      '.agents/SESSION-PROTOCOL.md': 'Ours.\n',
    };
    const project = newProject({ files });
    const hub = await project.hub();
    expect((await refusal(hub.call('undo_migration', {}))).code).toBe('NOTHING_TO_UNDO');
    await hub.call('write_dashboard', {});
    setUp(project);
    project.write({ '.agents/handoffs/side/note.md': 'Never committed\n' });

    expect((await project.cli(['migrate', '--undo'])).code).toBe(0);
    for (const [path, content] of Object.entries(files)) {
      expect(readFileSync(project.path(path)).equals(Buffer.from(content)), path).toBe(true);
    }
    expect(project.exists('.git/hooks/pre-commit') || project.exists('.agents/handoffs')).toBe(
      false,
    );
    expect(project.read('.git/config')).not.toContain('merge');
    expect(filesIn(project, '.agents/archive').map(project.read)).toEqual(['Never committed\n']);
  });

  test('--undo overwrites nothing that was written by hand since', async () => {
    const project = newProject({ files: { [DASHBOARD]: 'Old\n' } });
    const hub = await project.hub();
    await hub.call('write_dashboard', {});
    project.write({ [DASHBOARD]: 'New\n' });
    expect((await refusal(hub.call('undo_migration', {}))).code).toBe('WOULD_OVERWRITE');
  });
});
