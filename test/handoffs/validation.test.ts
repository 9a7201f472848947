import { describe, expect, test } from 'vitest';
import { validateHandoff } from '../../src/index.ts';
import { runCli } from '../support/processes.ts';
import { newProject } from '../support/project.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { handoffOf } from './sample.ts';

const pathsOf = (findings) => findings.map(({ path }) => path);

const FAULTY = handoffOf({
  header: { timestamp: 'December 18, 2024' },
  files_created: [{ path: 'a.ts' }],
});

describe('errors', () => {
  test('there are none for any agent, any phase and unknown keys', () => {
    const document = handoffOf({ header: { agent: '設計者', phase: 'tea', mood: 1 }, extra: [] });
    expect(validateHandoff(document)).toEqual({ valid: true, errors: [], warnings: [] });
  });

  test('all seven required fields are named at once', () => {
    expect(pathsOf(validateHandoff({ handoff: {} }).errors)).toEqual([
      ...['agent', 'timestamp', 'status', 'phase', 'project'].map((name) => `/handoff/${name}`),
      '/next_agent',
      '/next_action',
    ]);
  });

  test.each([
    ['agent', null],
    ['agent', ''],
    ['phase', '  '],
    ['project', 7],
    ['status', 'done'],
    ['timestamp', '2025-13-01T00:00:00Z'],
    ['timestamp', '2025-02-30T00:00:00Z'],
    ['timestamp', '2025-03-04T09:15:00'],
  ])('%s may not be %j', (field, actual) => {
    const { valid, errors } = validateHandoff(handoffOf({ header: { [field]: actual } }));
    expect(valid).toBe(false);
    expect(errors).toEqual([
      {
        path: `/handoff/${field}`,
        actual,
        message: expect.any(String),
        expected: expect.stringMatching(/\w/),
      },
    ]);
  });

  test.each([null, [], 'text', 5])('%j is no handoff', (document) => {
    expect(pathsOf(validateHandoff(document).errors)).toEqual(['']);
  });
});

test.each([
  ['/verification', { verification: undefined }],
  ['/verification/commands_executed', { verification: { commands_executed: [] } }],
  ['/files_created/0/purpose', { files_created: [{ path: 'a.ts', purpose: ' ' }] }],
  ['/handoff/timestamp', { header: { timestamp: '2999-01-01T00:00:00+02:00' } }],
  ['/blockers/1/resolution_path', { blockers: [{ severity: 'critical' }, { severity: 'low' }] }],
])('a warning at %s fails only when strict', (path, fields) => {
  const verdict = validateHandoff(handoffOf(fields));
  expect([verdict.valid, pathsOf(verdict.warnings)]).toEqual([true, [path]]);
  expect(validateHandoff(handoffOf(fields), { strict: true }).valid).toBe(false);
});

test('a byte-order mark, CRLF and a fence change nothing, and broken JSON gets its place', async () => {
  const project = newProject({ isUnused: true });
  const hub = await project.hub();
  const check = (document) => hub.call('validate_handoff', { document });
  const json = JSON.stringify(FAULTY, null, 2);
  for (const text of [
    `\ufeff${json.replaceAll('\n', '\r\n')}`,
    `Here it is:\n\n\`\`\`sh\nnpm test\n\`\`\`\n\n\`\`\`json\n${json}\n\`\`\`\nThanks.`,
    `~~~\n${json}\n~~~`,
  ]) {
    expect(await check(text)).toEqual(validateHandoff(FAULTY));
  }
  const broken = await check('Here:\n```json\n{\n  "handoff": oops\n}\n```');
  expect(broken.errors[0].message).toMatch(/line 4, column 14/);
  expect(project.exists('.git/baton/hub.db')).toBe(false);
});

test('validate-handoff works outside a repository, in each format, with its exit codes', async () => {
  const folder = checkout(scratchFolder());
  folder.write({ 'bad.json': JSON.stringify(FAULTY) });
  const run = (...args) => runCli(['validate-handoff', ...args], { cwd: folder.root });

  const markdown = await run('--format', 'markdown', 'bad.json');
  expect(markdown.code).toBe(1);
  for (const line of [
    '## ❌ HANDOFF VALIDATION FAILED',
    '**Agent:** Developer\n**Attempt:** 1 of 3',
    '1. **Path:** /handoff/timestamp\n   - Message: String does not match ISO 8601 date-time format',
    '   - Actual: `"December 18, 2024"`\n   - Expected: `"YYYY-MM-DDTHH:MM:SSZ"`',
    "2. **Path:** /files_created/0/purpose\n   - Message: Missing required property 'purpose'",
    '### Required Corrections',
    'Please resubmit a corrected handoff.',
  ]) {
    expect(markdown.stdout).toContain(line);
  }
  const inline = await run('--format', 'json', '--inline', JSON.stringify(handoffOf()));
  expect([inline.code, inline.json]).toEqual([0, { valid: true, errors: [], warnings: [] }]);
  expect((await run('absent.json')).code).toBe(2);
});
