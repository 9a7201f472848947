import { rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openAgent, planWith } from '../support/agents.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { checkout, scratchFolder } from '../support/repository.ts';

const MEMORIES = '.agents/memories';

async function idsFound(hub, query: string, more = {}) {
  return (await hub.call('search', { query, ...more })).results.map(({ id }) => id);
}

describe('a memory', () => {
  test('is a Markdown file that is stored, replaced, listed and deleted by its slug', async () => {
    const project = newProject();
    const agent = await openAgent(await project.hub(), 'Researcher');
    const knowledge = (action, input) => agent.call('memory_context', `knowledge_${action}`, input);
    const [slug, title] = ['prices', 'Prices: "cents"\u00a0--- only'];

    const stored = await knowledge('store', {
      slug,
      title,
      content: 'Cents',
      category: 'money',
      tags: ['cart'],
    });
    expect(stored.advice).toContain('decision-{topic}-{date}');
    await knowledge('store', { slug, content: 'Whole cents' });

    expect(project.read(`${MEMORIES}/prices.md`)).toMatch(/\n\nWhole cents\n$/);
    expect(await knowledge('get', { slug })).toMatchObject({
      title: 'Prices: "cents" --- only',
      category: 'money',
      tags: ['cart'],
      created_by_agent: 'Researcher',
      content: 'Whole cents',
    });
    expect((await knowledge('list', { category: 'pattern' })).total).toBe(0);
    await knowledge('delete', { slug });
    expect((await refusal(knowledge('get', { slug }))).code).toBe('MEMORY_NOT_FOUND');
  });

  test('has a slug that is never a path', async () => {
    const project = newProject();
    const hub = await project.hub();

    for (const slug of ['../../README', 'a/b', 'a\\b', '..', '.hidden', project.path('README')]) {
      expect((await refusal(hub.call('store_memory', { slug, content: 'x' }))).code).toBe(
        'INVALID_ARGUMENT',
      );
      expect((await refusal(hub.call('get_memory', { slug }))).code).toBe('MEMORY_NOT_FOUND');
      expect((await refusal(hub.call('delete_memory', { slug }))).code).toBe('MEMORY_NOT_FOUND');
    }
    expect(project.git('status', '--porcelain')).toBe('');
  });

  test('without a slug replaces no other, and keeps no credential', async () => {
    const project = newProject();
    const hub = await project.hub();
    const token = `ghp_${'a1B2'.repeat(9)}`;

    const first = await hub.call('store_memory', { content: '# Deploys\nOn Fridays' });
    const second = await hub.call('store_memory', { content: `# Deploys\nWith ${token}` });

    expect(project.read(first.path)).toContain('On Fridays');
    expect(project.read(second.path)).not.toContain(token);
  });

  test("of Serena's is read in place and never written, and a link out is not read", async () => {
    const serena = '.serena/memories/pattern-forms.md';
    const project = newProject({
      files: { [serena]: '\ufeff---\r\ntags: a, b\r\n---\r\n# Forms\r\n' },
    });
    const outside = checkout(scratchFolder());
    outside.write({ 'notes.md': 'Outside' });
    symlinkSync(outside.path('notes.md'), project.path('.serena/memories/link.md'));
    const hub = await project.hub();
    const slug = 'pattern-forms';

    expect((await hub.call('list_memories', {})).memories).toMatchObject([
      { slug, title: 'Forms', category: 'pattern', tags: ['a', 'b'], path: serena },
    ]);
    expect((await refusal(hub.call('delete_memory', { slug }))).code).toBe('MEMORY_READ_ONLY');
    await hub.call('store_memory', { slug, content: 'Ours' });
    expect((await hub.call('get_memory', { slug })).content).toBe('Ours');
    expect(project.git('diff')).toBe('');
  });
});

