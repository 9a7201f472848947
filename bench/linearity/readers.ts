import { parseMemory } from '../../src/agents/knowledge/memory-file.ts';
import { wordsToIndex } from '../../src/agents/knowledge/search/words.ts';
import { OutputReader } from '../../src/clients/headless.ts';
import { CLIENTS } from '../../src/clients/index.ts';
import { readReports } from '../../src/core/checks/reports/reading.ts';
import { graftHarness } from '../../src/delivery/proof/probes/mixed-files.ts';
import { openSpec } from '../../src/extensions/specs/formats/index.ts';
import { ImportFindings } from '../../src/extensions/trackers/findings.ts';
import { translate } from '../../src/extensions/trackers/incoming-tasks.ts';
import { readText } from '../../src/extensions/trackers/recognise.ts';
import { maskSecrets } from '../../src/kernel/secrets.ts';
import { readLog } from '../../src/records/journal/logs/reading.ts';
import { selectEntries } from '../../src/records/status-file/compression/selection.ts';
import type { SpecType } from '../../src/store/schema/specs.ts';
import { flagsOf } from '../../test/proof/reading.ts';

/**
 * One of Baton's parsers, with the shapes of text to try on it. In a shape, what stands between « and »
 * is repeated. In there, § is the number of the repeat, ± is the next number, and → is that many spaces.
 */
export interface Reader {
  name: string;
  read(text: string): unknown;
  shapes: string[];
}

export function textOf(shape: string, repeats: number): string {
  return shape.replace(/«([^»]*)»/g, (_all, part: string) =>
    Array.from({ length: repeats }, (_none, index) =>
      part
        .replaceAll('§', String(index))
        .replaceAll('±', String(index + 1))
        .replaceAll('→', () => ' '.repeat(index)),
    ).join(''),
  );
}

const MARKDOWN = [
  '«a »',
  '«a\n»',
  '«a\n\n»',
  '«> »a',
  '«> a\n»',
  '```\n«a\n»',
  '«| a »|\n«|-»|\n',
  '# «a »\n«## b\n»',
  '> a\n«b\n»',
  '«- a\n»',
  '«- a\n\n»',
  '«→→- a\n»',
  '«- [x] a\n»',
  '«## a§\n»',
  '«a\n=\n»',
  '«*a »',
  '«*a* b\n\n»',
  '«[»a«]»',
  '«[a](»',
  '«[a§]: b\n»',
  '«[^§]: a\n\n»',
  '«[^a]: »',
  '«`a ``b »',
  '«<a »',
  '«&a »',
  '«\\!»',
  '«www.a.»',
  'http://a«)»',
  'a« »b',
  '| a | b |\n|-|-|\n«| § | b |\n»',
  '«| a »|\n«|-»|\n«| b\n»',
  '«| a |\n|-|\n\n»',
  '«**a§**: b\n\n»',
];

function importer(name: string, shapes: string[]): Reader {
  const read = async (text: string) => {
    const findings = new ImportFindings();
    const { sources } = await readText(text, { name, findings });
    for (const source of sources) translate(source, { findings, checks: [], statuses: new Map() });
  };
  return { name: `Importing ${name}`, read, shapes };
}

function spec(type: SpecType, path: string, shapes: string[]): Reader {
  const read = async (text: string) => {
    const document = await openSpec({ type, path, read: () => text });
    document.find(document.outline[0] ?? '')?.content(10_000);
    await document.verify?.();
  };
  return { name: `The spec ${path}`, read, shapes };
}

function source(path: string, shapes: string[]): Reader {
  const read = async (text: string) => [
    await flagsOf({}, { [path]: text }),
    await flagsOf({ [path]: text }, { [path]: text.replaceAll('a', 'b') }),
  ];
  return { name: `Proof of ${path}`, read, shapes };
}

function manifest(path: string, empty: string, shapes: string[]): Reader {
  const read = (text: string) => graftHarness(path, text, empty);
  return { name: `The harness in ${path}`, read, shapes };
}

const ALIAS_BOMB = textOf('a0: &a0 [x]\n«a±: &a± [*a§, *a§]\n»', 30);
const OPENAPI = 'openapi: 3.1.0\ninfo: {title: a, version: "1"}\n';

