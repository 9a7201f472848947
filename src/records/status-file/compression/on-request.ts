import type { Context } from '../../../engine/context.ts';
import { invalidArgument } from '../../../kernel/errors.ts';
import { readTextFile } from '../../../kernel/files.ts';
import { confine } from '../../../repo/confine.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { currentBranch } from '../../../repo/repository.ts';
import { defaultBranchName } from '../../journal/api.ts';
import { isKeptByBaton } from '../own-sections.ts';
import { saveStatus } from '../saving.ts';
import type { StatusFileOutcome } from '../views.ts';
import { statusArchives } from './archives.ts';
import { compress } from './compressing.ts';

/** Compresses every section that is recognised, a person's as well as Baton's. */
export async function compressFile(
  ctx: Context,
  given: string,
  onlyIfNeeded: boolean,
): Promise<StatusFileOutcome> {
  const root = ctx.requireWorktree();
  const { absolute, relative: path } = confine(root, given);
  if (path.startsWith(OWN_PATHS.statusArchives) || path.startsWith(OWN_PATHS.archive)) {
    throw invalidArgument('path', `${path} is an archive. Name the status file itself.`);
  }
  if (path === OWN_PATHS.dashboard) {
    throw invalidArgument('path', `${path} is the dashboard. \`baton migrate\` makes it small.`);
  }
  const reason = onlyIfNeeded ? undefined : 'Manual request';
  const work = async ({ now }: { now: number }) => {
    const before = readTextFile(absolute);
    const { text } = before;
    const archives = statusArchives(root);
    const compressed = await compress({ path, text, archives, now, reason, onlyOwn: false });
    return saveStatus({ root, path, before }, text, compressed);
  };
  // A file that Baton refreshes takes its turn with the refreshes. Any other needs no database.
  const isShared = isKeptByBaton(readTextFile(absolute).text) && ctx.store.exists;
  const outcome = await (isShared
    ? ctx.store.transact('exclusive', work)
    : work({ now: Date.now() }));

  const defaultBranch = await defaultBranchName(ctx.workspace);
  if (outcome.compression && (await currentBranch(root)) !== defaultBranch) {
    ctx.warn(
      `This is not ${defaultBranch}, so another branch may give its archive the same number.`,
    );
  }
  return outcome;
}
