// The three ordinary ways of working, each from `baton init` to the merge.
import { expect, test } from 'vitest';
import { conversation, sessionsOf } from '../hooks/conversation.ts';
import { commitUnchecked, DASHBOARD, filesIn, setUp, shellIn } from '../journal/checkouts.ts';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';
import { planWith, statsWith } from '../support/agents.ts';
import { newProject, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';

const LOGS = '.agents/sessions';
const settings = { checks: { test: '! grep -rq BUG src' } };
const files = { 'src/index.js': '' };

const logsOf = (place) => filesIn(place, LOGS).map(place.read);

/** Says "stale" until one command is run, and then shows that every log passed. */
async function expectRefresh(project, logs: number) {
  const hub = await project.hub();
  const staleness = async () => (await hub.call('get_status', {})).stale_dashboard;
  expect(await staleness()).toContain(`main has ${logs}`);
  expect((await project.cli(['dashboard'])).code).toBe(0);
  expect(await staleness()).toBeUndefined();
  expect(project.read(DASHBOARD)).toMatch(new RegExp(`Of the last ${logs} logs?, ${logs} passed`));
  expect(await hub.call('check_budget', {})).toMatchObject({ ok: true });
  commitUnchecked(project);
}

const AGENT = `
case $BATON_TASK_ID-$BATON_RUN in
  TASK-002-*) echo > src/two; git add src; git -c user.name=Agent commit -qm "Add two" --no-verify ;;
  TASK-003-1) echo "BUG $BATON_ATTEMPT" > src/three ;;
  TASK-003-2) echo > src/three ;;
  *) echo > "src/$BATON_TASK_ID" ;;
esac`;

test('the runner: nine tasks and a failed try leave ten short logs that pass', async () => {
  const project = await scriptedRun({ settings, files, other: AGENT });
  expect(setUp(project)).toContain('baton workflow');
  const titles = Array.from({ length: 9 }, (_, index) => `Add part ${index + 1}`);
  const plan_id = await planWith(project, titles, 'Shop');

  const { stdout } = await finishes(project.run());
  expect(stdout).toContain(`git merge ${BRANCH} && baton dashboard`);
  const changes = project.git(
    'log',
    '--no-merges',
    '--format=%x00%s',
    '--name-only',
    `main..${BRANCH}`,
  );
  const commits = changes.split('\0').slice(1);
  expect(commits).toEqual(Array(9).fill(expect.stringMatching(/\.agents\/sessions\/.*\nsrc\//s)));
  expect(commits.filter((commit) => commit.startsWith('Add two\n'))).toHaveLength(1);
  const { warnings } = await project.call('search', { query: 'refusals', kind: ['log'] });
  expect(warnings).toEqual([expect.stringContaining(`${BRANCH}:${LOGS}/`)]);

  project.git('merge', '--quiet', BRANCH);
  expect((await project.cli(['status'])).stdout).toContain('HANDOFF.md is stale');
  expect((await project.cli(['doctor', '--skip-checks'])).stdout).toMatch(
    /warning +dashboard .* stale/,
  );
  await expectRefresh(project, 10);

  const logs = logsOf(project);
  expect(logs).toEqual(Array(10).fill(expect.stringContaining('Protocol Compliance: PASS')));
  expect(Math.max(...logs.map((log) => log.split('\n').length))).toBeLessThanOrEqual(30);
  expect(logs[2]).toContain('Failed at TASK-003 (Add part 3): 3 refusals. Checks failed');
  expect(logs.join()).not.toContain('tool call count');
  expect(project.git('check-attr', 'linguist-generated', filesIn(project, LOGS)[0])).toMatch(
    /set$/,
  );

  // Eight of nine first tries passed. The failed one was submitted again twice, and is one blocker.
  expect((await project.call('get_stats', {})).totals).toMatchObject({
    sessions: 10,
    steps_verified: 9,
    first_try_pass_rate: 8 / 9,
    refused_completions: 3,
    tool_retries: 2,
    blockers_hit: 1,
    tool_call_count: null,
    discrepancies: 0,
  });
  expect((await project.call('list_incident_reports', {})).reports).toMatchObject([
    { task_id: 'TASK-003', plan_id, resolution_actions: ['Completed TASK-003.'] },
  ]);
  const { difficulty_profile } = await project.call('memory_plan', { action: 'archive', plan_id });
  expect(difficulty_profile).toMatchObject({
    complexity_score: (3 * 1 + 2) / 10,
    common_blockers: ['Checks failed: test exited with 1.'],
    skill_gaps_identified: [],
  });
}, 300_000);

test('an agent with hooks: its own tools are counted, and its log passes unasked', async () => {
  const project = newProject({ settings, files });
  setUp(project);
  const hub = await project.hub();
  await queueOf(hub).add('cart', { description: 'Round the cart' });
  const side = project.addWorktree('cart');
  const [agent, server] = [
    conversation(project, { cwd: side.root }),
    await project.mcp({ cwd: side.root }),
  ];
  const edit = (text) => {
    side.write({ 'src/cart.js': text });
    return agent.use('Write', { file_path: side.path('src/cart.js') });
  };

  await agent.send('SessionStart');
  await agent.call(server, 'dequeue_task', { worker_id: 'one' });
  await agent.use('Read', { file_path: side.path('README.md') });
  await edit('BUG');
  await refusal(agent.call(server, 'complete_task', { task_id: 'cart' }));
  await agent.use('Read', { file_path: side.path('src/cart.js') });
  await edit('rounded');
  await agent.call(server, 'complete_task', { task_id: 'cart', notes: 'Half cents round up' });
  await agent.send('SessionEnd');

  // Three calls to Baton and four of its own tools. Only README.md had to be looked for.
  expect((await sessionsOf(hub))[0].handoff_stats).toEqual({
    ...statsWith({
      steps_attempted: 1,
      steps_completed: 1,
      tool_call_count: 7,
      tool_retries: 1,
      files_read: 2,
      files_modified: 2,
      unsolicited_context_reads: 1,
    }),
    duration_category: expect.any(String),
  });
  expect(logsOf(side)).toEqual([
    expect.stringMatching(/PASS.*Completed cart .*verified.*1 refusal.*> Half cents round up/s),
  ]);
  commitUnchecked(side);
  project.git('merge', '--quiet', 'cart');
  await expectRefresh(project, 1);
}, 120_000);

test('agents with only a shell: two branches merge across a refresh with no conflict', async () => {
  const project = newProject({ settings, files });
  setUp(project);
  const queue = queueOf(await project.hub());
  const sides = {};
  for (const id of ['cart', 'tax']) {
    await queue.add(id);
    sides[id] = project.addWorktree(id);
    const { code, output } = shellIn(sides[id])(`set -e
      baton next --worker ${id}
      echo > src/${id}.js
      baton note ${id} "Half way"
      baton done ${id}
      baton session end --summary "Wrote ${id}.js" --notes "Try euros"
      git add --all
      git commit -qm "Add ${id}"`);
    expect(code, output).toBe(0);
  }
  expect(logsOf(sides.cart)).toEqual([
    expect.stringMatching(
      /PASS.*Wrote cart\.js.*Noted on cart: Half way.*tool call count 4.*> Try euros/s,
    ),
  ]);

  project.git('merge', '--quiet', 'cart');
  expect(filesIn(project, '.agents/handoffs')).toHaveLength(1);
  await expectRefresh(project, 1);
  expect(filesIn(project, '.agents/handoffs')).toEqual([]);
  expect(project.read(DASHBOARD)).toMatch(/`tax` .* Try euros/);

  expect(shellIn(sides.tax)('git merge --no-edit main && baton guard').code).toBe(0);
  project.git('merge', '--quiet', 'tax');
  const fromSide = await project.hub({ root: sides.cart.root });
  expect((await fromSide.call('get_status', {})).stale_dashboard).toContain('main has 2');
  await expectRefresh(project, 2);
  expect(project.read(DASHBOARD)).not.toContain('Open branch');
}, 120_000);
