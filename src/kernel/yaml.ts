import {
  Composer,
  type CST,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  type YAMLMap,
} from 'yaml';
import { withPlainSpaces } from './decode.ts';
import { formatBytes, LIMITS } from './limits.ts';

/** The parser's tree takes about a hundred times the memory of the text. */
const LARGEST_TEXT = 16 * 1024 * 1024;

/** The indentation, dashes and key before a value. */
const LINE_LEAD = /^[ \u00a0-]*(?:[\w-]+:\u00a0+)?/gm;

/** Plain words for the parser's commonest complaints about what people type. */
const ADVICE: Record<string, string> = {
  BLOCK_AS_IMPLICIT_KEY: 'a value that holds ": " needs quotes, or this line is indented wrongly',
  TAB_AS_INDENT: 'it is indented with a tab; use spaces',
};

export class YamlFault extends Error {
  readonly kind: 'syntax' | 'depth' | 'size';
  readonly position: { line: number; column: number } | undefined;

  constructor(kind: YamlFault['kind'], message: string, position?: YamlFault['position']) {
    super(message);
    this.kind = kind;
    this.position = position;
  }
}

type ReportFault = (problem: string, offset: number | undefined) => YamlFault;

/** The value of a YAML document, in time that grows with its length whatever is in it. */
export function readYaml(source: string, keepsDigits: boolean): unknown {
  if (source.length > LARGEST_TEXT) {
    throw new YamlFault('size', `the limit is ${formatBytes(LARGEST_TEXT)}, so write it as JSON`);
  }
  // Text that was copied from a web page has no-break spaces where YAML needs plain ones.
  const text = source.includes('\u00a0') ? source.replace(LINE_LEAD, withPlainSpaces) : source;
  const lines = new LineCounter();
  const complain: ReportFault = (problem, offset = 0) => {
    const { line, col } = lines.linePos(offset);
    return new YamlFault('syntax', problem, { line, column: col });
  };

  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: 'error' });
  const documents = [...composer.compose(tokensOf(text, lines), true, text.length)];
  const [error] = documents.flatMap((document) => document.errors);
  if (error) throw complain(ADVICE[error.code] ?? error.message, error.pos[0]);
  const [document, second] = documents.filter(
    ({ contents }) => contents && !(isScalar(contents) && contents.value === null),
  );
  if (second) throw complain('a second document starts here; remove the ---', second.range[0]);
  if (!document) return null;

  const mostCharacters = 4 * text.length + LIMITS.requestBytes;
  new Expansion(mostCharacters, keepsDigits, complain).expand(document.contents);
  return document.toJS();
}

/** The library parses a whole file before it looks at the depth, and then runs out of stack. */
function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the value that is being read.
    if (parser.stack.length > LIMITS.requestDepth + 2) throw new YamlFault('depth', 'too deep');
  }
  yield* parser.end();
}

interface Expanded {
  node: unknown;
  characters: number;
  depth: number;
}

/**
 * Puts each anchor's node in place of its aliases, and measures the outcome. The library's own guard
 * refuses the hundredth use of a harmless anchor, and its checks of aliases and keys are quadratic.
 */
class Expansion {
  readonly #anchors = new Map<string, Expanded>();
  readonly #mostCharacters: number;
  readonly #keepsDigits: boolean;
  readonly #complain: ReportFault;

  constructor(mostCharacters: number, keepsDigits: boolean, complain: ReportFault) {
    this.#mostCharacters = mostCharacters;
    this.#keepsDigits = keepsDigits;
    this.#complain = complain;
  }

  expand(node: unknown): Expanded {
    if (isAlias(node)) {
      const anchored = this.#anchors.get(node.source);
      if (anchored) return anchored;
      const problem = `*${node.source} names no earlier anchor; put text that starts with * in quotes`;
      throw this.#complain(problem, node.range?.[0]);
    }
    const expanded = { node, characters: 1, depth: 0 };
    const include = (child: unknown) => {
      const part = this.expand(child);
      expanded.characters += part.characters;
      expanded.depth = Math.max(expanded.depth, part.depth + 1);
      return part.node;
    };
    if (isScalar(node)) {
      const isRespelled = typeof node.value === 'number' && String(node.value) !== node.source;
      if (this.#keepsDigits && isRespelled) node.value = node.source;
      expanded.characters += node.source?.length ?? 0;
    } else if (isSeq(node)) {
      node.items = node.items.map(include);
    } else if (isMap(node)) {
      for (const pair of node.items) {
        pair.key = include(pair.key);
        pair.value = include(pair.value);
      }
      this.#assertDistinctKeys(node);
    }
    if (expanded.depth > LIMITS.requestDepth) throw new YamlFault('depth', 'too deep');
    if (expanded.characters > this.#mostCharacters) {
      const limit = formatBytes(this.#mostCharacters);
      throw new YamlFault('size', `its aliases expand to more than the limit of ${limit}`);
    }
    if (isNode(node) && node.anchor) this.#anchors.set(node.anchor, expanded);
    return expanded;
  }

  #assertDistinctKeys({ items }: YAMLMap): void {
    const seen = new Set<unknown>();
    for (const { key } of items) {
      if (!isScalar(key)) continue;
      if (seen.has(key.value)) {
        throw this.#complain(`"${key.source}" is given twice; keep one`, key.range?.[0]);
      }
      seen.add(key.value);
    }
  }
}
