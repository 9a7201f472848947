import { readdirSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { snapshot } from '../setup/user.ts';
import { newProject } from '../support/project.ts';
import { newRepository, scratchFolder } from '../support/repository.ts';
import { conversation, runHook, sessionsOf } from './conversation.ts';

const NOTES = '.git/baton/hooks/uses';
const USE = { hook_event_name: 'PostToolUse', session_id: 'one', tool_name: 'Read' };

async function countsIn(project) {
  return (await sessionsOf(await project.hub())).map((session) => session.handoff_stats);
}

test('whatever a hook is fed, it answers with an object and spoils no later call', async () => {
  const project = newProject();
  const payloads = [
    '',
    '{"cut": ',
    'null',
    '\0\uFFFD',
    '['.repeat(100_000),
    { hook_event_name: 7, session_id: {} },
    { ...USE, hook_event_name: 'NextYearsEvent' },
    { ...USE, session_id: 'nul\0' },
    { ...USE, session_id: 'x'.repeat(100_000) },
    { ...USE, cwd: 'nul\0', tool_input: { file_path: 'nul\0' } },
    { ...USE, tool_input: { file_path: `README.md/${'deep/'.repeat(5000)}` } },
  ];
  for (const payload of payloads) {
    expect(await runHook(project, 'claude', payload, { mayComplain: true })).toEqual({});
  }
  expect(await runHook(project, 'no-such-client', USE, { mayComplain: true })).toEqual({});
  project.write({ [`${NOTES}/1-1-1.json`]: '{"cut": ' });

  expect(await (await project.hub()).call('get_status', {})).not.toHaveProperty('warnings');
  expect(readdirSync(project.path(NOTES))).toEqual([]);
});

test("Copilot runs Claude Code's hooks, and its sessions are its own", async () => {
  const project = newProject();
  const input = { file_path: 'a.txt' };
  await conversation(project).use('Write', input, { timestamp: '2030-01-01T00:00:00Z' });
  await conversation(project).use('Write', input);

  const hub = await project.hub();
  const read = ({ session_id }) => hub.call('get_session', { session_id });
  const sessions = await Promise.all((await sessionsOf(hub)).map(read));
  expect(sessions.map(({ client }) => client).sort()).toEqual(['claude', 'copilot']);
});

test('outside a repository it does nothing, and creates nothing', async () => {
  const cwd = scratchFolder();
  const start = { hook_event_name: 'SessionStart', session_id: 'one', cwd };
  expect(await runHook(newProject(), 'claude', start, { cwd })).toEqual({});
  expect(readdirSync(cwd)).toEqual([]);
});

test('no content, command or output is stored, before counting or after', async () => {
  const project = newProject();
  const agent = conversation(project);
  const content = 'CONFIDENTIAL '.repeat(400_000);
  await agent.use('Write', { file_path: 'a.txt', content }, { tool_response: { content } });
  await agent.fail('Bash', { command: 'echo CONFIDENTIAL' }, { error: 'CONFIDENTIAL' });
  await agent.send('PreToolUse', {
    tool_name: 'mcp__baton__memory_filesystem',
    tool_input: { content },
  });
  const stored = () => JSON.stringify(snapshot(project.path('.git/baton')));

  expect(project.exists('.git/baton/hub.db'), 'a tool event opens no database').toBe(false);
  expect(stored()).not.toContain('CONFIDENTIAL');
  expect(await countsIn(project)).toMatchObject([{ tool_call_count: 2, files_modified: 1 }]);
  expect(stored()).not.toContain('CONFIDENTIAL');
});

test("files count in any of the project's worktrees, and nowhere else", async () => {
  const project = newProject();
  const [worktree, other] = [project.addWorktree('feature'), newRepository()];
  const agent = conversation(project, { env: { CLAUDE_PROJECT_DIR: project.root } });
  await agent.use('Write', { file_path: worktree.path('new/folder/a.txt') });
  await agent.use('Write', { file_path: 'b.txt' }, { cwd: other.root });

  expect(await countsIn(project)).toMatchObject([{ tool_call_count: 2, files_modified: 1 }]);
  expect(other.exists('.git/baton')).toBe(false);
});

test('a patch counts each of its files, unless it failed', async () => {
  const project = newProject();
  const command =
    '*** Begin Patch\r\n*** Add File: a.txt\r\n+*** Add File: no\r\n*** Delete File: 文書.md\r\n';
  const patch = { ...USE, tool_name: 'apply_patch', tool_input: { command } };
  await runHook(project, 'codex', { ...patch, tool_response: 'Exit code: 1\n' });
  await runHook(
    project,
    'codex',
    `\uFEFF${JSON.stringify({ ...patch, tool_response: 'Exit code: 0\n' })}\r\n`,
  );
  expect(await sessionsOf(await project.hub())).toMatchObject([
    {
      handoff_stats: { tool_call_count: 2, tool_retries: 1, files_modified: 2 },
      unobserved: ['files_read', 'unsolicited_context_reads'],
    },
  ]);
});

test('notes that no server has collected are counted in the background', async () => {
  const project = newProject();
  const agent = conversation(project);
  await agent.use('Bash', { command: 'ls' });
  const [note] = readdirSync(project.path(NOTES));
  renameSync(
    project.path(`${NOTES}/${note}`),
    project.path(`${NOTES}/${Date.now() - 40_000}-1-1.json`),
  );

  await agent.use('Bash', { command: 'pwd' });

  await expect.poll(() => readdirSync(project.path(NOTES))).toEqual([]);
  expect(await countsIn(project)).toMatchObject([{ tool_call_count: 2 }]);
});
