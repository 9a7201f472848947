import * as z from 'zod';
import { exemptFromGate, isGateApproved } from '../../../core/gates/api.ts';
import { isFinished } from '../../../core/lifecycle.ts';
import { cannotBecome, patchTask, requireTask } from '../../../core/tasks/api.ts';
import type { Context } from '../../../engine/context.ts';
import type { FinishedWork } from '../../../engine/feature.ts';
import { name, taskId, worktree } from '../../../engine/fields.ts';
import { defineOperation } from '../../../engine/operation.ts';
import { invalidArgument, refused } from '../../../kernel/errors.ts';
import { listSome } from '../../../kernel/text.ts';
import { resolveCommit, tryGit } from '../../../repo/git.ts';
import { fromJson, toJson } from '../../../store/json.ts';
import type { Diff } from './judging.ts';
import { COSMETIC_KINDS, SUBSTANTIAL_KINDS } from './kinds.ts';

const SKIPPED_GATES = ['G1', 'G2', 'G3', 'G4', 'G7'];

async function judge(ctx: Context, diff: Diff) {
  const { judgeDiff } = await import('./judging.ts');
  return judgeDiff(diff, (await ctx.settings()).fast_track);
}

export const judgeFastTrack = defineOperation({
  name: 'judge_fast_track',
  description: 'Judge whether a change is only to text, styles, assets or docs, and say why.',
  role: 'agent',
  localOnly: true,
  offline: true,
  input: z.object({
    base: name.optional().describe('What the change branched from. Default: the default branch.'),
    head: name.optional().describe('A branch or commit. Default: the worktree as it stands.'),
    worktree,
  }),
  output: z.object({
    eligible: z.boolean().describe('Something changed, and all of it qualifies.'),
    skips_gates: z.array(z.string()),
    base: z.string().nullable().describe('The commit that it was compared with.'),
    files: z.array(
      z.object({
        path: z.string(),
        qualifies: z.boolean(),
        kind: z.enum([...COSMETIC_KINDS, ...SUBSTANTIAL_KINDS]),
        reason: z.string(),
      }),
    ),
  }),
  async handler(ctx, input) {
    const folder = ctx.requireWorktree();
    const { defaultBranch } = await ctx.workspace.settingsInForce();
    const head = input.head && (await requireCommit(folder, 'head', input.head));
    const from = input.base ? await requireCommit(folder, 'base', input.base) : defaultBranch.ref;
    const base = from === undefined ? null : await forkPoint(folder, from, head ?? 'HEAD');
    const files = await judge(ctx, { worktree: folder, base, head });
    const eligible = files.length > 0 && files.every(({ qualifies }) => qualifies);
    return { eligible, skips_gates: eligible ? SKIPPED_GATES : [], base, files };
  },
});

async function requireCommit(folder: string, field: string, given: string): Promise<string> {
  const commit = await resolveCommit(folder, given);
  if (commit) return commit;
  throw invalidArgument(field, `"${given}" is not a branch, tag or commit here. Fetch it first.`);
}

async function forkPoint(folder: string, from: string, head: string): Promise<string> {
  const fork = await tryGit(folder, ['merge-base', from, head]);
  if (fork) return fork;
  const advice = 'In a shallow clone, run `git fetch --unshallow`.';
  throw invalidArgument('base', `${from} shares no history with ${head}. ${advice}`);
}

export const fastTrackTask = defineOperation({
  name: 'fast_track_task',
  description: 'Let a task start without its gate, provided that its change turns out cosmetic.',
  role: 'agent',
  input: z.object({ task_id: taskId }),
  output: z.object({ task_id: z.string(), skipped_gate: z.string() }),
  handler: (ctx, { task_id }) =>
    ctx.write(async (tx) => {
      const task = await requireTask(tx, task_id);
      const context = fromJson(task.context);
      const gate = task.gate ?? context.fast_track_past;
      if (isFinished(task)) throw cannotBecome(task, 'fast-tracked', 'It waits for no gate.');
      if (typeof gate !== 'string' || !SKIPPED_GATES.includes(gate.replace(/\..*/, ''))) {
        const waits = `${task.id} waits for ${gate ?? 'no gate'}`;
        const message = `${waits}, and the fast track skips only ${SKIPPED_GATES.join(', ')}.`;
        throw refused('GATE_NOT_SKIPPABLE', message, { task_id: task.id });
      }
      const changes = { context: toJson<typeof context>({ ...context, fast_track_past: gate }) };
      await exemptFromGate(tx, await patchTask(tx, task, changes), 'It is on the fast track.');
      return { task_id: task.id, skipped_gate: gate };
    }),
});

/** A gated task has no diff until it has run, so it is judged when it is done. */
export async function assertStillCosmetic(ctx: Context, work: FinishedWork): Promise<void> {
  const { task, claim, worktree } = work;
  const gate = fromJson(task.context).fast_track_past;
  if (typeof gate !== 'string' || (await isGateApproved(ctx.store, gate))) return;
  const base = fromJson(claim.baseline)?.commit;
  const faults = worktree === null ? undefined : await faultsIn(ctx, work, worktree, base);
  if (faults?.length === 0) return;
  const problem = faults
    ? `its change is not cosmetic: ${listSome(faults)}`
    : 'Baton cannot see its change';
  throw refused(
    'NOT_FAST_TRACK',
    `${task.id} skipped ${gate} on the fast track, but ${problem}. Keep to text, styles, assets ` +
      `and docs, or have ${gate} approved first.`,
    { task_id: task.id, gate },
  );
}

async function faultsIn(
  ctx: Context,
  { files }: FinishedWork,
  worktree: string,
  known?: string | null,
) {
  // A remote worker's claim has no baseline; its commit is compared with the default branch.
  const { ref } = (await ctx.workspace.settingsInForce()).defaultBranch;
  const base = known ?? (ref === undefined ? null : await forkPoint(worktree, ref, 'HEAD'));
  const judged = await judge(ctx, { worktree, base });
  const faults = judged.filter(({ path, qualifies }) => !qualifies && files.includes(path));
  return faults.map(({ path, reason }) => `${path} (${reason})`);
}
