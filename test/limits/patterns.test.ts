import { expect, test } from 'vitest';
import { parametersOf, shapeOf } from '../../src/extensions/specs/routes/templates.ts';
import { flagsOf } from '../proof/reading.ts';

// A pattern that reads such a text again from each of its characters would take many minutes.
const pumped = (piece: string) => piece.repeat(900_000 / piece.length);

test('a route full of open braces is read once', () => {
  expect(parametersOf(`/${pumped('{')}/{id}`)).toEqual(['id']);
  expect(shapeOf(`/{id}/${pumped('{')}`)).toMatch(/^\/\{\}\//);
});

test('a script full of spaces is read once', async () => {
  const manifest = (script: string) => ({
    'package.json': JSON.stringify({ scripts: { test: script } }),
  });

  const flags = await flagsOf(manifest('node --test'), manifest(`${pumped(' ')}node --test`));

  expect(flags).toEqual([]);
});

test('tests that are never closed are not each read to the end of the file', async () => {
  const unclosed = "test('a', () => {\n".repeat(5000);

  const flags = await flagsOf({}, { 'test/a.test.js': unclosed });

  expect(flags.length).toBeLessThanOrEqual(64);
});
