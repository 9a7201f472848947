import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { snapshot } from '../setup/user.ts';
import { scratchFolder } from '../support/repository.ts';
import { finishes, scriptedRun } from './scripted-run.ts';

const tasks = { 'TASK-001': 'echo work > work.txt' };

/** Runs, and expects to be stopped with no launch and no trace. Returns what was said. */
async function stopped(project, options = {}) {
  const before = snapshot(project.root);
  const { code, stdout, stderr } = await project.cli(['run', '--exec', project.agent], options);
  expect({ code, launches: project.launches() }, stderr).toEqual({ code: 1, launches: [] });
  expect(stderr).toContain('PREFLIGHT_FAILED');
  expect(snapshot(project.root)).toEqual(before);
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  return stdout;
}

/** Commits the `worktrees` line that a message gave. */
function followAdvice(project, message: string) {
  const advised = parse(/(worktrees: .*)$/m.exec(message)[1]);
  project.commit({ 'baton.yaml': stringify({ ...parse(project.read('baton.yaml')), ...advised }) });
}

test('a check that needs an ignored file stops the run, and the advised line mends it', async () => {
  const project = await scriptedRun({
    tasks,
    files: { '.gitignore': '.env\nnotes\ncoverage\n' },
    settings: {
      checks: { test: 'date > coverage; cat .env' },
      worktrees: { setup: 'echo "a, b"' },
    },
  });
  project.write({ '.env': 'MODE=test\n', notes: 'Unrelated\n' });

  const message = await stopped(project);
  expect(message).toMatch(/passes in your checkout, but in a fresh worktree it exited with 1/);
  expect(message).toContain('copy: [.env]}');
  const { code, json } = await project.cli(['doctor', '--json']);
  expect(code).toBe(1);
  expect(json.findings).toContainEqual(
    expect.objectContaining({ subject: 'check test', remedy: expect.stringContaining('[.env]') }),
  );

  followAdvice(project, message);
  await finishes(project.run());
});

test('an npm project with no set-up is given its own, and stopped once it passes for the user', async () => {
  const files = { 'package.json': '{}', 'package-lock.json': '{}', '.gitignore': 'node_modules/' };
  const checks = { test: `node -e "require('left-pad')"` };
  const project = await scriptedRun({ files, settings: { checks } });
  expect((await finishes(project.run())).stdout).toContain('worktrees: {setup: npm ci}');
  expect((await project.run()).stdout).toContain('When this tree was last tried');

  project.write({ 'node_modules/left-pad/index.js': '' });
  project.commit({ 'new.txt': '' });
  expect(await stopped(project)).toContain('worktrees: {setup: npm ci}');
});

test('a crash is shown by its message, and not by the stack that follows it', async () => {
  const crash = 'echo No such plugin; yes "    at load (loader.js:1:1)" | head -99; exit 2';
  const project = await scriptedRun({ settings: { checks: { lint: crash } } });
  expect((await project.run()).stdout).toMatch(/exited with 2\. No such plugin$/m);
});

test('a file that was never committed is named', async () => {
  const project = await scriptedRun({ tasks, settings: { checks: { test: 'sh verify.sh' } } });
  project.write({ 'verify.sh': 'exit 0', 'draft.txt': '' });
  expect(await stopped(project)).toContain('so commit verify.sh.');
});

test('a check that needs a folder beside the checkout stops the run', async () => {
  const project = await scriptedRun({ tasks, settings: { checks: { test: 'ls ../library' } } });
  mkdirSync(join(dirname(project.root), 'library'));
  followAdvice(project, (await stopped(project)).replaceAll('NAME', 'library'));
  await finishes(project.run());
});

test('a set-up that fails stops the run, and is tried again by the next', async () => {
  const setup = 'cat "$NOTES/registry"';
  const project = await scriptedRun({ tasks, settings: { worktrees: { setup } } });
  expect(await stopped(project)).toMatch(/worktrees\.setup .* failed.*No such file/);
  project.signal('registry');
  await finishes(project.run());
});

test('a suite that is simply red is noted, and the task that mends it lands', async () => {
  const project = await scriptedRun({ tasks, settings: { checks: { test: 'cat work.txt' } } });
  const { stdout } = await finishes(project.run());
  expect(stdout).toContain('Before any task, `cat work.txt` exited with 1');
});

