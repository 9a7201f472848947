import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { UNRULY } from '../handoffs/sample.ts';
import { newProject, onEachDatabase } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { checkout, newRepository } from '../support/repository.ts';
import { cloneOf, filesIn, workASession } from './checkouts.ts';

const LOGS = '.agents/sessions';
const SECTIONS = [
  'Session Metadata',
  'Protocol Compliance',
  'Work Log',
  'Cross-References',
  'Next Session Notes',
];
const sectionsOf = (text) => text.match(/(?<=^## ).*/gm);
const codesOf = ({ problems }) => problems.map(({ code }) => code);

onEachDatabase("a session's log", (database) => {
  test('has the five sections, passes both gates, and is not staged', async () => {
    const project = newProject({ database });
    const { hub, path } = await workASession(project);
    expect(path).toMatch(
      /^\.agents\/sessions\/\d{4}-\d\d-\d\d-session-01-added-refunds-\w{6}\.md$/,
    );
    const text = project.read(path);
    expect(sectionsOf(text)).toEqual(SECTIONS);
    expect(text).toContain(project.git('rev-parse', '--short=12', 'HEAD'));
    expect(text).toContain('Protocol Compliance: PASS');
    expect(await hub.call('lint_logs', {})).toMatchObject({ ok: true, total: 1 });
    expect(project.git('status', '--short')).toBe('?? .agents/');
  });

  test('that cannot be written leaves the work complete, and is written later', async () => {
    const project = newProject({
      database,
      files: { [LOGS]: 'A file, where the folder should be' },
    });
    const queue = queueOf(await project.hub());
    await queue.add('A');
    const { session_id } = await queue.take();
    expect((await queue.finish('A')).status).toBe('complete');
    const { warnings } = await queue.call('end_session', { session_id });
    expect(warnings).toContainEqual(expect.stringContaining('Writing the log'));
    rmSync(project.path(LOGS));
    await workASession(project);
    expect(filesIn(project, LOGS)).toHaveLength(2);
  });
});

test('a session with no summary and no notes fails its end gate', async () => {
  const ending = { summary: undefined, notes: undefined };
  const { hub, text } = await workASession(newProject(), undefined, ending);
  expect(text).toContain('Protocol Compliance: FAIL');
  expect(codesOf((await hub.call('lint_logs', {})).logs[0])).toEqual(['end_gate']);
});

test('long, unruly words with a credential stay text, within 2,000 tokens', async () => {
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const long = `${UNRULY} ${secret} ${'長い文章'.repeat(20_000)}`;
  const { hub, path, text } = await workASession(newProject(), undefined, {
    summary: long,
    notes: long,
  });
  expect(sectionsOf(text)).toEqual(SECTIONS);
  expect(text + path).not.toContain(secret.slice(4, 20));
  expect(await hub.call('check_budget', { path })).toMatchObject({ limit: 2000, ok: true });
  expect((await hub.call('lint_logs', {})).ok).toBe(true);
});

test('a server that started in main writes the log in the worktree where the session ended', async () => {
  const project = newProject();
  const side = project.addWorktree('side');
  const { call } = await project.mcp();
  await call('memory_agent', { action: 'init', agent_type: 'Executor' });
  const ending = { agent_type: 'Executor', summary: 'Done', worktree: side.root };
  await call('memory_agent', { action: 'complete', ...ending });
  expect(filesIn(side, LOGS)).toHaveLength(1);
  expect(project.git('status', '--short')).toBe('');
});

test("a submodule's session is logged in the submodule", async () => {
  const project = newProject();
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', newRepository().root, 'part');
  const part = checkout(project.path('part'));
  await workASession(project, part.root);
  expect([filesIn(part, LOGS).length, filesIn(project, LOGS).length]).toEqual([1, 0]);
});

test('two offline clones that end the same session on one day merge with no clash', async () => {
  const project = newProject();
  const clones = [cloneOf(project), cloneOf(project)];
  for (const clone of clones) {
    await workASession(project, clone.root);
    clone.commit();
  }
  for (const clone of clones)
    project.git('pull', '--quiet', '--no-rebase', '--no-edit', clone.root);
  expect(filesIn(project, LOGS)).toEqual(Array(2).fill(expect.stringContaining('session-01')));
});

describe('lint-logs', () => {
  const HEADINGS = `# Refunds

| Field | Value |
|---|---|
| Date | March 4, 2025 |
| Branch | refunds |
| Base commit | 0000000 |

## 🎯 Goal
Add refunds.

## Session Start
| Step | Status |
|---|---|
| Read HANDOFF.md | ✅ |

## What was done
- The endpoint

## Outcome
It works.

## Related
- The pull request

## Next Steps
- Try a second currency
`;
  const BOLD_LINES = `---
date: 2025-03-04
branch: refunds
starting_commit: "0000000"
objective: Add refunds
---
**Checklist**
- [x] Read the brief

**Work log:**
Wrote the endpoint.

**Summary**: It works.

**References**
None.

**Next session**
Try a second currency.
`;
  const lint = async (text) => {
    const hub = await newProject({
      files: { [`${LOGS}/log.md`]: text, [`${LOGS}/README.md`]: '' },
    }).hub();
    const { logs } = await hub.call('lint_logs', {});
    expect(logs).toHaveLength(1);
    return logs[0];
  };

  test.each([
    ['tables and other headings', HEADINGS],
    ['front matter and bold lines', BOLD_LINES],
    ['a byte-order mark and CRLF', `\ufeff${BOLD_LINES.replaceAll('\n', '\r\n')}`],
  ])('reads %s, whatever commit they name', async (_form, text) => {
    expect((await lint(text)).problems).toEqual([]);
  });

  test.each([
    ['| Branch | refunds |\n', '', ['metadata', 'start_gate']],
    ['✅', '❌', ['start_gate']],
    ['## What was done', '## Musings', ['work_log']],
    ['## Related', '## Musings', ['cross_references']],
    ['## Next Steps', '```\n## Next Steps', ['next_session_notes', 'end_gate']],
    ['It works.', 'TODO', ['end_gate']],
  ])('says what is lacking when %j becomes %j', async (before, after, codes) => {
    expect(codesOf(await lint(HEADINGS.replace(before, after)))).toEqual(codes);
  });

  test('believes no bare PASS, only warns of length, and names a file that is not text', async () => {
    expect(codesOf(await lint('Protocol Compliance: PASS'))).toHaveLength(7);
    const long = await lint(HEADINGS + 'word '.repeat(2000));
    expect(long).toMatchObject({ ok: true, warnings: [expect.stringContaining('2000')] });
    expect(codesOf(await lint(Buffer.from([1, 2, 3, 0, 0, 0])))).toEqual(['unreadable']);
  });
});
