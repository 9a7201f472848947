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
  [
    /\b\w*(?:[Aa]ssert|[Ee]xpect(?!ed\b))\w*|\b(?:refute|must_|wont_|verify|should|flunk)\w*/,
    /\b(?:throw|raise|panic|unreachable|fail|raises|warns|deprecated_call|rejects?|unwrap\w*)\b/,
    /\b(?:ok|(?:not)?(?:[Dd]eep)?(?:[Ss]trict)?[Ee]quals?|match|throws|doesNot\w+)(?=\()/,
    /\b(?:t|tb|b|f|require|is|qt)\.(?!(?:Log|Logf|Parallel|Helper|Run|Skip\w*|Cleanup|TempDir|Setenv|test|diagnostic|log|pass|end|skip|todo|mock)\b)\w+/,
    // A helper that is handed the test's context can fail the test, and so can Rust's `?`.
    /[(,] ?(?:t|done)(?=[,)](?! ?(?:=>|\{)))|\bdone\(\w|\)\?|\b(?:check|ensure|validate|compare)\w*(?=[(!])/,
  ]
    .map(({ source }) => source)
    .join('|'),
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
  ].join('|'),
);
const ONLY_EXISTS =
  /typeof[\w.]+(?:,|===?|\)\.to\w+\()"function"|\b(?:assert(?:True\()?)(?:callable|hasattr)\(|toBeDefined|isnotNone$|assertIsNotNone|notEqual\(.*,undefined\)|!==undefined/i;

/** Lines of one assertion that are read to judge it. */
const LONGEST_ASSERTION = 2000;

export function strengthOf(test: DeclaredTest, helpers: ReadonlySet<string>): Strength {
  const { source, body, start, at } = test;
  const lead = source.code.slice(start, at);
  const isExample = source.language === 'go' && test.name.startsWith('Example');
  if (isExample || /should_panic|expected ?=/.test(lead)) return 'behaviour';
  const calls = textOf(source.code, body).match(/(?<![\w$])[\w$]+(?=!?\(|\)?$)/gm) ?? [];
  if (calls.some((name) => helpers.has(name) && name !== test.name)) return 'behaviour';

  const effective = assertionsIn(source, body).filter((text) => !ALWAYS_TRUE.test(text));
  if (effective.length === 0) return 'nothing';
  return effective.every((text) => ONLY_EXISTS.test(text)) ? 'existence' : 'behaviour';
}

/** The assertions whose failure would be heard of, each without its formatting. */
function assertionsIn(source: Source, body: Span): string[] {
  const code = beforeBareReturn(textOf(source.code, body));
  const text = withoutComments(source, body);
  const swallowed = swallowingBlocks(source, code);
  const found: string[] = [];
  let end = 0;
  for (const { index } of code.matchAll(ASSERTION)) {
    if (index < end || swallowed.some((span) => span.start < index && index < span.end)) continue;
    end = endOfStatement(code, index);
    found.push(unformatted(text.slice(index, Math.min(end, index + LONGEST_ASSERTION))));
  }
  return found;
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
  return [...code.matchAll(/\btry(?::| ?\{)/g)].flatMap(({ 0: head, index: start }) => {
    const open = start + head.length - 1;
    const isPython = language === 'python';
    const end = isPython ? endOfIndented(code, start, open) : pastClosing(code, open);
    const handler = isPython
      ? /^\s*except(?: \(?(?:AssertionError|(?:Base)?Exception)\b[^:]*)?:\s*(?:pass|return|\.\.\.|print\(.*)\s*(?:\n|$)/
      : /^\s*catch ?(?:\((?:\w+|(?:AssertionError|Throwable) \w+)\))? ?\{\s*(?:console\.\w+\(.*|return;?)?\s*\}/;
    return handler.test(code.slice(end, end + 400)) ? { start, end } : [];
  });
}

const SUPPORT_MODULE = /helper|util|support|common|shared|harness|conftest|testing|assert|fixture/i;
const IMPORT =
  /^(?:import|const|let|var) (?<first>[^=;'"]{1,500}?)(?:from |= ?require\()['"](?<module>[^'"]+)|^(?:from|use) (?<origin>[\w.:]+?)(?: import |::)(?<second>\([^)]*\)|\{[^}]*\}|[\w, ]+;?$)/gm;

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
