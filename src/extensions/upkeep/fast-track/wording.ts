import type { SgNode } from '@ast-grep/napi';
import type { Classification } from './kinds.ts';

const GRAMMARS = [
  [/\.[cm]?ts$/i, 'TypeScript'],
  [/\.tsx$/i, 'Tsx'],
  [/\.([cm]?js|jsx)$/i, 'JavaScript'],
  [/\.(html?|vue|svelte)$/i, 'Html'],
] as const;

const PRESENTATIONAL = /^(alt|title|placeholder|aria-label|class|className|style)$/i;
/** Comments that a compiler, a bundler, a linter or a server obeys. */
const DIRECTIVE = /@(ts-|jsx|flow|vite)|[#@]__|eslint|biome-|webpack|^\/\/\/|^<!--\s*[#[]/;
/** In a template, what looks like text may be run. */
const TEMPLATE_SYNTAX = /[{}]|<[%?]/;

const ACTIVE_PARTS = [
  { pattern: /\.svg$/i, kind: 'assets', active: /<script|\bon\w+\s*=|javascript:|<foreignObject/i },
  { pattern: /\.mdx$/i, kind: 'docs', active: /^(import|export)\s|[{}]/m },
] as const;

/** Whether the kind of a change to this file depends on what is in it. */
export function isReadable(path: string): boolean {
  const patterns = [...GRAMMARS.map(([name]) => name), ...ACTIVE_PARTS.map((part) => part.pattern)];
  return patterns.some((pattern) => pattern.test(path));
}

/**
 * Compares the two versions with their wording taken out. A string in code does not count as
 * wording, since nothing tells a label from a URL or a key. An absent version is undefined.
 */
export async function judgeContent(
  path: string,
  before?: string,
  after?: string,
): Promise<Classification> {
  const passive = ACTIVE_PARTS.find(({ pattern }) => pattern.test(path));
  if (passive) {
    const codeIn = (text = '') => text.split('\n').filter((line) => passive.active.test(line));
    const hasScript = passive.kind === 'assets' && codeIn(after).length > 0;
    if (hasScript || codeIn(before).join('\n') !== codeIn(after).join('\n')) {
      return { kind: 'logic', reason: 'it has code in it' };
    }
    return { kind: passive.kind, reason: 'no code in it changed' };
  }
  if (before === undefined || after === undefined) {
    return {
      kind: 'logic',
      reason: `a source file is ${after === undefined ? 'removed' : 'added'}`,
    };
  }
  const { parse } = await import('@ast-grep/napi');
  const grammar = GRAMMARS.find(([pattern]) => pattern.test(path))?.[1] ?? 'JavaScript';
  const [old = [], fresh = []] = [before, after].map((text) => codeOf(parse(grammar, text).root()));
  const differs = fresh.findIndex(({ token }, index) => token !== old[index]?.token);
  if (differs === -1 && old.length === fresh.length) {
    return { kind: 'text', reason: 'only wording, class names, comments or layout changed' };
  }
  const line = (fresh[differs] ?? fresh.at(-1))?.line ?? 1;
  return { kind: 'logic', reason: `code changed, first at line ${line}` };
}

/** The tree in order. Depths are kept because a line break alone can change how JavaScript nests. */
function codeOf(root: SgNode): { token: string; line: number }[] {
  const tokens: { token: string; line: number }[] = [];
  const stack = [{ node: root, depth: 0 }];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { node, depth } = next;
    if (isWording(node)) continue;
    // What the parser did not understand must be the same to the letter.
    const children = node.kind() === 'ERROR' ? [] : node.children();
    const text = children.length === 0 ? node.text() : '';
    tokens.push({ token: `${depth} ${node.kind()} ${text}`, line: node.range().start.line + 1 });
    for (const child of children.reverse()) stack.push({ node: child, depth: depth + 1 });
  }
  return tokens;
}

function isWording(node: SgNode): boolean {
  switch (node.kind()) {
    case 'comment':
      return !DIRECTIVE.test(node.text());
    case 'jsx_text':
    case 'html_character_reference':
    case 'entity':
    case 'style_element':
      return true;
    case 'text':
      return !TEMPLATE_SYNTAX.test(node.text());
    case 'attribute':
    case 'jsx_attribute':
      return PRESENTATIONAL.test(node.child(0)?.text() ?? '') && !TEMPLATE_SYNTAX.test(node.text());
    default:
      return false;
  }
}
