import * as z from 'zod';
import {
  claimsOn,
  findClaim,
  findSubmission,
  previewWork,
  requireTask,
} from '../../core/tasks/api.ts';
import { findLanding } from '../../delivery/landing/api.ts';
import { classifyPath } from '../../delivery/proof/api.ts';
import type { Context } from '../../engine/context.ts';
import { name, taskId } from '../../engine/fields.ts';
import { defineOperation } from '../../engine/operation.ts';
import { maskForViewer } from '../../engine/replies.ts';
import { missing } from '../../kernel/errors.ts';
import { head } from '../../kernel/text.ts';
import { resolveCommit, tryGit } from '../../repo/git.ts';
import { isOwnFile } from '../../repo/own-files.ts';
import { listChanges, readPatch, sizesOf } from '../../repo/patches.ts';
import { fromJson } from '../../store/json.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import type { SubmissionRow } from '../../store/schema/submissions.ts';

/** Limits on patch text, in characters. A file beyond them is still listed, with its counts. */
const PATCH_LIMIT = 60_000;
const TOTAL_LIMIT = 600_000;
const SINGLE_FILE_LIMIT = 2_000_000;
/** A file of more bytes is listed without being compared. */
const LARGEST_FILE = 16 * 1024 * 1024;
/** Read beyond a limit, so that a credential which straddles it is still recognised. */
const MASKING_MARGIN = 500;

const fileChange = z.object({
  path: z.string(),
  kind: z.enum(['code', 'test', 'harness', 'docs']).describe('Harness decides how checks run.'),
  added: z.number(),
  removed: z.number(),
  patch: z
    .string()
    .describe('Its hunks; a viewer gets credentials masked. Empty if it has no text.'),
  cut: z.boolean().describe('The patch is not whole; git shows the rest.'),
});
type FileDiff = z.output<typeof fileChange>;

export const getDiff = defineOperation({
  name: 'get_diff',
  description: "A task's own change over all its tries, without what it merged in from others.",
  role: 'viewer',
  input: z.object({
    task_id: taskId,
    claim_id: name
      .optional()
      .describe('Default: the files being worked on, else the latest claim that left any work.'),
    submission_id: name.optional().describe('This submission, instead of the latest work.'),
    since: name.optional().describe('Only what has changed since this earlier submission.'),
    path: z.string().optional().describe('Only this file, with room for a much longer patch.'),
  }),
  output: z.object({
    claim_id: z.string().nullable(),
    submission_id: z.string().nullable().describe('Null for work that was saved, not submitted.'),
    commit: z.string().nullable().describe('Null if no work has been saved.'),
    base: z.string().nullable().describe('The commit that it is compared with.'),
    files: z.array(fileChange),
  }),
  async handler(ctx, { task_id, claim_id, submission_id, since, path }) {
    const task = await requireTask(ctx.store, task_id);
    const named = submission_id
      ? workOf(await requireSubmission(ctx, task, submission_id, 'submission_id'))
      : ((await workInProgress(ctx, task, claim_id)) ?? (await latestWork(ctx, task, claim_id)));
    const work = await orItsLanding(ctx, task, named);
    const earlier = since ? await requireSubmission(ctx, task, since, 'since') : undefined;
    if (work.commit === null) return { ...work, files: [] };

    const to = await requireCommit(ctx, work.commit);
    const base = await baseOf(ctx, to, work.base);
    if (!earlier?.commit_id)
      return { ...work, base, files: await compare(ctx, base, to, { path }) };
    // Between two rounds the task's branch takes in what others have landed, in files of their own.
    const own = await listChanges(ctx.repository.root, { from: base, to });
    const paths = new Set([...own.map(({ path }) => path), ...fromJson(earlier.files)]);
    const from = await requireCommit(ctx, earlier.commit_id);
    return { ...work, base: from, files: await compare(ctx, from, to, { path, among: paths }) };
  },
});

interface Work {
  claim_id: string | null;
  submission_id: string | null;
  commit: string | null;
  base: string | null;
}

function workOf({ id, claim_id, commit_id, base }: SubmissionRow): Work {
  return { claim_id, submission_id: id, commit: commit_id, base };
}

async function requireSubmission(ctx: Context, task: TaskRow, id: string, field: string) {
  const submission = await findSubmission(ctx.store, id);
  if (submission?.task_id === task.id) return submission;
  throw missing('SUBMISSION_NOT_FOUND', `${field}: ${task.id} has no submission "${id}".`, {
    field,
  });
}

