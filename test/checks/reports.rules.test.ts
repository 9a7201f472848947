import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readReports } from '../../src/core/checks/reports/reading.ts';

/** Each fixture is what a real runner printed or wrote for a tiny project with one failing test. */
function fixture(name: string) {
  return readFileSync(new URL(`../fixtures/reports/${name}`, import.meta.url), 'utf8');
}

function read(...names: string[]) {
  const output = names.filter((name) => name.endsWith('.txt')).map(fixture);
  return readReports(output.join('\n'), names.filter((name) => name.endsWith('.xml')).map(fixture));
}

function listed({ tests }) {
  return tests?.map(({ name, outcome }) => `${outcome} ${name}`).sort();
}

const NODE = [
  'failed cart > total > adds prices',
  'passed cart > starts empty',
  'passed cart > total > rounds # of cents',
  'passed has a rate',
  'passed stands alone',
  'skipped cart > takes coupons',
  'skipped is planned',
];
const CART = [
  'failed cart > total > adds prices',
  'passed cart > starts empty',
  'passed cart > total > rounds',
  'passed tax > has a rate',
  'skipped cart > takes coupons',
];
const PYTEST = [
  'failed TestTotal::test_adds_prices',
  'passed TestTotal::test_rounds[1 - 2]',
  'passed TestTotal::test_rounds[3]',
  'passed test_starts_empty',
  'skipped test_takes_coupons',
];
const JAVA = [
  'failed shop.CartTest > addsPrices',
  'passed shop.CartTest > startsEmpty',
  'skipped shop.CartTest > takesCoupons',
];

/** The fixture, its passed, failed and skipped totals, what its failure says, and its tests. */
const RUNS = [
  ['node-tap.txt', [4, 1, 2], '3 !== 4', NODE],
  ['node-spec.txt', [4, 1, 2], '3 !== 4', NODE],
  ['node-24-spec.txt', [4, 1, 2], '3 !== 4', NODE],
  [
    'node-junit.xml',
    [4, 1, 2],
    '3 !== 4',
    NODE.map((line) => line.replace(/cart.* > /, '')).sort(),
  ],
  ['vitest.txt', [3, 1, 1], 'expected 3 to be 4', undefined],
  ['vitest-verbose.txt', [3, 1, 1], 'expected 3 to be 4', CART],
  ['jest.txt', [3, 1, 1], 'Received: 3', undefined],
  ['jest-verbose.txt', [3, 1, 1], 'Received: 3', CART],
  ['mocha.txt', [3, 1, 1], '3 !== 4', CART],
  ['pytest.txt', [3, 1, 1], 'assert (1 + 2) == 4', undefined],
  ['pytest-quiet.txt', [3, 1, 1], 'assert (1 + 2) == 4', PYTEST.slice(0, -1)],
  ['pytest-verbose.txt', [3, 1, 1], 'assert (1 + 2) == 4', PYTEST],
  ['unittest.txt', [2, 1, 1], '3 != 4', undefined],
  [
    'unittest-verbose.txt',
    [2, 1, 1],
    '3 != 4',
    [
      'failed test_cart.Cart.test_adds_prices',
      'passed test_cart.Cart.test_rounds',
      'passed test_cart.Cart.test_starts_empty',
      'skipped test_cart.Cart.test_takes_coupons',
    ],
  ],
  ['go.txt', undefined, 'got 3, want 4', undefined],
  [
    'go-verbose.txt',
    [3, 2, 1],
    'got 3, want 4',
    [
      'failed TestTotal',
      'failed TestTotal/adds_prices',
      'passed TestHasRate',
      'passed TestStartsEmpty',
      'passed TestTotal/rounds',
      'skipped TestTakesCoupons',
    ],
  ],
  [
    'cargo.txt',
    [3, 1, 1],
    'left: 3',
    [
      'failed tests::adds_prices',
      'passed has_a_rate',
      'passed src/lib.rs - total',
      'passed tests::starts_empty',
      'skipped tests::takes_coupons',
    ],
  ],
  ['surefire.txt', [1, 1, 1], 'expected:<4> but was:<3>', undefined],
  ['surefire-junit.xml', [1, 1, 1], 'expected:<4> but was:<3>', JAVA],
  ['gradle.txt', [1, 1, 1], 'AssertionError at CartTest.java:5', undefined],
  ['gradle-junit.xml', [1, 1, 1], 'expected:<4> but was:<3>', JAVA],
  ['rspec.txt', [2, 1, 1], 'got: 3', undefined],
  ['rspec-documentation.txt', [2, 1, 1], 'got: 3', CART.filter((line) => !line.includes('tax'))],
  ['minitest.txt', [1, 1, 1], 'Actual: 3', undefined],
  [
    'minitest-verbose.txt',
    [1, 1, 1],
    'Actual: 3',
    [
      'failed CartTest#test_adds_prices',
      'passed CartTest#test_starts_empty',
      'skipped CartTest#test_takes_coupons',
    ],
  ],
];

