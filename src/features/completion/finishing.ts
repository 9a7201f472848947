import { lstatSync } from 'node:fs';
import type { Context } from '../../engine/context.ts';
import { refused } from '../../kernel/errors.ts';
import { listSome } from '../../kernel/text.ts';
import { confine } from '../../repo/confine.ts';
import { fromJson, toJson } from '../../store/json.ts';
import type { Baseline, ClaimRow } from '../../store/schema/queue.ts';
import { assertChecksExist } from '../checks/selection.ts';
import { type Held, moveClaim } from '../queue/claiming.ts';
import { reachableWorktree, saveWork } from '../queue/work.ts';
import { acceptWork, assertNothingAwaited, type Submission, writeModeFor } from './acceptance.ts';
import { assertWordSuffices, evidenceOfWord, planChecks, type Report } from './report.ts';
import { verify } from './verification.ts';

export interface FinishOptions {
  /** The worktree that the call named, if any. */
  namedWorktree?: string | undefined;
  /** Whether a task with no checks to run needs the worker's own passing verification. */
  needsWord: boolean;
}

/** The one road to "complete". Returns when the task is complete or still being verified. */
export async function finishTask(ctx: Context, held: Held, report: Report, options: FinishOptions) {
  const { task } = held;
  await assertNothingAwaited(ctx.store, task);
  for (const { checks } of report.spawned_tasks ?? []) {
    await assertChecksExist(ctx, checks, 'spawned_tasks');
  }
  const claim = await followWorker(ctx, held.claim, options.namedWorktree !== undefined);
  const worktree = reachableWorktree(ctx, claim);
  if (worktree !== null) assertFilesExist(worktree, report);

  const work = await saveWork(ctx, task, claim);
  const files = work?.files ?? [];
  for (const { guardCompletion } of ctx.workspace.features) {
    await guardCompletion?.(ctx, { task, claim, worktree, files });
  }

  const plan = planChecks(task, claim, files.length > 0 || worktree === null);
  const submission: Submission = { claim, work, report };
  if (plan.checks.length > 0 && worktree !== null) {
    return verify(ctx, { task, worktree, plan, submission });
  }
  if (plan.checks.length > 0 && claim.worktree !== null) throw outOfReach(claim);
  const isUnchecked = !plan.isConfigured || plan.checks.length > 0;
  if (isUnchecked) assertWordSuffices(task, report, options.needsWord);
  const accepted = await ctx.write(
    (tx) => acceptWork(tx, submission, evidenceOfWord(report)),
    writeModeFor(task, report),
  );
  return accepted;
}

/**
 * An agent often claims in the main checkout and then makes a worktree to work in. It says so by
 * naming that worktree, or, from a shell, by being in it.
 */
async function followWorker(ctx: Context, claim: ClaimRow, isNamed: boolean): Promise<ClaimRow> {
  const { worktree } = ctx;
  if (worktree === null || worktree === claim.worktree || claim.holder === 'runner') return claim;
  const isLinked = lstatSync(`${worktree}/.git`, { throwIfNoEntry: false })?.isFile();
  const hasMoved =
    isNamed || claim.worktree === null || (ctx.caller.holder === 'shell' && isLinked);
  if (!hasMoved) return claim;
  // All that differs there from the commit at the claim is this task's doing.
  const commit = fromJson(claim.baseline)?.commit ?? null;
  return moveClaim(ctx, claim, worktree, toJson<Baseline>({ commit, branch: null, dirty: {} }));
}

function assertFilesExist(worktree: string, report: Report): void {
  const absent = (report.output?.files_created ?? []).filter(
    (path) => !lstatSync(confine(worktree, path).absolute, { throwIfNoEntry: false }),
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
