import fc from 'fast-check';
import { expect, test } from 'vitest';
import { wordsToIndex } from '../../src/agents/knowledge/search/words.ts';
import { claude } from '../../src/clients/claude.ts';
import { OutputReader } from '../../src/clients/headless.ts';
import { graftHarness } from '../../src/delivery/proof/probes/mixed-files.ts';
import { openSpec } from '../../src/extensions/specs/formats/index.ts';
import { parametersOf, shapeOf } from '../../src/extensions/specs/routes/templates.ts';
import { spansBetween } from '../../src/kernel/spans.ts';
import { aggregate } from '../../src/records/journal/branches/aggregate.ts';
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

test('marks are paired as a back-reference would pair them', () => {
  const texts = fc.array(fc.constantFrom('<a>', '</a>', '<b>', '</b>', 'x'), { maxLength: 20 });

  fc.assert(
    fc.property(texts, (marks) => {
      const text = marks.join('');
      const found = spansBetween(text, /<(\w)>/g, /<\/(\w)>/g);
      expect(found.map(({ start, end }) => text.slice(start, end))).toEqual([
        ...(text.match(/<(\w)>.*?<\/\1>/g) ?? []),
      ]);
    }),
    { seed: 1 },
  );
});

test('elements that are never closed are not each read to the end of a pom.xml', () => {
  const from = `<project>${pumped('<build>')}<skipTests>true</skipTests></project>`;

  expect(graftHarness('pom.xml', from, '<properties></properties>')).toBe(
    '<properties><skipTests>true</skipTests></properties>',
  );
});

test('a long text without spaces is indexed', () => {
  expect(wordsToIndex('字'.repeat(200_000))).toHaveLength(399_999);
});

test('an event that is nested too deep is passed over, and the next is read', () => {
  const entries = [];
  const reader = new OutputReader(claude.headless, { onEntry: (entry) => entries.push(entry) });
  const event = (block: string) => `{"type":"assistant","message":{"content":[${block}]}}\n`;
  const nested = '['.repeat(50_000) + ']'.repeat(50_000);

  reader.write(event(`{"type":"tool_use","name":"a","input":{"a":${nested}}}`));
  reader.write(event('{"type":"text","text":"Done"}'));

  expect(entries).toEqual([{ kind: 'message', text: 'Done\n' }]);
});

test('settings whose aliases expand without end are flagged like any broken ones', async () => {
  const levels = Array.from({ length: 40 }, (_none, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
  const checks = 'checks: {test: npm test}\n';

  const flags = await flagsOf(
    { 'baton.yaml': checks },
    { 'baton.yaml': `${checks}a0: &a0 [x]\n${levels.join('\n')}` },
  );

  expect(flags).toEqual(['check_weakened baton.yaml:2']);
});

test('an OpenAPI spec whose references lead on too far is refused with a code', async () => {
  const links = Array.from({ length: 600 }, (_none, index) => [
    `s${index}`,
    index === 599 ? {} : { items: { $ref: `#/components/schemas/s${index + 1}` } },
  ]);
  const components = { schemas: Object.fromEntries(links) };
  const text = JSON.stringify({ openapi: '3.1.0', info: { title: 'a', version: '1' }, components });

  const spec = await openSpec({ type: 'openapi', path: 'api.json', read: () => text });

  await expect(spec.verify()).rejects.toMatchObject({ code: 'INVALID_SPEC' });
});

test('a manifest that differs in very many keys still gets its harness back', () => {
  const settings = Object.fromEntries(
    Array.from({ length: 5000 }, (_none, n) => [`eslint${n}`, n]),
  );
  const into = JSON.stringify({ name: 'a', jest: {} });

  const restored = graftHarness('package.json', JSON.stringify(settings), into);

  expect(JSON.parse(restored)).toEqual({ name: 'a', ...settings });
});

test('handoffs that differ in very many lines are merged, with every line that should stay', () => {
  const lines = (side: string) =>
    Array.from({ length: 30_000 }, (_none, n) => `- ${side}${n}\n`).join('');
  const [ours, theirs] = [lines('a'), lines('b')];

  const merged = aggregate(
    '# Notes\n- kept\n- ours removed\n- theirs removed\n',
    `# Notes\n- kept\n- theirs removed\n${ours}- both\n`,
    `# Notes\n- kept\n- ours removed\n- both\n${theirs}`,
  );

  expect(merged).toBe(`# Notes\n- kept\n${ours}- both\n${theirs}`);
});
