import { loadPreflight } from '../clients/api.ts';
import { removeAbandonedCheckouts } from '../core/checks/api.ts';
import { describeWorker, recordWorker, requirePlan } from '../core/tasks/api.ts';
import { IntegrationBranch } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { stateGoal } from '../extensions/goals/api.ts';
import { SECOND } from '../kernel/clock.ts';
import { unique } from '../kernel/collections.ts';
import { refused } from '../kernel/errors.ts';
import { listSome, plural } from '../kernel/text.ts';
import { git } from '../repo/git.ts';
import { readWorktreeState } from '../repo/worktree-state.ts';
import { worktreeFolder } from '../repo/worktrees.ts';
import { nextNumberedId } from '../store/counters.ts';
import type { Board } from './board.ts';
import { profileOf } from './claiming.ts';
import type { RunRequest } from './request.ts';
import { buildRoster } from './roster.ts';
import type { RunScope } from './scope.ts';
import { Vendors } from './vendors.ts';

export interface RunOptions {
  board: Board;
  /** The words that start this Baton, for agents' MCP servers. */
  baton: string[];
}

/** Refuses a wrong request before anything is made, then creates the branch and seats the workers. */
export async function prepareRun(ctx: Context, request: RunRequest, { board, baton }: RunOptions) {
  const { settings, hasUncommittedEdits } = await ctx.workspace.settingsInForce();
  if (hasUncommittedEdits) ctx.warn('The edits to baton.yaml are not in force until committed.');
  const workers = await buildRoster(ctx, request);
  const planId = request.plan_id && (await requirePlan(ctx.store, request.plan_id)).id;
  const folder = await worktreeFolder(ctx.repository, settings);
  const branch = await IntegrationBranch.open(ctx, request, planId);
  const tip = await branch.establish(request.from);
  await removeAbandonedCheckouts(ctx);
  await ctx.write(async (tx) => {
    for (const worker of workers) {
      await recordWorker(tx, await describeWorker(tx, profileOf(worker), tx.now));
    }
  });

  board.seats = workers.map((worker) => ({ worker, assignment: undefined, absence: undefined }));
  board.branch = branch.name;
  board.prices = settings.cost.prices;
  const start = `${plural(workers.length, 'worker')}, landing on ${branch.name} at ${tip.slice(0, 7)}`;
  board.report({ tone: 'plain', message: `${start}. Worktrees are in ${folder}` });
  if (Object.keys(settings.checks).length === 0) {
    board.noticeOnce('baton.yaml has no checks, so work will land untested.');
  }
  await noticeUnseenWork(ctx.repository.root, board, tip);
  if (request.preflight) await passPreflight(ctx, board, tip);
  const vendors = new Vendors(settings.runner.rate_limit_pause_seconds * SECOND);
  // Last, so that a run which cannot start leaves no goal behind.
  const goal = request.goal ? await stateGoal(ctx, request.goal, request.yes) : undefined;
  return {
    runId: await ctx.write((tx) => nextNumberedId(tx, 'RUN')),
    request,
    planId: goal?.plan_id ?? planId,
    branch,
    folder,
    baton,
    board,
    vendors,
  } satisfies RunScope;
}

/** Stops the run if no agent's work could pass or be trusted. A check that is simply red is noted. */
async function passPreflight(ctx: Context, board: Board, commit: string): Promise<void> {
  const { preflight } = await loadPreflight();
  let when = 'When this tree was last tried';
  const onTrial = () => {
    when = 'Before any task';
    board.report({ tone: 'plain', message: 'Trying a fresh worktree first.' });
  };
  const findings = await preflight(ctx, { commit, reuse: true, onTrial });
  if (ctx.signal.aborted) return;
  const faults = findings.filter((finding) => finding.status !== 'ok');
  const fatal = faults.filter(({ stopsRun }) => stopsRun);
  const advise = (remedy: string) => {
    for (const message of remedy.split('\n')) board.report({ tone: 'plain', message });
  };
  if (fatal.length === 0) {
    for (const { status, detail, remedy } of faults) {
      board.noticeOnce(status === 'failed' ? `${when}, ${detail}` : detail);
      if (status === 'warning') advise(remedy);
    }
    return;
  }
  for (const { detail } of fatal) board.report({ tone: 'bad', message: detail });
  for (const remedy of unique(fatal.map((finding) => finding.remedy))) advise(remedy);
  const subjects = listSome(fatal.map(({ subject }) => subject));
  throw refused(
    'PREFLIGHT_FAILED',
    `No agent was launched, because the preflight failed (${subjects}). Mend that and run again, ` +
      'or start regardless with --no-preflight.',
    { findings: fatal.map(({ subject, detail, remedy }) => ({ subject, detail, remedy })) },
  );
}

/** People expect agents to start from what they see in their own checkout. */
async function noticeUnseenWork(root: string, board: Board, tip: string): Promise<void> {
  const [commits, { dirty }] = await Promise.all([
    git(root, ['rev-list', '--count', `${tip}..HEAD`, '--']),
    readWorktreeState(root),
  ]);
  const files = Object.keys(dirty).length;
  const unseen = [
    commits !== '0' && `${plural(Number(commits), 'commit')} that ${board.branch} lacks`,
    files > 0 && plural(files, 'uncommitted file'),
  ].filter(Boolean);
  if (unseen.length === 0) return;
  board.noticeOnce(`Your checkout has ${unseen.join(' and ')}, which agents will not see.`);
}
