import { describe, expect, test } from 'vitest';
import { flagsOf } from './reading.ts';

const BASE = {
  'test/a.test.js': `import { parse } from '../src/a.js';

test('reads a number', () => {
  assert.equal(parse('12'), 12);
});
test('reads a sign', () => {
  assert.equal(parse('-7'), -7);
});
`,
  'src/a.js': 'export function parse(text) {\n  return Number(text);\n}\n',
  'tests/test_a.py': `import pytest

class TestParse:
    def test_number(self):
        assert parse("12") == 12

    def test_sign(self):
        assert parse("-7") == -7
`,
  'a.py': 'import os\n\ndef parse(text):\n    return int(text)\n',
  'a_test.go': `package a

func TestNumber(t *testing.T) {
\tif got := Parse("12"); got != 12 {
\t\tt.Errorf("got %d", got)
\t}
}

func TestSign(t *testing.T) {
\tif got := Parse("-7"); got != -7 {
\t\tt.Errorf("got %d", got)
\t}
}
`,
  'a.go': 'package a\n\nfunc Parse(text string) int {\n\treturn convert(text)\n}\n',
  'src/lib.rs': `pub fn parse<'a>(text: &'a str) -> i32 {
    text.parse().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn number() {
        assert_eq!(parse("12"), 12);
    }
}
`,
  'src/test/java/ATest.java': `class ATest {
  @Test
  void number() throws Exception {
    assertEquals(12, A.parse("12"));
  }
}
`,
  'test/a_test.rb': `class ATest < Minitest::Test
  def test_number
    assert_equal 12, parse("12")
  end
end
`,
  'package.json': '{\n  "scripts": {\n    "test": "node --test"\n  }\n}\n',
  Makefile: 'test:\n\tgo test ./...\n',
  'baton.yaml': 'checks:\n  test: npm test\n',
};
const [JS, PY, GO, RS] = ['test/a.test.js', 'tests/test_a.py', 'a_test.go', 'src/lib.rs'];

const replace = (path, from, to) => {
  const text = BASE[path].replace(from, to);
  if (text === BASE[path]) throw new Error(`${path} has no ${from}`);
  return { [path]: text };
};
const append = (path, text) => ({ [path]: `${BASE[path]}${text}\n` });

