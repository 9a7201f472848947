import * as z from 'zod';
import { claimsOn, requireTask } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { missing } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { head } from '../../kernel/text.ts';
import { git, resolveCommit, tryGit } from '../../repo/git.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { fromJson } from '../../store/json.ts';
import type { ClaimRow } from '../../store/schema/queue.ts';

/** Limits on patch text, in characters. A file beyond them is still listed, with its counts. */
const PATCH_LIMIT = 60_000;
const TOTAL_LIMIT = 600_000;

const fileChange = z.object({
  path: z.string(),
  added: z.number(),
  removed: z.number(),
  patch: z.string().describe('Its hunks, with credentials masked. Empty if it has no text.'),
  cut: z.boolean().describe('The patch is not whole; git shows the rest.'),
});
type FileChange = z.output<typeof fileChange>;

export const getDiff = defineOperation({
  name: 'get_diff',
  description: "What a task's work changed, as it was saved when a claim ended.",
  role: 'viewer',
  input: z.object({
    task_id: taskId,
    claim_id: name.optional().describe('Default: the latest claim that left any work.'),
  }),
  output: z.object({
    claim_id: z.string().nullable(),
    commit: z.string().nullable().describe('Null if no work has been saved.'),
    files: z.array(fileChange),
  }),
  async handler(ctx, { task_id, claim_id }) {
    const task = await requireTask(ctx.store, task_id);
    const claim = (await claimsOn(ctx.store, task.id)).find(({ id, work }) =>
      claim_id === undefined ? fromJson(work)?.commit : id === claim_id,
    );
    if (!claim && claim_id !== undefined) {
      throw missing('CLAIM_NOT_FOUND', `claim_id: ${task.id} has no claim "${claim_id}".`);
    }
    const commit = (claim && fromJson(claim.work)?.commit) ?? null;
    const files = claim && commit ? splitPatch(await readPatch(ctx, claim, commit)) : [];
    return { claim_id: claim?.id ?? null, commit, files };
  },
});

async function readPatch(ctx: Context, claim: ClaimRow, commit: string): Promise<string> {
  const { root } = ctx.repository;
  if (!(await resolveCommit(root, commit))) {
    throw missing(
      'COMMIT_NOT_FOUND',
      `The work is in commit ${commit}, made on ${claim.host}, which this clone lacks. Fetch it.`,
    );
  }
  const base = fromJson(claim.baseline)?.commit ?? (await branchPoint(ctx, commit));
  const range = base && base !== commit ? [base, commit] : ['--root', '--no-commit-id', commit];
  // Unlike `git diff`, this runs no diff driver that the repository's attributes name.
  const command = ['diff-tree', '-r', '--patch', '--no-renames', '--no-prefix', ...range];
  return git(root, ['-c', 'core.quotePath=false', ...command]);
}

/** A remote worker's starting point is not on record. */
async function branchPoint(ctx: Context, commit: string): Promise<string | undefined> {
  const { ref } = (await ctx.workspace.settingsInForce()).defaultBranch;
  return ref && tryGit(ctx.repository.root, ['merge-base', ref, commit]);
}

function splitPatch(patch: string): FileChange[] {
  const files: FileChange[] = [];
  let room = TOTAL_LIMIT;
  // Only a line feed ends a line of a patch; a file's own text may hold other line separators.
  for (const section of `\n${patch}`.split('\ndiff --git ').slice(1)) {
    const [names = '', ...lines] = section.split('\n');
    // With no prefixes and no renames, the header is the same name twice.
    const path = names.slice(0, names.length / 2).replace(/^"|"$/g, '');
    if (isOwnFile(path)) continue;
    const start = lines.findIndex((line) => line.startsWith('@@'));
    const hunks = start < 0 ? [] : lines.slice(start);
    const whole = maskSecrets(hunks.join('\n'));
    const shown = head(whole, Math.min(PATCH_LIMIT, room));
    room -= shown.length;
    const count = (sign: string) => hunks.filter((line) => line.startsWith(sign)).length;
    files.push({
      path,
      added: count('+'),
      removed: count('-'),
      patch: shown,
      cut: shown !== whole,
    });
  }
  return files;
}
