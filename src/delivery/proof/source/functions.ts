import {
  endOfIndented,
  type Language,
  LONGEST_LINE,
  lineAround,
  pastClosing,
  type Source,
  type Span,
  textOf,
} from './lexing.ts';

/** A named function or method. Its span starts with the decorators or attributes above it. */
export interface Definition extends Span {
  name: string;
  /** Where its name is. */
  at: number;
  /** The code between the start of the span and the name. */
  lead: string;
  parameters: string;
  body: Span;
}

/** Each ends just before the parameters. */
const HEADS: Record<Language, RegExp> = {
  javascript:
    /(?<![\w$.])(?<name>[\w$]+)(?: ?[=:] ?(?:async ?)?(?:function ?)?|<[^<>()\n]{1,80}>| )?(?=\()/dg,
  python: /\bdef (?<name>\w+) ?(?=\()/dg,
  go: /^func (?:\([^()\n]*\) )?(?<name>\w+)(?:\[[^\]\n]*\])?(?=\()/dgm,
  rust: /\bfn (?<name>\w+)(?:<[^(\n]{1,200}>)?(?=\()/dg,
  java: /(?<=[\w>\]] )(?<!new )(?<name>\w+) ?(?=\()/dg,
  ruby: /\bdef (?:self\.)?(?<name>[\w?!=]+)/dg,
};
const KEYWORDS = /^(if|for|while|switch|catch|with|return|function|async|await|synchronized|try)$/;

/** What may stand between the parameters and the brace that opens the body. */
const BEFORE_BODY: Partial<Record<Language, RegExp>> = {
  javascript: /(?::[^;={}()\n]{1,200})? ?(?:=> ?)?\{/y,
  go: /(?:[^{\n]|\{\}(?=.*\{)){0,200}\{/y,
  rust: /[^;{]{0,400}\{/y,
  java: /(?:\s+throws [\w., ]+)?\s{0,40}\{/y,
};

/** Code is read once for each function around it, and indentation nests them without brackets. */
const DEEPEST_DEFINITION = 64;

export function definitionsIn(source: Source): Definition[] {
  const { code, language } = source;
  const enclosingEnds: number[] = [];
  return [...code.matchAll(HEADS[language])].flatMap((head) => {
    const name = head.groups?.name ?? '';
    while ((enclosingEnds.at(-1) ?? code.length) <= head.index) enclosingEnds.pop();
    if (KEYWORDS.test(name) || enclosingEnds.length >= DEEPEST_DEFINITION) return [];
    const open = head.index + head[0].length;
    const close = code[open] === '(' ? pastClosing(code, open) : open;
    const body = bodyAfter(source, head.index, close);
    if (!body) return [];
    enclosingEnds.push(body.end);
    const at = head.indices?.groups?.name?.[0] ?? head.index;
    const start = startOfDecorators(code, at);
    const parameters = code.slice(open + 1, close - 1);
    return { name, at, start, end: body.end, lead: code.slice(start, at), parameters, body };
  });
}

function bodyAfter({ code, language }: Source, head: number, from: number): Span | undefined {
  const opening = BEFORE_BODY[language];
  if (!opening) {
    const start = language === 'python' ? code.indexOf(':', from) + 1 || from : from;
    return { start, end: endOfIndented(code, head, start) };
  }
  opening.lastIndex = from;
  if (!opening.test(code)) return undefined;
  return { start: opening.lastIndex, end: pastClosing(code, opening.lastIndex - 1) - 1 };
}

/** How many lines of one decorator's arguments are searched for its start. */
const LONGEST_DECORATOR = 300;

/** The start of the line at `offset`, or of the decorators and attributes that lead up to it. */
export function startOfDecorators(code: string, offset: number): number {
  let { start } = lineAround(code, offset);
  let depth = 0;
  for (let at = start, lines = 0; at > 0 && lines < LONGEST_DECORATOR; lines++) {
    const span = lineAround(code, at - 1);
    if (span.end - span.start >= LONGEST_LINE) break;
    const line = textOf(code, span).trim();
    at = span.start;
    depth += line.replace(/[^)\]]/g, '').length - line.replace(/[^([]/g, '').length;
    if (depth > 0 || line === '') continue;
    if (!/^(@|#\[)/.test(line) || /[{};]$/.test(line)) break;
    start = at;
  }
  return start;
}
