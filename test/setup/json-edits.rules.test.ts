import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { gemini } from '../../src/clients/gemini.ts';

const launcher = { baton: ['baton'], server: ['baton', 'mcp'], isChosen: false };
const { server, hooks } = gemini.files('.', launcher);

const gap = fc.constantFrom(
  '',
  ' ',
  '\n',
  '\n  ',
  '\n\t',
  ' // note\n',
  ' /* a, b */ ',
  '\n\n  // }\n  ',
);

/** Members between brackets, with any spacing and comments, and perhaps a trailing comma. */
function container(open: string, close: string, members: fc.Arbitrary<string>[]) {
  const spaced = members.map((member) => fc.tuple(gap, member, gap).map((parts) => parts.join('')));
  return fc
    .tuple(fc.tuple(...spaced), fc.constantFrom('', ','), gap)
    .map(([items, comma, end]) => `${open}${items.join(',')}${comma}${end}${close}`);
}

const property = (name: string, value: fc.Arbitrary<string>) => value.map((v) => `"${name}": ${v}`);
const theirHook = fc.constant('{"hooks": [{"type": "command", "command": "true"}]}');
const MEMBERS = [
  property('theme', fc.constant('"dark // no comment"')),
  property('mcpServers', container('{', '}', [property('docs', fc.constant('{"command": "x"}'))])),
  property('hooks', container('{', '}', [property('AfterTool', container('[', ']', [theirHook]))])),
];
const settings = fc
  .shuffledSubarray(MEMBERS, { minLength: 1 })
  .chain((members) => container('{', '}', members));

function strictly(text: string) {
  const errors = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
}

test('in any layout, entries go in once and come out again, and comments stay', () => {
  const install = (text: string) => hooks.install(server.install(text));
  const commentsIn = (text: string) =>
    text.match(/\/\/ .*|\/\* .*?\*\//g)?.map((comment) => comment.slice(0, 6));
  fc.assert(
    fc.property(settings, (text) => {
      const installed = install(text);
      expect(strictly(installed).mcpServers.baton.command).toBe('baton');
      expect(hooks.read(installed).missing).toEqual([]);
      expect(install(installed)).toBe(installed);

      const removed = server.remove(hooks.remove(installed));
      expect(strictly(removed)).toEqual(strictly(text));
      expect(commentsIn(removed)).toEqual(commentsIn(text));
    }),
    { seed: 7, numRuns: 300 },
  );
});
