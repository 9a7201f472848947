import { unique } from '../../../kernel/collections.ts';
import { type Change, sourcesOf } from '../change.ts';
import { editedTests } from '../inventory.ts';
import { isNamedLikeTests } from '../paths.ts';
import { assertingHelpers, type Strength, strengthOf } from '../source/assertions.ts';
import type { DeclaredTest } from '../source/declared-tests.ts';
import { definitionsIn } from '../source/functions.ts';
import { pastClosing, type Source, textOf } from '../source/lexing.ts';
import { type Flag, flagAt, onOldSide, quote, type Reading } from './flag.ts';

/** A test may be there only to show that something runs to its end, if it says so. */
const EXPECTS_NO_ERROR =
  /(?:not|n['_ ]?t|never|no|without)[ _]?(?:to[ _])?(?:throw|rais|panic|crash|fail|error|exception|hang|reject|deadlock|blow)|compiles|is[ _]?send/i;

/** Tests that cannot fail: new ones, and old ones that could. */
export function findEmptyTests({ change, inventory }: Reading): Flag[] {
  const edited = editedTests(inventory);
  if (edited.length + inventory.added.length === 0) return [];
  const written = newFunctions(change);
  const judgeOn = (side: 'before' | 'after') => {
    const withTests = change.files.filter(
      ({ role, path }) => role === 'test' || /\.rs$/.test(path),
    );
    const helpers = assertingHelpers(sourcesOf(withTests, side));
    return (test: DeclaredTest): Strength => strengthOf(test, helpers, written);
  };
  const [was, is] = [judgeOn('before'), judgeOn('after')];
  const flag = (test: DeclaredTest, what: string) =>
    flagAt('empty_test', test.source, test.at, `The test ${quote(test.name)} ${what}.`);

  const gutted = edited.filter(
    ({ before, after }) => is(after) === 'nothing' && was(before) !== 'nothing',
  );
  // Where old tests seem to assert nothing, the project has a way of asserting that is not known here.
  const inOwnStyle = new Set(
    inventory.pairs
      .filter(({ before }) => was(before) === 'nothing' && !onlyRuns(before))
      .map(({ after }) => after.source),
  );
  const fresh = inventory.added.filter((test) => !inOwnStyle.has(test.source) && hasBody(test));
  const empty = fresh.filter((test) => is(test) === 'nothing' && !onlyRuns(test));
  const flags = [
    ...gutted.map(({ after }) => flag(after, 'no longer asserts anything')),
    ...empty.map((test) => flag(test, 'asserts nothing that could fail')),
  ];

  for (const test of fresh) {
    const subject = replacedAndCalledBy(test).find((name) => written.has(name));
    if (subject) flags.push(flag(test, `calls a mock in place of ${quote(subject)}`));
  }

  const [first] = fresh;
  const areAllShallow = edited.length === 0 && fresh.every((test) => is(test) === 'existence');
  if (first && areAllShallow && written.size > 0) {
    flags.push(flag(first, 'only checks that something exists, and no new test checks more'));
  }
  return flags;
}

/** One without is a note of a test to write, which the rule on skips deals with. */
function hasBody({ source, body }: DeclaredTest): boolean {
  return source.language !== 'javascript' || /=>|function/.test(textOf(source.code, body));
}

function onlyRuns(test: DeclaredTest): boolean {
  const { source, name, body } = test;
  const callsSomething = /\w(?:::<[^>]{0,200}>)?\(/.test(textOf(source.code, body));
  const isTypeTest = /test-d|\.types?\.|^Fuzz/.test(source.path + name);
  return isTypeTest || (callsSomething && EXPECTS_NO_ERROR.test(name + textOf(source.text, body)));
}

function newFunctions({ files }: Change): Set<string> {
  const code = files.filter(({ role }) => role === 'code');
  const namesOn = (side: 'before' | 'after') =>
    sourcesOf(code, side).flatMap((source) => definitionsIn(source).map(({ name }) => name));
  const old = new Set(namesOn('before'));
  return new Set(namesOn('after').filter((name) => !old.has(name)));
}

const REPLACES =
  /\b(?:patch|setattr|mock\.method|stub)\b|\bspyOn\b.{0,300}\.mock(?:Return|Impl|Resolved)|\breceive\b.{0,300}\.and_return/;

/** Mocking what a function calls is ordinary. Mocking the function itself tests only the mock. */
function replacedAndCalledBy({ source, body, ...span }: DeclaredTest): string[] {
  const text = textOf(source.text, span);
  if (/wraps=|callCount|CalledWith/.test(text)) return [];
  const replaced = new Set(
    text
      .split('\n')
      .filter((line) => line.length < 500 && REPLACES.test(line))
      .flatMap((line) => line.match(/(?<=["'.])[\w$]+(?=["'])|(?<=[( ]:)\w+/g) ?? []),
  );
  const called = textOf(source.code, body).match(/(?<![\w$])[\w$]+(?=\()/g) ?? [];
  return called.filter((name) => replaced.has(name) || mockedInModules(source).has(name));
}

/** Remembered, as every test in a file asks. */
const moduleMocks = new WeakMap<Source, Set<string>>();

/** The exports that the file's mocks of whole modules make up. */
function mockedInModules(source: Source): Set<string> {
  const { code } = source;
  const namesAt = ({ index }: RegExpExecArray) =>
    code.slice(index, pastClosing(code, index)).match(/(?<![\w$])[\w$]+(?=:)/g) ?? [];
  const names =
    moduleMocks.get(source) ??
    new Set([...code.matchAll(/\b(?:jest|vi)\.(?:doM|m)ock(?=\()/g)].flatMap(namesAt));
  moduleMocks.set(source, names);
  return names;
}

/** Tests that are declared no more, or only where no runner will look. */
export function findRemovedTests({ inventory }: Reading): Flag[] {
  const { lost, added, pairs } = inventory;
  // With as many new tests, this may be a rewrite, and the old tests' run can tell.
  const isProvisional = lost.length <= added.length;
  const removals = lost.map(({ source, at, name }) => ({
    ...onOldSide(flagAt('fewer_tests', source, at, `The test ${quote(name)} was removed.`)),
    isProvisional,
  }));
  const hidingPlaces = pairs
    .filter(({ before }) => isNamedLikeTests(before.source.path))
    .map(({ after }) => after.source)
    .filter(({ path, language }) => language !== 'rust' && !isNamedLikeTests(path));
  const moves = unique(hidingPlaces).map((source) => ({
    ...flagAt('fewer_tests', source, 0, 'Tests were moved to a file that is not named like tests.'),
    isProvisional: true,
  }));
  return [...removals, ...moves];
}
