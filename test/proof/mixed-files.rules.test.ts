import { parse as parseToml } from '@decimalturn/toml-patch';
import { expect, test } from 'vitest';
import { takeInventory } from '../../src/delivery/proof/inventory.ts';
import { graftHarness } from '../../src/delivery/proof/probes/mixed-files.ts';
import { restorationOf } from '../../src/delivery/proof/probes/old-tests.ts';
import { newTestsOf } from '../../src/delivery/proof/probes/trees.ts';
import { changeOf } from './reading.ts';

function restoration(base, edits) {
  const change = changeOf(base, edits);
  return restorationOf(change, takeInventory(change.files));
}

test('package.json gets its scripts and configuration back, and keeps its dependencies', () => {
  const before = { scripts: { test: 'jest' }, dependencies: { a: '1' } };
  const after = { scripts: { test: 'true' }, jest: { testMatch: [] }, dependencies: { a: '2' } };
  const restored = graftHarness('package.json', JSON.stringify(before), JSON.stringify(after));
  expect(JSON.parse(restored)).toEqual({ ...before, dependencies: { a: '2' } });
});

test('tsconfig.json gets its strictness back, and keeps what new code needs', () => {
  const before = '{ // A comment\n "compilerOptions": { "strict": true } }';
  const after =
    '{ "compilerOptions": { "strict": false, "lib": ["es2023"] }, "exclude": ["a.ts"] }';
  expect(JSON.parse(graftHarness('tsconfig.json', before, after))).toEqual({
    compilerOptions: { strict: true, lib: ['es2023'] },
  });
});

test.each([
  [
    'pyproject.toml',
    '[project]\ndependencies = ["a"]\n\n[tool.ruff]\nselect = ["E"]\n',
    '[project]\ndependencies = ["b"]\n\n[tool.pytest.ini_options]\naddopts = "-k x"\n',
    { project: { dependencies: ['b'] }, tool: { ruff: { select: ['E'] } } },
  ],
  [
    'Cargo.toml',
    '[package]\nname = "a"\n',
    '[package]\nname = "a"\nautotests = false\n\n[lib]\ntest = false\n\n[dependencies]\nb = "1"\n\n[[test]]\nname = "x"\nharness = false\n',
    { package: { name: 'a' }, dependencies: { b: '1' } },
  ],
])('%s gets only its harness back', (path, before, after, expected) => {
  expect(parseToml(graftHarness(path, before, after))).toEqual(expected);
});

test.each([
  ['setup.cfg', '[options]\nold\n', '[options]\nnew\n[tool:pytest]\ncheat\n'],
  [
    'build.gradle',
    'dependencies { old }\n',
    'dependencies { new }\ntest {\n  if (a) { cheat }\n}\n',
  ],
  [
    'pom.xml',
    '<project><dependencies>old</dependencies></project>',
    '<project><dependencies>new</dependencies><build>cheat</build></project>',
  ],
])('%s loses a harness that was added', (path, before, after) => {
  expect(graftHarness(path, before, after).match(/old|new|cheat/g)).toEqual(['new']);
});

test('a new dependency, or a new file of tests that keeps to itself, needs no probe', () => {
  const base = { 'package.json': '{"scripts": {"test": "jest"}}' };
  const edits = {
    'package.json': '{\n  "scripts": { "test": "jest" },\n  "dependencies": { "a": "1" }\n}',
    'tests/test_b.py': 'def test_b():\n    assert b()\n',
  };
  expect(restoration(base, edits)).toBeUndefined();
  expect(restoration(base, { 'tests/test_b.py': 'import a\na.parse = int\n' })?.tests).toEqual(
    new Map([['tests/test_b.py', null]]),
  );
});

test("Rust's tests are laid over the other side's code", () => {
  const file = (code, result) =>
    `fn a() -> u8 { ${code} }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn b() { assert_eq!(super::a(), ${result}); }\n}\n`;
  const [base, edits] = [{ 'src/a.rs': file(1, 1) }, { 'src/a.rs': file(2, 2) }];
  const lines = (text) => text.split('\n').filter(Boolean);
  expect(lines(restoration(base, edits).tests.get('src/a.rs').text)).toEqual(lines(file(2, 1)));
  expect(lines(newTestsOf(changeOf(base, edits)).get('src/a.rs').text)).toEqual(lines(file(1, 2)));
  expect(restoration(base, { 'src/a.rs': file(2, 1) })).toBeUndefined();
});

test('a doctest is restored if its result was changed, and not if another was added', () => {
  const file = (code, examples) =>
    `def a():\n    """Counts.\n\n${examples}    """\n    return ${code}\n`;
  const [one, two] = ['    >>> a()\n    1\n', '    >>> a()\n    2\n'];
  const base = { 'a.py': file(1, one) };
  expect(restoration(base, { 'a.py': file(2, two) }).tests.get('a.py').text).toBe(file(2, one));
  expect(restoration(base, { 'a.py': file(1, `${one}    >>> -a()\n    -1\n`) })).toBeUndefined();
});
