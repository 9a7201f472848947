import type { Workspace } from '../../../engine/workspace.ts';
import { plural } from '../../../kernel/text.ts';
import { splitEntries, tryGit } from '../../../repo/git.ts';
import { DASHBOARD_MARK, hasGeneratedDashboard, OWN_PATHS } from '../../../repo/own-files.ts';
import { currentBranch } from '../../../repo/repository.ts';
import { surveyHandoffs } from '../branches/pruning.ts';
import { defaultBranchName } from '../default-branch.ts';
import { readIn } from '../files.ts';
import { isLog, logsIn } from '../logs/folder.ts';

const LOG_COUNT = /^There (?:is|are) ([\d,]+) logs? in \[sessions\/\]/m;

/** The dashboard's own sentence, by which any clone can tell whether logs have arrived since. */
export function logCountSentence(count: number): string {
  return `There ${count === 1 ? 'is' : 'are'} ${plural(count, 'log')} in [sessions/](sessions/).`;
}

export interface Staleness {
  detail: string;
  remedy: string;
}

/**
 * How the default branch's dashboard lags behind what has been merged. The queue is not compared:
 * it moves by the minute, and the dashboard points to `baton status` for it.
 */
export async function findStaleness(workspace: Workspace): Promise<Staleness | undefined> {
  const { root } = workspace.repository;
  if (!hasGeneratedDashboard(root)) return undefined;
  const name = await defaultBranchName(workspace);
  const isHere = (await currentBranch(root)) === name;
  const { text, logs, mergedBranches } = await (isHere ? inCheckout(root) : onBranch(root, name));
  if (!text?.startsWith(DASHBOARD_MARK)) return undefined;
  const shown = Number(LOG_COUNT.exec(text)?.[1]?.replaceAll(',', '') ?? 0);
  const reasons = [
    shown !== logs && `it knows of ${plural(shown, 'session log')}, and ${name} has ${logs}`,
    mergedBranches > 0 &&
      `the handoffs of ${plural(mergedBranches, 'merged branch', 'merged branches')} are still here`,
  ].filter(Boolean);
  if (reasons.length === 0) return undefined;
  return {
    detail: `${OWN_PATHS.dashboard} is stale: ${reasons.join('; ')}.`,
    remedy: `Run \`baton dashboard\` on ${name}, and commit what it changes.`,
  };
}

async function inCheckout(root: string) {
  const merged = (await surveyHandoffs(root)).filter(({ state }) => state !== 'open');
  const text = readIn(root, OWN_PATHS.dashboard);
  return { text, logs: logsIn(root).length, mergedBranches: merged.length };
}

async function onBranch(root: string, name: string) {
  const ref = `refs/heads/${name}`;
  const [text, listing] = await Promise.all([
    tryGit(root, ['cat-file', 'blob', `${ref}:${OWN_PATHS.dashboard}`]),
    tryGit(root, ['ls-tree', '--name-only', '-z', ref, '--', OWN_PATHS.sessionLogs]),
  ]);
  return { text, logs: splitEntries(listing ?? '').filter(isLog).length, mergedBranches: 0 };
}
