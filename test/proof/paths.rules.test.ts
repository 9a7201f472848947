import { expect, test } from 'vitest';
import { classifyPath } from '../../src/delivery/proof/api.ts';
import { scriptsBehind, scriptsRunBy } from '../../src/delivery/proof/check-scripts.ts';

const settings = {
  proof: { mode: 'flags', new_tests: 'by_kind', tests: ['qa/**'], harness: ['tools/gate'] },
  checks: { test: { run: 'sh ci/all.sh && node verify.js' } },
};

const PLACES = {
  test: `test/a.js src/a.test.ts src/__mocks__/fs.js src/__snapshots__/a.snap typings/a.test-d.ts
    tests/cases/a.md pkg/test_a.py pkg/tests.py a_test.go pkg/testdata/in.md src/parser/tests.rs
    src/test/java/ATest.java spec/a_spec.rb spec/spec_helper.rb app/fixtures/users.json
    data/expected.json tests/fixtures/app/package.json qa/smoke.js verify.js`,
  harness: `package.json packages/a/package.json e2e/package.json Makefile vitest.config.ts .mocharc.yml
    tsconfig.json tests/conftest.py pytest.ini pyproject.toml sitecustomize.py unittest.py
    .golangci.yml Cargo.toml .cargo/config.toml pom.xml Rakefile .rspec tools/gate ci/all.sh`,
  docs: 'README.md docs/guide.md docs/logo.png CHANGELOG LICENSE test/README.md spec/protocol.md',
  code: `src/a.js src/latest.py src/contest.go src/specs/openapi.ts src/snapshots/take.ts go.mod
    package-lock.json requirements.txt Gemfile src/main/java/test/LoadTest.java docs/conf.py`,
};

test.each(Object.entries(PLACES))('the usual places of %s', (expected, paths) => {
  const others = paths.split(/\s+/).filter((path) => classifyPath(path, settings) !== expected);
  expect(others).toEqual([]);
});

test('a script that a check executes is told from a file that it only reads', () => {
  expect(scriptsRunBy('CI=1 ./scripts/test --all; npx jest --config=cfg/jest.config.js')).toEqual([
    'scripts/test',
    'cfg/jest.config.js',
  ]);
  const readers = 'eslint checker.js; node --check checker.js; python3 -m doctest checker.py';
  expect(scriptsRunBy(`${readers}; node src/check.js; node cli.js --help`)).toEqual([]);
});

test('scripts are followed through npm and the shell', async () => {
  const scripts = { test: 'npm run unit', unit: 'sh run.sh', release: 'node scripts/release.js' };
  const files = { 'package.json': JSON.stringify({ scripts }), 'run.sh': 'node tools/each.js\n' };
  const read = async (paths) => new Map(Object.entries(files).filter(([at]) => paths.includes(at)));
  expect(await scriptsBehind(['npm test'], read)).toEqual(['run.sh', 'tools/each.js']);
});
