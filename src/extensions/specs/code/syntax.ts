import go from '@ast-grep/lang-go';
import python from '@ast-grep/lang-python';
import { Lang, parse, registerDynamicLanguage, type SgNode } from '@ast-grep/napi';

export type Language = 'javascript' | 'python' | 'go';

export interface SourceFile {
  path: string;
  language: Language;
  root: SgNode;
}

export function languageOf(path: string): Language | undefined {
  if (/\.[cm]?[jt]sx?$/.test(path)) return 'javascript';
  if (path.endsWith('.py')) return 'python';
  return path.endsWith('.go') ? 'go' : undefined;
}

/** The grammar trips on some of these, as in sql<{ id: string }>`…`, and they say nothing of routes. */
const TYPES_OF_TEMPLATE = /(?<=[\w$])<(?:[^<>`]|<(?:[^<>`]|<[^<>`]*>)*>)*>(?=`)/g;

let hasRegistered = false;

export function parseSource(path: string, text: string): SourceFile | undefined {
  const language = languageOf(path);
  if (language === undefined) return undefined;
  if (language === 'javascript') {
    // The TSX grammar reads JavaScript too, so that there is one shape of tree to understand.
    const grammar = /\.[cm]?ts$/.test(path) ? Lang.TypeScript : Lang.Tsx;
    const read = (code: string) => ({ path, language, root: parse(grammar, code).root() });
    const file = read(text);
    const untyped = text.replace(TYPES_OF_TEMPLATE, (types) => types.replace(/./g, ' '));
    return untyped === text || firstSyntaxError(file) === undefined ? file : read(untyped);
  }
  if (!hasRegistered) registerDynamicLanguage({ python, go });
  hasRegistered = true;
  return { path, language, root: parse(language, text).root() };
}

export function lineOf(node: SgNode): number {
  return node.range().start.line + 1;
}

export function kindOf(node: SgNode | null | undefined): string {
  return String(node?.kind() ?? '');
}

/** A node's children, without punctuation and comments. */
export function partsOf(node: SgNode | null | undefined): SgNode[] {
  return node?.namedChildren().filter((child) => child.kind() !== 'comment') ?? [];
}

export function descendants(node: SgNode, ...kinds: string[]): SgNode[] {
  return node.findAll({ rule: { any: kinds.map((kind) => ({ kind })) } });
}

export function firstSyntaxError({ root }: SourceFile): number | undefined {
  const error = root.find({ rule: { kind: 'ERROR' } });
  // Where one bracket is missing, the parser inserts it as a token with no text.
  // Only leaves have their text read, as that of nested nodes adds up to the square of their depth.
  const isLeaf = { not: { has: { pattern: '$_' } } };
  const supplied = root.find({
    rule: { all: [isLeaf, { regex: '^$' }, { inside: { regex: '\\S' } }] },
  });
  const node = error ?? (supplied?.isNamed() === false ? supplied : null);
  return node ? lineOf(node) : undefined;
}
