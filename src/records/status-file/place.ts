import type { Workspace } from '../../engine/workspace.ts';
import { listWorktrees } from '../../repo/repository.ts';
import { defaultBranchName } from '../journal/api.ts';

/** The one checkout whose STATUS.md Baton refreshes: if branches changed it too, they would conflict. */
export async function statusCheckout(workspace: Workspace): Promise<string | undefined> {
  const name = await defaultBranchName(workspace);
  const checkouts = await listWorktrees(workspace.repository);
  return checkouts.find(({ branch }) => branch === name)?.path;
}
