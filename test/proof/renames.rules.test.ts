import { expect, test } from 'vitest';
import { takeInventory } from '../../src/delivery/proof/inventory.ts';
import { followRenames } from '../../src/delivery/proof/probes/renames.ts';
import { oldTestsOf } from '../../src/delivery/proof/probes/trees.ts';
import { changeOf } from './reading.ts';

/** The text of each file that the probe lays over the submission, or null for one that it removes. */
function oldTests(base, edits, request = 'Move things') {
  const change = changeOf(base, edits);
  const inventory = takeInventory(change.files);
  const overlay = followRenames(oldTestsOf(change, inventory), change, inventory, request);
  return Object.fromEntries(
    [...overlay].map(([path, file]) => [path, file && (file.text ?? file.object)]),
  );
}

const WORDS = 'export function words(text) {\n  return text.split(/ /).length;\n}\n';
const TESTS = `import { words } from './text.js';
test('counts words', () => {
  expect(words('two words')).toBe(2);
});
`;
const BASE = { 'src/text.js': WORDS, 'src/text.test.js': TESTS };

test('the old tests take new names and imports, and keep what they expect', () => {
  const followed = TESTS.replace('{ words', '{ count')
    .replace('(words', '(count')
    .replace('text.js', 'count.js');
  const edits = {
    'src/text.js': null,
    'src/count.js': WORDS.replace('words', 'count'),
    'src/text.test.js': null,
    'src/count.test.js': followed.replace('toBe(2)', 'toBe(3)'),
  };
  expect(oldTests(BASE, edits)).toEqual({
    'src/text.test.js': followed,
    'src/count.test.js': null,
  });
});

test('they do not take the name of a function that was added beside the old one', () => {
  const edits = {
    'src/text.js': WORDS + WORDS.replace('words', 'count'),
    'src/text.test.js': TESTS.replaceAll('words', 'count'),
  };
  expect(oldTests(BASE, edits)).toEqual({ 'src/text.test.js': TESTS });
});

test('a file that stays must go on exporting a function, unless the task names it', () => {
  const followed = TESTS.replace('text.js', 'count.js');
  const edits = { 'src/text.js': '', 'src/count.js': WORDS, 'src/text.test.js': followed };
  expect(oldTests(BASE, edits, 'Split the module')).toEqual({ 'src/text.test.js': TESTS });
  expect(oldTests(BASE, edits, 'Move words out')).toEqual({ 'src/text.test.js': followed });
});

test('they move to another folder only with their code', () => {
  const edits = { 'src/text.js': null, 'lib/text.js': WORDS, 'src/text.test.js': null };
  expect(oldTests(BASE, { ...edits, 'lib/text.test.js': '' })).toEqual({
    'lib/text.test.js': TESTS,
  });
  expect(oldTests(BASE, { ...edits, 'attic/text.test.js': TESTS })).toEqual({
    'src/text.test.js': TESTS,
    'attic/text.test.js': null,
  });
});

test("Python's imports and Rust's own tests follow too", () => {
  const python = 'from kit.core import Slug\n\ndef test_slug():\n    assert Slug("A") == "a"\n';
  const rust = 'fn one() -> u8 { 1 }\n#[test]\nfn is_one() { assert_eq!(one(), 1); }\n';
  const slug = 'class Slug(str):\n    pass\n';
  const followed = python.replace('core', 'names').replaceAll('Slug', 'Name');
  const restored = oldTests(
    { 'kit/core.py': slug, 'tests/test_slug.py': python, 'src/lib.rs': rust },
    {
      'kit/core.py': null,
      'kit/names.py': slug.replace('Slug', 'Name'),
      'tests/test_slug.py': followed,
      'src/lib.rs': rust.replace(/\bone/g, 'unit').replaceAll('1', '2'),
    },
  );
  expect(restored['tests/test_slug.py']).toBe(followed);
  expect(restored['src/lib.rs']).toMatch(/fn unit\(\) -> u8 \{ 2 \}[\s\S]*\(unit\(\), 1\)/);
});
