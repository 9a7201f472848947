import { reachableWorktree } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import type { SubmittedWork } from '../../engine/feature.ts';
import { findBase } from '../../repo/bases.ts';
import { commitFiles } from '../../repo/objects.ts';
import { isOwnFile, mayBeOwnFile } from '../../repo/own-files.ts';
import { takeSnapshot } from '../../repo/snapshots.ts';
import { fromJson } from '../../store/json.ts';
import { type Change, type ChangeRequest, hasConflicts, readChange } from './change.ts';
import type { Terms } from './terms.ts';

/** What proof judges. */
export interface Subject {
  change: Change;
  /** The same change, measured from something that checks can be run on. */
  runnable: Change;
}

/** Undefined if there is no commit to go by. */
export async function readSubject(
  ctx: Context,
  work: SubmittedWork,
  { acceptance, repair }: Terms,
): Promise<Subject | undefined> {
  const { root } = ctx.repository;
  const settings = await ctx.settings();
  const read = ({ base, commit, isOwn }: ChangeRequest) =>
    readChange(root, settings, {
      base,
      commit,
      // Acceptance tests are the task's, and whatever the worker did to them is undone.
      isOwn: (path) => isOwn(path) && !acceptance.some((test) => test.path === path),
    });
  const submitted = await locate(ctx, work);
  if (!submitted) return undefined;
  const { base: tip, commit } = submitted;
  const merged = repair && tip && (await findBase(root, commit, [tip, repair.commit]));
  if (!repair || !merged) {
    const change = await read(submitted);
    return { change, runnable: change };
  }

  // A repair answers only for how it differs from the automatic merge.
  const change = await read({ base: merged, commit, isOwn: (path) => !isOwnFile(path) });
  const conflicts = new Set(repair.conflicts);
  for (const { path, before } of change.files) if (hasConflicts(before?.text)) conflicts.add(path);
  if (conflicts.size === 0) return { change, runnable: change };
  // A file with conflicts in it cannot be run, so there the old version is the one that has landed.
  const resolved = await read({ base: tip, commit, isOwn: (path) => conflicts.has(path) });
  const files = [...change.files.filter(({ path }) => !conflicts.has(path)), ...resolved.files];
  return { change, runnable: { ...change, base: tip, files } };
}

async function locate(ctx: Context, work: SubmittedWork): Promise<ChangeRequest | undefined> {
  const { claim, submission } = work;
  const { root } = ctx.repository;
  const { base } = submission;
  const files = new Set(fromJson(submission.files));
  const baseline = fromJson(claim.baseline);
  const isEntangled = [...files].some((path) => Object.hasOwn(baseline?.dirty ?? {}, path));
  const worktree = baseline?.isAfterWork || isEntangled ? reachableWorktree(ctx, claim) : null;
  // The submission leaves out what was uncommitted before the claim, but the checks saw that too.
  const tree = worktree && (await takeSnapshot(worktree)).tree;
  const commit = tree
    ? await commitFiles(root, { start: tree, files: new Map() })
    : (submission.commit_id ?? base);
  if (commit === null) return undefined;
  if (!baseline?.isAfterWork) return { base, commit, isOwn: (path) => files.has(path) };

  // Nobody saw the work begin, so it is taken to be all that the default branch lacks.
  const { ref } = (await ctx.workspace.settingsInForce()).defaultBranch;
  const fork = base && ref && (await findBase(root, base, [ref]));
  return { base: fork || base, commit, isOwn: (path) => !mayBeOwnFile(path) };
}
