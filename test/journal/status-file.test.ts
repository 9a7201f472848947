import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { handoffOf, UNRULY } from '../handoffs/sample.ts';
import { manualClock, newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { filesIn } from './checkouts.ts';

const STATUS = 'docs/STATUS.md';
const ARCHIVE = 'docs/archive/STATUS_ARCHIVE_v1.md';
const handoffsIn = (text) => text.match(/(?<=^\| HND-)\d+/gm)?.map(Number) ?? [];
const upTo = (last: number, first = 1) =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

async function withStatusFile(options = {}, hubOptions = {}) {
  const project = newProject(options);
  const hub = await project.hub(hubOptions);
  await hub.call('write_status_file', {});
  let sent = 0;
  const handOff = (fields = {}) =>
    hub.call('submit_handoff', handoffOf({ next_action: `Step ${++sent}`, ...fields }));
  return { project, hub, handOff };
}

onEachDatabase('STATUS.md', (database) => {
  test('is refreshed after a handoff, an escalation, its answer and a rollback', async () => {
    const settings = { rollback: { command: 'true' } };
    const { project, hub, handOff } = await withStatusFile({ database, settings });
    const blockers = [{ description: 'No key', severity: 'critical' }];
    const { escalation_id } = await handOff({ header: { status: 'blocked' }, blockers });
    expect(project.read(STATUS)).toMatch(
      /Current agent\*\*: QA Engineer.*No key \| active.*ESC-001.*\| open/s,
    );
    await hub.call('answer_decision', { decision_id: escalation_id, option: 'resume' });
    expect(project.read(STATUS)).toMatch(/No key \| resolved.*ESC-001.*\| resolved \| resume/s);

    await hub.call('request_rollback', {
      trigger: 'p0_bug',
      from_version: 'v2',
      to_version: 'v1',
    });
    expect(project.read(STATUS)).toContain('| awaiting approval');
    await hub.call('answer_decision', { decision_id: 'DEC-001', option: 'approve' });
    await expect.poll(() => project.read(STATUS)).toMatch(/ROLLBACK-001 \| v2 → v1 .*\| completed/);
  });

  test('the eleventh handoff archives what is over, which does not come back', async () => {
    const { project, hub, handOff } = await withStatusFile({ database });
    const queue = queueOf(hub);
    for (const id of ['Finished', 'Running']) {
      await queue.add(id);
      await queue.take();
      if (id === 'Finished') await queue.finish(id);
    }
    await handOff({
      header: { phase: 'design', agent: 'Architect' },
      summary: 'The quokka design is settled',
      decisions: ['Use SQLite'],
      risks: [
        { id: 'R1', description: 'Slow search' },
        { id: 'R2', description: 'Card fraud' },
      ],
      open_questions: [
        { question: 'Which currency?', answer: 'Euro' },
        { question: 'Which bank?' },
      ],
    });
    await handOff({
      risks: [
        { id: 'R1', status: 'mitigated' },
        { id: 'R2', description: 'Late launch' },
      ],
    });
    for (const _ of upTo(8)) await handOff();
    expect(project.exists(ARCHIVE)).toBe(false);

    const { warnings } = await handOff();
    expect(warnings.join()).toMatch(
      /STATUS COMPRESSION COMPLETED.*design.*Handoff count exceeded 10/s,
    );
    await handOff();
    const [status, archive] = [project.read(STATUS), project.read(ARCHIVE)];
    expect([handoffsIn(archive), handoffsIn(status)]).toEqual([upTo(8), upTo(12, 9)]);
    for (const over of ['Slow search', 'Which currency?', 'Do Finished', 'Use SQLite']) {
      expect([archive.includes(over), status.includes(over)], over).toEqual([true, false]);
    }
    for (const live of [
      'Card fraud',
      'Late launch',
      'Which bank?',
      'Do Running',
      `See: ${ARCHIVE}`,
    ]) {
      expect([archive.includes(live), status.includes(live)], live).toEqual([false, true]);
    }
    expect(JSON.stringify(await hub.call('search', { query: 'quokka' }))).toContain(ARCHIVE);

    rmSync(project.path(ARCHIVE));
    await hub.call('write_status_file', {});
    expect(handoffsIn(project.read(ARCHIVE))).toEqual(upTo(9));
  });

  test('with several writers at once, each handoff is in exactly one file', async () => {
    const { project } = await withStatusFile({ database });
    const hubs = await Promise.all(upTo(3).map(() => project.hub()));
    await Promise.all(
      hubs.map(async (hub, writer) => {
        for (const step of upTo(7))
          await hub.call('submit_handoff', handoffOf({ summary: `${writer} ${step}` }));
      }),
    );
    expect(
      filesIn(project, 'docs')
        .map(project.read)
        .flatMap(handoffsIn)
        .sort((a, b) => a - b),
    ).toEqual(upTo(21));
  });
});

test("a file without Baton's markers is not touched, and none is created unasked", async () => {
  const project = newProject();
  const hub = await project.hub();
  await hub.call('submit_handoff', handoffOf());
  expect(project.exists('docs')).toBe(false);
  project.commit({ [STATUS]: '# Ours\n' });
  await hub.call('submit_handoff', handoffOf({ summary: 'Again' }));
  expect(project.git('status', '--short')).toBe('');
});

test("only the default branch's checkout is refreshed, wherever the handoff is made", async () => {
  const { project } = await withStatusFile();
  project.commit();
  const side = project.addWorktree('side');
  const there = await project.hub({ root: side.root });
  await there.call('submit_handoff', handoffOf());
  expect([project, side].map(({ read }) => handoffsIn(read(STATUS)))).toEqual([[1], []]);
  expect((await refusal(there.call('write_status_file', {}))).code).toBe('NOT_DEFAULT_BRANCH');

  project.git('switch', '--quiet', '--create', 'elsewhere');
  await there.call('submit_handoff', handoffOf({ summary: 'Again' }));
  expect(handoffsIn(project.read(STATUS))).toEqual([1]);
});

test("over 500 lines only Baton's sections are compressed, and the user's bytes stay", async () => {
  const mine = `\ufeff# Ours\r\n\r\n## Resolved Blockers\r\n\r\n${'- An old one\r\n'.repeat(500)}`;
  const { project, hub, handOff } = await withStatusFile({ files: { [STATUS]: mine } });
  project.write({
    [STATUS]: project.read(STATUS).replace('## Handoff History', '## Who had it\r\n\r\nBy us.'),
  });
  for (const _ of upTo(3)) await handOff();
  expect(project.exists(ARCHIVE)).toBe(false);
  expect((await handOff()).warnings.join()).toMatch(/baton compress.*Line count exceeded 500/s);
  const text = project.read(STATUS);
  expect([text.startsWith(mine), text.includes('By us.'), /[^\r]\n/.test(text)]).toEqual([
    true,
    true,
    false,
  ]);
  expect(handoffsIn(text)).toEqual([2, 3, 4]);
  expect((await hub.call('compress_status_file', {})).lines).toBeLessThan(120);
});

test.each([true, false])('a new phase compresses it only if that is set: %s', async (isSet) => {
  const settings = { journal: { compress_on_phase_change: isSet } };
  const { project, handOff } = await withStatusFile({ settings });
  await handOff({ header: { phase: 'design' } });
  const { warnings = [] } = await handOff();
  expect(warnings.join().includes('Phase completed: design')).toBe(isSet);
  expect(project.exists(ARCHIVE)).toBe(isSet);
});

test("an agent's words break no table, forge no marker, and lose their credentials", async () => {
  const { project, hub, handOff } = await withStatusFile();
  const structureOf = (text) => text.match(/^#.*|<!--.*|^```/gm);
  const before = structureOf(project.read(STATUS));
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const words = `${UNRULY} ${secret}`;
  await handOff({
    header: { agent: words, phase: words },
    next_action: words,
    risks: [{ description: words }],
  });
  const text = project.read(STATUS);
  expect(structureOf(text)).toEqual(before);
  expect(/^\| HND.*/m.exec(text)[0].split(/(?<!\\)\|/)).toHaveLength(8);
  expect(text).not.toContain(secret.slice(4));
  expect((await hub.call('write_status_file', {})).changed).toBe(false);
});

test('a stray marker is a warning on the handoff, and the file is left as it is', async () => {
  const { project, handOff } = await withStatusFile();
  const broken = project.read(STATUS).replace('<!-- baton:end risk -->', '');
  project.write({ [STATUS]: broken });
  expect((await handOff()).warnings).toEqual([
    expect.stringMatching(/stray Baton marker at line \d+/),
  ]);
  expect(project.read(STATUS)).toBe(broken);
});

test('a call that only reads leaves it alone, even as it settles a deadline', async () => {
  const clock = manualClock();
  const { project, hub, handOff } = await withStatusFile({}, { clock: clock.now });
  await handOff({ header: { status: 'blocked' } });
  project.commit();
  clock.advance(48 * 3_600_000);
  expect((await hub.call('get_status', {})).decisions).toMatchObject([{ level: 'L2' }]);
  expect(project.git('status', '--short')).toBe('');
});
