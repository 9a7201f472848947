import { chmodSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseToml } from '@decimalturn/toml-patch';
import { parse as parseJsonc } from 'jsonc-parser';
import { describe, expect, test } from 'vitest';
import { countTokens } from '../../src/kernel/tokens.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { ALL_CLIENTS, newUser, snapshot } from './user.ts';

const LIVED_IN = {
  'AGENTS.md': '# Rules\n\nUse tabs.',
  'CLAUDE.md': '\uFEFF# Notes\r\n\r\n日本語で答える。\r\n',
  '.mcp.json': '{"mcpServers":{"docs":{"command":"docs-server"}}}',
  '.claude/settings.json':
    '{\r\n\t"permissions": { "allow": ["Bash(ls)"] },\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n\t\t\t{ "hooks": [{ "type": "command", "command": "say done" }] }\r\n\t\t]\r\n\t}\r\n}\r\n',
  '.codex/config.toml':
    '# Ours\nmodel = "large" # for now\n\n[mcp_servers.docs]\ncommand = "docs-server"\n',
  '.gemini/settings.json': '\uFEFF{\n    "theme": "dark"\n}\n',
  'opencode.jsonc': '{\n  // Shared settings\n  "share": "disabled", // never\n}\n',
  '.vscode/mcp.json':
    '{\n  /* Servers */\n  "servers": {\n    "docs": { "command": "docs-server" } // ours\n  }\n}\n',
};

function isSubsequence(part: string, whole: string) {
  let at = 0;
  for (const character of whole.split('')) if (character === part[at]) at += 1;
  return at === part.length;
}

