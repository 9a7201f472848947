import { BATON_IDENTITY, git, splitEntries, tryGit } from '../../repo/git.ts';
import type { Reader } from '../../store/sql.ts';
import { checkedAmong } from './records.ts';

/** How far back a branch's own line, or a reflog, is read. */
const MOST_COMMITS = 1000;

/** Names the submitted commit in the commits that land it, which are not its descendants. */
export const SUBMISSION_TRAILER = 'Baton-Submission';

/** Names each task whose work a commit of Baton's takes out. */
export const REVERT_TRAILER = 'Baton-Reverts';

/** The commits on the tip's own line, short of the others, with which Baton has reverted work. */
export async function ownReverts(root: string, tip: string, others: string[]): Promise<string[]> {
  const search = ['rev-list', '--first-parent', '--ignore-missing', `--grep=^${REVERT_TRAILER}: `];
  const output = await git(root, [...search, tip, '--not', ...others, '--']);
  return output.split('\n').filter(Boolean);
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

export interface LandedSubmission {
  /** The commit of the branch. */
  commit: string;
  submitted: string;
  /** Empty for a copy that a rebase made. */
  taskId: string;
}

/** What the trailers on a stretch of a branch's own line say has landed there, the latest first. */
export async function landedSubmissions(root: string, range: string[]) {
  const trailer = (key: string) => `%(trailers:key=${key},valueonly,separator=%x2C)`;
  const format = `--format=%H ${trailer(SUBMISSION_TRAILER)} ${trailer('Baton-Task')}`;
  const log = ['log', '-z', '--first-parent', '--no-show-signature', format, '--ignore-missing'];
  const entries = splitEntries(await git(root, [...log, ...range, '--']));
  return entries.flatMap((entry): LandedSubmission[] => {
    const [, commit, submitted, taskId = ''] = /^(\w+) ([0-9a-f]{40,64}) (.*)$/.exec(entry) ?? [];
    return commit && submitted ? [{ commit, submitted, taskId }] : [];
  });
}
