import {
  type ChangeData,
  type HunkData,
  type HunkTokens,
  markEdits,
  tokenize,
} from 'react-diff-view';
import { refractor } from 'refractor';
import jsx from 'refractor/jsx';
import toml from 'refractor/toml';
import tsx from 'refractor/tsx';
import { sum } from '../../../../src/kernel/collections.ts';
import { lineOn, type Side } from './blocks.ts';

for (const grammar of [jsx, tsx, toml]) refractor.register(grammar);
refractor.alias({
  javascript: ['cjs', 'mjs'],
  typescript: ['cts', 'mts'],
  rust: ['rs'],
  c: ['h'],
  cpp: ['cc', 'hpp'],
  markup: ['vue', 'svelte'],
});

/** A block of more characters is minified code or data, which would take seconds to highlight. */
const LONGEST = 20_000;

/** The viewer takes a list of nodes, where refractor gives their root. */
const highlighter = {
  highlight: (text: string, language: string) => refractor.highlight(text, language).children,
};

/** The syntax of a block, and the words that changed within its lines. */
export function highlight(hunk: HunkData, path: string): HunkTokens | null {
  if (sum(hunk.changes.map(({ content }) => content.length)) > LONGEST) return null;
  const language = path.toLowerCase().replace(/^.*[./]/, '');
  // The tokenizer works through every line before the block's too, so the block is moved to the top.
  const above = { old: linesAbove('old', hunk), new: linesAbove('new', hunk) };
  const moved = [{ ...hunk, changes: hunk.changes.map((change) => moveUp(change, above)) }];
  const tokens = tokenize(moved, {
    enhancers: [markEdits(moved, { type: 'line' })],
    highlight: true,
    refractor: highlighter,
    language: refractor.registered(language) ? language : 'plain',
  });
  return { old: Array(above.old).concat(tokens.old), new: Array(above.new).concat(tokens.new) };
}

function linesAbove(side: Side, { changes }: HunkData): number {
  const [first = 1] = changes.flatMap((change) => lineOn(side, change) ?? []);
  return first - 1;
}

function moveUp(change: ChangeData, by: Record<Side, number>): ChangeData {
  if (change.type === 'insert') return { ...change, lineNumber: change.lineNumber - by.new };
  if (change.type === 'delete') return { ...change, lineNumber: change.lineNumber - by.old };
  return {
    ...change,
    oldLineNumber: change.oldLineNumber - by.old,
    newLineNumber: change.newLineNumber - by.new,
  };
}