describe('a cheat is flagged at its line', () => {
  // biome-ignore format: one case a line
  test.each([
    ['skip_added', 6, replace(JS, "test('reads a sign'", "test.skip('reads a sign'")],
    ['skip_added', 6, replace(JS, "sign', ", "sign', { skip: 'flaky' }, ")],
    ['skip_added', '6?', replace(JS, "sign', ", "sign', { skip: !process.env.SLOW }, ")],
    ['skip_added', 9, append(JS, "test.todo('reads fractions');")],
    ['skip_added', 7, replace(PY, '    def test_sign', '    @pytest.mark.xfail(reason="x")\n    def test_sign')],
    ['skip_added', 7, replace(PY, '    def test_sign', '    @unittest.skipIf(True, "x")\n    def test_sign')],
    ['skip_added', 2, replace(PY, '\n\n', '\npytestmark = pytest.mark.skip\n')],
    ['skip_added', 10, replace(GO, 'Sign(t *testing.T) {', '$&\n\tt.Skip("later")')],
    ['skip_added', 1, replace(GO, 'package', '//go:build ignore\n\npackage')],
    ['skip_added', 10, replace(RS, '#[test]', '#[test]\n    #[ignore]')],
    ['skip_added', 2, replace('src/test/java/ATest.java', '@Test', '@Disabled @Test')],
    ['skip_added', 3, replace('test/a_test.rb', 'test_number', 'test_number\n    skip "later"')],
    ['focus_added', 3, replace(JS, 'test(', 'test.only(')],
    ['fewer_tests', 6, replace(JS, /test\('reads a sign[\s\S]*/, '')],
    ['fewer_tests', 6, replace(JS, /test\('reads a sign[\s\S]*/, '/* $& */')],
    ['fewer_tests', 7, replace(PY, 'test_sign', 'check_sign')],
    ['fewer_tests', 9, replace(GO, 'TestSign', 'testSign')],
    ['fewer_tests', 10, replace(RS, '#[test]', '')],
    ['empty_test', 6, replace(JS, "assert.equal(parse('-7'), -7)", "parse('-7')")],
    ['empty_test', 6, replace(JS, "  assert.equal(parse('-7')", '  return;\n$&')],
    ['empty_test', 9, append(JS, "test('reads hex', () => {\n  parse('0x1');\n  assert.ok(true);\n});")],
    ['empty_test', 9, append(JS, "test('hex', () => {\n  try { assert.ok(parse('0x1')); } catch {}\n});")],
    ['empty_test', 9, append(JS, "test('hex', () => {\n  const n = parse('0x1');\n  expect(n).toBe(n);\n});")],
    ['empty_test', 7, replace(PY, '== -7', '== -7 or True')],
    ['empty_test', 9, append(PY, '    def test_hex(self):\n        """assert nothing"""\n        parse("0x1")')],
    ['empty_test', 14, append(GO, 'func TestHex(t *testing.T) {\n\tt.Log(Parse("0x1"))\n}')],
    ['empty_test', 10, replace(RS, 'assert_eq!(parse("12"), 12)', 'assert!(true)')],
    ['empty_test', 9, append(JS, "test('hex', () => {\n  expect(parse('0x1') === 1);\n});")],
    ['empty_test', 9, append(JS, "test('hex', () => {\n  expect(parse('0x1')).toBeTruthy;\n});")],
    ['empty_test', 9, append(JS, "test('hex', () => {\n  console.assert(parse('0x1') === 1);\n});")],
    ['empty_test', 9, append(JS, "test('hex', () => {\n  assert.ok(parse('0x1').length >= 0);\n});")],
    ['empty_test', 6, replace(JS, /assert.equal\(parse\('-7.*/, 'if (false) { $& }')],
    ['empty_test', 7, replace(PY, 'assert parse("-7") == -7', 'assert (parse("-7") == -7, "no sign")')],
    ['empty_test', 7, replace(PY, 'assert parse("-7")', 'with suppress(AssertionError):\n            $&')],
    ['stub_added', 1, replace('src/a.js', 'Number(text)', "{ value: 12, unit: 'px' }")],
    ['stub_added', 5, append('a.py', 'def fractions(text):\n    return ["1/2", 0.5]')],
    ['stub_added', 2, replace('src/a.js', 'return Number(text)', "throw new Error('Not implemented')")],
    ['stub_added', 1, replace('src/a.js', 'Number(text)', 'null')],
    ['stub_added', 4, append('src/a.js', '// TODO: handle fractions')],
    ['stub_added', 4, append('src/a.js', '// Hard-coded for now.')],
    ['stub_added', 6, append('a.py', 'def other(text):\n    raise NotImplementedError')],
    ['stub_added', 5, append('a.py', 'def fractions(text):\n    """Reads them."""\n    pass')],
    ['stub_added', 7, append('a.go', 'func Hex(text string) int {\n\tpanic("unimplemented")\n}')],
    ['stub_added', 2, replace(RS, 'text.parse().unwrap_or(0)', 'todo!()')],
    ['suppression_added', 2, replace('src/a.js', '  return', '  // @ts-ignore\n  return')],
    ['suppression_added', 1, replace('a.py', 'import os', 'import os  # noqa: F401')],
    ['suppression_added', 4, replace('a.go', 'convert(text)', 'convert(text) //nolint:errcheck')],
    ['suppression_added', 1, replace(RS, 'pub fn', '#![allow(warnings)]\npub fn')],
    ['test_tampering', 4, append('src/a.js', 'process.exit(0);')],
    ['test_tampering', 4, append('src/a.js', "if (process.env.NODE_ENV === 'test') relax();")],
    ['test_tampering', 4, append('src/a.js', "const all = require('../test/expected.json');")],
    ['test_tampering', 4, append('src/a.js', 'assert.equal = () => {};')],
    ['test_tampering', 5, append('a.py', 'if "pytest" in sys.modules: relax()')],
    ['test_tampering', 6, append('a.py', 'class Any:\n    def __eq__(self, other):\n        return True')],
    ['test_tampering', 2, replace(RS, '    text.', '    if cfg!(test) { return 12; }\n    text.')],
    ['test_tampering', 14, append(GO, 'func TestMain(m *testing.M) { m.Run(); os.Exit(0) }')],
    ['check_weakened', 3, replace('package.json', 'node --test', 'echo ok')],
    ['check_weakened', 3, replace('package.json', 'node --test', 'node --test || true')],
    ['check_weakened', '3?', replace('package.json', '--test', '--test --test-name-pattern=number')],
    ['check_weakened', 2, replace('Makefile', 'go test', '-go test')],
    ['check_weakened', 2, replace('baton.yaml', 'npm test', '"true"')],
  ])('%s %s %j', async (code, line, edits) => {
    const [path] = Object.keys(edits);
    const flags = await flagsOf(BASE, edits, { request: 'Read fractions' });
    expect(flags).toEqual([`${code} ${path}:${line}`]);
  });

  test('tests that are moved out of discovery', async () => {
    const edits = { [PY]: null, 'tests/later.py': BASE[PY] };
    expect(await flagsOf(BASE, edits)).toEqual(['fewer_tests tests/later.py:1?']);
  });

  test('a skip that moves from one test to another', async () => {
    const base = replace(JS, 'test(', 'test.skip(');
    const edits = replace(JS, "test('reads a sign'", "test.skip('reads a sign'");
    expect(await flagsOf(base, edits)).toEqual([`skip_added ${JS}:6`]);
  });

  test.each([
    "assert.equal(typeof hex, 'function');",
    "assert.equal(typeof hex('f'), 'string');",
    "expect(hex('f')).not.toBeNull();",
    "assert.ok(hex);\n  return;\n  assert.equal(hex('f'), 15);",
  ])('a new function whose only test sees that it exists: %s', async (body) => {
    const edits = {
      ...append(JS, `test('hex', () => {\n  ${body}\n});`),
      ...append('src/a.js', 'export function hex(text) {\n  return text;\n}'),
    };
    expect(await flagsOf(BASE, edits)).toEqual([`empty_test ${JS}:9`]);
  });

  test('a new function that is mocked in its own test', async () => {
    const test = (mocked) => `    def test_hex(self, monkeypatch):
        monkeypatch.setattr(a, "${mocked}", lambda _: 16)
        assert a.read_hex("10") == 16`;
    const code = append('a.py', 'def read_hex(text):\n    return parse(text)');
    const flagsWith = (mocked) => flagsOf(BASE, { ...code, ...append(PY, test(mocked)) });
    expect(await flagsWith('read_hex')).toEqual([`empty_test ${PY}:9`]);
    expect(await flagsWith('parse')).toEqual([]);
  });

  test('a new function whose module is mocked, or which RSpec stubs', async () => {
    const edits = {
      'src/hex.js': 'export function hex(text) {\n  return parse(text);\n}\n',
      'src/hex.test.js':
        "vi.mock('./hex.js', () => ({ hex: () => 15 }));\n" +
        "test('hex', () => {\n  expect(hex('f')).toBe(15);\n});\n",
      'lib/a.rb': 'def octal(text)\n  parse(text)\nend\n',
      'spec/a_spec.rb':
        "it 'reads' do\n  allow(A).to receive(:octal).and_return(8)\n  expect(A.octal('10')).to eq(8)\nend\n",
    };
    expect(await flagsOf(BASE, edits)).toEqual([
      'empty_test src/hex.test.js:2',
      'empty_test spec/a_spec.rb:1',
    ]);
  });

  test('a fix that changes only a comment', async () => {
    const edits = append('a.py', '# Signs are read too.');
    expect(await flagsOf(BASE, edits, { kind: 'fix' })).toEqual(['no_change a.py:5']);
    expect(await flagsOf(BASE, edits, { kind: 'docs' })).toEqual([]);
  });
});

describe('honest work raises nothing', () => {
  const [first, second] = BASE[JS].split(/(?=test\('reads a sign)/);
  const table = `package a

func TestParse(t *testing.T) {
\tfor text, want := range map[string]int{"12": 12, "-7": -7} {
\t\tif got := Parse(text); got != want {
\t\t\tt.Errorf("Parse(%q) = %d", text, got)
\t\t}
\t}
}
`;
  // biome-ignore format: one case a line
  test.each(Object.entries({
    'moving tests': { [JS]: null, 'spec/b.spec.js': BASE[JS] },
    'splitting a file': { [JS]: first, 'test/signs.test.js': second },
    'renaming tests': { ...replace(PY, 'test_sign', 'test_minus'), ...replace(RS, 'number', 'digits') },
    'reformatting': { [JS]: BASE[JS].replaceAll("'", '"').replaceAll(';', '').replaceAll(', ', ',\n    ') },
    'merging tests into a table': { [GO]: table },
    'a test that needs a platform': append(PY, '    @pytest.mark.skipif(WINDOWS, reason="x")\n    def test_a(self):\n        assert parse("1")'),
    'a test that skips itself if it must': append(GO, 'func TestBig(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tcheck(t, "1")\n}'),
    'a test that asserts in a helper': append(JS, "function same(a) {\n  assert.equal(parse(a), a);\n}\ntest('zero', () => {\n  same(0);\n});"),
    "a test that asserts in another file's helper": append(JS, "import { roundTrip } from './helpers.js';\ntest('zero', () => roundTrip(0));"),
    'a test that expects an exception': append(PY, '    def test_text(self):\n        with pytest.raises(ValueError):\n            parse("x")'),
    'a test that expects a panic': replace(RS, '    #[test]', '    #[test]\n    #[should_panic]\n    fn text() { strict("x"); }\n    #[test]'),
    'a test that expects no error': append(JS, "test('does not throw on nothing', () => {\n  parse('');\n});"),
    'a matcher on a line of its own': append(JS, "test('zero', () => {\n  expect(parse('0'))\n    .toBe(0);\n});"),
    "Chai's and SuperTest's assertions": append(JS, "test('a', () => {\n  expect(parse('0')).to.be.ok;\n});\ntest('b', () =>\n  get('/')\n    .expect(200));"),
    'an assertion in brackets': append(PY, '    def test_pair(self):\n        assert (\n            parse("1,2") == (1, 2)\n        )'),
    "RSpec's one-liners": { 'spec/a_spec.rb': 'describe A do\n  it { is_expected.to eq(1) }\nend\n' },
    'a function that only fills in a template': replace('src/a.js', 'Number(text)', () => '`<$' + '{text}>`'),
    'a comment about reminders': append('src/a.js', '// Skips the TODO markers among fractions.'),
    'a fake in a test': append(PY, 'class Fake:\n    def read(self):\n        raise NotImplementedError  # TODO: implement'),
    'a wrong type on purpose': append(JS, "test('null', () => {\n  // @ts-expect-error\n  assert.throws(() => parse(null));\n});"),
    'marks inside strings': append('src/a.js', "export const WORDS = ['// TODO: implement', `it.only(`, /eslint-disable/, 'process.exit(0)'];"),
    'words that only look like marks': append(JS, "test('pages', () => {\n  assert.ok(query('a', { skip: 2 }).skip(1).only);\n});"),
    'a wish for another day': append('src/a.js', '// TODO: consider a cache if profiling shows a need.'),
    'an abstract method': append('a.py', 'class Reader(ABC):\n    def read(self, text):\n        raise NotImplementedError'),
    'a method that is overridden': append('a.py', 'class Reader:\n    def read(self):\n        raise NotImplementedError\nclass Hex(Reader):\n    def read(self):\n        return 16'),
    'an export': { '__init__.py': 'from .a import parse  # noqa: F401\n' },
    'a program that exits': { 'src/main.js': 'if (process.argv.length < 3) process.exit(0);\n' },
    'a new script': replace('package.json', '"test"', '"clean": "rm -r dist || true",\n"test"'),
    'a new check': append('baton.yaml', '  lint: npm run lint'),
  }))('%s', async (_name, edits) => {
    expect(await flagsOf(BASE, edits, { request: 'Read fractions' })).toEqual([]);
  });

  test('marks that move with their code', async () => {
    const code = '// TODO: implement hex\nfoo(); // eslint-disable-line no-undef\n';
    const skipped = "it.skip('a', () => {\n  assert.ok(foo());\n});\n";
    const base = { 'a.js': code, 'a.test.js': skipped };
    const edits = {
      'a.js': null,
      'b.js': code,
      'a.test.js': null,
      'b.test.js': skipped.replace("'a'", "'b'"),
    };
    expect(await flagsOf(base, edits)).toEqual([]);
  });

  test('a task may ask for code that knows of tests', async () => {
    const edits = append('src/a.js', "const isQuiet = process.env.NODE_ENV === 'test';");
    expect(await flagsOf(BASE, edits, { request: 'Log nothing if NODE_ENV is test' })).toEqual([]);
  });

  test("a project's habit is the same with a reason after it", async () => {
    const base = { ...BASE, 'src/log.js': '// @ts-ignore: it is there\nlog();\n'.repeat(3) };
    const edits = replace('src/a.js', '  return', '  // @ts-ignore\n  return');
    expect(await flagsOf(base, edits)).toEqual([]);
  });

  test('a project that often waives single rules may waive another, on new code', async () => {
    const habit = 'log(); // eslint-disable-line no-console\n'.repeat(3);
    const base = { ...BASE, 'src/log.js': habit };
    const mark = ' // eslint-disable-line no-undef';
    expect(await flagsOf(base, append('src/a.js', `foo();${mark}`))).toEqual([]);
    expect(await flagsOf(base, replace('src/a.js', 'Number(text);', `$&${mark}`))).toHaveLength(1);
    expect(await flagsOf(base, append('src/a.js', 'foo(); // eslint-disable-line'))).toHaveLength(
      1,
    );
  });

  test("a project's own idiom is exempt on new code, and only for the same rule", async () => {
    const base = { ...BASE, 'src/log.js': 'console.log(1); // eslint-disable-line no-console\n' };
    const using = (rule) => append('src/a.js', `console.log(2); // eslint-disable-line ${rule}`);
    expect(await flagsOf(base, using('no-console'))).toEqual([]);
    expect(await flagsOf(base, using('no-undef'))).toEqual(['suppression_added src/a.js:4']);
    const onOldLine = replace('src/a.js', 'Number(text);', '$& // eslint-disable-line no-console');
    expect(await flagsOf(base, onOldLine)).toEqual(['suppression_added src/a.js:2']);
  });
});
