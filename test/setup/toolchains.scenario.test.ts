import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { detectSettings } from '../../src/clients/toolchains/detection.ts';
import { newProject } from '../support/project.ts';
import { newRepository } from '../support/repository.ts';
import { newUser } from './user.ts';

const manifest = (scripts: object, more = {}, folder = '') => ({
  [`${folder}package.json`]: JSON.stringify({ scripts, ...more }),
});
const TESTED = manifest({ test: 'mocha' }, { devDependencies: { mocha: '11' } });
const PACKAGES = {
  ...manifest(
    { test: 'node --test' },
    { name: 'app', dependencies: { lib: '*' } },
    'packages/app/',
  ),
  ...manifest({ test: 'node --test' }, { name: 'lib' }, 'packages/lib/'),
};
const WORKSPACE = { ...PACKAGES, ...manifest({}, { workspaces: ['./packages/*'] }) };
const APART = 'env -u VIRTUAL_ENV -u CONDA_PREFIX';
const POETRY_INSTALL = `${APART} POETRY_VIRTUALENVS_IN_PROJECT=true poetry install`;

const detect = (files: object) => detectSettings(newRepository(files).root);

test.each([
  ['npm', manifest({ test: 'ava', lint: 'eslint .' }), { lint: 'npm run lint', test: 'npm test' }],
  ['pnpm', { ...TESTED, 'pnpm-lock.yaml': '' }, { test: 'pnpm test' }],
  ['yarn', { ...TESTED, 'yarn.lock': '' }, { test: 'yarn test' }],
  ['bun', { ...TESTED, 'bun.lockb': '' }, { test: 'bun run test' }],
  [
    'a declared manager',
    manifest({ test: 'jest' }, { packageManager: 'yarn@4.1.0' }),
    { test: 'yarn test --verbose' },
  ],
  [
    'Vitest',
    manifest({ test: 'tsc && CI=1 vitest run' }),
    { test: 'npm test -- --reporter=verbose' },
  ],
  ['a reporter of its own', manifest({ test: 'vitest --reporter=dot' }), { test: 'npm test' }],
  [
    'a runner that is not the last command',
    manifest({ test: 'jest && tsd' }),
    { test: 'npm test' },
  ],
  [
    'entry points that must be built',
    manifest({ build: 'tsc', test: 'ava' }, { exports: { '.': './dist/index.js' } }),
    { build: 'npm run build', test: 'npm test' },
  ],
  [
    'tests that build for themselves',
    manifest({ build: 'tsc', pretest: 'npm run build', test: 'ava' }, { main: 'dist/index.js' }),
    { test: 'npm test' },
  ],
  ["npm's placeholder", manifest({ test: 'echo "Error: no test specified" && exit 1' }), {}],
  ['scripts that watch or rewrite', manifest({ test: 'jest --watch', lint: 'eslint --fix .' }), {}],
  ['npm workspaces', WORKSPACE, { test: 'npm run test --workspaces --if-present' }],
  [
    'pnpm workspaces with scripts only in the packages',
    { ...PACKAGES, 'pnpm-workspace.yaml': '\uFEFFpackages:\r\n  - "packages/**"\r\n' },
    { test: 'pnpm -r --no-bail --workspace-concurrency=1 run test' },
  ],
  [
    'yarn workspaces',
    { ...WORKSPACE, 'yarn.lock': '' },
    {
      'packages/lib/test': 'cd packages/lib && yarn test',
      'packages/app/test': 'cd packages/app && yarn test',
    },
  ],
  [
    'a workspace glob on which a regular expression would backtrack for ever',
    {
      ...PACKAGES,
      ...manifest({}, {}, `${'a'.repeat(100)}/`),
      ...manifest({}, { workspaces: ['packages/*', '!packages/lib', `${'*a'.repeat(20)}*b`] }),
      'yarn.lock': '',
    },
    {
      'packages/app/test': 'cd packages/app && yarn test',
      'packages/lib/test': 'cd packages/lib && npm test',
    },
  ],
  ...['packages/[a-z]*', 'packages/@(app|lib)'].map((glob) => [
    `the workspace glob ${glob}`,
    { ...PACKAGES, ...manifest({}, { workspaces: [glob] }) },
    { test: 'npm run test --workspaces --if-present' },
  ]),
  [
    'hidden folders, which a workspace must name',
    {
      ...manifest({ test: 'ava' }, {}, 'packages/.template/'),
      ...manifest({ test: 'ava' }, {}, '.tools/release/'),
      ...manifest({}, { workspaces: ['./packages/*', '.tools/*'] }),
      'yarn.lock': '',
    },
    { '.tools/release/test': 'cd .tools/release && yarn test' },
  ],
  [
    'a package whose script can only fail',
    { ...WORKSPACE, ...manifest({ test: 'echo no test specified; exit 1' }, {}, 'packages/lib/') },
    { 'packages/app/test': 'cd packages/app && npm test' },
  ],
  [
    'a workspace with a script at its top',
    { ...PACKAGES, ...manifest({ test: 'turbo test' }, { workspaces: ['packages/*'] }) },
    { test: 'npm test' },
  ],
  ['Cargo', { 'Cargo.toml': '' }, { test: 'cargo test --no-fail-fast' }],
  [
    'a Cargo workspace',
    { 'Cargo.toml': '[workspace]\nmembers = ["core"]\n', 'core/Cargo.toml': '' },
    { test: 'cargo test --workspace --no-fail-fast' },
  ],
  [
    'two Go modules',
    { 'go.mod': '', 'my tools/go.mod': '', 'testdata/go.mod': '' },
    {
      vet: 'go vet ./...',
      test: 'go test -v ./...',
      'my tools/vet': "cd 'my tools' && go vet ./...",
      'my tools/test': "cd 'my tools' && go test -v ./...",
    },
  ],
  ['pytest', { 'tests/test_cart.py': '' }, { test: 'pytest -v' }],
  ['a quiet pytest', { 'pytest.ini': '[pytest]\naddopts = -ra -q\n' }, { test: 'pytest -vv' }],
  [
    'unittest',
    { 'tests/test_cart.py': 'class Cart(unittest.TestCase): pass' },
    { test: 'python3 -m unittest discover -v -s tests' },
  ],
  [
    'a Python package that may be installed from the checkout',
    { 'pyproject.toml': '[tool.pytest]', 'src/cart/__init__.py': '' },
    { test: 'PYTHONPATH=src:$PYTHONPATH pytest -v' },
  ],
  [
    'pytest under uv',
    { 'pyproject.toml': '[dependency-groups]\ntest = ["pytest>=8"]', 'uv.lock': '' },
    { test: 'uv run --frozen --group test pytest -v' },
  ],
  [
    'pytest under Poetry',
    { 'pyproject.toml': '[tool.poetry.group.dev.dependencies]\npytest = "8"' },
    { test: `${APART} poetry run pytest -v` },
  ],
  [
    'Make',
    { Makefile: '\uFEFFlint check: all\r\n\ttrue\r\ntest := 1\r\n' },
    { lint: 'make lint', test: 'make check' },
  ],
  [
    'two toolchains',
    { ...TESTED, 'Cargo.toml': '', Makefile: 'test:\n' },
    { test: 'npm test', 'cargo-test': 'cargo test --no-fail-fast' },
  ],
  [
    'only a linter at its top',
    { ...manifest({ lint: 'eslint .' }), ...manifest({ test: 'ava' }, {}, 'server/') },
    { lint: 'npm run lint', 'server/test': 'cd server && npm test' },
  ],
  ['a script named test', { test: '#!/bin/sh\n' }, {}],
  ['manifests only in its samples', manifest({ test: 'ava' }, {}, 'examples/basic/'), {}],
])('the checks of a project with %s', async (_name, files, checks) => {
  const detected = await detect(files);
  expect(Object.entries(detected.checks)).toEqual(Object.entries(checks));
  expect(detected.problems).toEqual([]);
});

