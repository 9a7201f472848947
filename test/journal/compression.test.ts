import { readFileSync } from 'node:fs';

import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { archive, STATUS } from './checkouts.ts';

const HAND_KEPT = readFileSync(
  new URL('../fixtures/journal/hand-kept-status.md', import.meta.url),
  'utf8',
);

async function compressed(text: string, input = {}) {
  const project = newProject({ isUnused: true, files: { [STATUS]: text } });
  const hub = await project.hub();
  const { compression } = await hub.call('compress_status_file', input);
  return { project, hub, compression, status: project.read(STATUS) };
}

test('each kind of entry is kept or archived as the protocol lists', async () => {
  const { project, status } = await compressed(HAND_KEPT);
  const [summary, moved] = project.read(archive(1)).split('## Archived Text');
  const archived = [
    '| intake',
    '| architecture',
    'No staging',
    'Expired certificate',
    'Renewed by hand',
    'design tokens',
    'Slow search',
    'lock-in',
    'Sign-up',
    'Handoff 1:',
    'Handoff 2:',
    'Not a heading',
    'Euro only',
    'ESC-001',
    '61%',
    'mail vendor',
  ];
  const kept = [
    '**Project:**',
    '**Phase:**',
    '| development',
    'sandbox',
    'mail relay',
    'Card fraud',
    'Checkout',
    'Handoff 3:',
    'Handoff 4:',
    'Handoff 5:',
    'abroad',
    'ESC-002',
    '78%',
    'refund flow',
    'Weights',
    'never run migrations',
  ];
  expect([...archived, ...kept].filter((part) => moved.includes(part))).toEqual(archived);
  expect([...archived, ...kept].filter((part) => status.includes(part))).toEqual(kept);
  expect(summary).toContain(`### Phase: architecture

- **Duration**: 2025-01-04 to 2025-01-09
- **Agent**: Architect
- **Deliverables**: api.yaml
- **Decisions**: PostgreSQL
- **Outcome**: The specs are locked.`);
  expect(summary).toMatch(/Expired certificate.*Slow search: An index.*coverage 78%.*2 handoffs/s);
  expect(project.exists('.git/baton/hub.db')).toBe(false);
});

test('the command prints the notice, and each archive takes the next number and names the others', async () => {
  const project = newProject({
    isUnused: true,
    files: { [STATUS]: HAND_KEPT, [archive(9)]: 'Written by hand\n' },
  });
  const { stdout } = await project.cli(['compress']);
  const linesIn = (text) => text.split('\n').length - 1;
  expect(stdout).toContain(`**Archive Created:** ${archive(10)}
**Lines Before:** ${linesIn(HAND_KEPT)}
**Lines After:** ${linesIn(project.read(STATUS))}
**Phases Archived:** intake, architecture
**Reason:** Manual request`);
  project.write({ [STATUS]: project.read(STATUS).replace('[ ] The payment', '[x] The payment') });
  await (await project.hub()).call('compress_status_file', {});
  expect(project.read(STATUS).split('## Archive Reference')[1]).toContain(`See: ${archive(11)}

Previous archives:
- v9: ${archive(9)}
- v10: 2025-01-02 to 2025-01-09 - intake through architecture`);
  expect(project.read(archive(11))).toContain('[v10](STATUS_ARCHIVE_v10.md)');
});

const handoffs = (count) =>
  `## Handoffs\n${Array.from({ length: count }, (_, index) => `- A to B, step ${index}\n`).join('')}`;
const ofLines = (count) => `## Blockers\n- [x] Old\n## Notes\n${'Line\n'.repeat(count - 3)}`;

test.each([
  ['500 lines', ofLines(500), undefined],
  ['501 lines', ofLines(501), 'Line count exceeded 500'],
  ['10 handoffs', handoffs(10), undefined],
  ['11 handoffs', handoffs(11), 'Handoff count exceeded 10'],
  ['600 lines of which none can move', 'Line\n'.repeat(600), undefined],
])('--if-needed, with %s', async (_size, text, reason) => {
  const { compression, status } = await compressed(text, { if_needed: true });
  expect([compression?.reason, status === text]).toEqual([reason, reason === undefined]);
});

test.each([
  ['by date, in any order', ['2025-03-01 A', '2025-01-01 Old', '2025-04-01 B', '2025-02-01 C']],
  ['by number, newest first', ['#10 A', '#9 B', '#8 C', '#7 Old']],
  ['else at the bottom', ['Old', 'A', 'B', 'C']],
])('the last three handoffs are found %s', async (_how, items) => {
  const { status } = await compressed(
    `## Handoff Log\n\n${items.map((item) => `- ${item}\n`).join('')}`,
  );
  expect(status.match(/(?<= )(Old|A|B|C)$/gm)).toEqual(['A', 'B', 'C']);
});

test.each([
  ['fields of one thing', '## Handoff\n\n- From: A\n- To: B\n- Date: today\n- Status: done\n'],
  ['a finished phase with an empty box', '## Phases\n\n### Design (complete)\n\n- [ ] Icons\n'],
  ['a figure that meets its target', '## Metrics\n\n- Coverage 90% ✅\n'],
  [
    'an open row under a closed heading',
    '## Resolved Blockers\n\n| What | Status |\n|-|-|\n| Key | Reopened |\n',
  ],
  ['a placeholder', '## Resolved Blockers\n\n_None yet._\n'],
  ['an example in a fence', '```\n## Blockers\n- [x] Old\n```\n'],
  ['a list inside a section that is not recognised', '## Design\n\n### Risks\n\n- [x] Old\n'],
])('%s stays', async (_what, text) => {
  expect(await compressed(text)).toMatchObject({ compression: null, status: text });
});

test('a byte-order mark and CRLF give the same result, and are kept', async () => {
  const asWindows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  expect((await compressed(asWindows(HAND_KEPT))).status).toBe(
    asWindows((await compressed(HAND_KEPT)).status),
  );
});

test('a wrong file is refused by name, and a failure to archive loses nothing', async () => {
  const project = newProject({
    isUnused: true,
    files: { [STATUS]: HAND_KEPT, 'docs/archive': 'Not a folder' },
  });
  const hub = await project.hub();
  const codeFor = async (path) => (await refusal(hub.call('compress_status_file', { path }))).code;
  expect(await codeFor('absent.md')).toBe('FILE_NOT_FOUND');
  expect(await codeFor('../STATUS.md')).toBe('PATH_OUTSIDE_WORKTREE');
  expect(await codeFor('.agents/HANDOFF.md')).toBe('INVALID_ARGUMENT');
  await codeFor(STATUS);
  expect(project.git('status', '--short')).toBe('');
});
