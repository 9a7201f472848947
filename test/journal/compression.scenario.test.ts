import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newProject } from '../support/project.ts';
import { archive, filesIn, STATUS } from './checkouts.ts';

test('whatever the file, no line is lost or changed, and a second run does nothing', async () => {
  const title = fc.constantFrom(
    'Phase History',
    'Blockers',
    'Resolved',
    'Active Risks',
    'Completed Deliverables',
    'Handoffs',
    'Queries',
    'Escalations',
    'Metrics',
    'Next Actions',
    'Memory',
    'Notes',
    'Current Phase',
    'Phase 2: Design (done)',
    'Handoff @: A → B',
    'Thing @ ✅',
    '2025-01-05',
  );
  const state = fc.constantFrom('resolved', 'open', 'Done', 'mitigated', '✅', 'not resolved', '');
  const date = fc.constantFrom('', '2025-01-05', '2025-02-06');
  const linesOf = (line) =>
    fc.array(line, { minLength: 1, maxLength: 6 }).map((lines) => lines.join('\n'));
  const marker = fc.constantFrom('- ', '- [x] ', '- [ ] ', '1. ', '* ', '  - ');
  const block = fc.oneof(
    {
      weight: 3,
      arbitrary: fc
        .tuple(fc.constantFrom('#', '##', '##', '###', '####'), title)
        .map((parts) => parts.join(' ')),
    },
    {
      weight: 2,
      arbitrary: linesOf(
        fc.tuple(marker, date, state).map(([mark, day, word]) => `${mark}${day} item @ (${word})`),
      ),
    },
    linesOf(fc.tuple(date, state).map(([day, word]) => `| row @ | ${day} | ${word} |`)).map(
      (rows) => `| What | Date | Status |\n|---|---|---|\n${rows}`,
    ),
    state.map((word) => `**Status:** ${word}`),
    fc.constantFrom(
      'Prose @',
      '---',
      '```\n## Blockers\n- [x] code @\n```',
      '> quote @',
      '<!-- note @ -->',
      '[link@]: /there',
      '{{moved}} $& 長い @',
    ),
  );
  const file = fc
    .array(fc.tuple(block, fc.constantFrom('\n\n', '\n\n', '\n')), {
      minLength: 5,
      maxLength: 30,
      size: 'max',
    })
    .map((blocks) => {
      let count = 0;
      return blocks
        .flat()
        .join('')
        .replaceAll('@', () => String(++count));
    });
  const filled = (text) => text.split('\n').filter((line) => line.trim() !== '');

  const project = newProject({ isUnused: true });
  const hub = await project.hub();
  let compressions = 0;
  const property = fc.asyncProperty(file, async (text) => {
    rmSync(project.path('docs'), { recursive: true, force: true });
    project.write({ [STATUS]: text });
    const { compression } = await hub.call('compress_status_file', {});
    const status = project.read(STATUS);
    if (!compression) return status === text;
    compressions += 1;

    // What stayed is in its old order, and every other line is in the archive as often as it was here.
    const stayed = filled(status.split('## Archive Reference')[0]);
    const moved = filled(project.read(archive(1)).split('word for word.')[1]);
    for (const line of filled(text)) {
      if (stayed[0] === line) stayed.shift();
      else expect(moved.splice(moved.indexOf(line), 1)).toEqual([line]);
    }
    expect(stayed).toEqual([]);
    expect((await hub.call('compress_status_file', {})).compression).toBeNull();
    expect([project.read(STATUS), filesIn(project, 'docs').length]).toEqual([status, 2]);
  });
  await fc.assert(property, { seed: 14, numRuns: 200 });
  expect(compressions).toBeGreaterThan(80);
});