test("a branch that is red where the user's commit is green is no reason to stop", async () => {
  const project = await scriptedRun({ tasks, settings: { checks: { test: 'cat work.txt' } } });
  project.git('branch', 'old');
  project.commit({ 'work.txt': 'work\n' });
  await finishes(project.run('--from', 'old'));
});

test('a tree is tried once for its settings, and not at all with --no-preflight', async () => {
  const settings = { checks: { test: 'echo >> "$NOTES/trials"' } };
  const project = await scriptedRun({ settings });
  const trialsAfter = async (...flags: string[]) => {
    await project.run(...flags);
    return project.note('trials').length;
  };
  await project.cli(['doctor']);
  project.commit({}, 'The same tree');
  expect(await trialsAfter()).toBe(1);
  project.commit({ 'new.txt': '' });
  expect(await trialsAfter('--no-preflight')).toBe(1);
  expect(await trialsAfter()).toBe(2);
});

const PYTHON = { 'src/app.py': 'VALUE = 1\n', '.gitignore': '.venv/\n' };

function installEditable(project, environment: string) {
  execFileSync('python3', ['-m', 'venv', '--without-pip', environment]);
  const query = ['-c', 'import site; print(site.getsitepackages()[0])'];
  const site = execFileSync(join(environment, 'bin/python'), query, { encoding: 'utf8' }).trim();
  writeFileSync(join(site, 'app.pth'), `${project.path('src')}\n`);
}

test('a copied environment that points at the main checkout stops the run', async () => {
  const checks = { test: '.venv/bin/python -c "import app"' };
  const settings = { checks, worktrees: { copy: ['.venv'] } };
  const project = await scriptedRun({ tasks, files: PYTHON, settings });
  installEditable(project, project.path('.venv'));
  expect(await stopped(project)).toMatch(/\.venv\/.*app\.pth, an editable install, points at/);
});

test("an activated environment stops the run only while the checks import the main checkout's code", async () => {
  const test = 'python -c "import app"';
  const project = await scriptedRun({ tasks, files: PYTHON, settings: { checks: { test } } });
  const environment = join(scratchFolder(), 'environment');
  installEditable(project, environment);
  const activated = { env: { PATH: `${environment}/bin:${process.env.PATH}` } };

  const message = await stopped(project, activated);
  expect(message).toContain(`imported ${project.path('src/app.py')}`);
  expect(message).toContain('`PYTHONPATH=src`');

  project.commit({ 'baton.yaml': stringify({ checks: { test: `PYTHONPATH=src ${test}` } }) });
  await finishes(project.cli(['run', '--exec', project.agent], activated));
});

test("a shared node_modules stops the run only if it links to the workspace's own packages", async () => {
  const setup = 'ln -s "$BATON_MAIN_CHECKOUT/node_modules" node_modules';
  const project = await scriptedRun({
    files: { 'packages/cart/package.json': '{}', '.gitignore': 'node_modules\n' },
    settings: { checks: { test: 'true' }, worktrees: { setup } },
  });
  project.write({ 'node_modules/@shop/other/index.js': '' });
  await finishes(project.run());

  symlinkSync('../../packages/cart', project.path('node_modules/@shop/cart'));
  project.commit({ 'new.txt': '' });
  expect(await stopped(project)).toContain(
    `@shop/cart is a link in node_modules to ${project.path('packages/cart')}`,
  );
});

test('a signing key with a passphrase stops the run, and one without does not', async () => {
  const project = await scriptedRun({});
  const key = join(scratchFolder(), 'key');
  execFileSync('ssh-keygen', ['-qt', 'ed25519', '-N', 'open sesame', '-f', key]);
  project.git('config', 'gpg.format', 'ssh');
  project.git('config', 'user.signingkey', key);
  project.git('config', 'commit.gpgsign', 'true');
  expect(await stopped(project)).toMatch(/asking for a passphrase.*ssh-add/s);

  execFileSync('ssh-keygen', ['-qp', '-P', 'open sesame', '-N', '', '-f', key]);
  await finishes(project.run());
});

test('an older project is given the line that turns proof on, unless it has chosen', async () => {
  const checks = { test: 'true' };
  const project = await scriptedRun({ settings: { checks } });
  const line = 'proof: {mode: enforce}';
  expect((await project.run()).stdout).toContain(line);
  expect((await project.cli(['doctor'])).stdout).toContain(line);
  project.commit({ 'baton.yaml': stringify({ checks, proof: { mode: 'flags' } }) });
  expect((await project.run()).stdout).not.toContain(line);
});
