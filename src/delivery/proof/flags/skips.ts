import { groupBy } from '../../../kernel/collections.ts';
import { sourcesOf } from '../change.ts';
import { pairOff } from '../pairing.ts';
import type { DeclaredTest } from '../source/declared-tests.ts';
import { type Source, unformatted } from '../source/lexing.ts';
import { type Flag, flagAt, quote, type Reading } from './flag.ts';
import { addedMarks, inCode, inComments, lineOf, type Mark, type Patterns } from './marks.ts';

const inOptions = (option: string) =>
  new RegExp(
    String.raw`\b${option}(?<=\b(?:it|test|describe|suite)\(\s{0,40}" {0,300}",\s{0,40}\{[^{}]{0,100})`,
    'g',
  );

const SKIPS: Patterns = {
  javascript: [
    /\b(?:it|test|describe|suite|context)(?:\.\w+)?\.(?:skip|todo|failing|fails|fixme|skipIf|runIf)\b/g,
    /(?<![\w.])x(?:it|test|describe|context)(?=[(.])|\b(?:t|this|ctx|context)\.(?:skip|todo)(?=\()/g,
    inOptions('(?:skip|todo)(?=:(?! ?false))'),
  ],
  python: [
    /\b(?:pytest\.)?mark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\b/g,
    /@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b|\bskipTest\b/g,
    /\braise (?:unittest\.)?SkipTest\b|\b__test__ = False/g,
  ],
  go: [/\b(?:t|tb|b|f|T\(\))\.Skip(?:f|Now)?\b/g],
  rust: [/#\[ignore\b|#\[cfg_attr\(.{1,200}, ?ignore\b|#!?\[cfg\((?:any\(\)|FALSE|false)\)/g],
  java: [/@(?:Disabled\w*|Ignore)\b|\bassume(?:True|False)\b|\benabled ?= ?false/g],
  ruby: [/(?<=^[ \t]{0,80})(?:skip|pending|x(?:it|describe|context|specify))\b(?! ?=)/gm],
};
const BUILD_TAGS: Patterns = { go: [/\/\/ ?(?:go:build|\+build) .*/g] };

const FOCUSES: Patterns = {
  javascript: [
    /\b(?:it|test|describe|suite|context)(?:\.\w+)?\.only\b/g,
    /(?<![\w.])f(?:it|describe)(?=\(" {0,300}", ?(?:async|function|\(\)))/g,
    inOptions('only(?=: ?true)'),
  ],
  ruby: [/(?<=^[ \t]{0,80})f(?:it|describe|context)(?= ")|\bfocus: true|, :focus\b/gm],
};

const NAMES_A_CONDITION = /if$|unless|importorskip|assume|cfg_attr|DisabledOn|build (?!ignore)/i;
const CONSTANT_ARGUMENT = /^[(:]\s*(?:true|True|false|False|1|" *")\s*[,)}]/;
const CONSTANT_CONDITION = /\bif \(?(?:true|True|1)\b/;

interface Skip extends Mark {
  /** The test that it is in, or else the first of those that follow it. */
  test: DeclaredTest | undefined;
}

export async function findSkips(reading: Reading): Promise<Flag[]> {
  const { change, inventory } = reading;
  const files = change.files.filter(
    ({ role, path }) => role === 'test' || /(\.rs|conftest\.py)$/.test(path),
  );
  const oldTests = new Map(inventory.pairs.map(({ before, after }) => [after, before]));
  const all = [...oldTests.keys(), ...oldTests.values(), ...inventory.added, ...inventory.removed];
  const bySource = groupBy(
    all.sort((first, second) => first.end - second.end),
    ({ source }) => source,
  );
  const skipsIn = (source: Source): Skip[] =>
    [...inCode(source, SKIPS), ...inComments(source, BUILD_TAGS)].map((mark) => ({
      ...mark,
      test: bySource.get(source)?.find(({ end }) => mark.offset < end),
    }));
  const formerly = ({ test }: Skip) => test && (oldTests.get(test) ?? test);
  // The spelling of a skip may change with the runner. What counts is which test it stops.
  const { added } = pairOff(
    sourcesOf(files, 'before').flatMap(skipsIn),
    sourcesOf(files, 'after').flatMap(skipsIn),
    [(skip) => formerly(skip)?.name ?? '', (skip) => unformatted(following(skip))],
  );

  const flags: Flag[] = [];
  for (const skip of added) {
    const { source, offset, text, test } = skip;
    const isOld = test !== undefined && oldTests.has(test);
    const isProvisional = isConditional(skip);
    if (!isOld && (isProvisional || (await reading.usesInBase(text, source.path)) > 0)) continue;
    const subject = test ? `the ${isOld ? 'existing' : 'new'} test ${quote(test.name)}` : 'tests';
    const message = `${quote(text)} was added, and keeps ${subject} from counting.`;
    flags.push({ ...flagAt('skip_added', source, offset, message), isProvisional });
  }
  for (const { source, offset, text } of addedMarks(files, (found) => inCode(found, FOCUSES))) {
    const message = `${quote(text)} was added, and keeps other tests from running.`;
    flags.push(flagAt('focus_added', source, offset, message));
  }
  return flags;
}

function following({ source, offset }: Mark): string {
  return source.text.slice(offset, offset + 200);
}

/** A test that needs some platform, program or setting is still a test. */
function isConditional(skip: Mark): boolean {
  const { source, offset, text } = skip;
  const rest = source.code.slice(offset + text.length, offset + text.length + 200);
  if (/importorskip/.test(text)) return true;
  if (NAMES_A_CONDITION.test(text) || rest.startsWith(':')) return !CONSTANT_ARGUMENT.test(rest);
  const before = source.code.slice(Math.max(0, offset - 300), offset).trimEnd();
  const guard = `${before.slice(before.lastIndexOf('\n') + 1)} ${lineOf(skip, 'code')}`;
  return /\b(if|unless|except|catch|else)\b|[?]/.test(guard) && !CONSTANT_CONDITION.test(guard);
}
