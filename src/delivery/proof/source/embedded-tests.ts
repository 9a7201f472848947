import { definitionsIn, startOfDecorators } from './functions.ts';
import { lineAround, pastClosing, type Source, type Span, spansWithin, textOf } from './lexing.ts';

/** Documentation that may hold examples which are run as tests, with the name of what it documents. */
export interface Documentation extends Span {
  owner: string;
}

const RUST_TEST_ATTRIBUTE = /^#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)/gm;
const VITEST_BLOCK = /^if \(import\.meta\.vitest\) \{/gm;

/** The top-level items of a source file that exist only for its tests. */
export function testItemsIn({ code, language }: Source): Span[] {
  if (language !== 'rust' && language !== 'javascript') return [];
  const items: Span[] = [];
  for (const { index } of code.matchAll(language === 'rust' ? RUST_TEST_ATTRIBUTE : VITEST_BLOCK)) {
    if (index < (items.at(-1)?.end ?? 0)) continue;
    const opening = /[{;]/g;
    opening.lastIndex = index;
    const at = opening.exec(code)?.index ?? code.length;
    const end = code[at] === '{' ? pastClosing(code, at) : at + 1;
    items.push({ start: startOfDecorators(code, index), end: code[end] === ';' ? end + 1 : end });
  }
  return items;
}

/** Python's docstrings and Rust's doc comments. */
export function documentationIn(source: Source): Documentation[] {
  const found = source.language === 'rust' ? docComments(source) : docstrings(source);
  const counts = new Map<string, number>();
  // Methods of different types may share a name.
  return found.map(({ owner, ...span }) => {
    counts.set(owner, (counts.get(owner) ?? 0) + 1);
    return { ...span, owner: `${owner}#${counts.get(owner)}` };
  });
}

function docstrings(source: Source): Documentation[] {
  const { code, language, strings } = source;
  if (language !== 'python') return [];
  const classes = [...code.matchAll(/\bclass (\w+)[^:]{0,300}:/g)].map((head) => ({
    name: head[1] ?? '',
    body: { start: head.index + head[0].length, end: code.length },
  }));
  const module = { name: '', body: { start: 0, end: code.length } };
  return [module, ...classes, ...definitionsIn(source)].flatMap(({ name, body: { start } }) => {
    const [first] = spansWithin(strings, { start, end: start + 2000 });
    const isDocstring = first && /^\s*[ru]?$/.test(code.slice(start, first.start));
    return isDocstring ? { ...first, owner: name } : [];
  });
}

function docComments({ text, code }: Source): Documentation[] {
  return [...text.matchAll(/(?:^[ \t]*\/\/[/!].*\n)+/gm)].map(({ 0: block, index: start }) => {
    const end = start + block.length;
    const item = /\b(?:fn|struct|enum|trait|mod|type|const|macro_rules!) (\w+)/;
    const owner = block.includes('//!') ? '' : item.exec(code.slice(end, end + 400))?.[1];
    return { start, end, owner: owner ?? textOf(code, lineAround(code, end)).trim() };
  });
}

/** The lines of the examples in a piece of documentation, without the prose around them. */
export function examplesIn({ text, language }: Source, span: Span): string[] {
  const documentation = textOf(text, span);
  const examples =
    language === 'python'
      ? documentation.replace(/['"]{3}$/, '').match(/>>>.*(?:\n[ \t]*\S.*)*/g)
      : documentation.replace(/^[ \t]*\/\/[/!]/gm, '').match(/```(?!text)[\s\S]*?```/g);
  return (examples ?? []).flatMap((example) => example.split('\n')).filter((line) => line.trim());
}
