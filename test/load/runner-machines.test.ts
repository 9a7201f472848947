import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BRANCH, finishes, scriptedRun } from '../runner/scripted-run.ts';
import { expectShopFinished, shopPlan } from '../runner/shop-plan.ts';
import { POSTGRES } from '../support/project.ts';
import { checkout, scratchFolder } from '../support/repository.ts';

/** Gives the project a bare remote, and makes a second clone of it. */
function shareThroughRemote(project) {
  const folder = scratchFolder();
  const remote = checkout(join(folder, 'remote.git'));
  project.git('clone', '--quiet', '--bare', '.', remote.root);
  project.git('remote', 'add', 'origin', remote.root);
  project.git('clone', '--quiet', remote.root, join(folder, 'second'));
  return { remote, second: checkout(join(folder, 'second')) };
}

describe.skipIf(!POSTGRES)('runners in two clones, on one PostgreSQL queue', () => {
  test('finish the twelve tasks together', async () => {
    const shop = await shopPlan({ database: POSTGRES, settings: { remote: 'origin' } });
    const { remote, second } = shareThroughRemote(shop);
    const args = ['run', '--exec', shop.agent, '--workers', '2', '--timeout', '4'];

    const runs = await Promise.all([shop.cli(args), shop.cli(args, { cwd: second.root })]);

    for (const run of runs) expect((await finishes(run)).stdout).toContain('started by');
    await expectShopFinished(shop, remote.root, { runners: 2 });
    const tip = remote.git('rev-parse', BRANCH);
    expect([shop, second].map((clone) => clone.git('rev-parse', BRANCH))).toEqual([tip, tip]);
    expect(remote.git('for-each-ref', '--format=%(refname:short)')).toBe(`${BRANCH}\nmain`);
  });

  test('one starts from the work that the other saved', async () => {
    const script = `[ -e half.txt ] || { echo half > half.txt; signal begun; sleep 600; }
      echo whole > whole.txt`;
    const project = await scriptedRun({ database: POSTGRES, tasks: { a: script } });
    const { remote, second } = shareThroughRemote(project);
    const first = project.start('--remote', 'origin');
    await project.signalled('begun');
    first.child.kill('SIGINT');
    await first.finished;

    const args = ['run', '--exec', project.agent, '--remote', 'origin'];
    await finishes(project.cli(args, { cwd: second.root }));

    expect(remote.git('show', `${BRANCH}:half.txt`, `${BRANCH}:whole.txt`)).toBe('half\nwhole');
  });
});
