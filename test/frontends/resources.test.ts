import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/kernel/limits.ts';
import { connectMcp } from '../support/processes.ts';
import { newProject } from '../support/project.ts';
import { scratchFolder } from '../support/repository.ts';

async function read(client, uri: string) {
  const [{ mimeType, text }] = (await client.readResource({ uri })).contents;
  return mimeType === 'application/json' ? JSON.parse(text) : text;
}

test('reading the status and the dashboard changes no file, and is counted for no session', async () => {
  const project = newProject();
  const hub = await project.hub();
  await hub.call('enqueue_task', { description: 'Add a cart' });
  const server = await project.mcp();
  await server.call('dequeue_task', { worker_id: 'one' });

  expect(JSON.stringify(await read(server.client, 'baton://status'))).toContain('Add a cart');
  expect(await read(server.client, 'baton://dashboard')).toMatch(
    /# Handoff Dashboard.*Add a cart/s,
  );

  expect(project.git('status', '--short')).toBe('');
  expect((await hub.call('list_sessions', {})).sessions).toMatchObject([
    { handoff_stats: { tool_call_count: 1 } },
  ]);
});

test("a dashboard is whole, though it is longer than a tool's result may be", async () => {
  const project = newProject();
  const hub = await project.hub();
  const words = 'A part of a long story. '.repeat(10);
  const choice = {
    options: [
      { option: 'A', description: 'Go on', recommendation: true },
      { option: 'B', description: 'Stop' },
    ],
    deadline: '2100-01-01T00:00:00Z',
    auto_resolution: { enabled: false },
  };
  for (let index = 0; index < 35; index += 1) {
    const task_id = `${index}-${'long-'.repeat(10)}id`;
    await hub.call('enqueue_task', { task_id, title: words.slice(0, 120), description: words });
    if (index < 15)
      await hub.call('create_escalation', { task_id, summary: index + words, ...choice });
    else if (index < 25)
      await hub.call('update_task_status', { task_id, status: 'blocked', reason: words });
  }
  for (let index = 1; index <= 8; index += 1) {
    project.write({ [`docs/adr/ADR-00${index}-${'long-'.repeat(45)}name.md`]: `# ${words}\n` });
  }
  const { text } = await hub.call('get_dashboard', {});
  expect(text.length).toBeGreaterThan(LIMITS.replyCharacters);
  expect(await read((await project.mcp()).client, 'baton://dashboard')).toBe(text);
});

test('specs are listed, and read whole or in part', async () => {
  const files = {
    'design.md': '# Shop\n\n## Cart rules\n\nUse cents.\n\n## Search\n\nFold case.\n',
  };
  const project = newProject({ files });
  await (await project.hub()).call('register_spec', { spec_path: 'design.md', name: '設計' });
  const { client } = await project.mcp();
  const uri = `baton://specs/${encodeURIComponent('設計')}`;

  expect((await read(client, 'baton://specs')).specs).toMatchObject([{ name: '設計' }]);
  expect((await read(client, uri)).content).toContain('Fold case.');
  const { content } = await read(client, `${uri}?path=Cart%20rules`);
  expect(content).toContain('Use cents.');
  expect(content).not.toContain('Fold case.');

  await expect(read(client, 'baton://specs/100%')).rejects.toThrow(/設計/);
  await expect(read(client, `${uri}?offset=five`)).rejects.toThrow(/offset/);
  await expect(read(client, 'baton://constructor')).rejects.toThrow(/not found/i);
});

test('outside a repository they are listed, and reading one says how to name a root', async () => {
  const cwd = scratchFolder();
  const { client } = await connectMcp({ cwd });

  const { resources } = await client.listResources();
  expect(resources.map(({ name }) => name)).toEqual(['status', 'dashboard', 'specs']);
  expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
    { name: 'spec' },
  ]);
  await expect(read(client, 'baton://status')).rejects.toThrow(/BATON_ROOT/);
  expect(readdirSync(cwd)).toEqual([]);
});
