import type { Span } from '../../../kernel/spans.ts';

export type Language = 'javascript' | 'python' | 'go' | 'rust' | 'java' | 'ruby';

export type { Span };

/**
 * A source file, read just far enough to tell code from comments and strings. A parser would know
 * more, but every completion would wait for it to load, and there is none for half of the languages.
 */
export interface Source {
  path: string;
  language: Language;
  text: string;
  /** The text with comments and the insides of strings blanked. Offsets are the same in both. */
  code: string;
  comments: Span[];
  strings: Span[];
}

const EXTENSIONS: [RegExp, Language][] = [
  [/\.[cm]?[jt]sx?$/, 'javascript'],
  [/\.pyi?$/, 'python'],
  [/\.go$/, 'go'],
  [/\.rs$/, 'rust'],
  [/\.(java|kt|gradle|kts)$/, 'java'],
  [/\.rb$/, 'ruby'],
];

const SLASH_COMMENT = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/;
const HASH_COMMENT = /#.*/;
// A string that is never closed ends with its line, so that one misreading spoils no more than that.
const DOUBLE_QUOTED = /"(?:\\[\s\S]|[^"\\\n])*"?/;
const SINGLE_QUOTED = /'(?:\\[\s\S]|[^'\\\n])*'?/;
const TRIPLE_QUOTED = /"""(?:\\[\s\S]|[^\\])*?(?:"""|\\?$)|'''(?:\\[\s\S]|[^\\])*?(?:'''|\\?$)/;
const TEMPLATE = /`(?:\\[\s\S]|\$\{(?:[^{}`]|`[^`]{0,500}`){0,500}\}|[^`\\])*`?/;
const REGULAR_EXPRESSION =
  /\/(?<=(?:[(,=:[!&|?;~>]|return)\s{0,40}\/)(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\\n[]){1,500}\//;
const RUST_STRING =
  /\bb?r(?<fence>#*)"[\s\S]*?(?:"\k<fence>|$)|"(?:\\[\s\S]|[^"\\])*"?|'(?:\\[^'\n]{1,9}|\\'|[^'\\\n])'/;
const HEREDOC = /<<[~-]['"]?(?<tag>[A-Z_]+)[\s\S]*?(?:\n[ \t]*\k<tag>\b|$)/;

function tokens(comment: RegExp, ...strings: RegExp[]): RegExp {
  const alternatives = strings.map(({ source }) => source).join('|');
  return new RegExp(`(?<comment>${comment.source})|${alternatives}`, 'g');
}

const TOKENS: Record<Language, RegExp> = {
  javascript: tokens(SLASH_COMMENT, DOUBLE_QUOTED, SINGLE_QUOTED, TEMPLATE, REGULAR_EXPRESSION),
  python: tokens(HASH_COMMENT, TRIPLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED),
  go: tokens(SLASH_COMMENT, DOUBLE_QUOTED, SINGLE_QUOTED, /`[^`]*`?/),
  rust: tokens(SLASH_COMMENT, RUST_STRING),
  java: tokens(SLASH_COMMENT, TRIPLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED),
  ruby: tokens(HASH_COMMENT, HEREDOC, DOUBLE_QUOTED, SINGLE_QUOTED, REGULAR_EXPRESSION),
};

export function languageOf(path: string): Language | undefined {
  return EXTENSIONS.find(([extension]) => extension.test(path))?.[1];
}

export function readSource(path: string, text: string): Source | undefined {
  const language = languageOf(path);
  if (!language) return undefined;
  const source: Source = { path, language, text, code: '', comments: [], strings: [] };
  for (const { 0: token, index: start, groups } of text.matchAll(TOKENS[language])) {
    const isComment = groups?.comment !== undefined;
    (isComment ? source.comments : source.strings).push({ start, end: start + token.length });
    // A string's line ends go too, so that its lines are not taken for a change of indentation.
    const blanked = isComment ? token.replace(/[^\n]/g, ' ') : '"'.padEnd(token.length - 1);
    const closing = isComment || token.length < 2 ? '' : '"';
    source.code += text.slice(source.code.length, start) + blanked + closing;
  }
  source.code = withoutDeepBrackets(source.code + text.slice(source.code.length));
  return source;
}

