import { expect, test } from 'vitest';
import { finishes } from './scripted-run.ts';
import { expectShopFinished, shopPlan } from './shop-plan.ts';

test('three workers finish twelve tasks despite a crash, a boast, a hang and two clashes', async () => {
  const shop = await shopPlan();
  shop.write({ 'README.md': 'An edit of mine\n' });
  const checkoutState = () => [shop.git('status', '--porcelain=v2', '--branch', '--ignored')];
  const before = checkoutState();

  const { stdout } = await finishes(shop.run('--workers', '3', '--timeout', '4'));

  expect(stdout).toContain('Your checkout has 1 uncommitted file, which agents will not see.');
  await expectShopFinished(shop, shop.root);
  expect(stdout).toContain('conflicts with baton/integration in src/index.js');
  expect(stdout).toContain('fails when merged into baton/integration: test exited with 1');
  expect(stdout).toContain('git merge baton/integration');
  expect(stdout).not.toContain('\x1b');
  expect(checkoutState()).toEqual(before);
  expect(shop.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect(shop.git('branch', '--format=%(refname:short)')).toBe('baton/integration\nmain');
});
