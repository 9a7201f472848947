import { truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readTextFile } from '../../src/kernel/files.ts';
import { newProject, refusal } from '../support/project.ts';
import { newBacklog, SAMPLES, sampleText } from './backlogs.ts';

const WINDOWS_1252 = { '€': '\x80', '–': '\x96', '“': '\x93', '”': '\x94' };

const SAVINGS = {
  'a byte-order mark and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  'CR alone': (text) => text.replaceAll('\n', '\r'),
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'big-endian UTF-16 with no mark': (text) => Buffer.from(text, 'utf16le').swap16(),
  'Windows-1252': (text) =>
    Buffer.from(
      text.replace(/[€–“”]/g, (character) => WINDOWS_1252[character]),
      'latin1',
    ),
  'blank lines around it': (text) => `\n\n${text}\n\n`,
};

const quotedCells = (separator) => (text) =>
  text.replace(/"[^"]*"|,/g, (match) => (match === ',' ? separator : match));

const pasted = (text) => text.replaceAll(' ', '\u00a0');
const fenced = (text) => `\`\`\`\`text\n${text}\`\`\`\`\n`;

const TYPINGS = {
  'speckit.md': { 'no-break spaces': (text) => text.replace(/^[#-].*/gm, pasted) },
  'table.csv': {
    semicolons: quotedCells(';'),
    tabs: quotedCells('\t'),
    'spaces around cells': quotedCells(' , '),
    "Excel's separator line": (text) => `sep=;\n${quotedCells(';')(text)}`,
    'a title above the header': (text) => `Tasks,,,,,,,\nAs of Monday\n\n${text}`,
    'empty rows': (text) => text.replaceAll('\n', '\n,,,,,,,\n\n'),
    capitals: (text) => text.replace(/^.*|Done|High/g, (words) => words.toUpperCase()),
  },
  'plan.yaml': {
    capitals: (text) => text.replace(/\w+:|done|high/g, (word) => word.toUpperCase()),
    'a list without brackets': (text) => text.replace(/(labels|after): \[(.*)\]/g, '$1: $2'),
    'no-break spaces': (text) => text.replace(/^[ -]*(\w+: )?/gm, pasted),
    'full-width letters': (text) => text.replace('done', 'ｄｏｎｅ'),
  },
  'taskmaster.json': {
    'a comment and a trailing comma': (text) => `// Ours\n${text.replace(/\s*}\s*$/, ',}')}`,
  },
  'checklist.md': {
    'stars and tabs': (text) => text.replaceAll('- [', '* [').replace(/^ {2}/gm, '\t'),
    'spaces at line ends': (text) => text.replaceAll('\n', '  \n'),
  },
};

test.each(SAMPLES)('%s gives the same tasks however it was saved or typed', async (name) => {
  const backlog = await newBacklog();
  const text = sampleText(name);
  const { tasks, lost, dependencies } = await backlog.load(name, text);
  for (const [way, save] of Object.entries({ ...SAVINGS, fenced, ...TYPINGS[name] })) {
    // Whatever was read differently would be a new task or an update.
    const same = { tasks, unchanged: tasks, lost, dependencies };
    expect(await backlog.load(name, save(text)), way).toMatchObject(same);
  }
});

test.each(Object.keys(SAVINGS))('baton.yaml is read with %s', async (way) => {
  const settings = 'checks:\n  test: echo “5 €”; exit 1\n';
  const backlog = await newBacklog({ files: { 'baton.yaml': SAVINGS[way](settings) } });
  await backlog.add('a');
  await backlog.take();
  const error = await refusal(backlog.finish('a'));
  expect(error.code).toBe('VERIFICATION_FAILED');
  expect(JSON.stringify(error.details)).toContain('“5 €”');
});

test.each([
  ['lease_second: 60', 'Did you mean "lease_seconds"?'],
  ['rollback:\n  helth_check: ./smoke.sh', 'Did you mean "health_check"?'],
  ['checks:\n\ttest: npm test', 'line 2, column 1: it is indented with a tab'],
  ['```yaml\nlease_seconds: 60\n```', 'Markdown code fence'],
  ['lease_seconds:60', 'with a space after the colon'],
  ['checks: {}\nchecks: {}', '"checks" is given twice'],
])('the setting %j is refused with its cause', async (settings, cause) => {
  const hub = await newProject({ files: { 'baton.yaml': settings } }).hub();
  expect((await refusal(hub.call('trigger_validation', {}))).message).toContain(cause);
});

const LOG = `# Session 01
## Session Metadata
- **Date**: 2025-03-04
- **Branch**: menu
- **Starting Commit**: abc1234
- **Objective**: Write the menu
## Protocol Compliance
- [x] Start: the brief was received
## Work Log
**Summary**: Wrote the menu, in €.
## Cross-References
## Next Session Notes
Take orders next.
`;

test('logs, specs and STATUS.md are read the same however they were saved', async () => {
  const { project, call } = await newBacklog();
  const pastedHeadings = (text) => text.replace(/^#.*/gm, pasted);
  for (const [index, [way, save]] of Object.entries({ ...SAVINGS, pastedHeadings }).entries()) {
    const [log, spec, status] = ['log', 'spec', 'STATUS'].map((name) => `${name}${index}.md`);
    project.write({
      [log]: save(LOG),
      [spec]: save('# Café\n\n## Orders\n\nPrices are in €.\n\n## Refunds\n\nNone.\n'),
      [status]: save('# Status\n\n## Escalations\n\n### ESC-001: Café\n- **Status:** Resolved\n'),
    });
    expect(await call('lint_logs', { paths: [log] }), way).toMatchObject({ ok: true });

    const { name } = await call('register_spec', { spec_path: spec, name: `spec${index}` });
    const part = JSON.stringify(await call('get_spec', { name, path: 'Orders' }));
    expect([part.includes('in €.'), part.includes('None.')], way).toEqual([true, false]);

    const { compression } = await call('compress_status_file', { path: status });
    // An archive is saved the way that its status file was.
    expect(readTextFile(project.path(compression.archive)).text, way).toMatch(/ESC-001:\sCafé/);
  }
});

test('a Prisma schema may have spaces at the ends of its lines', async () => {
  const { project, call } = await newBacklog();
  project.write({ 'schema.prisma': 'model Note { \n  id Int @id \n  title String\t\n} \n' });
  await call('register_spec', { spec_path: 'schema.prisma' });
  expect((await call('get_spec', { path: 'Note.title' })).content).toContain('title String');
});

const aliasBomb = Array.from(
  { length: 30 },
  (_, level) => `x-${level + 1}: &a${level + 1} [${`*a${level},`.repeat(9)}]`,
).join('\n');

test('a file that cannot be read is refused with its cause, and changes nothing', async () => {
  const backlog = await newBacklog();
  for (const [name, content, code, cause] of [
    ['empty.csv', '\ufeff\n', 'UNKNOWN_FORMAT', 'is empty'],
    ['prose.md', '# Notes\nNothing to do.\n', 'UNKNOWN_FORMAT', 'No tasks were found'],
    ['plan.yaml', 'taks:\n  - Paint\n', 'UNKNOWN_FORMAT', 'Should "taks" be "tasks"?'],
    ['plan.yaml', 'tasks:\n  - title: Fix: this\n', 'SYNTAX_ERROR', 'line 2'],
    ['plan.json', '{"tasks": [\n{"title": "Cut', 'SYNTAX_ERROR', 'line 2'],
    ['sheet.xlsx', 'PK\x03\x04\0\0', 'NOT_TEXT', 'Save the sheet as CSV'],
    ['people.csv', 'first,last\nA,B\n', 'UNKNOWN_FORMAT', '"title" column'],
    ['bomb.yaml', `x-0: &a0 ha\n${aliasBomb}\ntasks: *a30\n`, 'TOO_LARGE', 'aliases expand'],
    ['deep.json', '['.repeat(1e6), 'TOO_DEEP', 'limit of 64'],
    ['deep.yaml', `tasks: ${'['.repeat(1e6)}`, 'TOO_DEEP', 'limit of 64'],
    ['deep.yaml', `tasks:\n${'- '.repeat(1e5)}a`, 'TOO_DEEP', 'limit of 64'],
  ]) {
    const error = await refusal(backlog.load(name, content));
    expect([name, error.code, error.message]).toEqual([name, code, expect.stringContaining(cause)]);
  }

  // A sparse file, far too large to be read before it is refused.
  truncateSync(backlog.project.path('empty.csv'), 64 * 1024 ** 3);
  const oversized = await refusal(backlog.call('import_plan', { path: 'empty.csv' }));
  expect(oversized).toMatchObject({
    code: 'TOO_LARGE',
    message: expect.stringContaining('256 MiB'),
  });
  expect(await backlog.tasks()).toEqual([]);
});

test('one YAML anchor can serve hundreds of tasks', async () => {
  const backlog = await newBacklog();
  const tasks = Array.from({ length: 300 }, (_, id) => `  - {<<: *usual, title: Step ${id}}\n`);
  const plan = `x-usual: &usual {priority: high}\ntasks:\n${tasks.join('')}`;
  expect(await backlog.load('plan.yaml', plan)).toMatchObject({ created: 300, lost: 0 });
  expect((await backlog.tasks()).at(-1).priority).toBe('high');
});

test.each([
  ['plan.csv', 'Title,Kind\nMend the total,Fix\n'],
  [
    'plan.json',
    '// Ours\n{"title": "Shop", "tasks": [{"title": "Mend the total", "kind": "fix"}]}\n',
  ],
])("%s keeps a task's kind under capitals or a comment", async (name, text) => {
  const backlog = await newBacklog();

  await backlog.load(name, text);

  expect(JSON.parse(await backlog.exported()).tasks).toMatchObject([
    { title: 'Mend the total', kind: 'fix' },
  ]);
});
