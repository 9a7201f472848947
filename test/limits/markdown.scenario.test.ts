import fc from 'fast-check';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { expect, test } from 'vitest';
import { parseMarkdown } from '../../src/kernel/markdown-tree.ts';

const GITHUB = { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] };

/** All that Baton reads of a node. */
function essence(node: Nodes): unknown {
  const content = 'children' in node ? node.children.map(essence) : 'value' in node && node.value;
  return [node.type, node.position, content];
}

function expectSameAsWhole(text: string): void {
  const whole = fromMarkdown(text, GITHUB).children.map(essence);
  expect(JSON.stringify(parseMarkdown(text, GITHUB).map(essence))).toBe(JSON.stringify(whole));
}

// A cell counts as much as a line, so these fill a piece of the document with little text.
const WIDE = `a${'|'.repeat(99)}\n`;

test.each([
  ['a list', `- ${WIDE}  b\n`.repeat(25)],
  ['a table', `| a | b |\n|-|-|\n${'| c | d |\n'.repeat(600)}`],
  ['code', `\`\`\`\n${`# ${WIDE}\n`.repeat(25)}\`\`\`\n`],
  ['code that closes on the last line of a piece', `\`\`\`\n${'a\n'.repeat(998)}\`\`\`\n`],
  ['a comment', `<!--\n${`# ${WIDE}\n`.repeat(25)}-->\n`],
  ['code in a list item', `- Ran:\n  \`\`\`\n${`  # ${WIDE}`.repeat(25)}  \`\`\`\n- b\n`],
  ['code that opens an inner item', `1. a\n   - ~~~\n${`     ${WIDE}`.repeat(25)}     ~~~\n`],
  ['a table in a list item', `- a\n\n  | a | b |\n  |-|-|\n${'  | c | d |\n'.repeat(400)}`],
  ['a list item', `- [x] a\n${`    - [ ] ${WIDE}`.repeat(25)}- b\n`],
])('%s that is longer than a piece is read as one block', (_name, block) => {
  const text = `# Before\n\n${block}\n# After\n`;

  expectSameAsWhole(text);
  expectSameAsWhole(text.replaceAll('\n', '\r\n'));
});

test('a long document is read the same in pieces as it is whole', () => {
  const block = fc.constantFrom(
    `## ${WIDE}`,
    `${WIDE}===\n`,
    `- [x] ${WIDE}  - b\n\n`,
    `> ${WIDE}\n`,
    `~~~\n# ${WIDE}~~~\n`,
    '| a |\n|-|\n| b |\n\n',
    '\n---\n',
  );
  const documents = fc.array(block, { minLength: 30, maxLength: 40 });

  fc.assert(
    fc.property(documents, (blocks) => expectSameAsWhole(`# Title\n${blocks.join('')}`)),
    { seed: 1, numRuns: 15 },
  );
});

test('a paragraph that is longer than a piece is read as several, and loses no line', () => {
  const blocks = parseMarkdown('a\n'.repeat(2500));

  expect(blocks.map(({ position }) => [position?.start.line, position?.end.line])).toEqual([
    [1, 1000],
    [1001, 2000],
    [2001, 2500],
  ]);
});
