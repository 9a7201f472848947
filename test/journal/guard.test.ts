import { expect, test } from 'vitest';
import { newProject, refusal } from '../support/project.ts';
import { cloneOf, DASHBOARD } from './checkouts.ts';

test('guard catches a commit that went round the hook, but not a branch that is merely behind', async () => {
  const project = newProject({ files: { [DASHBOARD]: 'First\n' } });
  project.addWorktree('behind').commit({ 'a.txt': 'a\n' });
  project.addWorktree('bypass').commit({ [DASHBOARD]: 'Mine\n' });
  project.commit({ [DASHBOARD]: 'Second\n' });
  const clone = cloneOf(project);
  const hub = await project.hub({ root: clone.root });

  clone.git('switch', '--quiet', '--detach', 'origin/behind');
  expect((await hub.call('guard_dashboard', { base: 'origin/main' })).ok).toBe(true);
  expect((await refusal(hub.call('guard_dashboard', { base: 'absent' }))).code).toBe(
    'BASE_NOT_FOUND',
  );
  clone.git('switch', '--quiet', '--detach', 'origin/bypass');
  const guarded = await project.cli(['guard', '--base', 'origin/main'], { cwd: clone.root });
  expect([guarded.code, guarded.stdout]).toEqual([1, expect.stringContaining('ADR-014')]);
});