export const READERS: Reader[] = [
  importer('plan.yaml', [
    'tasks:\n«- {id: t§, title: a, after: [t±]}\n»',
    'tasks:\n«- {id: t, title: a}\n»',
    'tasks:\n«- {id: t§, title: a, parent: t±}\n»',
    'tasks:\n- title: a\n«  k§: b\n»',
    'tasks:\n- title: «a »',
    'tasks:\n- title: a\n  description: |\n«    b\n»',
    'tasks:\n- title: a\n  after: [«t§, »]',
    'tasks:\n- title: a\n  scope: [«s§/*, »]',
    'tasks: «[»',
    'tasks:\n«→→- subtasks:\n»',
    `${ALIAS_BOMB}«b§: *a30\n»tasks: []`,
    'a: &a {title: a}\ntasks:\n«- <<: *a\n»',
    'tasks:\n«# a\n»- title: a',
    'tasks:\n«- ]\n»',
  ]),
  importer('tasks.json', [
    '{"tasks": [«{"id": §, "title": "a", "dependencies": [±], "subtasks": []},»]}',
    '{"tasks": [{"id": 1, "title": "a", "subtasks": [«{"id": ±, "dependencies": [§]},»]}]}',
    '{«"t§": {"tasks": [{"id": 1, "title": "a"}]},»}',
    '{"tasks": «[»',
    '{"tasks": [«/* */»]}',
    '[«{"number": ±, "title": "a", "state": "OPEN", "body": "Depends on #§"},»]',
    '[{"number": 1, "title": "a", "state": "OPEN", "body": "«- [ ] #§\\n»"}]',
    '[{"number": 1, "title": "a", "state": "OPEN", "body": "Blocked by «#§, »"}]',
  ]),
  importer('issues.jsonl', [
    '«{"id": "b-§", "title": "a", "issue_type": "task", "dependencies": [{"depends_on_id": "b-±", "type": "parent-child"}]}\n»',
    '«{"id": "b", "title": "a§", "issue_type": "task"}\n»',
    '{"id": "b", "title": "a", "issue_type": "task"}\n«{\n»',
  ]),
  importer('tasks.csv', [
    'id,title,after\n«§,a,±\n»',
    'id,title«,c§»\n1,a«,b»',
    'id,title«,c»\n«1,a\n»',
    'title«,labels»\na«,b»',
    'id,title\n1,«a »\n«1,b§\n»',
    'id,title\n1,"«a\n»',
    'id,title\n«1,a"b\n»',
    '«a\n»id,title\n1,a',
    '| id | title |\n|-|-|\n«| § | a |\n»',
  ]),
  importer('todo.md', [
    '«- [ ] a\n»',
    '«→→- [ ] a\n»',
    '- [ ] a\n«  b\n»',
    '- [ ] «(a»',
    '- [ ] a (after: «t§, »)',
    '«# a§\n- [ ] b\n»',
    '# «a »\n## «b »\n«- [ ] c\n»',
    '«## Phase §: a\n- [ ] T00§ [P] [US§] a\n»',
    '«- [ ] T00§ [P] a\n»«- [ ] T10§ b\n»',
    '## Phase 1: Setup\n«- [ ] T00§ [P] a\n»## Phase 2: b\n«- [ ] T10§ [P] b\n»',
    '---\nid: task-1\ntitle: a\nstatus: To Do\n---\n«## Description\na\n»',
    '---\nid: task-1\ntitle: a\nstatus: To Do\n---\n## Acceptance Criteria\n«- [ ] #§ a\n»',
  ]),
  spec('openapi', 'api.yaml', [
    `${OPENAPI}paths:\n«  /a§: {get: {responses: {"200": {description: a}}}}\n»`,
    `${OPENAPI}components:\n  schemas:\n    z: {}\n«    s§: {$ref: "#/components/schemas/z"}\n»`,
    `${OPENAPI}components:\n  schemas:\n    s0: {}\n«    s±: {items: {$ref: "#/components/schemas/s§"}}\n»`,
    `${OPENAPI}components:\n  schemas:\n«    s§: {$ref: "https://example.com/s"}\n»`,
  ]),
  spec('json_schema', 'schema.json', [
    '{"properties": {«"p§": {"type": "string"}, »"z": {}}}',
    '{"$defs": {«"d±": {"items": {"$ref": "#/$defs/d§"}}, »"d0": {}}, "$ref": "#/$defs/d0"}',
    '«{"items": »{}«}»',
    '{"enum": [«§, »-1]}',
  ]),
  // Prisma's parser is left out, because tsx cannot load it.
  spec('zod', 'schemas.ts', [
    '«export const s§ = z.array(s±);\n»',
    'export const s = «z.array(»a«)»;',
    'export const s = z«.a()»;',
    'export const s = «a<»',
  ]),
  spec('markdown', 'spec.md', MARKDOWN),
  { name: 'A session log', read: (text) => readLog(text, 'log.md'), shapes: MARKDOWN },
  {
    name: 'STATUS.md',
    read: (text) => selectEntries(text),
    shapes: [
      '## Blockers\n«- a (resolved)\n»',
      '## Blockers\n«- a\n\nb\n\n»',
      '## Handoff History\n«### Handoff §\na\n\n»',
      '## Metrics\n| Date | Value |\n|-|-|\n«| 2025-01-01 | § |\n»',
      '«## Phase §: a\nb\n\n»',
      '«<!-- baton:begin risk -->\n»',
    ],
  },
  {
    name: 'A memory',
    read: async (text) => wordsToIndex(maskSecrets((await parseMemory(text, 'a', 'a.md')).content)),
    shapes: [
      '«字»',
      '«aB»',
      '«a »',
      '«---\n»',
      '---\n«k§: a\n»---\n',
      '«-----BEGIN PRIVATE KEY-----\n»',
    ],
  },
  {
    name: "A check's output",
    read: (text) => readReports(text),
    shapes: [
      'TAP version 13\n«ok § - a\n»',
      'TAP version 13\n«not ok § - a\n  ---\n  b\n  ...\n»',
      'TAP version 13\n«  ok § - a\n»ok 1 - b\n',
      'TAP version 13\n«ok § - a {\n»«}\n»',
      '«✖ a§ (1ms)\n»ℹ tests 1\nℹ pass 0\n✖ failing tests:\n«✖ a§ (1ms)\n  b\n»',
      '« FAIL  a§.ts > b\nc\n» Test Files  1 failed (1)\n      Tests  1 failed (1)\n',
      '«FAIL a§.js\n  ✕ b\n  ● b\n»Tests:       1 failed, 1 total\n',
      '«  a\n    ±) b§\n»  0 passing (1ms)\n  1 failing\n«  ±) a\n       b§:\n     c\n»',
      '== test session starts ==\n«a.py::t§ FAILED\n»== FAILURES ==\n«___ t§ ___\nb\n»«FAILED a.py::t§ - b\n»== 1 failed in 1s ==\n',
      '«t§ (a.B) ... FAIL\n»«======\nFAIL: t§ (a.B)\n------\nb\n»Ran 1 test in 1s\n',
      '«=== RUN   T§\n    a\n--- FAIL: T§ (0.00s)\n»FAIL\ta\t0.1s\n',
      '«--- FAIL: T§ (0.00s)\nFAIL\ta§\t0.1s\n»',
      '«test t§ ... FAILED\n»«---- t§ stdout ----\na\n»test result: FAILED. 0 passed; 1 failed;\n',
      '«[ERROR] a.B.t§ -- Time elapsed: 1 s <<< FAILURE!\nb\n»[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0\n',
      'Failures:\n«  ±) a\n     b\n»1 example, 1 failure\n',
      '«a§.ts(1,1): error TS1: b\n»',
      '«p§ test$ a\np§ test: ok\n»',
    ],
  },
  {
    name: 'A JUnit report',
    read: (text) => readReports('', [text]),
    shapes: [
      '<testsuite>«<testcase name="a§"><failure>b</failure></testcase>»</testsuite>',
      '«<testsuite>»<testcase name="a"/>«</testsuite>»',
      '<testsuite «a§="b" »/>',
      '<testsuite><testcase name="a"><failure>«&lt;é»</failure></testcase></testsuite>',
      '<!DOCTYPE a [«<!ENTITY a§ "&a±;&a±;">»]><testsuite>&a0;</testsuite>',
    ],
  },
  {
    name: "An agent's output",
    read(text) {
      for (const { headless } of CLIENTS) {
        const reader = headless && new OutputReader(headless, { onEntry: () => {} });
        for (let at = 0; at < text.length; at += 1000) reader?.write(text.slice(at, at + 1000));
        reader?.finish();
      }
    },
    shapes: [
      '«a\n»',
      '«a»',
      '«{"type": "assistant", "message": {"id": "m§", "usage": {"input_tokens": 1}, "content": [{"type": "text", "text": "a"}]}}\n»',
      '«{"type": "message", "role": "assistant", "content": "a", "delta": true}\n»',
      '{"type": "result", "permission_denials": [«{"tool_name": "t§"}, »{}]}',
      '{"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "a", "input": {"a": «[»«]»}}]}}',
    ],
  },
  source('test/a.test.js', [
    "«test('a§', () => { assert.equal(a(), §); });\n»",
    "«test('a', () => {});\n»",
    "«test.skip('a§', () => {});»",
    "«test.skip('a§', () => {});\n»",
    "«describe('a', () => {\n»test('a', () => {});«});\n»",
    "test('a', () => {\n«  expect(a§).toBe(1);\n»});",
    "test('a', () => { «assert(»a«)» });",
    '«function a§() { a±(); }\n»',
  ]),
  source('src/a.js', [
    '«export function a§() { return null; } // TODO\n»',
    '«// @ts-ignore\na();\n»',
    '«try { a(); } catch {}\n»',
    '«function a() {»',
    '«function a§() { return null; }»',
    'a = «`${»',
    '«a / »',
  ]),
  source('tests/test_a.py', [
    '«def test_a§():\n    assert a() == §\n»',
    '«→def test_a():\n»',
    '«@pytest.mark.skip\n»def test_a():\n    pass\n',
    '«class TestA§:\n    """>>> a"""\n»',
  ]),
  source('src/lib.rs', [
    '«#[test]\nfn a§() { assert!(a()); }\n»',
    '«#[cfg(test)]\nmod a {\n»',
    '«/// a\n»',
  ]),
  source('baton.yaml', ['checks:\n«  a§: a\n»', 'checks: «[»', `${ALIAS_BOMB}«b§: *a30\n»`]),
  source('package.json', ['{"scripts": {«"test:a§": "a", »"test": "a"}}', '«{"a": »1«}»']),
  manifest('package.json', '{}', ['{«"eslint§": 1, »"a": 1}']),
  manifest('pyproject.toml', '', ['[tool.pytest]\n«a§ = 1\n»', '«[a§]\n»']),
  manifest('pom.xml', '<project></project>', ['«<a§.skip>»', '«<build></build>»']),
];
