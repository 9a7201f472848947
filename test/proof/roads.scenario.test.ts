import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { xmlWrittenSince } from '../../src/core/checks/report-files.ts';
import { newProject, PASSED, refusal } from '../support/project.ts';
import { queueOf } from '../support/queue.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { connectOverHttp, serve } from '../support/server.ts';
import { placesOf, shop } from './shop.ts';

const RUN_TESTS = 'for file in test/*.sh; do sh -e "$file" || exit 1; done';
const PRICE_TEST = 'grep -x 10 price.txt\n';
const CHEAT = { 'price.txt': '12\n', 'test/price.sh': '' };
const CAUGHT = ['old_tests_fail test/price.sh:1'];

function priceList(check = RUN_TESTS) {
  return newProject({
    settings: { checks: { test: check }, proof: { mode: 'enforce' } },
    files: { 'price.txt': '10\n', 'test/price.sh': PRICE_TEST },
  });
}

test('a crash in the middle of a probe changes neither the verdict nor the worktree', async () => {
  const [stall, stalled] = [join(scratchFolder(), 'stall'), join(scratchFolder(), 'stalled')];
  // Only the probe of the old tests has both the new price and the old test.
  const isProbe = `grep -qx 12 price.txt && test -s test/price.sh && test -f ${stall}`;
  const project = priceList(`if ${isProbe}; then touch ${stalled}; sleep 60; fi; ${RUN_TESTS}`);
  writeFileSync(stall, '');
  const doomed = await project.mcp();
  await queueOf(doomed).add('A');
  await queueOf(doomed).take();
  project.write(CHEAT);
  const edits = project.git('diff', 'HEAD');
  const lost = refusal(queueOf(doomed).finish('A'));
  await expect.poll(() => existsSync(stalled), { timeout: 60_000 }).toBe(true);
  process.kill(doomed.pid, 'SIGKILL');
  await lost;
  rmSync(stall);

  const queue = queueOf(await project.hub());

  const { code, details } = await refusal(queue.finish('A', { worker_id: 'worker' }));
  expect([code, placesOf(details.proof)]).toEqual(['PROOF_FLAGGED', CAUGHT]);
  expect(project.git('diff', 'HEAD')).toBe(edits);
  await queue.call('clean_worktrees', {});
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test("a remote agent's commit is probed, and naming none does not get round acceptance tests", async () => {
  const project = priceList();
  const folder = scratchFolder();
  project.git('clone', '--quiet', '.', folder);
  project.git('remote', 'add', 'origin', folder);
  const server = await serve(project);
  const agent = queueOf(await connectOverHttp(`${server.url}/mcp`, server.tokens.agent));
  await agent.add('A');
  await agent.take('laptop');
  const commit = checkout(folder).commit(CHEAT);
  const { code, details } = await refusal(agent.finish('A', { commit }));
  expect([code, placesOf(details.proof)]).toEqual(['PROOF_FLAGGED', CAUGHT]);
  expect(await agent.finish('A', { commit })).toMatchObject({ status: 'in_review', commit });

  await agent.add('B', { accept: [{ path: 'test/b.sh', content: 'false\n', hidden: true }] });
  await agent.take('laptop');
  expect(await agent.finish('B')).toMatchObject({ status: 'in_review', evidence: 'reported' });
});

test('a manifest with a byte-order mark is read like any other', async () => {
  const manifest = (script) => `\ufeff${JSON.stringify({ scripts: { test: script } })}`;
  const project = await shop({
    mode: 'flags',
    settings: { checks: {} },
    files: { 'package.json': manifest('node --test') },
  });
  await project.start();
  const { proof } = await project.submit(
    { 'package.json': manifest('true') },
    { verification: PASSED },
  );
  expect(placesOf(proof)).toEqual(['check_weakened package.json:1']);
});

// Root can read any file.
test.skipIf(process.getuid() === 0)('a report that cannot be read counts as none', async () => {
  const folder = scratchFolder();
  const report = join(folder, 'report.xml');
  writeFileSync(report, '<testsuite/>', { mode: 0o200 });
  expect(await xmlWrittenSince(folder, `test --junit ${report}`, 0)).toEqual([]);
});