describe.each(RUNS)('%s', (name, totals, assertion, tests) => {
  test('gives its totals, its one failure, and its tests if it names them all', () => {
    const report = read(name);
    expect(listed(report)).toEqual(tests);
    expect(report.counts && Object.values(report.counts)).toEqual(totals);
    expect(report.failures.map((failure) => failure.name)).toEqual([
      expect.stringMatching(/adds.?prices/i),
    ]);
    expect(report.failures[0].detail.join('\n')).toContain(assertion);
  });
});

test('one check may run several runners, or one of them twice', () => {
  const names = ['node-tap', 'jest-verbose', 'pytest-verbose', 'cargo', 'go-verbose', 'node-tap'];
  const files = [...names, 'pytest-verbose', 'vitest-verbose'].map((name) => `${name}.txt`);
  expect(listed(read(...files))).toEqual(files.flatMap((file) => listed(read(file))).sort());
  expect(read(...files).failures).toHaveLength(files.length);
});

test.each([
  ['pytest-verbose.txt', 'pytest-junit.xml'],
  ['surefire.txt', 'surefire-junit.xml'],
  ['gradle.txt', 'gradle-junit.xml'],
])('tests that are both in %s and in %s count once', (printed, written) => {
  const { tests, counts, failures } = read(printed, written);
  expect({ tests, counts, failures }).toEqual({ ...read(written), files: undefined });
});

test.each(['vitest.txt', 'jest.txt'])('%s names the files that ran', (name) => {
  expect(read(name).files).toEqual(['cart.test.js', 'tax.test.js']);
});

test('the lines of packages that ran side by side are told apart', () => {
  const lines = fixture('node-tap.txt').split('\n');
  const mixed = lines.flatMap((line) => [`apps/a test: ${line}`, `apps/b test: ${line}`]);
  const output = ['apps/a test$ node --test', 'apps/b test$ node --test', ...mixed].join('\n');
  expect(listed(readReports(output))).toEqual([...NODE, ...NODE].sort());
});

test('a compiler has failures and no tests', () => {
  const { tests, counts, failures } = read('tsc.txt');
  expect([tests, counts]).toEqual([undefined, undefined]);
  expect(failures.map(({ name, detail }) => [name, detail.length])).toEqual([
    ['cart.ts(1,7)', 1],
    ['cart.ts(2,7)', 3],
  ]);
});

test('a suite whose hook threw is a failure, though none of its tests is', () => {
  const output = 'TAP version 13\n    ok 1 - adds\nnot ok 1 - cart\n1..1';
  expect(listed(readReports(output))).toEqual(['failed cart', 'passed cart > adds']);
});

test('other output, other XML and half a report say nothing about tests', () => {
  const xml = ['<coverage/>', fixture('gradle-junit.xml').slice(0, 400), '<a>'.repeat(100_000)];
  const report = readReports('ok then\nPASS\n3 passed\n - a list\n  ✓ built', xml);
  expect(report).toEqual({ files: [], failures: [] });
});

test('very long lines and very many of them leave the rest readable', () => {
  const signatures = RUNS.map(([name]) => name).filter((name) => name.endsWith('.txt'));
  const noise = [' ', 'a::[', '1 ', '_ ', 'ok 1 # '].map((unit) => unit.repeat(200_000));
  const many = Array.from({ length: 20_000 }, (_, index) => `ok ${index} - case ${index}`);
  const { tests } = readReports([...signatures.map(fixture), ...noise, ...many].join('\n'));
  expect(tests.filter(({ name }) => name.startsWith('case '))).toHaveLength(20_000);
});
