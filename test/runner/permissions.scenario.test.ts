import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAllowed } from '../../src/clients/acp/permissions.ts';
import { checkCommands } from '../../src/clients/api.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { finishes, scriptedRun } from './scripted-run.ts';
import { withStandIns } from './stand-ins.ts';

const CHECKS = { test: 'sh -c true', docs: 'cd . && touch .', odd: 'cat /dev/null | cat' };

test.each([
  [
    {},
    ' Bash(cd .) Bash(touch .) Bash(sh -c true) Bash(sh -c true *)',
    ' --allowed-tools web_fetch --allowed-tools run_shell_command(sh -c true)',
  ],
  [{ check_wrapper: 'exec' }, '', ''],
])(
  'with %j, Claude Code and Gemini CLI may run the plain checks unless those are confined',
  async (more, rules, allowed) => {
    const project = await scriptedRun({
      settings: { checks: CHECKS, ...more },
      tasks: { a: '', b: '' },
    });
    const standIns = withStandIns({
      claude: 'touch c.txt',
      gemini: 'touch g.txt; cat .gemini/settings.json > "$NOTES/settings"',
    });

    checkout(standIns.env.HOME).write({
      '.gemini/settings.json': '{"tools": {"allowed": ["web_fetch"]}}',
    });

    await finishes(project.cli(['run', '--agent', 'claude,gemini'], standIns));

    expect(project.note('claude.args')).toContain(`--allowedTools mcp__baton${rules} --mcp-config`);
    expect(project.note('gemini.args')).toContain(`auto_edit${allowed}\n`);
    expect(JSON.parse(project.note('settings')).mcpServers.baton.args).toContain('mcp');
    expect(project.landedFiles().join()).not.toContain('.gemini');
  },
);

test("an ACP agent may use the worktree's files, the checks and Baton's tools, and nothing else", () => {
  const worktree = scratchFolder();
  symlinkSync(scratchFolder(), join(worktree, 'link'));
  const policy = { worktree, checks: checkCommands(['npm test', 'cd web && npm run lint']) };
  const edit = (...paths: string[]) => ({
    kind: 'edit',
    locations: paths.map((path) => ({ path })),
  });
  const run = (command, more = {}) => ({ kind: 'execute', rawInput: { command, ...more } });
  const allowed = [
    edit(join(worktree, 'src/new.ts'), '.gitignore'),
    run('npm test -- cart.test.js'),
    run(['/bin/bash', '-lc', 'cd web && npm run lint']),
    { kind: 'execute', title: 'npm test' },
    { kind: 'other', title: 'mcp__baton__trigger_validation' },
    { kind: 'other', title: 'Check', _meta: { 'gemini-cli': { mcp: { server_name: 'baton' } } } },
  ];
  const denied = [
    ...[edit(), edit('a', '../b'), edit('link/a'), edit('.git')],
    ...[
      'npm test; ls',
      'npm test && ls',
      'npm test $(ls)',
      'npm test\nls',
      'npm tests',
      'npm run lint --fix',
      '',
    ].map((command) => run(command)),
    run('npm test', { cwd: '..' }),
    { ...run('ls'), title: 'baton_status' },
    { kind: 'fetch', title: 'A page' },
    { kind: 'fetch', title: 'baton.example' },
    { ...edit('a'), kind: 'move', rawInput: { source: 'a', destination: '../a' } },
    { kind: 'other', title: 'mcp__other__tool' },
  ];

  expect(allowed.filter((call) => !isAllowed(call, policy))).toEqual([]);
  expect(denied.filter((call) => isAllowed(call, policy))).toEqual([]);
  expect(denied.every((call) => isAllowed(call, { ...policy, skipPermissions: true }))).toBe(true);
});
