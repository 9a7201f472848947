import { expect, test } from 'vitest';
import { countTokens } from '../../src/kernel/tokens.ts';
import { openAgent, planWith, QUESTION } from '../support/agents.ts';
import { newProject, onEachDatabase, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

const FILES = {
  'api.yaml':
    'openapi: 3.0.3\ninfo: {title: Shop, version: "1"}\npaths:\n  /cart:\n    get:\n      responses: {"200": {description: The cart}}\n',
  '.agents/memories/pattern-cart.md': '# Cart totals\nThey are whole cents.',
  '.agents/memories/pattern-deploys.md': '# Deploys\nNever on Fridays.',
};

/** The brief of a task that has every part, each lengthened by the padding. */
async function fullBrief(database, padding: string) {
  const project = newProject({ database, files: FILES, settings: { checks: { test: 'true' } } });
  const queue = queueOf(await project.hub());
  await queue.call('register_spec', { spec_type: 'openapi', spec_path: 'api.yaml' });
  await queue.add('before');
  await queue.add('cart', {
    title: 'Total the cart',
    description: `Add the lines up.${padding}`,
    dependencies: ['before'],
    spec_refs: ['openapi.paths./cart.get'],
    context: { files_to_read: ['src/cart.ts'] },
  });
  await queue.take('w1');
  await queue.finish('before', { notes: `Lines are in a list.${padding}` });
  await queue.take('w1');
  const question = { task_id: 'cart', ...QUESTION };
  const { escalation_id } = await queue.call('create_escalation', question);
  await queue.call('answer_decision', { decision_id: escalation_id, option: 'B' });
  await queue.take('w1');
  project.write({ 'src/cart.ts': 'half' });
  await queue.fail('cart', { error: { message: `Totals overflow.${padding}` } });
  return { queue, brief: (await queue.take('w2')).brief };
}

const PARTS = [
  '# cart: Total the cart',
  'Add the lines up.',
  '- test: `true`',
  'Round down',
  'Totals overflow.',
  'refs/baton/work/',
  'Lines are in a list.',
  'The cart',
  'pattern-cart',
  '- `src/cart.ts`',
];

function expectInOrder(text: string, parts: string[]) {
  let rest = text;
  for (const part of parts) {
    expect(rest).toContain(part);
    rest = rest.slice(rest.indexOf(part));
  }
}

onEachDatabase('the brief', (database) => {
  test('has its parts in order of need, and only the memories that bear on the task', async () => {
    const { brief } = await fullBrief(database, '');

    expectInOrder(brief, PARTS);
    expect(brief).not.toMatch(/Fridays|Left out/);
  });

  test('knows a difficulty profile by its category, and not by its name', async () => {
    const files = {
      '.agents/memories/cart.md': '---\ncategory: difficulty-profile\n---\n# Cart figures',
      '.agents/memories/difficulty-profile-tips.md': '# Cart totals\nThey are whole cents.',
    };
    const queue = queueOf(await newProject({ database, files }).hub());
    await queue.add('cart', { title: 'Total the cart' });

    const { brief } = await queue.take('w1');

    expect(brief).toContain('whole cents');
    expect(brief).not.toContain('Cart figures');
  });

  test('passes on the files and blockers that earlier sessions of the plan met', async () => {
    const files = { 'src/found.ts': 'a', 'src/given.ts': 'b', '.env': 'A=1' };
    const hub = await newProject({ database, files }).hub();
    const plan_id = await planWith(hub, ['A', 'B', 'C']);
    const first = await openAgent(hub, 'Executor', {
      plan_id,
      context: { files_to_read: ['src/given.ts'] },
    });
    await first.write('src/own.ts');
    for (const path of [...Object.keys(files), 'src/own.ts']) await first.read(path);
    await refusal(first.read('src/absent.ts'));
    await first.step(0, 'blocked', 'Port 80 is taken');
    await first.step(1, 'blocked', 'port 81 is taken');
    await first.complete();

    const second = await openAgent(hub, 'Executor', { plan_id });
    await second.read('src/found.ts');

    expect(second.brief).toContain(
      '## Known blockers\n- port 81 is taken (TASK-002, 2 times in all)',
    );
    expect(second.brief).toMatch(
      /## Files to read\n- `src\/found.ts` \(earlier sessions had to look for it\)$/,
    );
    expect((await second.complete()).handoff_stats).toMatchObject({
      files_read: 1,
      unsolicited_context_reads: 0,
    });
    const stranger = await openAgent(hub, 'Executor', {
      plan_id: await planWith(hub, ['D'], 'Other'),
    });
    expect(stranger.brief).not.toMatch(/Known blockers|Files to read/);
  });

  test('does not pass on an answered question as a blocker, or a profile as advice', async () => {
    const hub = await newProject({ database }).hub();
    await planWith(hub, ['Round the totals', 'Print the totals'], 'Totals');
    await hub.call('archive_plan', { plan_id: await planWith(hub, ['Sum'], 'Earlier totals') });
    await queueOf(hub).take('w1');
    const question = { task_id: 'TASK-001', ...QUESTION };
    const { escalation_id } = await hub.call('create_escalation', question);
    await hub.call('answer_decision', { decision_id: escalation_id, option: 'B' });

    const { brief } = await hub.call('get_brief', { task_id: 'TASK-002' });
    expect((await hub.call('list_memories', {})).total).toBe(1);
    expect(brief).not.toMatch(/Known blockers|Memories/);
  });

  test('passes them on to a task whose scope overlaps, and to no other', async () => {
    const project = newProject({ database, files: { 'lib/money.ts': 'a' } });
    const queue = queueOf(await project.hub());
    await queue.add('first', { scope: ['src/cart/**'] });
    await queue.add('near', { scope: ['src/**'] });
    await queue.add('far', { scope: ['docs/**'] });
    await queue.take('w1', { task_id: 'first' });
    await queue.call('memory_filesystem', { action: 'read', path: 'lib/money.ts' });
    await queue.set('first', 'blocked', { reason: 'No tax table' });

    const other = queueOf(await project.hub());
    expect((await other.take('w2', { task_id: 'near' })).brief).toMatch(
      /No tax table[\s\S]*lib\/money.ts/,
    );
    expect((await other.take('w3', { task_id: 'far' })).brief).not.toMatch(/No tax table|money/);
  });
});

test.each([
  ['English', ' And so on.'.repeat(3000)],
  ['Japanese', '長い説明🙂'.repeat(3000)],
  ['an open code block', `\n\`\`\`\n${'code\n'.repeat(3000)}`],
])('a brief keeps every part within 2,000 tokens when some are long (%s)', async (_, padding) => {
  const { queue, brief } = await fullBrief(undefined, padding);

  expect(countTokens(brief)).toBeLessThanOrEqual(2000);
  expect(brief.isWellFormed()).toBe(true);
  expect((brief.match(/^```/gm) ?? []).length % 2).toBe(0);
  expectInOrder(brief, [
    ...PARTS,
    '## Left out',
    'the rest of "cart: Total the cart"',
    'baton brief cart --full',
  ]);
  expect((await queue.call('get_brief', { task_id: 'cart', full: true })).brief).toContain(
    padding.trim(),
  );
});