onEachDatabase('search', (database) => {
  test('picks up files that are edited by hand, merged in or removed', async () => {
    const project = newProject({ database, files: { [`${MEMORIES}/a.md`]: 'About walruses' } });
    const hub = await project.hub();
    const log = '.agents/sessions/2030-01-01-session-01.md';
    expect(await idsFound(hub, 'walrus')).toEqual(['a']);

    project.write({ [`${MEMORIES}/a.md`]: 'About penguins' });
    expect(await idsFound(hub, 'walrus')).toEqual([]);
    project
      .addWorktree('side')
      .commit({ [`${MEMORIES}/b.md`]: 'A walrus', [log]: 'Fed the walrus' });
    expect(await idsFound(hub, 'walrus')).toEqual([]);
    project.git('merge', 'side');
    expect(await idsFound(hub, 'walrus')).toEqual(['b', log]);

    rmSync(project.path(`${MEMORIES}/b.md`));
    project.write({ [log]: 'Fed the penguin' });
    expect(await idsFound(hub, 'walrus')).toEqual([]);
    expect(await idsFound(hub, 'penguin')).toEqual(['a', log]);
  });

  test("gives each worktree its own version, and the main checkout's where it has none", async () => {
    const project = newProject({ database, files: { [`${MEMORIES}/a.md`]: 'Walruses' } });
    const side = project.addWorktree('side');
    side.write({ [`${MEMORIES}/a.md`]: 'Penguins' });
    project.write({ [`${MEMORIES}/b.md`]: 'Walruses too' });
    const hub = await project.hub();

    expect(await idsFound(hub, 'walrus', { worktree: side.root })).toEqual(['b']);
    expect((await idsFound(hub, 'walrus')).sort()).toEqual(['a', 'b']);
    expect(await idsFound(hub, 'penguin')).toEqual([]);
  });

  test('finds tasks, plans and handoffs, also by what was said after the last search', async () => {
    const hub = await newProject({ database }).hub({ remote: true });
    const plan_id = await planWith(hub, ['Feed the walrus'], 'Walrus care');
    const kindsFound = async (query: string) =>
      (await hub.call('search', { query })).results.map(({ kind }) => kind).sort();
    expect(await kindsFound('walrus')).toEqual(['plan', 'task']);

    const agent = await openAgent(hub, 'Executor', { plan_id });
    await agent.step(0, 'blocked', 'Out of herring');
    await agent.step(0, 'pending');
    await agent.call('memory_plan', 'add_note', { note: 'Herring comes on Monday' });
    await agent.handOff('Coordinator', {}, 'Order herring');

    expect(await kindsFound('herring')).toEqual(['handoff', 'plan', 'task']);
  });

  test('ranks a title first, and reads any query as plain words', async () => {
    const hub = await newProject({ database }).hub();
    const memories = {
      title: '# Caching\nSee the wiki, which has all the details.',
      body: '# Builds\nThey cache.',
      code: '# Start\nIt calls parseConfig for authentication at the café.',
      japanese: '# メモ\n認証トークンの更新',
    };
    for (const [slug, content] of Object.entries(memories))
      await hub.call('store_memory', { slug, content });

    expect(await idsFound(hub, 'how is it cached?')).toEqual(['title', 'body']);
    for (const query of ['config', 'auth', 'CAFE', "\"parseConfig* AND (NOT 'x':!"]) {
      expect(await idsFound(hub, query), query).toEqual(['code']);
    }
    expect(await idsFound(hub, '認証')).toEqual(['japanese']);
    expect((await refusal(hub.call('search', { query: '***' }))).code).toBe('INVALID_ARGUMENT');
  });

  test('says when a word is too common to rank in full, and still finds an old memory', async () => {
    const hub = await newProject({ database }).hub();
    await hub.call('store_memory', { slug: 'old', content: '# Walrus\nThe walrus bites.' });
    await idsFound(hub, 'walrus');
    await planWith(
      hub,
      Array.from({ length: 210 }, (_, index) => `Wash and dry walrus ${index}`),
    );
    await queueOf(hub).add('unrelated');

    expect(await hub.call('search', { query: 'walrus', limit: 1 })).toMatchObject({
      partial: true,
      results: [{ id: 'old' }],
    });
  });
});

test('a JSON log is found, and a match that only another worktree has is named', async () => {
  const files = { '.agents/sessions/2025-03-04-session-01.json': '{"objective": "Add refunds"}' };
  const project = newProject({ files });
  const side = project.addWorktree('side');
  side.write({ '.agents/memories/euros.md': 'Refunds in euros', '.agents/memories/tax.md': 'VAT' });

  const { results, warnings } = await (await project.hub()).call('search', { query: 'refunds' });

  expect(results).toMatchObject([{ kind: 'log', title: '2025-03-04-session-01' }]);
  expect(warnings).toEqual([
    expect.stringMatching(/^Skipped 1 file .*side\/\.agents\/memories\/euros\.md/),
  ]);
});
