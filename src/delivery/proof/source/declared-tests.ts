import { type Definition, definitionsIn } from './functions.ts';
import {
  endOfIndented,
  lineAround,
  pastClosing,
  type Source,
  type Span,
  spansWithin,
  textOf,
  unformatted,
  withoutComments,
} from './lexing.ts';

/** A test as its file declares it. One declaration may run as many tests, or as none. */
export interface DeclaredTest extends Span {
  source: Source;
  name: string;
  /** Where its name is. */
  at: number;
  body: Span;
  /** Equal for two tests that differ only in name, layout and comments. */
  fingerprint: string;
}

type Declaration = Omit<DeclaredTest, 'source' | 'fingerprint'>;

const TEST_CALL =
  /(?<![\w$.])(?:[xf]?(?:it|test)|specify|(?:t|tap|Deno)\.test)(?<modifiers>(?:\.\w+){0,3})\s{0,20}(?=[("])/g;
const NOT_A_TEST = /describe|suite|before|after|step|use|extend|mock|set|slow|info|run$/;
const TAKES_ARGUMENTS_FIRST = /\.(each|for|skipIf|runIf)$/;
const RUBY_BLOCK = /^[ \t]*[xf]?(?:it|test|specify|scenario)[ (](?=["{]|do\b)/gm;

export function testsDeclaredIn(source: Source): DeclaredTest[] {
  return declarationsIn(source)
    .sort((first, second) => first.start - second.start)
    .map((test) => ({
      ...test,
      source,
      fingerprint: fingerprintOf(source, test.body),
    }));
}

export function fingerprintOf(source: Source, body: Span): string {
  return unformatted(withoutComments(source, body));
}

function declarationsIn(source: Source): Declaration[] {
  const functions = (isTest: (found: Definition) => boolean) =>
    definitionsIn(source).filter(isTest);
  switch (source.language) {
    case 'javascript':
      return testCalls(source);
    case 'python':
      return outermost(
        functions(({ name, lead }) => name.startsWith('test') && !/fixture/.test(lead)),
      );
    case 'go':
      return functions(({ name }) => /^(Test(?!Main$)|Fuzz|Example)(?![a-z])/.test(name));
    case 'rust':
      return functions(({ lead }) => /#\[(\w+::)?(test|rstest|test_case|quickcheck)\b/.test(lead));
    case 'java':
      return functions(({ lead }) => /@(\w+\.)*(Parameterized|Repeated)?Test\b/.test(lead));
    case 'ruby':
      return [...functions(({ name }) => name.startsWith('test_')), ...rubyBlocks(source)];
  }
}

/** A function that is defined inside a test is that test's helper, whatever it is called. */
function outermost(definitions: Definition[]): Definition[] {
  let end = 0;
  return definitions.filter((definition) => {
    if (definition.at < end) return false;
    end = definition.end;
    return true;
  });
}

function testCalls(source: Source): Declaration[] {
  const { code } = source;
  return [...code.matchAll(TEST_CALL)].flatMap((call) => {
    const modifiers = call.groups?.modifiers ?? '';
    if (NOT_A_TEST.test(modifiers)) return [];
    let open = call.index + call[0].length;
    if (TAKES_ARGUMENTS_FIRST.test(modifiers)) {
      open = code[open] === '(' ? pastClosing(code, open) : code.indexOf('"', open + 1) + 1;
    }
    if (code[open] !== '(') return [];
    const end = pastClosing(code, open);
    const title = /^\s*(?:"[ ]*"|[\w$.]+(?=\s*[,+]))/.exec(code.slice(open + 1, end))?.[0];
    if (title === undefined) return [];
    const body = { start: open + 1 + title.length, end: end - 1 };
    const name = titleOf(source, { start: open + 1, end: body.start });
    return { name, at: call.index, start: call.index, end, body };
  });
}

function rubyBlocks(source: Source): Declaration[] {
  const { code } = source;
  return [...code.matchAll(RUBY_BLOCK)].map(({ 0: head, index: start }) => {
    const at = start + head.length;
    const titleEnd = code[at] === '"' ? code.indexOf('"', at + 1) + 1 : at;
    const end = endOfIndented(code, at, titleEnd);
    const name = titleOf(source, { start: at, end: titleEnd || lineAround(code, at).end });
    return { name, at, start, end, body: { start: titleEnd, end } };
  });
}

function titleOf({ text, strings }: Source, span: Span): string {
  const [string] = spansWithin(strings, span);
  if (!string) return textOf(text, span).trim();
  return text.slice(string.start + 1, string.end - 1).replace(/\\(['"`\\])/g, '$1');
}

/** The strings and numbers in a test: its inputs, and the results that it expects. */
export function literalsOf({ source, start, at, body }: DeclaredTest): string[] {
  return [{ start, end: at }, body].flatMap((span) => literalsIn(source, span));
}

export function literalsIn({ text, code, strings }: Source, span: Span): string[] {
  const numbers = textOf(code, span).match(/(?<![\w.])\d[\d_.]*/g) ?? [];
  const quoted = spansWithin(strings, span).map(({ start, end }) => text.slice(start + 1, end - 1));
  return [...numbers, ...quoted];
}
