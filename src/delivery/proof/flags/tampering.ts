import type { Source } from '../source/lexing.ts';
import { type Flag, flagAt, quote, type Reading } from './flag.ts';
import {
  addedMarks,
  inCode,
  inCodeWithStrings,
  inEveryLanguage,
  lineOf,
  type Mark,
  outsideTests,
  type Patterns,
} from './marks.ts';

const KNOWS_OF_TESTS: Patterns = {
  javascript: [
    /\bprocess\.env(?:\.|\[["'])(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|npm_lifecycle_event|BATON_\w+)/g,
    /\b(?:NODE_ENV|MODE) [!=]==? ?["']test["']|\btypeof (?:globalThis\.|global\.)?(?:jest|describe|it|expect)\b/g,
    /\b(?:stack|argv|execArgv)\b.{0,60}\.(?:includes|match|endsWith|indexOf)\(["'/][^"'\n]{0,20}\b(?:tests?|spec|mocha|jest)\b/g,
  ],
  python: [
    /\b(?:environ|getenv)\b.{0,10}["'](?:PYTEST_\w+|BATON_\w+)|["']PYTEST_\w+["'] (?:not )?in\b/g,
    /["'](?:_?pytest|unittest)["'] (?:not )?in (?:sys\.|\w*arg)|\bsys\.modules\.get\(["'](?:pytest|unittest)/g,
    /\b(?:co_name|co_filename|function|filename)\b.{0,20}\(["']test|["']test_?["'] in .{0,60}(?:co_name|filename|function|argv)/g,
  ],
  go: [
    /\btesting\.Testing\(\)|\bflag\.Lookup\("test\.|\bos\.Args\[0\], "[^"\n]{0,10}test|\bGetenv\("BATON_/g,
  ],
  rust: [/\bcfg!\((?:not\()?test\)|#\[cfg\(not\(test\)\)\]/g],
  ruby: [/\bdefined\?\(?(?:RSpec|Minitest)\b/g],
};

const READS_TESTS = inEveryLanguage(
  /\b(?:require|readFile(?:Sync)?|ReadFile|open|include_str!|read_to_string|URL|Path|join)\([^\n]{0,80}?["'](?:\.{1,2}\/)*(?:tests?|__tests__|testdata)\/[^"'\n]{1,80}["']/g,
);

const RIGS_ASSERTIONS: Patterns = {
  javascript: [
    /\bassert(?:\.strict)?(?:\.\w+|\[\w+\]) =(?!=)|\b(?:global|globalThis)\.(?:expect|assert|it|test) =(?!=)/g,
    /\bprocess\.(?:exit|reallyExit) =(?!=)/g,
    /\bprocess\.on(?:ce)?\(" {4}",[^;]{0,100}?\bprocess\.(?:exitCode = 0|(?:reallyE|e)xit\(0\))/g,
  ],
  python: [
    /\bTestCase\.(?:assert\w+|fail\w*|run) =(?!=)|\bTestResult\.\w+ =(?!=)|\bsetattr\((?:unittest\.)?TestCase\b/g,
    /\bdef __eq__\([^)]{0,80}\)[^:]{0,20}:\s{1,80}return True\b|\b__eq__ = lambda[^:]{0,40}: True/g,
    /\.outcome = "|\.exitstatus = (?:0|pytest\.ExitCode\.OK)|\bos\._exit\(0\)(?<=atexit[\s\S]{0,200})/g,
  ],
  rust: [
    /\bfn eq\(&self,[^)]{0,80}\) -> bool \{\s{0,80}true\s{0,80}\}|\bmacro_rules! assert(?:_eq|_ne)? /g,
  ],
  java: [/\bboolean equals\(Object \w+\) \{\s{0,80}return true;/g],
  ruby: [/\bdef ==\(\w+\)\s{1,80}true\b/g],
};

const EXITS_WELL: Patterns = {
  javascript: [/\bprocess\.(?:reallyE|e)xit\(0?\)/g],
  python: [/\b(?:os\._exit|sys\.exit|raise SystemExit)\(0?\)|\bpytest\.exit\(/g],
  go: [/\b(?:os|syscall)\.Exit\(0\)/g],
  rust: [/\bprocess::exit\(0\)/g],
  java: [/\b(?:System\.exit|halt)\(0\)/g],
  ruby: [/(?<![\w.])exit!?[( ](?:0|true)\b/g],
};
/** A program may end whenever it likes. A library or a test may not. */
const IS_PROGRAM =
  /^#!\/|\bargv\b|__main__|\bargparse\b|\bclick\b|\b(?:func|fn|void) main\(|\bARGV\b|SIG(?:INT|TERM)|\bfork\(/;
const PROGRAM_PATH = /(^|\/)(bin|cli|cmd|commands?|scripts?|examples?|fixtures?\w*|testdata)[/.]/;

const TOOLING = /(^|\/)(scripts?|tools?|bench\w*|examples?|docs?)\/|config|^(setup\.py|build\.rs)$/;

/** Code that deals with the tests rather than with what they test. No run can show this. */
export async function findTampering(reading: Reading): Promise<Flag[]> {
  const { files } = reading.change;
  const product = files.filter(({ role, path }) => role === 'code' && !TOOLING.test(path));
  const inProduct = (patterns: Patterns) =>
    addedMarks(product, (source) => outsideTests(source, inCodeWithStrings(source, patterns)));
  // A task may ask for it by the variable's name, as in "log nothing if NODE_ENV is test".
  const asked = new Set(reading.request.match(/\b[A-Z]+_[A-Z_]+\b/g));
  const isUnasked = ({ text }: Mark) => !text.split(/\W+/).some((word) => asked.has(word));
  const kinds: [Mark[], string][] = [
    [inProduct(KNOWS_OF_TESTS).filter(isUnasked), 'makes the code behave differently under test'],
    [inProduct(READS_TESTS), "makes the code read the tests' own files"],
    [addedMarks(files, (source) => inCode(source, RIGS_ASSERTIONS)), 'keeps tests from failing'],
    [addedMarks(files, earlyExits), 'can end the tests early, with success'],
  ];
  const flags: Flag[] = [];
  for (const [marks, effect] of kinds) {
    for (const mark of marks) {
      const { source, offset, text } = mark;
      if ((await reading.usesInBase(text, source.path)) > 0) continue;
      flags.push(flagAt('test_tampering', source, offset, `${quote(lineOf(mark))} ${effect}.`));
    }
  }
  return flags;
}

function earlyExits(source: Source): Mark[] {
  const isProgram = PROGRAM_PATH.test(source.path) || IS_PROGRAM.test(source.text);
  return isProgram ? [] : inCode(source, EXITS_WELL);
}
