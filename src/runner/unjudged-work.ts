import { claimsSinceRevert } from '../core/tasks/api.ts';
import type { Context } from '../engine/context.ts';
import { sha256 } from '../kernel/ids.ts';
import { runGit } from '../repo/git.ts';
import { PROJECT_FILES } from '../repo/own-files.ts';
import { fromJson } from '../store/json.ts';
import type { ClaimRow } from '../store/schema/queue.ts';

/**
 * Whether the task's latest saved work has yet to be submitted. A run that fails after a send-back
 * saves the work that it was given too, and that is nothing new unless its agent added to it.
 */
export async function isLatestWorkUnjudged(ctx: Context, taskId: string): Promise<boolean> {
  const claims = (await claimsSinceRevert(ctx.store, taskId)).filter(({ work }) => work !== null);
  const [latest] = claims;
  const judged = claims.find(({ state }) => state === 'completed');
  if (!latest || latest === judged) return false;
  const change = judged && (await patchIdOf(ctx, judged));
  return !change || change !== (await patchIdOf(ctx, latest));
}

/**
 * The same for the same change, whatever it was made on. Undefined if this clone lacks the work.
 * `git patch-id` ignores whitespace, which has meaning in Python or YAML, unless git is 2.39 or later.
 */
async function patchIdOf({ repository: { root } }: Context, claim: ClaimRow) {
  const { base, commit } = fromJson(claim.work) ?? {};
  if (!base || !commit) return undefined;
  // One line of context shows where a change is, and a merge without conflicts leaves that line alone.
  const diff = ['diff-tree', '--patch', '--full-index', '--unified=1', base, commit];
  const { exitCode, stdout } = await runGit(root, [...diff, '--', ...PROJECT_FILES]);
  if (exitCode !== 0 || stdout.length === 0) return undefined;
  const lines = stdout.toString('latin1').split('\n');
  return sha256(lines.filter((line, index) => !dependsOnBase(line, lines[index + 1])).join('\n'));
}

/** Line numbers and the ids of files do, but ids are all that a patch shows of a binary file. */
function dependsOnBase(line: string, next = ''): boolean {
  return line.startsWith('@@') || (line.startsWith('index ') && !next.startsWith('Binary files '));
}
