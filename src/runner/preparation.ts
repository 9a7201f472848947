import { loadPreflight } from '../clients/api.ts';
import { removeAbandonedCheckouts } from '../core/checks/api.ts';
import { describeWorker, recordWorker, requirePlan } from '../core/tasks/api.ts';
import { followedBranch, IntegrationBranch, refOf } from '../delivery/landing/api.ts';
import type { Context } from '../engine/context.ts';
import { stateGoal } from '../extensions/goals/api.ts';
import { openRun, progressOf, type RunOrder, takeOverRun } from '../extensions/runs/api.ts';
import { SECOND } from '../kernel/clock.ts';
import { unique } from '../kernel/collections.ts';
import { refused } from '../kernel/errors.ts';
import { listSome, plural } from '../kernel/text.ts';
import { git } from '../repo/git.ts';
import { isInstalled } from '../repo/processes.ts';
import { readWorktreeState } from '../repo/worktree-state.ts';
import { worktreeFolder } from '../repo/worktrees.ts';
import type { Board } from './board.ts';
import { profileOf } from './claiming.ts';
import { describeBoard } from './recorder.ts';
import type { RunRequest } from './request.ts';
import { buildRoster, type Worker } from './roster.ts';
import type { RunScope } from './scope.ts';
import { Vendors } from './vendors.ts';

export interface RunOptions {
  board: Board;
  /** The words that start this Baton, for agents' MCP servers. */
  baton: string[];
  /** Present if the run is detached. */
  order?: Omit<RunOrder, 'request'>;
  /** Called once the request has proved sound and the run has a record. */
  onOpen?: (runId: string) => void;
}

/** Refuses a wrong request before anything is made, then creates the branch and the run's record. */
export async function admitRun(ctx: Context, request: RunRequest, options: RunOptions) {
  const { board, baton, order } = options;
  const { settings, hasUncommittedEdits } = await ctx.workspace.settingsInForce();
  if (hasUncommittedEdits) ctx.warn('The edits to baton.yaml are not in force until committed.');
  const workers = await buildRoster(ctx, request);
  if (order) checkInstalled(ctx, workers);
  const planId = request.plan_id && (await requirePlan(ctx.store, request.plan_id)).id;
  const folder = await worktreeFolder(ctx.repository, settings);
  const branch = await IntegrationBranch.open(ctx, request, planId);
  const tip = await branch.establish(request.from);

  board.seat(workers);
  board.branch = branch.name;
  board.prices = settings.cost.prices;
  board.mostAtOnce = request.workers;
  const run = order?.resumes
    ? await takeOverRun(ctx, order.resumes)
    : await openRun(ctx, {
        request,
        planId,
        branch: branch.name,
        workers: order?.workers,
        isDetached: order !== undefined,
        progress: describeBoard(board, 0),
      });
  if (order?.resumes) board.earlier = progressOf(run);
  board.setLimits(run);
  const crew = plural(board.seats.length, 'worker');
  const start = `${crew}, landing on ${branch.name} at ${tip.slice(0, 7)}. Worktrees are in ${folder}`;
  board.report({
    tone: 'plain',
    message: `${run.id}${order?.resumes ? ' resumed' : ''}: ${start}`,
  });
  if (Object.keys(settings.checks).length === 0) {
    board.noticeOnce('baton.yaml has no checks, so work will land untested.');
  }
  const vendors = new Vendors(settings.runner.rate_limit_pause_seconds * SECOND);
  const scope: RunScope = {
    runId: run.id,
    request,
    planId,
    branch,
    folder,
    baton,
    board,
    vendors,
    workPutBy: new Map(),
    deniedHeadStarts: new Set(),
  };
  return { run, scope, tip };
}

/** Does what may take long or fail before the first task. Returns the plan that a goal has got. */
export async function prepareRun(ctx: Context, scope: RunScope, tip: string) {
  const { request, board } = scope;
  await removeAbandonedCheckouts(ctx);
  await ctx.write(async (tx) => {
    for (const { worker } of board.seats) {
      await recordWorker(tx, await describeWorker(tx, profileOf(worker), tx.now));
    }
  });
  await noticeUnseenWork(ctx, scope, tip);
  if (request.preflight) await passPreflight(ctx, board, tip);
  // Last, so that a run which cannot start leaves no goal behind.
  return request.goal ? (await stateGoal(ctx, request.goal, request.yes)).plan_id : undefined;
}

/** Nobody watches a detached run, so what its first launches would show is looked for beforehand. */
function checkInstalled(ctx: Context, workers: Worker[]): void {
  const clients = unique(workers.flatMap(({ settings }) => settings.agent ?? []));
  const absent = clients.filter((client) => !isInstalled(client));
  if (absent.length === 0) return;
  const problem = `${listSome(absent)} ${absent.length > 1 ? 'are' : 'is'} not on the PATH`;
  if (workers.some(({ settings }) => !absent.some((client) => client === settings.agent))) {
    ctx.warn(`${problem}, so the other workers will do the work.`);
    return;
  }
  throw refused('AGENT_NOT_INSTALLED', `${problem}. Install it, or choose another agent.`);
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
async function noticeUnseenWork(ctx: Context, { board, branch }: RunScope, tip: string) {
  const { root } = ctx.repository;
  // What the followed branch has is about to be merged in.
  const followed = followedBranch(await ctx.settings(), branch.name);
  const remote = branch.remote?.name ?? null;
  const seen = followed ? [tip, refOf({ name: followed, remote })] : [tip];
  const [commits, { dirty }] = await Promise.all([
    git(root, ['rev-list', '--count', '--ignore-missing', 'HEAD', '--not', ...seen, '--']),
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
