import type { Context } from '../../engine/context.ts';
import { refused } from '../../kernel/errors.ts';
import { lstatIfPresent } from '../../kernel/files.ts';
import { listSome } from '../../kernel/text.ts';
import { confine } from '../../repo/confine.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { Baseline, ClaimRow, SavedWork } from '../../store/schema/queue.ts';
import { assertChecksExist, OwnCheckout } from '../checks/api.ts';
import { completionLookups, type Held, moveClaim, reachableWorktree } from '../tasks/api.ts';
import { assertNothingAwaited, type Offer, writeModeFor } from './acceptance.ts';
import { hasChangedUnder, refuseOutdatedWork } from './edited-tasks.ts';
import { applyJudgement, draftSubmission, judgeOffer } from './judging.ts';
import { refusalError } from './refusal.ts';
import { fetchNamedWork } from './remote-work.ts';
import {
  assertSelfReportSuffices,
  evidenceOfSelfReport,
  planChecks,
  type Report,
} from './report.ts';
import { type Verification, verify } from './verification.ts';
import { assertWhole, saveWholeWork } from './wholeness.ts';

export interface FinishOptions {
  /** The worktree that the call named, if any. */
  namedWorktree?: string | undefined;
  /** Whether a task with no checks to run needs the worker's own passing verification. */
  requiresSelfReport: boolean;
}

/** The only way for a claimed task to complete. Returns when it has, or is still being verified. */
export async function finishTask(ctx: Context, held: Held, report: Report, options: FinishOptions) {
  const { task } = held;
  await assertNothingAwaited(ctx.store, task);
  for (const { checks } of report.spawned_tasks ?? []) {
    await assertChecksExist(ctx, checks, 'spawned_tasks');
  }
  if (hasChangedUnder(held.claim, task)) {
    throw refusalError(await ctx.write((tx) => refuseOutdatedWork(tx, held.claim)));
  }
  const claim = await followWorker(ctx, held.claim, options.namedWorktree !== undefined);
  const location = await locateWork(ctx, { task, claim }, report);
  const running: Promise<void>[] = [];
  try {
    return await judgeWork(ctx, { task, claim }, { ...location, running }, report, options);
  } finally {
    // The call may be answering "verifying", with the checks still running in there.
    if (location.release) void ctx.caller.track(Promise.all(running).then(location.release));
  }
}

/** A task's saved work, and the worktree in which it can be checked. */
interface WorkLocation {
  worktree: string | null;
  work: SavedWork | null;
  status?: Verification['status'];
  /**
   * For a temporary checkout: `prepare` runs before the checks, and `release` after the verdict.
   */
  prepare?: () => Promise<void>;
  release?: () => Promise<void>;
}

async function locateWork(
  ctx: Context,
  { task, claim }: Held,
  report: Report,
): Promise<WorkLocation> {
  if (claim.worktree !== null) {
    return {
      worktree: reachableWorktree(ctx, claim),
      ...(await saveWholeWork(ctx, { task, claim })),
    };
  }
  const work = await fetchNamedWork(ctx, { task, claim }, report.commit);
  if (!work) return { worktree: null, work };
  const checkout = await OwnCheckout.open(ctx, work.commit);
  // The commit's own attributes and submodules have a say, and only a checkout of it has those.
  await assertWhole(checkout.path, task, work).catch(async (error) => {
    await checkout.remove();
    throw error;
  });
  return {
    worktree: checkout.path,
    work,
    prepare: () => checkout.prepare(ctx.caller.leaving),
    release: () => checkout.remove(),
  };
}

async function judgeWork(
  ctx: Context,
  { task, claim }: Held,
  location: WorkLocation & Pick<Verification, 'running'>,
  report: Report,
  options: FinishOptions,
) {
  const { worktree, work, status, prepare, running } = location;
  if (worktree !== null) assertFilesExist(worktree, report);
  const offer = await makeOffer(ctx, { task, claim }, { worktree, work }, report);
  const plan = planChecks(task, claim, Boolean(work?.files.length) || worktree === null);
  if (plan.checks.length > 0 && worktree !== null) {
    const offerAgain = async () => {
      const saved = await saveWholeWork(ctx, { task, claim });
      return makeOffer(ctx, { task, claim }, { worktree, work: saved.work }, report);
    };
    const isOwnCheckout = claim.worktree === null;
    const verification = { task, worktree, status, isOwnCheckout, prepare, running, plan, offer };
    return verify(ctx, isOwnCheckout ? verification : { ...verification, offerAgain });
  }
  if (plan.checks.length > 0 && claim.worktree !== null) throw outOfReach(claim);
  const isUnchecked = !plan.isConfigured || plan.checks.length > 0;
  if (isUnchecked) assertSelfReportSuffices(task, report, options.requiresSelfReport);
  const judgement = await judgeOffer(ctx, offer, {
    task,
    checks: [],
    results: [],
    signal: ctx.signal,
  });
  const evidence = evidenceOfSelfReport(report);
  const isPlain = judgement.refusal === undefined && judgement.hold === undefined;
  const outcome = await ctx.write(
    (tx) => applyJudgement(tx, offer, evidence, judgement),
    isPlain ? writeModeFor(task, report) : 'exclusive',
    completionLookups(ctx, claim),
  );
  if ('refusal' in outcome) throw refusalError(outcome.refusal);
  return outcome;
}

/** Drafts the submission, unless a feature refuses the work. */
async function makeOffer(
  ctx: Context,
  { task, claim }: Held,
  { worktree, work }: WorkLocation,
  report: Report,
): Promise<Offer> {
  const files = work?.files ?? [];
  for (const { guardCompletion } of ctx.workspace.features) {
    if (guardCompletion) await guardCompletion(ctx, { task, claim, worktree, files });
  }
  const submission =
    worktree === null ? null : await draftSubmission(ctx, { task, claim }, work, report);
  return { claim, submission, work, report };
}

/**
 * An agent often claims in the main checkout and then makes a worktree to work in. It says so by
 * naming that worktree, or, from a shell, by being in it.
 */
async function followWorker(ctx: Context, claim: ClaimRow, isNamed: boolean): Promise<ClaimRow> {
  const { worktree } = ctx;
  if (worktree === null || worktree === claim.worktree || claim.holder === 'runner') return claim;
  const isLinked = lstatIfPresent(`${worktree}/.git`)?.isFile();
  const hasMoved =
    isNamed || claim.worktree === null || (ctx.caller.holder === 'shell' && isLinked);
  if (!hasMoved) return claim;
  // Everything in the new worktree that differs from the claim's commit counts as this task's work.
  const commit = fromJson(claim.baseline)?.commit ?? null;
  return moveClaim(ctx, claim, worktree, toJson<Baseline>({ commit, branch: null, dirty: {} }));
}

function assertFilesExist(worktree: string, report: Report): void {
  const absent = (report.output?.files_created ?? []).filter(
    (path) => !lstatIfPresent(confine(worktree, path).absolute),
  );
  if (absent.length === 0) return;
  throw refused(
    'FILES_MISSING',
    `output.files_created: ${listSome(absent)} not found in ${worktree}. Create the files, correct ` +
      'the list, or pass the worktree that you worked in.',
    { field: 'output.files_created', files: absent },
  );
}

function outOfReach(claim: ClaimRow) {
  return refused(
    'WORKTREE_UNREACHABLE',
    `The checks must run in ${claim.worktree} on ${claim.host}, which cannot be reached from here. ` +
      'Complete the task there, or pass the worktree that has the work.',
    { task_id: claim.task_id },
  );
}
