import fc from 'fast-check';
import { expect, test } from 'vitest';
import { onEachDatabase } from '../support/project.ts';
import { drain, remoteQueue } from '../support/queue.ts';
import { newBacklog, SAMPLES, sampleText } from './backlogs.ts';

/** Set BATON_TEST_FUZZ to a number for a search that is that many times as long. */
const EFFORT = Number(process.env.BATON_TEST_FUZZ ?? 1);
const runs = (count: number) => ({ seed: 10, numRuns: count * EFFORT });

const REFUSALS = ['UNKNOWN_FORMAT', 'SYNTAX_ERROR', 'NOT_TEXT', 'TOO_DEEP', 'TOO_LARGE'];

const SPLINTERS = [
  ...'"\',;:|\t\n\r\\[]{}()#&*!>-\0\ufeff😀',
  ...[
    'null',
    '1e999',
    '-1',
    '__proto__',
    'constructor',
    '\\u0000',
    '\\ud800',
    '\n---\n',
    '\n```\n',
  ],
  ...['\n- [ ] ', '\n    ', '<!--', '&a ', '*a', '<<: ', '!!binary ', '!!set ', 'T001-T999'],
];

const edits = fc.array(
  fc.record({
    at: fc.noBias(fc.nat()),
    cut: fc.oneof(fc.nat(2), fc.nat(60)),
    insert: fc.oneof(
      fc.constantFrom('', ...SPLINTERS).map((text) => Buffer.from(text)),
      fc.uint8Array({ maxLength: 2 }),
    ),
  }),
  { minLength: 1, maxLength: 4 },
);

function damage(text: string, changes) {
  return changes.reduce((bytes, { at, cut, insert }) => {
    const start = at % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, start), insert, bytes.subarray(start + cut)]);
  }, Buffer.from(text));
}

async function expectResultOrRefusal(importing) {
  const outcome = await importing.catch((error) => error);
  if (outcome instanceof Error) {
    expect(REFUSALS, outcome.stack).toContain(outcome.code);
    return;
  }
  expect(outcome.created + outcome.updated + outcome.unchanged).toBe(outcome.tasks);
  expect(outcome.lost + outcome.guessed + outcome.skipped).toBe(outcome.findings.length);
}

test.each(SAMPLES)('a damaged %s gives a result or a coded error', async (name) => {
  const backlog = await newBacklog();
  const text = sampleText(name);
  const property = fc.asyncProperty(edits, (changes) =>
    expectResultOrRefusal(backlog.load(name, damage(text, changes))),
  );
  await fc.assert(property, runs(100));
});

const FIELDS = `id title description status priority after parent subtasks dependencies labels
  context scope checks phase number state blockedBy subIssues nodes issue_type depends_on_id type
  comments tasks metadata`.split(/\s+/);

const { record } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, true, 1, 2, 1.5, '', '1', '1.1', 'done', 'blocks', ...SPLINTERS),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('record'),
  ),
  record: fc.dictionary(fc.constantFrom(...FIELDS), tie('value'), { maxKeys: 6 }),
}));

onEachDatabase('records with any value in any field', (database) => {
  test.each(['plan', 'taskmaster', 'beads', 'github'])('are read as %s', async (format) => {
    const backlog = await newBacklog({ database });
    const property = fc.asyncProperty(fc.array(record, { maxLength: 6 }), (records) => {
      const tasks = records.map((fields, id) => ({ id, number: id, title: 'Task', ...fields }));
      const content = format === 'taskmaster' ? { tasks } : tasks;
      return expectResultOrRefusal(backlog.load('input.json', content, { format }));
    });
    await fc.assert(property, runs(30));
  });
});

test('however its links are tangled, an imported plan can be finished', async () => {
  const backlog = await newBacklog();
  const worker = await remoteQueue(backlog.project);
  const id = fc.nat(7).map((number) => `t${number}`);
  const links = fc.record({ after: fc.array(id, { maxLength: 2 }), parent: fc.option(id) });
  let round = 0;
  const property = fc.asyncProperty(
    fc.array(links, { minLength: 8, maxLength: 8 }),
    async (all) => {
      round += 1;
      const tasks = all.map((task, index) => ({
        ...task,
        id: `t${index}`,
        title: `Step ${index}`,
      }));
      const report = await backlog.load(`${round}.json`, { title: `Plan ${round}`, tasks });
      const stated = tasks.flatMap(({ after, parent }) => [...new Set(after), parent ?? []].flat());
      expect(report.dependencies + report.subtasks + report.findings.length).toBe(stated.length);
      expect(await drain(worker)).toHaveLength(8);
    },
  );
  await fc.assert(property, runs(25));
});
