import { join } from 'node:path';
import * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import { readTextIfPresent, writeFileAtomically } from '../../kernel/files.ts';
import { sha256 } from '../../kernel/ids.ts';
import { git } from '../../repo/git.ts';
import { describeSigningProblem, signsCommits } from '../../repo/user-commits.ts';
import { failed, ok } from '../doctor/diagnosis.ts';
import type { PreflightFinding } from './finding.ts';
import { tryFreshWorktree } from './trial.ts';

const REMEMBERED_TREES = 20;

/** For each tree and settings that a run may start on, the faults that were found all the same. */
const memory = z.array(
  z.object({
    key: z.string(),
    faults: z.array(
      z.object({
        subject: z.string(),
        status: z.enum(['warning', 'failed']),
        detail: z.string(),
        remedy: z.string(),
      }),
    ),
  }),
);

export interface PreflightRequest {
  commit: string;
  /** Whether an earlier trial of the same tree and settings counts. */
  reuse: boolean;
  /** Called before a worktree is tried, which may take minutes. */
  onTrial?: () => void;
}

/** Finds out, before an agent is paid for, whether work on this commit can be checked and landed. */
export async function preflight(
  ctx: Context,
  request: PreflightRequest,
): Promise<PreflightFinding[]> {
  // A key is locked and unlocked as time passes, so signing is tried every time.
  return [...(await trySigning(ctx.repository.root)), ...(await tryWorktreeOnce(ctx, request))];
}

async function trySigning(root: string): Promise<PreflightFinding[]> {
  if (!(await signsCommits(root))) return [];
  const problem = await describeSigningProblem(root);
  if (problem === undefined) return [{ subject: 'signing', ...ok('Git signs without asking') }];
  const diagnosis = failed(problem, 'The key must stay unlocked for as long as a run lasts.');
  return [{ subject: 'signing', ...diagnosis, stopsRun: true }];
}

async function tryWorktreeOnce(ctx: Context, { commit, reuse, onTrial }: PreflightRequest) {
  const { root, stateDir } = ctx.repository;
  const { checks, check_wrapper, worktrees, runner } = await ctx.settings();
  if (Object.keys(checks).length === 0 && worktrees.setup === undefined) return [];

  const tree = await git(root, ['rev-parse', `${commit}^{tree}`]);
  const { VIRTUAL_ENV, CONDA_PREFIX, PYTHONPATH } = process.env;
  const environment = [ctx.workspace.host, VIRTUAL_ENV, CONDA_PREFIX, PYTHONPATH];
  const key = sha256(
    JSON.stringify([tree, checks, check_wrapper, worktrees, runner.folder, environment]),
  );
  const file = join(stateDir, 'preflight.json');
  const trials = readMemory(file);
  const earlier = trials.find((trial) => trial.key === key);
  if (reuse && earlier) return earlier.faults;

  onTrial?.();
  const findings = await tryFreshWorktree(ctx, commit);
  if (ctx.signal.aborted) return [];
  // What stops a run is often mended outside git, by installing a program, so it is tried again.
  const mayStart = !findings.some(({ stopsRun }) => stopsRun);
  const faults = findings.filter((finding) => finding.status !== 'ok');
  const kept = [
    ...trials.filter((trial) => trial !== earlier),
    ...(mayStart ? [{ key, faults }] : []),
  ];
  writeFileAtomically(file, JSON.stringify(kept.slice(-REMEMBERED_TREES)));
  return findings;
}

function readMemory(file: string): z.output<typeof memory> {
  try {
    return memory.parse(JSON.parse(readTextIfPresent(file)?.text ?? '[]'));
  } catch {
    // Forgetting costs only another trial.
    return [];
  }
}
