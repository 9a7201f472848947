import { expect, test } from 'vitest';
import { COMMANDS, loadCommands } from '../../src/frontends/cli/commands/index.ts';
import { buildProgram } from '../../src/frontends/cli/program.ts';
import { newProject } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

test('an agent with only a shell does the whole loop', async () => {
  const project = newProject({ settings: { checks: { test: 'echo "no ok file"; test -f ok' } } });
  const baton = (...args) => project.cli(args);

  expect((await baton('add', 'Write it')).stdout).toBe('Added TASK-001: ready.\n');
  expect((await baton('add', 'Ship it', '--after', '1')).stdout).toBe(
    'Added TASK-002: waits for TASK-001.\n',
  );
  expect((await baton('next')).stdout).toContain('# TASK-001: Write it');
  expect(await baton('next')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('TASK-002 waits for TASK-001'),
  });

  expect(await baton('done', '1')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('no ok file'),
  });
  project.write({ ok: '' });
  const done = await baton('done', '1', '--notes', 'It is in ok', '--json');
  expect([done.code, done.json.evidence]).toEqual([0, 'verified']);

  expect((await baton('next', '--worker', 'second')).stdout).toContain('It is in ok');
  expect((await baton('fail', '2', 'No idea', '--hopeless')).stdout).toBe(
    'TASK-002 is escalated.\n',
  );
  expect((await baton('list')).stdout).toMatch(
    /TASK-001 +complete \(verified\).*\nTASK-002 +escalated .*No idea/,
  );
  expect((await baton('show', '1')).stdout).toMatch(/✓ +test/);
});

test('exit codes tell a wrong call from a "no", and --json always prints one document', async () => {
  const project = newProject();
  const outcome = async (...args) => {
    const { code, json, stderr } = await project.cli([...args, '--json']);
    expect(stderr).not.toMatch(/\n\s+at /);
    return [code, json.error.code, json.error.message.split(/[:\n]/)[0]];
  };
  expect(await outcome('lsit')).toEqual([2, 'USAGE', "unknown command 'lsit'"]);
  expect(await outcome('add', 'A', '--priority', 'soon')).toEqual([
    2,
    'INVALID_ARGUMENT',
    '--priority',
  ]);
  expect(await outcome('show', 'TASK-404')).toEqual([1, 'TASK_NOT_FOUND', 'id']);
  expect((await outcome('call', 'get_task', '{"task_id": }')).slice(0, 2)).toEqual([
    2,
    'SYNTAX_ERROR',
  ]);
  expect((await outcome('call', 'retry_task', '{}')).slice(0, 2)).toEqual([2, 'UNKNOWN_TOOL']);
});

test('titles stay text in a terminal and in Mermaid', async () => {
  const project = newProject();
  const queue = queueOf(await project.hub());
  await queue.add('A', {
    title: 'Say "hi"] --> <b>x</b>',
    description: '\u001b[2J\u001b]0;owned\u0007Cleared',
  });
  await queue.add('end', { title: '日本語のタイトル 👩‍💻', dependencies: ['A'] });

  expect((await project.cli(['graph', '--format', 'mermaid'])).stdout).toBe(
    [
      'flowchart LR',
      '  t1["A: Say #34;hi#34;#93; --#62; #60;b#62;x#60;/b#62;"]',
      '  t2["end: 日本語のタイトル 👩‍💻"]',
      '  t1 --> t2\n',
    ].join('\n'),
  );
  expect((await project.cli(['show', 'A'])).stdout).not.toContain('\u001b');
  expect(
    (await project.cli(['list'], { env: { FORCE_COLOR: '1', NO_COLOR: '' } })).stdout,
  ).toContain('\u001b[');
  expect(
    (await project.cli(['list'], { env: { FORCE_COLOR: '1', NO_COLOR: '1' } })).stdout,
  ).not.toContain('\u001b');
});

test('every command is listed under its own name', async () => {
  for (const [name, load] of Object.values(COMMANDS).flatMap(Object.entries)) {
    expect((await load()).name).toBe(name);
  }
});

test('every command has help with an example of itself', async () => {
  const check = (command, path) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help.split('Examples:')[1], path).toContain(path);
    for (const subcommand of command.commands) check(subcommand, `${path} ${subcommand.name()}`);
  };
  const program = buildProgram(
    await loadCommands(),
    () => true,
    async () => {},
  );
  for (const command of program.commands) check(command, `baton ${command.name()}`);
  expect(program.commands.map((command) => command.name())).toContain('status');
});

test('help lists the everyday commands, `help all` every one, and `help NAME` explains one', async () => {
  const project = newProject();
  const listedBy = async (...args) => {
    const { stdout } = await project.cli(args);
    return [...stdout.matchAll(/^ {2}([a-z][a-z-]*) /gm)].map(([, name]) => name);
  };

  const everyday = await listedBy('--help');
  expect(everyday).toHaveLength(12);
  expect(everyday).toEqual(expect.arrayContaining(['init', 'run', 'review', 'pr']));
  expect(await listedBy('help', 'all')).toEqual(Object.values(COMMANDS).flatMap(Object.keys));
  expect((await project.cli(['help', 'runs', 'pause'])).stdout).toContain(
    'Usage: baton runs pause',
  );
  expect((await project.cli(['bakup'])).stderr).toContain('Did you mean backup?');
});
