import type { LastWords } from '../core/completion/api.ts';
import { budgetAllowsLaunch, formatDollars } from '../delivery/costs/api.ts';
import type { IntegrationBranch } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import type { Board } from './board.ts';
import type { Launch } from './launch.ts';
import type { RunRequest } from './request.ts';
import type { Vendors } from './vendors.ts';

/** All that it takes to submit an agent's work without launching it again. */
interface FinishedLaunch {
  launch: Launch;
  said: LastWords;
}

/** What all the parts of one run share. */
export interface RunScope {
  /** The id of the run's record, such as `RUN-003`. */
  runId: string;
  request: RunRequest;
  /** The exact id of the plan that the run keeps to, if any. */
  planId: string | undefined;
  branch: IntegrationBranch;
  /** Where worktrees go. */
  folder: string;
  /** The words that start this Baton. */
  baton: string[];
  board: Board;
  vendors: Vendors;
  /** By task: finished work that failed on its head start, and waits for its prerequisites to land. */
  workPutBy: Map<string, FinishedLaunch>;
  /** The tasks whose prerequisites would not merge. Their landings will settle that. */
  deniedHeadStarts: Set<string>;
}

/** Why no agent may be launched for a task of this plan; undefined if one may. */
export async function budgetObstacle(ctx: Context, scope: RunScope, planId: string | null) {
  const { board } = scope;
  const { allowed, message } = await budgetAllowsLaunch(ctx, planId);
  if (message) board.noticeOnce(message, `budget ${planId} ${allowed}`);
  if (!allowed) return 'the budget is spent';
  if (board.budget === undefined) return undefined;

  const { cost_usd, runs_without_cost } = board.spending();
  if (runs_without_cost > 0) {
    board.noticeOnce(
      'Some agents report no cost, so --budget cannot count them. See cost.prices in baton.yaml.',
    );
  }
  if (cost_usd === null || cost_usd < board.budget) return undefined;
  const amounts = `${formatDollars(cost_usd)} of its ${formatDollars(board.budget)}`;
  board.noticeOnce(
    `This run has cost ${amounts}. No more agents are launched.`,
    `run budget ${board.budget}`,
  );
  return 'the budget is spent';
}
