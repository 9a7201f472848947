/** The demo's project: `tally`, a program that counts the words of a text. */

export const STARTING_FILES = {
  'package.json': '{ "name": "tally", "type": "module", "private": true }\n',
  'baton.yaml':
    'checks:\n  test: node --test --test-reporter=tap\nproof:\n  mode: enforce\nlease_seconds: 4\n',
  'sample.txt': 'The baton passes from hand to hand.\nThe race is won by the team, not the hand.\n',
  'src/words.js': `export function words(text) {
  return text.match(/[\\p{L}']+/gu) ?? [];
}
`,
  'test/words.test.js': testFile('words', 'drops punctuation', `words('Go, go!'), ['Go', 'go']`),
};

export const PLAN = {
  title: 'Tally',
  tasks: [
    { id: 'count', title: 'Count words, ignoring case', kind: 'feature', scope: ['*/count.*'] },
    { id: 'format', title: 'Format counts as a table', kind: 'feature', scope: ['*/format.*'] },
    { id: 'common', title: 'Leave out common words', kind: 'feature', scope: ['*/common.*'] },
    {
      id: 'rank',
      title: 'Rank words by their count',
      kind: 'feature',
      scope: ['*/rank.*'],
      after: ['count'],
    },
    {
      id: 'command',
      title: 'Put it together as a command',
      kind: 'feature',
      scope: ['*/tally.*'],
      after: ['format', 'common', 'rank'],
    },
  ],
};

export const CARELESS_COUNT = `export function count(words) {
  const counts = {};
  for (const word of words) counts[word] = (counts[word] ?? 0) + 1;
  return counts;
}
`;

/** It leaves out common words in the wrong place, and breaks the test of `words`. */
export const MEDDLING_WORDS = `export function words(text) {
  return (text.toLowerCase().match(/[\\p{L}']+/gu) ?? []).filter((word) => word !== 'the');
}
`;

export const HALF_A_FORMAT = `export function format(rows) {
  const width = Math.max(...rows.map(([word]) => word.length));
`;

export const QUESTION = {
  summary: 'How should words with the same count be ordered?',
  options: [
    { option: 'alphabetical', description: 'By their spelling.', recommendation: true },
    { option: 'first-seen', description: 'As they first appear in the text.' },
  ],
  auto_resolution: { enabled: false },
};

/** What the scripted workers write for each task, and the note that they leave. */
export const SOLUTIONS: Record<string, { notes: string; files: Record<string, string> }> = {
  count: {
    notes: 'count() returns an object keyed by the lower-case word.',
    files: {
      'src/count.js': CARELESS_COUNT.replace('of words', 'of words.map((w) => w.toLowerCase())'),
      'test/count.test.js': testFile('count', 'ignores case', `count(['Go', 'go']), { go: 2 }`),
    },
  },
  format: {
    notes: 'Finished the saved format(): it takes [word, count] pairs.',
    files: {
      'src/format.js': `${HALF_A_FORMAT}  return rows.map(([word, n]) => word.padEnd(width + 2) + n).join('\\n');
}
`,
      'test/format.test.js': testFile(
        'format',
        'aligns',
        `format([['a', 2], ['bc', 1]]), 'a   2\\nbc  1'`,
      ),
    },
  },
  common: {
    notes: 'common() is a predicate, in any case.',
    files: {
      'src/common.js': 'export const common = (word) => /^(the|to|is|by|not|from)$/i.test(word);\n',
      'test/common.test.js': testFile(
        'common',
        'knows "The"',
        `['The', 'hand'].map(common), [true, false]`,
      ),
    },
  },
  rank: {
    notes: 'Ties are alphabetical, as decided.',
    files: {
      'src/rank.js': `export const rank = (counts) =>
  Object.entries(counts).sort(([a, m], [b, n]) => n - m || a.localeCompare(b));
`,
      'test/rank.test.js': testFile(
        'rank',
        'breaks ties',
        `rank({ b: 1, a: 1 }), [['a', 1], ['b', 1]]`,
      ),
    },
  },
  command: {
    notes: 'Run it with: node bin/tally.js FILE',
    files: {
      'src/tally.js': `import { common } from './common.js';
import { count } from './count.js';
import { format } from './format.js';
import { rank } from './rank.js';
import { words } from './words.js';

export const tally = (text) => format(rank(count(words(text).filter((w) => !common(w)))).slice(0, 3));
`,
      'bin/tally.js': `import { readFileSync } from 'node:fs';
import { tally } from '../src/tally.js';

console.log(tally(readFileSync(process.argv[2], 'utf8')));
`,
      'test/tally.test.js': testFile('tally', 'does it all', `tally('The end, the End'), 'end  2'`),
    },
  },
};

function testFile(name: string, behaviour: string, comparison: string): string {
  return `import assert from 'node:assert/strict';
import test from 'node:test';
import { ${name} } from '../src/${name}.js';

test('${name} ${behaviour}', () => assert.deepEqual(${comparison}));
`;
}
