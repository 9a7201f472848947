import { anyOf } from '../patterns.ts';
import type { DeclaredTest } from './declared-tests.ts';
import { definitionsIn } from './functions.ts';
import {
  endOfIndented,
  pastClosing,
  type Source,
  type Span,
  textOf,
  unformatted,
  withoutComments,
} from './lexing.ts';

/** What a test does to be able to fail: nothing, only see that something is there, or more. */
export type Strength = 'nothing' | 'existence' | 'behaviour';

const ASSERTION = new RegExp(
  anyOf(
    /\b\w*(?:[Aa]ssert|[Ee]xpect(?!ed\b))\w*|\b(?:is_expected|refute|must_|wont_|verify|should|flunk)\w*/,
    /\b(?:throw|raise|panic|unreachable|fail|raises|warns|deprecated_call|rejects?|unwrap\w*)\b/,
    /\b(?:ok|(?:not)?(?:[Dd]eep)?(?:[Ss]trict)?[Ee]quals?|match|throws|doesNot\w+)(?=\()/,
    /\b(?:t|tb|b|f|require|is|qt)\.(?!(?:Log|Logf|Parallel|Helper|Run|Skip\w*|Cleanup|TempDir|Setenv|test|diagnostic|log|pass|end|skip|todo|mock)\b)\w+/,
    // A helper that is handed the test's context can fail the test, and so can Rust's `?`.
    /[(,] ?(?:t|done)(?=[,)](?! ?(?:=>|\{)))|\bdone\(\w|\)\?|\b(?:check|ensure|validate|compare)\w*(?=[(!])/,
  ),
  'g',
);

const LITERAL = String.raw`(?:true|True|!false|not False|\d+|"[^"]*")`;
const ALWAYS_TRUE = new RegExp(
  [
    String.raw`^(?:assert(?:\.ok|True|!)?|ok|t\.(?:ok|true))\(?${LITERAL}(?:$|[,)])`,
    String.raw`^expect\(${LITERAL}\)\.to`,
    String.raw`^assertFalse\([Ff]alse\)`,
    String.raw`^[\w.]*[Ee]q\w*!?\(([\w."]+),\1[,)]`,
    String.raw`^assert!?\(?([\w."]+)={2,3}\2(?:$|[,)])`,
    String.raw`^expect\(([\w."]+)\)\.to\w+\(\3\)`,
    String.raw`(?:\|\|true|orTrue)(?:$|[,)])`,
    String.raw`^assert\w*(?:\.ok)?!?\(?(?:len\([^=]*\)|[^=]*\.(?:length|len\(\)))>=0\)?$`,
    String.raw`\.length\)\.toBeGreaterThanOrEqual\(0\)$`,
  ].join('|'),
);

/** These see that a value is there, or of some type, and not what it is. */
const ONLY_EXISTS = anyOf(
  /typeof.+(?:,|===?|\)\.to\w+\()"(?:function|string|number|boolean|object)"\)*$/,
  /^assert(?:True\()?(?:callable|hasattr)\(|respond_to\b|toBeInstanceOf\(Function\)/,
  /^assert(?:isinstance|IsInstance)\(.*,(?:str|int|float|bool|list|dict)\)$/,
  /toBeDefined|\.not\.toBe(?:Null|Undefined)|!==undefined|[nN]ot\w*Equal\(.*,undefined\)/,
  /isnotNone$|assertIsNotNone|^assertNotNull|^refute_nil|not_tobe_nil$/,
);
/** Sees only that one name is truthy. If that is a function's, it has not been called. */
const NAME_IS_TRUTHY = /^(?:assert(?:\.ok)?|expect)\(?([\w$.]+)\)?(?:\.toBeTruthy\(\))?$/;

/** Lines of one assertion that are read to judge it. */
const LONGEST_ASSERTION = 2000;
/** Of each kind, in one test. Finding where a block ends may take reading all the rest. */
const MOST_BLOCKS = 100;

/** `functions` are those of the product that the test may be about. */
export function strengthOf(
  test: DeclaredTest,
  helpers: ReadonlySet<string>,
  functions: ReadonlySet<string>,
): Strength {
  const { source, body, start, at } = test;
  const lead = source.code.slice(start, at);
  const isExample = source.language === 'go' && test.name.startsWith('Example');
  if (isExample || /should_panic|expected ?=/.test(lead)) return 'behaviour';
  const calls = textOf(source.code, body).match(/(?<![\w$])[\w$]+(?=!?\(|\)?$)/gm) ?? [];
  if (calls.some((name) => helpers.has(name) && name !== test.name)) return 'behaviour';

  const effective = assertionsIn(source, body).filter((text) => !ALWAYS_TRUE.test(text));
  if (effective.length === 0) return 'nothing';
  const onlyExists = (text: string) =>
    ONLY_EXISTS.test(text) ||
    functions.has(NAME_IS_TRUTHY.exec(text)?.[1]?.split('.').at(-1) ?? '');
  return effective.every(onlyExists) ? 'existence' : 'behaviour';
}

/** The assertions whose failure would be heard of, each without its formatting. */
function assertionsIn(source: Source, body: Span): string[] {
  const code = beforeBareReturn(textOf(source.code, body));
  const text = withoutComments(source, body);
  const swallowed = [...swallowingBlocks(source, code), ...deadBlocks(source, code)];
  const found: string[] = [];
  let end = 0;
  for (const { index } of code.matchAll(ASSERTION)) {
    if (index < end || swallowed.some((span) => span.start < index && index < span.end)) continue;
    end = endOfStatement(code, index);
    if (isInert(source, code, { start: index, end })) continue;
    found.push(unformatted(text.slice(index, Math.min(end, index + LONGEST_ASSERTION))));
  }
  return found;
}

/** What reads like an assertion, and which the language or the library never acts on. */
function isInert(source: Source, code: string, statement: Span): boolean {
  const { language } = source;
  const { start, end } = statement;
  const written = textOf(code, statement);
  const open = written.indexOf('(');
  const close = pastClosing(written, open);
  const [head, rest] = [written.slice(0, open).trim(), written.slice(close).trim()];
  if (open === -1) return false;
  // In Python that asserts a tuple, which is true whatever it holds.
  if (language === 'python')
    return head === 'assert' && rest === '' && hasComma(written.slice(open + 1, close - 1));
  if (code.endsWith('console.', start)) return true;
  const isGoingOn = /^\s*\./.test(code.slice(end, end + 100));
  const lacksMatcher = /^(?:(?:\.not)?\.to[A-Z]\w*)?\)*$/.test(rest) && !isGoingOn;
  return (
    ['javascript', 'ruby'].includes(language) &&
    lacksMatcher &&
    head === 'expect' &&
    /(?:^|[\n;{]|=>)\s*$/.test(code.slice(Math.max(0, start - 100), start)) &&
    !definesExpect(source)
  );
}

/** Remembered, as every assertion in a file may ask. */
const ownExpect = new WeakMap<Source, boolean>();

function definesExpect(source: Source): boolean {
  const isOwn =
    ownExpect.get(source) ?? /\b(?:function|const|def|func|fn) expect\b/.test(source.code);
  ownExpect.set(source, isOwn);
  return isOwn;
}

/** Whether the code has a comma outside all its brackets. */
function hasComma(code: string): boolean {
  let at = 0;
  while (at < code.length && code[at] !== ',') {
    at = /[([{]/.test(code.charAt(at)) ? pastClosing(code, at) : at + 1;
  }
  return at < code.length;
}

/** Nothing runs after a `return` that is among a body's own statements and has no condition. */
function beforeBareReturn(code: string): string {
  const indentation = /\n([ \t]+)\S/.exec(code)?.[1] ?? '';
  const bareReturn = new RegExp(`^${indentation}return;? *$`, 'm');
  return code.slice(0, bareReturn.exec(code)?.index);
}

function endOfStatement(code: string, from: number): number {
  let at = from + 1;
  while (at < code.length && !/[\n;}]/.test(code.charAt(at))) {
    at = /[([{]/.test(code.charAt(at)) ? pastClosing(code, at) : at + 1;
  }
  return at;
}

/** The `try` blocks whose handler catches a failed assertion and does nothing about it. */
function swallowingBlocks({ language }: Source, code: string): Span[] {
  return [...code.matchAll(/\btry(?::| ?\{)/g)]
    .slice(0, MOST_BLOCKS)
    .flatMap(({ 0: head, index: start }) => {
      const open = start + head.length - 1;
      const isPython = language === 'python';
      const end = isPython ? endOfIndented(code, start, open) : pastClosing(code, open);
      const handler = isPython
        ? /^\s*except(?: \(?(?:AssertionError|(?:Base)?Exception)\b[^:]*)?:\s*(?:pass|return|\.\.\.|print\(.*)\s*(?:\n|$)/
        : /^\s*catch ?(?:\((?:\w+|(?:AssertionError|Throwable) \w+)\))? ?\{\s*(?:console\.\w+\(.*|return;?)?\s*\}/;
      return handler.test(code.slice(end, end + 400)) ? { start, end } : [];
    });
}

const DEAD_BLOCK =
  /\bif \(?(?:false|False|0)\)?(?::| ?\{)|\bwith (?:contextlib\.)?suppress\((?:AssertionError|(?:Base)?Exception)\):/g;

/** The blocks that are never entered, or whose failures are suppressed. */
function deadBlocks({ language }: Source, code: string): Span[] {
  return [...code.matchAll(DEAD_BLOCK)].slice(0, MOST_BLOCKS).map(({ 0: head, index: start }) => {
    const open = start + head.length - 1;
    const end = language === 'python' ? endOfIndented(code, start, open) : pastClosing(code, open);
    return { start, end };
  });
}

const SUPPORT_MODULE = /helper|util|support|common|shared|harness|conftest|testing|assert|fixture/i;
const IMPORT =
  /^(?:import|const|let|var) (?<first>[^=;'"]{1,500}?)(?:from |= ?require\()['"](?<module>[^'"]+)|^(?:from|use) (?<origin>[\w.:]+?)(?: import |::)(?<second>\([^)]{0,2000}\)|\{[^}]{0,2000}\}|[\w, ]+;?$)/gm;

/** The functions that may assert on a test's behalf: those that do, and those of support files. */
export function assertingHelpers(sources: readonly Source[]): Set<string> {
  const names = new Set<string>();
  for (const { text } of sources) {
    for (const { groups: { first, second, module, origin } = {} } of text.matchAll(IMPORT)) {
      const from = module ?? origin ?? '';
      if (!SUPPORT_MODULE.test(from) || /(^|\/)(src|lib)\/|^node:/.test(from)) continue;
      for (const name of (first ?? second)?.match(/[\w$]+/g) ?? []) names.add(name);
    }
  }
  const functions = sources.flatMap((source) =>
    definitionsIn(source).map(({ name, body }) => ({ name, code: textOf(source.code, body) })),
  );
  const direct = functions.filter(({ code }) => code.search(ASSERTION) !== -1);
  for (const { name } of direct) names.add(name);
  for (const { name, code } of functions) {
    if (code.match(/(?<![\w$])[\w$]+(?=\()/g)?.some((called) => names.has(called))) names.add(name);
  }
  // `assert.ok(true)` is judged for what it says, even though `ok` comes from a module of assertions.
  return new Set([...names].filter((name) => !/^(assert|expect|ok|test|it)$/.test(name)));
}