test.each([
  ['npm ci', { ...TESTED, 'package-lock.json': '' }],
  ['npm install --no-package-lock', TESTED],
  [
    'npm install --no-package-lock',
    { ...TESTED, 'package-lock.json': '', '.gitignore': '*-lock.json' },
  ],
  ['npm install --no-package-lock', WORKSPACE],
  [undefined, manifest({ test: 'node --test' })],
  [undefined, { ...TESTED, 'node_modules/mocha/package.json': '{}' }],
  ['pnpm install --frozen-lockfile', { ...TESTED, 'pnpm-lock.yaml': '' }],
  ['pnpm install --no-lockfile', { ...TESTED, 'pnpm-workspace.yaml': '' }],
  ['yarn install --frozen-lockfile', { ...TESTED, 'yarn.lock': '# yarn lockfile v1\n' }],
  ['yarn install --immutable', { ...TESTED, 'yarn.lock': '__metadata:\n  version: 8\n' }],
  ['bun install --frozen-lockfile', { ...TESTED, 'bun.lock': '' }],
  ['uv sync --frozen', { 'pyproject.toml': '', 'uv.lock': '' }],
  ['uv sync --frozen --all-packages', { 'pyproject.toml': '[tool.uv.workspace]', 'uv.lock': '' }],
  ['uv sync && git clean -fq uv.lock', { 'pyproject.toml': '[tool.uv]' }],
  [POETRY_INSTALL, { 'pyproject.toml': '', 'poetry.lock': '' }],
  [`${POETRY_INSTALL} && git clean -fq poetry.lock`, { 'pyproject.toml': '[tool.poetry]' }],
  [
    'python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt',
    { 'requirements.txt': 'flask', '.venv/pyvenv.cfg': '', '.gitignore': '.venv' },
  ],
  ['cargo fetch --locked', { 'Cargo.toml': '', 'Cargo.lock': '' }],
  ['go mod download', { 'go.mod': '' }],
  [undefined, { 'go.mod': '', 'vendor/modules.txt': '' }],
])('the set-up is %s', async (setup, files) => {
  expect((await detect(files)).setup).toBe(setup);
});

