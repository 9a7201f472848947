import { expect, test } from 'vitest';
import { detectChecks } from '../../src/clients/setup/project-checks.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { newUser } from './user.ts';

const manifest = (scripts: object, more = {}) => ({
  'package.json': JSON.stringify({ scripts, ...more }),
});
const TESTED = manifest({ test: 'vitest run' });

test.each([
  ['npm', manifest({ test: 'jest', lint: 'eslint .' }), { lint: 'npm run lint', test: 'npm test' }],
  ['pnpm', { ...TESTED, 'pnpm-lock.yaml': '' }, { test: 'pnpm test' }],
  ['yarn', { ...TESTED, 'yarn.lock': '' }, { test: 'yarn test' }],
  [
    'a declared manager',
    manifest({ test: 'jest' }, { packageManager: 'yarn@4.1.0' }),
    { test: 'yarn test' },
  ],
  ["npm's placeholder", manifest({ test: 'echo "Error: no test specified" && exit 1' }), {}],
  ['scripts that watch or rewrite', manifest({ test: 'jest --watch', lint: 'eslint --fix .' }), {}],
  ['Cargo', { 'Cargo.toml': '' }, { test: 'cargo test' }],
  ['Go', { 'go.mod': '' }, { vet: 'go vet ./...', test: 'go test ./...' }],
  ['pytest', { 'tests/test_cart.py': '' }, { test: 'pytest' }],
  [
    'pytest under uv',
    { 'pyproject.toml': '[tool.pytest]', 'uv.lock': '' },
    { test: 'uv run pytest' },
  ],
  [
    'Make',
    { Makefile: '\uFEFFlint check: all\r\n\ttrue\r\ntest := 1\r\n' },
    { lint: 'make lint', test: 'make check' },
  ],
  [
    'two toolchains',
    { ...TESTED, 'Cargo.toml': '', Makefile: 'test:\n' },
    { test: 'npm test', 'cargo-test': 'cargo test' },
  ],
  ['a script named test', { test: '#!/bin/sh\n' }, {}],
])('the checks of a project with %s', async (_name, files, checks) => {
  const folder = checkout(scratchFolder());
  folder.write(files);
  expect(await detectChecks(folder.root)).toEqual({ checks, problems: [] });
});

test('a manifest that does not parse is named, and the other checks come into force', async () => {
  const user = newUser({ files: { 'package.json': '{\n"scripts": }', 'Cargo.toml': '' } });
  expect((await user.baton('init')).stdout).toMatch(/package\.json.*line 2/);
  expect((await user.baton('status', '--json')).json.checks).toEqual(['test']);
});

test("the user's own settings are never edited or removed", async () => {
  const settings = 'checks:\n  mine: ./verify # slow\n';
  const user = newUser({ files: { ...TESTED, 'baton.yaml': settings } });
  expect((await user.baton('init', '--json')).json.checks).toEqual({ mine: './verify' });
  await user.baton('uninstall');
  expect(user.read('baton.yaml')).toBe(settings);
});