/** What an agent on this machine has changed so far. */
async function workInProgress(ctx: Context, task: TaskRow, claimId: string | undefined) {
  if (task.status !== 'in_progress' || (claimId ?? task.claim_id) !== task.claim_id)
    return undefined;
  const claim = await findClaim(ctx.store, task.claim_id);
  // Its files may change under git's hands, and then what was saved last will do.
  const work = claim && (await previewWork(ctx, task, claim).catch(() => null));
  if (!claim || !work?.commit) return undefined;
  const submission = await findSubmission(ctx.store, task.submission_id);
  const submission_id = submission?.commit_id === work.commit ? submission.id : null;
  return { claim_id: claim.id, submission_id, commit: work.commit, base: work.base ?? null };
}

/** A claim that is still held has saved nothing yet, but it may have submitted something. */
async function latestWork(ctx: Context, task: TaskRow, claimId: string | undefined): Promise<Work> {
  const submission = await findSubmission(ctx.store, task.submission_id);
  const claim = (await claimsOn(ctx.store, task.id)).find(({ id, work }) =>
    claimId === undefined ? fromJson(work)?.commit || id === submission?.claim_id : id === claimId,
  );
  if (!claim && claimId !== undefined) {
    throw missing('CLAIM_NOT_FOUND', `claim_id: ${task.id} has no claim "${claimId}".`);
  }
  const saved = fromJson(claim?.work ?? null);
  const isSubmitted = submission && submission.claim_id === claim?.id;
  if (isSubmitted && (!saved || saved.commit === submission.commit_id)) return workOf(submission);
  return {
    claim_id: claim?.id ?? null,
    submission_id: null,
    commit: saved?.commit ?? null,
    base: saved?.base ?? fromJson(claim?.baseline ?? null)?.commit ?? null,
  };
}

/** Work lands as new commits, and a clone that did not make it may have only those. */
async function orItsLanding(ctx: Context, task: TaskRow, work: Work): Promise<Work> {
  if (work.commit === null || work.commit !== task.result_commit) return work;
  if (await resolveCommit(ctx.repository.root, work.commit)) return work;
  const landing = await findLanding(ctx.store, task.id);
  if (!landing?.change_to) return work;
  return { ...work, commit: landing.change_to, base: landing.change_from };
}

async function requireCommit(ctx: Context, commit: string): Promise<string> {
  if (await resolveCommit(ctx.repository.root, commit)) return commit;
  const message = `The work is in commit ${commit}, which this clone lacks. Fetch it.`;
  throw missing('COMMIT_NOT_FOUND', message);
}

/** Where no base is on record, or this clone lacks it, the work is measured from the default branch. */
async function baseOf(ctx: Context, commit: string, recorded: string | null) {
  const { root } = ctx.repository;
  if (recorded && (await resolveCommit(root, recorded))) return recorded;
  const { ref } = (await ctx.workspace.settingsInForce()).defaultBranch;
  const fork = ref && (await tryGit(root, ['merge-base', ref, commit]));
  return fork && fork !== commit ? fork : ((await resolveCommit(root, `${commit}^`)) ?? null);
}

interface Selection {
  path: string | undefined;
  among?: Set<string>;
}

async function compare(ctx: Context, from: string | null, to: string, only: Selection) {
  const { settings } = await ctx.workspace.settingsInForce();
  const { root } = ctx.repository;
  const comparison = { from, to };
  const changes = (await listChanges(root, comparison)).filter(
    ({ path }) =>
      !isOwnFile(path) && (only.among?.has(path) ?? true) && (only.path ?? path) === path,
  );
  const objects = changes.flatMap(({ before, after }) => [before.object, after.object]);
  const sizes = await sizesOf(root, objects);
  const files = new Map<string, FileDiff>();
  for (const { path, before, after } of changes) {
    const cut = [before, after].some(({ object }) => (sizes.get(object) ?? 0) > LARGEST_FILE);
    files.set(path, {
      path,
      kind: classifyPath(path, settings),
      added: 0,
      removed: 0,
      patch: '',
      cut,
    });
  }

  const fileLimit = only.path === undefined ? PATCH_LIMIT : SINGLE_FILE_LIMIT;
  let room = Math.max(TOTAL_LIMIT, fileLimit);
  const onLine = (path: string, line: string) => {
    const file = files.get(path);
    if (!file) return;
    if (line.startsWith('+')) file.added += 1;
    if (line.startsWith('-')) file.removed += 1;
    if (file.cut) return;
    const text = file.patch === '' ? line : `\n${line}`;
    const space = Math.min(fileLimit - file.patch.length, room);
    file.cut = text.length > space;
    const shown = file.cut
      ? head(maskForViewer(ctx.caller, head(text, space + MASKING_MARGIN)), space)
      : text;
    file.patch += shown;
    room -= shown.length;
  };
  await readPatch(root, { comparison, largestFile: LARGEST_FILE, onLine });
  return [...files.values()];
}
