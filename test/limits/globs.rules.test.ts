import fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { scopeMatcher, scopesOverlap } from '../../src/kernel/globs.ts';

const joined = (parts: string[], separator: string) =>
  fc
    .array(fc.constantFrom(...parts), { minLength: 1, maxLength: 3 })
    .map((all) => all.join(separator));
const globs = joined(
  ['a', '*', '**', 'a*', '*b', '?', '{a,b}', 'a*b', '*.js', '{a,{b,ab}}.js'],
  '/',
);
const paths = joined(['a', 'b', 'ab', 'aab', '.a', 'a.js', 'ab.js'], '/');
const SEEDED = { seed: 1, numRuns: 3000 };

test('a glob matches what picomatch says that it does', () => {
  // It has no one rule for whether a last `/**` after a wildcard may match nothing.
  const comparable = globs.filter((glob) => /[*?{]/.test(glob) && !/[*?}].*\/\*\*$/.test(glob));
  fc.assert(
    fc.property(comparable, paths, (glob, path) => {
      expect(scopeMatcher([glob])(path)).toBe(picomatch.isMatch(path, glob, { dot: true }));
    }),
    SEEDED,
  );
});

test('scopes that match one file overlap', () => {
  const wild = globs.filter((glob) => /[*?]/.test(glob));
  fc.assert(
    fc.property(wild, wild, paths, (one, other, path) => {
      const isShared = scopeMatcher([one])(path) && scopeMatcher([other])(path);
      return !isShared || scopesOverlap([one], [other]);
    }),
    SEEDED,
  );
});

test.each([
  ['app/[id]/(shop)', 'app/[id]/(shop)/page.tsx', true],
  ['app/[id]', 'app/i', false],
  ['./src/', 'src/a.ts', true],
  ['packages/*/**', 'packages/README.md', false],
  ['packages/*/**', 'packages/a/b', true],
  ['**.md', 'docs/a.md', true],
  ['v{1..3}.ts', 'v2.ts', true],
  ['{{name}}/*', '{{name}}/a', true],
])('%s against %s', (glob, path, isMatch) => {
  expect(scopeMatcher([glob])(path)).toBe(isMatch);
});

test('many stars do not make matching try every way to place them', () => {
  expect(scopeMatcher([`${'*a'.repeat(40)}*b`])('a'.repeat(250))).toBe(false);
  expect(scopeMatcher([`${'**/a/'.repeat(40)}b`])('a/'.repeat(250))).toBe(false);
});

test('scopes are told apart exactly, until there are too many ways to compare them', () => {
  const files = (name: string, braces = '') =>
    Array.from({ length: 500 }, (_none, index) => `src/${braces}${name}${index}.ts`);
  const braces = '{a,b,c,d,e,f,g,h}';

  expect(scopesOverlap(['src/*.ts'], ['src/*.css', 'test/**'])).toBe(false);
  expect(scopesOverlap(files('x'), files('y'))).toBe(false);
  expect(scopesOverlap(files('x', braces.repeat(3)), files('y', braces.repeat(3)))).toBe(true);
  expect(scopesOverlap([`a/${braces.repeat(20)}`], [`b/${braces.repeat(20)}`])).toBe(false);
});