/** Code is read once for each call or block around it, so their number must be bounded. */
const DEEPEST_BRACKET = 64;

function withoutDeepBrackets(code: string): string {
  let depth = 0;
  return code.replace(/[()[\]{}]/g, (bracket) => {
    const isOpening = '([{'.includes(bracket);
    const level = isOpening ? depth + 1 : depth;
    depth = isOpening ? level : Math.max(0, depth - 1);
    return level > DEEPEST_BRACKET ? ' ' : bracket;
  });
}

/** One file may raise thousands of flags, so the line ends of the latest text are remembered. */
let latest = { text: '', lineEnds: [] as Span[] };

export function lineAt(text: string, offset: number): number {
  if (latest.text !== text) {
    const lineEnds = [...text.matchAll(/\n/g)].map(({ index }) => ({
      start: index,
      end: index + 1,
    }));
    latest = { text, lineEnds };
  }
  return countBefore(latest.lineEnds, offset) + 1;
}

/** Minified code has thousands of functions on one line, and each would have all of it read. */
export const LONGEST_LINE = 2000;

/** Reaches no further than `LONGEST_LINE` to either side. */
export function lineAround(text: string, offset: number): Span {
  const from = Math.max(0, offset - LONGEST_LINE);
  const after = text.slice(offset, offset + LONGEST_LINE);
  const end = after.indexOf('\n');
  return {
    start: from + text.slice(from, offset).lastIndexOf('\n') + 1,
    end: offset + (end === -1 ? after.length : end),
  };
}

export function textOf(text: string, { start, end }: Span): string {
  return text.slice(start, end);
}

export function contains({ start, end }: Span, offset: number): boolean {
  return start <= offset && offset < end;
}

/** Those of the spans, which are in order, that start within the other. */
export function spansWithin<Found extends Span>(spans: readonly Found[], outer: Span): Found[] {
  return spans.slice(countBefore(spans, outer.start), countBefore(spans, outer.end));
}

/** How many of the spans, which are in order, start before the offset. */
function countBefore(spans: readonly Span[], offset: number): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((spans[middle]?.start ?? 0) < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Code and strings, with comments blanked. */
export function withoutComments({ text, comments }: Source, span: Span): string {
  let kept = '';
  for (const { start, end } of spansWithin(comments, span)) {
    kept += text.slice(span.start + kept.length, start) + ' '.repeat(end - start);
  }
  return kept + text.slice(span.start + kept.length, span.end);
}

/** Text less what a formatter may change: spacing, kinds of quote, semicolons and trailing commas. */
export function unformatted(text: string): string {
  return text
    .replace(/[\s;]+/g, '')
    .replace(/['`]/g, '"')
    .replace(/,(?=[)\]}])/g, '');
}

/** The offset just past the bracket that closes the one at `open`. */
export function pastClosing(code: string, open: number): number {
  let depth = 0;
  for (let at = open; at < code.length; at++) {
    const character = code[at];
    if (character === '(' || character === '[' || character === '{') depth++;
    else if ((character === ')' || character === ']' || character === '}') && --depth === 0) {
      return at + 1;
    }
  }
  return code.length;
}

/** Where the lines end that follow `from` and are indented further than the line of `head`. */
export function endOfIndented(code: string, head: number, from: number): number {
  const indentation = textOf(code, lineAround(code, head)).search(/\S/);
  const outdented = new RegExp(`\\n[ \\t]{0,${Math.max(0, indentation)}}[^\\s)\\]}]`, 'g');
  outdented.lastIndex = from;
  return outdented.exec(code)?.index ?? code.length;
}
