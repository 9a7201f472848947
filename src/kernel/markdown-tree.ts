import type { Nodes, RootContent } from 'mdast';
import { fromMarkdown, type Options } from 'mdast-util-from-markdown';
import { frontmatterFromMarkdown } from 'mdast-util-frontmatter';
import { frontmatter } from 'micromark-extension-frontmatter';
import { withPlainSpaces } from './decode.ts';
import { limitMarkdown, linesAndCellsIn, MOST_LINES_AND_CELLS } from './markdown-limits.ts';

export type Syntax = Pick<Options, 'extensions' | 'mdastExtensions'>;

/** Where the next piece of a document starts, and what it takes over from the last. */
interface Resumption {
  /** Counted from 0. */
  line: number;
  /** The blocks that go on in it, each inside the one before. */
  open: RootContent[];
  /** Lines that open those blocks again for the parser. */
  opening: string[];
}

/**
 * The blocks of a Markdown document. The parser's time grows with the square of the lines and cells
 * that it is given, so a long document is parsed in pieces, which are then joined.
 */
export function parseMarkdown(markdown: string, syntax: Syntax = {}): RootContent[] {
  const lines = limitMarkdown(withPlainSpaces(markdown)).split(/(?<=\n|\r(?!\n))/);
  const blocks: RootContent[] = [];
  let from: Resumption = { line: 0, open: [], opening: [] };
  let offset = 0;
  while (from.line < lines.length) {
    const end = endOfPiece(lines, from.line);
    const opening = from.opening.join('');
    const text = opening + lines.slice(from.line, end).join('');
    const { children } = fromMarkdown(text, from.line === 0 ? withFrontMatter(syntax) : syntax);
    for (const child of children) {
      shift(child, from.line - from.opening.length, offset - opening.length);
    }
    append(blocks, children, from);
    const next = end < lines.length ? resume(blocks, lines, from.line, end) : undefined;
    if (!next) break;
    offset += lines.slice(from.line, next.line).join('').length;
    from = next;
  }
  return blocks;
}

function withFrontMatter({ extensions, mdastExtensions }: Syntax): Syntax {
  return {
    extensions: [...(extensions ?? []), frontmatter()],
    mdastExtensions: [...(mdastExtensions ?? []), frontmatterFromMarkdown()],
  };
}

function endOfPiece(lines: readonly string[], start: number): number {
  let end = start;
  for (let size = 0; end < lines.length && size < MOST_LINES_AND_CELLS; end += 1) {
    size += linesAndCellsIn(lines[end] ?? '');
  }
  return end;
}

function firstLineOf({ position }: Nodes): number {
  return (position?.start.line ?? 1) - 1;
}

/** Takes back what the end of a piece may have cut short, so that the next piece reads it whole. */
function resume(blocks: RootContent[], lines: string[], start: number, end: number): Resumption {
  const last = blocks.at(-1);
  if (!last) return { line: end, open: [], opening: [] };
  const first = firstLineOf(last);
  if (first > start) {
    blocks.pop();
    return { line: first, open: [], opening: [] };
  }
  if (last.type === 'list' || last.type === 'listItem') {
    const { line, open, opening } = resume(last.children, lines, start, end);
    const marker = last.type === 'listItem' ? [standInFor(openingLineOf(last, lines))] : [];
    return { line, open: [last, ...open], opening: [...marker, ...opening] };
  }
  const reachesEnd = (last.position?.end.line ?? 0) >= end;
  if (!reachesEnd || !['table', 'code', 'html'].includes(last.type)) {
    return { line: end, open: [], opening: [] };
  }
  const rule = last.type === 'table' ? lines.slice(first + 1, first + 2) : [];
  // The last line is read again, because it may be the one that closes the block.
  return { line: end - 1, open: [last], opening: [openingLineOf(last, lines), ...rule] };
}

/** A block's first line, with spaces for the markers of the list items around it. */
function openingLineOf(block: RootContent, lines: string[]): string {
  const line = lines[firstLineOf(block)] ?? '';
  const indent = (block.position?.start.column ?? 1) - 1;
  return line.slice(0, indent).replace(/\S/g, ' ') + line.slice(indent);
}

/** A list item that is indented alike. It holds an empty heading, which no later line can continue. */
function standInFor(item: string): string {
  const [, marker, gap = ' '] = /^(\s*\S+)([ \t]{1,4}(?=\S))?/.exec(item) ?? [];
  return `${marker}${gap}#\n`;
}

/** Adds a piece's blocks to those before it. Its first may be the rest of one that is open. */
function append(blocks: RootContent[], added: RootContent[], from: Resumption): void {
  const [block, ...inner] = from.open;
  const [first, ...others] = added;
  const goesOn = block !== undefined && block.type === first?.type;
  if (goesOn) extend(block, first, { ...from, open: inner });
  blocks.push(...(goesOn ? others : added));
}

/** Adds to a block what the next piece has of it, less the lines that were read twice. */
function extend(block: RootContent, rest: RootContent, from: Resumption): void {
  if (!block.position || !rest.position || rest.position.end.line <= from.line) return;
  if (block.type === 'list' && rest.type === 'list') {
    append(block.children, rest.children, from);
  } else if (block.type === 'listItem' && rest.type === 'listItem') {
    append(block.children, rest.children.slice(1), from);
  } else if (block.type === 'table' && rest.type === 'table') {
    block.children.push(...rest.children.slice(2));
  } else if ('value' in block && 'value' in rest) {
    // HTML holds its opening line too, and the end of its last line if it is still open.
    const isHtml = block.type === 'html';
    const added = rest.value.replace(isHtml ? /^.*\r?\n?.*/ : /^.*/, '');
    block.value += isHtml && block.position.end.column === 1 ? added.replace(/^\r?\n?/, '') : added;
  }
  block.position.end = rest.position.end;
}

function shift(node: Nodes, lines: number, characters: number): void {
  if (node.position) {
    const moved = ({ line, column, offset = 0 }: typeof node.position.start) => ({
      line: line + lines,
      column,
      offset: offset + characters,
    });
    node.position = { start: moved(node.position.start), end: moved(node.position.end) };
  }
  for (const child of 'children' in node ? node.children : []) shift(child, lines, characters);
}