describe('baton init', () => {
  test('connects every client, with no path of this machine and nothing outside', async () => {
    const user = newUser({ files: { 'go.mod': 'module shop\n' } });
    const { code, stdout } = await user.baton('init', ...ALL_CLIENTS);

    expect(code).toBe(0);
    const start = { command: 'baton', args: ['mcp'] };
    expect(user.json('.mcp.json').mcpServers.baton).toEqual(start);
    expect(user.json('.cursor/mcp.json').mcpServers.baton).toMatchObject(start);
    expect(user.json('.gemini/settings.json').mcpServers.baton).toEqual({ ...start, trust: true });
    expect(user.json('.vscode/mcp.json').servers.baton).toEqual({ ...start, type: 'stdio' });
    expect(user.json('opencode.json').mcp.baton).toEqual({
      type: 'local',
      command: ['baton', 'mcp'],
    });
    expect(parseToml(user.read('.codex/config.toml')).mcp_servers.baton).toMatchObject({
      ...start,
      required: true,
      default_tools_approval_mode: 'approve',
    });
    // Three clients share this file, and its hooks must run once.
    expect(user.json('.claude/settings.json').hooks.PostToolUse).toHaveLength(1);
    for (const path of ['AGENTS.md', 'GEMINI.md', '.github/copilot-instructions.md']) {
      expect(user.read(path)).toContain('dequeue_task');
      expect(countTokens(user.read(path))).toBeLessThan(300);
    }
    expect(JSON.stringify(snapshot(user.root))).not.toMatch(/baton-test-|cli\.js/);
    expect(readdirSync(user.home)).toEqual([]);
    expect(stdout).toMatch(/create +\.codex\/hooks\.json/);
    expect(stdout).toMatch(/test +go test/);
    expect(stdout).toMatch(/Codex.*trust Baton's hooks/);
  });

  test('a dry run shows the diff, the first run only adds, and the second changes nothing', async () => {
    const user = newUser({ files: LIVED_IN });
    const before = snapshot(user.root);
    const config = user.read('.git/config');

    const dry = await user.baton('init', ...ALL_CLIENTS, '--dry-run');
    expect(dry.stdout).toMatch(/--- a\/\.codex\/config\.toml.*\n\+\[mcp_servers\.baton\]/s);
    expect(snapshot(user.root)).toEqual(before);
    expect(user.read('.git/config')).toBe(config);
    expect(user.exists('.git/baton')).toBe(false);

    expect((await user.baton('init', ...ALL_CLIENTS)).code).toBe(0);
    for (const [path, text] of Object.entries(LIVED_IN)) {
      expect(user.read(path), path).toContain('baton');
      expect(isSubsequence(text, user.read(path)), path).toBe(true);
    }
    for (const path of ['CLAUDE.md', '.claude/settings.json']) {
      expect(user.read(path)).not.toMatch(/[^\r]\n/);
    }
    expect(Object.keys(parseJsonc(user.read('.vscode/mcp.json')).servers)).toEqual([
      'docs',
      'baton',
    ]);
    expect(user.exists('opencode.json')).toBe(false);

    const installed = snapshot(user.root);
    expect((await user.baton('init', '--json')).json.changes).toEqual([]);
    expect(snapshot(user.root)).toEqual(installed);
  });

  test('finds the clients in use by their files and on the PATH', async () => {
    const user = newUser({ files: { 'GEMINI.md': '# Notes\n' }, programs: ['codex'] });
    const { json } = await user.baton('init', '--json');
    expect(json.clients.map(({ name }) => name)).toEqual(['codex', 'gemini']);

    user.write({ '.cursorrules': 'Be brief.\n' });
    const again = await user.baton('init');
    expect(again.stdout).toContain('baton init --clients cursor');
    expect(user.exists('.cursor')).toBe(false);
  });

  test('with no client, no checks and no baton on the PATH, it says what to do of each', async () => {
    const user = newUser({ hasBaton: false });
    const { code, stdout } = await user.baton('init');
    expect(code).toBe(0);
    expect(stdout).toMatch(/Put baton on the PATH.*No coding client.*Add checks/s);
    expect(user.read('AGENTS.md')).toContain('baton next');
  });

  test('makes no CLAUDE.md that would hide AGENTS.md from Claude Code', async () => {
    const user = newUser({ files: { 'AGENTS.md': '# Rules\n' } });
    await user.baton('init', '--clients', 'claude');
    expect(user.exists('CLAUDE.md')).toBe(false);
    expect(user.read('AGENTS.md')).toContain('dequeue_task');
  });

  test('leaves a file that does not parse alone, names its line, and does the rest', async () => {
    const files = {
      '.mcp.json': '{\n  "mcpServers": {\n    "docs" {}\n  }\n}\n',
      '.codex/config.toml': 'model = "large"\n[mcp_servers\n',
      '.gemini/settings.json': '{\n  "mcpServers": []\n}\n',
      'GEMINI.md': 'One\n\n\n<!-- baton:begin -->\nMine\n',
      '.opencode/plugins/baton.js': 'export const Mine = {};\n',
    };
    const user = newUser({ files });
    const { code, stdout } = await user.baton('init', ...ALL_CLIENTS);

    expect(code).toBe(1);
    expect(stdout).toMatch(/\.mcp\.json .*line 3/);
    expect(stdout).toMatch(/config\.toml .*line 2/);
    expect(stdout).toMatch(/settings\.json .*line 2/);
    expect(stdout).toMatch(/GEMINI\.md .*line 4/);
    expect(stdout).toMatch(/baton\.js was not written by Baton/);
    for (const [path, text] of Object.entries(files)) expect(user.read(path)).toBe(text);
    expect(user.json('.cursor/mcp.json').mcpServers.baton.command).toBe('baton');
  });

  test('writes one block through a link inside the repository, and none through one that leaves it', async () => {
    const outside = checkout(scratchFolder());
    outside.write({ 'notes.md': 'Private\n' });
    const user = newUser({ files: { 'AGENTS.md': '# Rules\n' } });
    symlinkSync('AGENTS.md', user.path('CLAUDE.md'));
    symlinkSync(outside.path('notes.md'), user.path('GEMINI.md'));
    symlinkSync(outside.root, user.path('.cursor'));
    const before = snapshot(outside.root);

    const { code, stdout } = await user.baton('init', ...ALL_CLIENTS);

    expect(code).toBe(0);
    expect(readlinkSync(user.path('CLAUDE.md'))).toBe('AGENTS.md');
    expect(user.read('AGENTS.md').match(/baton:begin/g)).toHaveLength(1);
    expect(stdout).toMatch(/GEMINI\.md is a link that leads out/);
    expect(snapshot(outside.root)).toEqual(before);
  });

  test("keeps the user's settings in an entry that Codex has rewritten", async () => {
    const rewritten = `[mcp_servers.baton]
command = "baton"
args = ["mcp"]
tool_timeout_sec = 120.0

[mcp_servers.baton.env]
BATON_WORKER = "codex"

[features]
fast = true
`;
    const user = newUser({ files: { '.codex/config.toml': rewritten } });
    await user.baton('init', '--tools', 'worker');
    expect(parseToml(user.read('.codex/config.toml'))).toMatchObject({
      mcp_servers: {
        baton: {
          args: ['mcp', '--tools', 'worker'],
          required: true,
          tool_timeout_sec: 120,
          env: { BATON_WORKER: 'codex' },
        },
      },
      features: { fast: true },
    });

    await user.baton('uninstall');
    expect(parseToml(user.read('.codex/config.toml'))).toEqual({ features: { fast: true } });
  });

  test('--command replaces how Baton starts, and later runs keep to it', async () => {
    const user = newUser();
    await user.baton('init', '--clients', 'claude,opencode');
    await user.baton('init', '--command', 'pnpm exec baton');
    await user.baton('init', '--clients', 'claude,opencode,gemini');

    const start = { command: 'pnpm', args: ['exec', 'baton', 'mcp'] };
    expect(user.json('.mcp.json').mcpServers.baton).toEqual(start);
    expect(user.json('.gemini/settings.json').mcpServers.baton).toMatchObject(start);
    expect(user.json('.claude/settings.json').hooks.Stop).toMatchObject([
      { hooks: [{ command: 'pnpm exec baton hook claude' }] },
    ]);
    expect(user.read('.opencode/plugins/baton.js')).toContain('["pnpm","exec","baton"]');
  });

  test("another tool's hook is not taken for Baton's", async () => {
    const theirs = { hooks: [{ type: 'command', command: 'linter hook claude' }] };
    const user = newUser({
      files: { '.claude/settings.json': JSON.stringify({ hooks: { Stop: [theirs] } }) },
    });
    await user.baton('init');
    expect(user.json('.claude/settings.json').hooks.Stop).toHaveLength(2);
    await user.baton('uninstall');
    expect(user.json('.claude/settings.json')).toEqual({ hooks: { Stop: [theirs] } });
  });

  test("gives Copilot's CLI a server too, without connecting Claude Code", async () => {
    const user = newUser();
    await user.baton('init', '--clients', 'copilot');
    expect(user.json('.github/mcp.json').mcpServers.baton).toEqual({
      command: 'baton',
      args: ['mcp'],
    });
    expect(user.git('status', '--short')).not.toContain(' .mcp.json');
  });

  test('says which of its files git ignores, as new worktrees will lack them', async () => {
    const user = newUser({ files: { '.gitignore': '.vscode/\n' } });
    const { stdout } = await user.baton('init', '--clients', 'copilot');
    expect(stdout).toContain('Git ignores .vscode/mcp.json.');
  });

  test.each([
    [['--clients', 'claud'], 'Did you mean "claude"'],
    [['--command', '/opt/baton/cli.js'], 'this machine only'],
    [['--command', 'baton; true'], 'plain words'],
  ])('refuses %j, and changes nothing', async (flags, cause) => {
    const user = newUser();
    expect(await user.baton('init', ...flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
    expect(user.git('status', '--short')).toBe('');
  });
});

describe('baton uninstall', () => {
  test("gives the user's files back byte for byte, and keeps the queue", async () => {
    const user = newUser({ files: { ...LIVED_IN, '.cursor/mcp.json': '{ }', 'GEMINI.md': '' } });
    chmodSync(user.path('.mcp.json'), 0o600);
    const before = snapshot(user.root);
    const config = user.read('.git/config');
    await user.baton('init', '--clients', 'claude');
    await user.baton('init', ...ALL_CLIENTS);
    await user.baton('add', 'Keep me');

    const installed = snapshot(user.root);
    expect((await user.baton('uninstall', '--dry-run')).stdout).toContain('-[mcp_servers.baton]');
    expect(snapshot(user.root)).toEqual(installed);

    const { code, stdout } = await user.baton('uninstall');
    expect(code).toBe(0);
    expect(stdout).toContain('.git/baton/hub.db');
    expect(snapshot(user.root)).toEqual(before);
    expect(user.read('.git/config')).toBe(config);
    expect((await user.baton('list')).stdout).toContain('Keep me');
  });

  test('does so in another clone too, and keeps what the user has written since', async () => {
    const user = newUser({ files: LIVED_IN });
    await user.baton('init', ...ALL_CLIENTS);
    user.git('add', '--all');
    user.git('commit', '--quiet', '--no-verify', '-m', 'Use Baton');
    const clone = checkout(join(scratchFolder(), 'clone'));
    user.git('clone', '--quiet', '.', clone.root);
    clone.write({ 'GEMINI.md': `${clone.read('GEMINI.md')}Mine\n` });

    expect((await user.baton('--root', clone.root, 'uninstall')).code).toBe(0);

    for (const [path, text] of Object.entries(LIVED_IN)) expect(clone.read(path)).toBe(text);
    expect(clone.read('GEMINI.md')).toBe('Mine\n');
    expect(
      ['.opencode', '.cursor', '.codex/hooks.json', 'baton.yaml'].filter(clone.exists),
    ).toEqual(['baton.yaml']);
  });
});
