import { BATON_IDENTITY, git, splitEntries, tryGit } from '../../repo/git.ts';
import type { Reader } from '../../store/sql.ts';
import { checkedAmong } from './records.ts';

/** How far back a branch's own line, or a reflog, is read. */
const MOST_COMMITS = 1000;

/** Names the submitted commit in the commits that land it, which are not its descendants. */
export const SUBMISSION_TRAILER = 'Baton-Submission';

/** Names each task whose work a commit of Baton's takes out. */
export const REVERT_TRAILER = 'Baton-Reverts';

/** Marks a commit whose second parent is a line of several tasks' merges, and gives their number. */
export const BATCH_TRAILER = 'Baton-Batch';

/** Names the followed branch in a commit that merges it in. */
export const FOLLOW_TRAILER = 'Baton-Follows';

/**
 * Baton's commits on the tip's own line, short of the others, that carry out what a person did: those
 * that revert work, and those that merge a followed branch in.
 */
export async function commitsForPeople(root: string, tip: string, others: string[]) {
  const marks = [REVERT_TRAILER, FOLLOW_TRAILER].map((key) => `--grep=^${key}: `);
  const search = ['rev-list', '--first-parent', '--ignore-missing', ...marks];
  const output = await git(root, [...search, tip, '--not', ...others, '--']);
  return output.split('\n').filter(Boolean);
}

/** The commits that `git revert` says it took out in a range, unless that was reverted in turn. */
export async function revertedCommits(root: string, range: string[]): Promise<Set<string>> {
  const log = ['log', '-z', '--topo-order', '--no-show-signature', '--format=%H%n%B'];
  const search = [...log, '--grep=^This reverts commit ', ...range, '--'];
  const reverted = new Set<string>();
  for (const entry of splitEntries(await git(root, search))) {
    if (reverted.has(entry.slice(0, entry.indexOf('\n')))) continue;
    for (const [id] of entry.matchAll(/(?<=^This reverts commit )[0-9a-f]{40,64}/gm))
      reverted.add(id);
  }
  return reverted;
}

export async function listCommits(root: string, revisions: string[]): Promise<string[]> {
  const listing = ['rev-list', '--ignore-missing', '--stdin'];
  const output = await git(root, listing, { input: `${revisions.join('\n')}\n` });
  return output.split('\n').filter(Boolean);
}

/** Those of the commits that this clone has. */
export async function knownCommits(root: string, commits: string[]): Promise<Set<string>> {
  if (commits.length === 0) return new Set();
  const lookUp = ['cat-file', '--batch-check=%(objectname)'];
  const output = await git(root, lookUp, { input: `${commits.join('\n')}\n` });
  return new Set(output.split('\n').filter((line) => !line.endsWith(' missing')));
}

/** The commits on the tip's own line, short of the others, that Baton did not check and put there. */
export async function uncheckedCommits(
  reader: Reader,
  root: string,
  tip: string,
  others: string[],
): Promise<string[]> {
  const listing = ['rev-list', '--first-parent', '--no-commit-header', '--format=%H %ce'];
  const range = [`--max-count=${MOST_COMMITS}`, '--ignore-missing', tip, '--not', ...others, '--'];
  const lines = (await git(root, [...listing, ...range])).split('\n').filter(Boolean);
  // Earlier releases kept no record of their merges, and made them under Baton's own name.
  const commits = lines
    .filter((line) => !line.endsWith(` ${BATON_IDENTITY.GIT_COMMITTER_EMAIL}`))
    .map((line) => line.slice(0, line.indexOf(' ')));
  const checked = await checkedAmong(reader, commits);
  return commits.filter((commit) => !checked.has(commit));
}

/** The latest ancestor of the commit that any of the refs has ever had, as far as reflogs tell. */
export async function lastSharedWith(
  root: string,
  commit: string,
  refs: string[],
  alsoHad: string[] = [],
): Promise<string | undefined> {
  const former = new Set(await knownCommits(root, alsoHad));
  for (const ref of refs) {
    const reflog = ['rev-list', '--walk-reflogs', `--max-count=${MOST_COMMITS}`, ref, '--'];
    for (const entry of (await tryGit(root, reflog))?.split('\n') ?? []) former.add(entry);
  }
  former.delete('');
  return former.size === 0 ? undefined : tryGit(root, ['merge-base', commit, ...former]);
}

export interface LineCommit {
  commit: string;
  subject: string;
  /** Empty unless the commit lands a task's work. */
  submitted: string;
  /** Empty also for a copy that a rebase made. */
  taskId: string;
  /** Empty unless the commit merges a followed branch in. */
  follows: string;
}

/** A stretch of a branch's own line, the latest first, with each batch's merges in place of the batch. */
export async function readLine(root: string, range: string[]): Promise<LineCommit[]> {
  const line = await readFirstParents(root, range);
  const heads = line.flatMap(({ batchHead }) => batchHead ?? []);
  if (heads.length === 0) return line;
  const beneath = await readFirstParents(root, [...heads, ...range]);
  const byId = new Map(beneath.map((entry) => [entry.commit, entry]));
  return line.flatMap((entry) => {
    if (!entry.batchHead) return entry;
    const merges: LineCommit[] = [];
    let merge = byId.get(entry.batchHead);
    while (merge && merge.commit !== entry.parent) {
      merges.push(merge);
      merge = byId.get(merge.parent);
    }
    return merges;
  });
}

async function readFirstParents(root: string, range: string[]) {
  const trailers = [SUBMISSION_TRAILER, 'Baton-Task', FOLLOW_TRAILER, BATCH_TRAILER].map(
    (key) => `%(trailers:key=${key},valueonly,separator=%x2C,unfold)`,
  );
  const format = `--format=${['%H %P', ...trailers, '%s'].join('%n')}`;
  const log = ['log', '-z', '--first-parent', '--no-show-signature', format, '--ignore-missing'];
  return splitEntries(await git(root, [...log, ...range, '--'])).map((entry) => {
    const [ids = '', submitted = '', taskId = '', follows = '', batch, subject = ''] =
      entry.split('\n');
    const [commit = '', parent = '', second] = ids.split(' ');
    const batchHead = batch ? second : undefined;
    return { commit, parent, batchHead, subject, submitted, taskId, follows };
  });
}

/** What the trailers on a stretch of a branch's own line say has landed there, the latest first. */
export async function landedSubmissions(root: string, range: string[]): Promise<LineCommit[]> {
  const line = await readLine(root, range);
  return line.filter(({ submitted }) => /^[0-9a-f]{40,64}$/.test(submitted));
}
