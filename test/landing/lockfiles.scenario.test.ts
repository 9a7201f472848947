import { execSync, spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { completeByHand, outcomes } from '../runner/by-hand.ts';
import { BRANCH } from '../runner/scripted-run.ts';
import { newProject } from '../support/project.ts';
import { newRepository } from '../support/repository.ts';

/** Dependencies are folders of the repository, so that no tool needs a registry. */
const LIBRARIES = ['alpha', 'beta'];
const forEachLibrary = (files) => Object.assign({}, ...LIBRARIES.map(files));

/** The manifest has a place for each library, far enough apart that only the lockfile conflicts. */
function javascript(lock, check) {
  const manifest = (names) => {
    const needs = (name) => (names.includes(name) ? { [name]: `file:./libs/${name}` } : undefined);
    const fields = {
      name: 'app',
      dependencies: needs('alpha'),
      version: '1.0.0',
      private: true,
      devDependencies: needs('beta'),
      license: 'MIT',
    };
    return `${JSON.stringify(fields, null, 2)}\n`;
  };
  const libraries = forEachLibrary((name) => ({
    [`libs/${name}/package.json`]: JSON.stringify({ name, version: '1.0.0' }),
  }));
  const files = (names) => ({ ...libraries, 'package.json': manifest(names) });
  return { files, lock, check };
}

const TOOLS = {
  npm: javascript(
    'npm install --package-lock-only --offline --no-audit',
    'npm ci --offline --no-audit',
  ),
  pnpm: javascript(
    'pnpm install --lockfile-only --no-frozen-lockfile --offline',
    'pnpm install --frozen-lockfile --offline',
  ),
  yarn: javascript(
    'YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install',
    'yarn install --frozen-lockfile',
  ),
  cargo: {
    lock: 'cargo generate-lockfile --offline',
    check: 'cargo metadata --locked --offline --format-version 1',
    files: (names) => ({
      ...forEachLibrary((name) => ({
        [`libs/${name}/Cargo.toml`]: `[package]\nname = "${name}"\nversion = "1.0.0"\n`,
        [`libs/${name}/src/lib.rs`]: '',
      })),
      'src/lib.rs': '',
      'Cargo.toml': [
        '[dependencies]',
        names.includes('alpha') ? 'alpha = { path = "libs/alpha" }' : '',
        '[package]\nname = "app"\nversion = "1.0.0"\n[dev-dependencies]',
        names.includes('beta') ? 'beta = { path = "libs/beta" }' : '',
      ].join('\n'),
    }),
  },
  uv: {
    lock: 'uv lock --offline',
    check: 'uv lock --locked --offline',
    files: (names) => ({
      ...forEachLibrary((name) => ({
        [`libs/${name}/pyproject.toml`]: `[project]\nname = "${name}"\nversion = "1.0.0"\n`,
      })),
      'pyproject.toml': [
        '[project]\nname = "app"\nversion = "1.0.0"\nrequires-python = ">=3.9"',
        `dependencies = [${names.includes('alpha') ? '"alpha"' : ''}]`,
        '[tool.uv.sources]\nalpha = { path = "libs/alpha" }\nbeta = { path = "libs/beta" }',
        `[dependency-groups]\ndev = [${names.includes('beta') ? '"beta"' : ''}]\n`,
      ].join('\n'),
    }),
  },
};

const LOCKFILES = {
  npm: 'package-lock.json',
  pnpm: 'pnpm-lock.yaml',
  yarn: 'yarn.lock',
  cargo: 'Cargo.lock',
  uv: 'uv.lock',
};

const isInstalled = (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status === 0;

/** Two tasks that each add a dependency, and with it the lockfile, so that the two must conflict. */
async function addBoth({ files, lock, check }, { settings = {}, alsoWrite = () => ({}) } = {}) {
  const project = newProject({
    settings: { checks: { locked: check }, ...settings },
    files: { ...files([]), '.gitignore': 'node_modules\ntarget\n.yarn\n.pnp.*\n' },
  });
  for (const name of LIBRARIES) {
    await completeByHand(project, name, (worktree) => {
      worktree.write({ ...files([name]), ...alsoWrite(name) });
      execSync(lock, { cwd: worktree.root, stdio: 'pipe' });
    });
  }
  const hub = await project.hub();
  return { project, landings: outcomes(await hub.call('land_work', {})) };
}

for (const [program, tool] of Object.entries(TOOLS)) {
  test.runIf(isInstalled(program))(
    `a conflict in ${LOCKFILES[program]} needs no agent`,
    async () => {
      const { project, landings } = await addBoth(tool);

      expect(landings).toEqual(['alpha landed', 'beta landed']);
      const lockfile = project.git('show', `${BRANCH}:${LOCKFILES[program]}`);
      expect(lockfile).toMatch(/alpha[\s\S]*beta/);
      expect(lockfile).not.toContain('<<<<<<<');
    },
  );
}

test.runIf(isInstalled('go'))('a conflict in go.sum needs no agent', async () => {
  const proxy = newRepository(
    forEachLibrary((name) => ({
      [`${name}/go.mod`]: `module example.test/${name}\n`,
      [`${name}/${name}.go`]: `package ${name}\n`,
      [`example.test/${name}/@v/v1.0.0.mod`]: `module example.test/${name}\n`,
      [`example.test/${name}/@v/v1.0.0.info`]: '{"Version":"v1.0.0"}',
    })),
  );
  for (const name of LIBRARIES) {
    const zip = `--output=example.test/${name}/@v/v1.0.0.zip`;
    proxy.git('archive', zip, `--prefix=example.test/${name}@v1.0.0/`, `HEAD:${name}`);
  }
  const offline = `env GOPROXY=file://${proxy.root} GOSUMDB=off GOMODCACHE=${proxy.root}/cache GOFLAGS=-modcacherw`;
  const needs = (names, name) =>
    names.includes(name) ? `require example.test/${name} v1.0.0\n` : '';
  const files = (names) => ({
    'go.mod': `module app\n\n${needs(names, 'alpha')}\ngo 1.18\n\n${needs(names, 'beta')}`,
    ...Object.fromEntries(
      names.map((name) => [`${name}.go`, `package app\nimport _ "example.test/${name}"\n`]),
    ),
  });
  const lock = `${offline} sh -c 'cp go.mod kept; go mod tidy; mv kept go.mod'`;

  const { project, landings } = await addBoth(
    { files, lock, check: 'go list -deps ./...' },
    { settings: { check_wrapper: offline } },
  );

  expect(landings).toEqual(['alpha landed', 'beta landed']);
  expect(project.git('show', `${BRANCH}:go.sum`)).toMatch(/alpha v1.0.0 h1[\s\S]*beta v1.0.0 h1/);
});

test('a conflict in another file as well goes to a repair', async () => {
  const { landings } = await addBoth(TOOLS.npm, { alsoWrite: (name) => ({ 'notes.txt': name }) });
  expect(landings).toEqual(['alpha landed', 'beta failed']);
});

test('the tool runs in check_wrapper, and if it fails the conflict goes to a repair', async () => {
  const check_wrapper = `sh -c 'case "$*" in *package-lock-only*) exit 1;; esac; exec "$@"' wrapper`;
  const { landings } = await addBoth(TOOLS.npm, { settings: { check_wrapper } });
  expect(landings).toEqual(['alpha landed', 'beta failed']);
});

test.each([
  ['Cargo.lock', {}],
  ['package-lock.json', { '.gitattributes': 'package-lock.json binary\n' }],
])('work that only changes the versions in %s is not dropped, with %j', async (lockfile, files) => {
  const check_wrapper = `sh -c 'case "$*" in *cargo*|*npm*) exit 0;; esac; exec "$@"' wrapper`;
  const project = newProject({
    settings: { check_wrapper },
    files: { [lockfile]: 'version 1\n', ...files },
  });
  await completeByHand(project, 'a', { [lockfile]: 'version 2\n' });
  await completeByHand(project, 'b', { [lockfile]: 'version 3\n', other: 'b' });

  const hub = await project.hub();
  expect(outcomes(await hub.call('land_work', {}))).toEqual(['a landed', 'b failed']);
});