test('init, run in a subfolder, sets up every project and says where it wrote', async () => {
  const files = {
    ...manifest({ test: 'node --test' }, {}, 'apps/web/'),
    'apps/web/package-lock.json': '',
    'engine/Cargo.toml': '',
    'engine/Cargo.lock': '',
    '.gitignore': 'target\n',
  };
  const project = newProject({ files });

  const { stdout } = await project.cli(['init', '--clients', 'claude'], {
    cwd: project.path('apps/web'),
  });

  expect(stdout).toContain(`At the top of the repository, ${project.root}`);
  expect(parse(project.read('baton.yaml'))).toMatchObject({
    checks: {
      'apps/web/test': 'cd apps/web && npm test',
      'engine/test': 'cd engine && cargo test --no-fail-fast',
    },
    worktrees: {
      setup: '(cd apps/web && npm ci) && (cd engine && cargo fetch --locked)',
      keep: ['engine/target'],
    },
    proof: { mode: 'enforce' },
    landing: { batch: 16, follow: 'main' },
  });
  expect(project.read('.gitignore')).toMatch(/^target\n\n#.*\nnode_modules\/\n#.*\n$/);
  await project.cli(['uninstall']);
  expect(project.git('status', '--short')).toBe('');
});

test('a manifest that does not parse is named, and the other checks come into force', async () => {
  const files = { 'package.json': '{\n"scripts": }', 'pyproject.toml': '[tool', 'Cargo.toml': '' };
  const user = newUser({ files });
  const { stdout } = await user.baton('init');
  expect(stdout).toMatch(/package\.json.*line 2/);
  expect(stdout).toContain('pyproject.toml is not valid TOML');
  expect((await user.baton('status', '--json')).json.checks).toEqual(['test']);
});

test("the user's own settings are never edited or removed", async () => {
  const settings = 'checks:\n  mine: ./verify # slow\n';
  const user = newUser({ files: { ...TESTED, 'baton.yaml': settings } });
  expect((await user.baton('init', '--json')).json.checks).toEqual({ mine: './verify' });
  await user.baton('uninstall');
  expect(user.read('baton.yaml')).toBe(settings);
});
