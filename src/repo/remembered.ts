import { type GitOptions, git } from './git.ts';

const MOST_ANSWERS = 200;
const LONGEST_ANSWER = 100_000;

const answers = new Map<string, Promise<string>>();

export function isObjectId(revision: string): boolean {
  return /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/.test(revision);
}

/**
 * Runs a command whose output depends on nothing but the content of these revisions. An object never
 * changes, so git is asked only once if they are all ids, and not names such as `HEAD`.
 */
export function askAbout(
  revisions: string[],
  folder: string,
  args: string[],
  options: Pick<GitOptions, 'input'> = {},
): Promise<string> {
  if (!revisions.every(isObjectId)) return git(folder, args, options);
  const key = JSON.stringify([folder, revisions, args]);
  const known = answers.get(key);
  if (known) return known;
  const answer = git(folder, args, options);
  answers.set(key, answer);
  const [oldest = key] = answers.keys();
  if (answers.size > MOST_ANSWERS) answers.delete(oldest);
  answer.then(
    ({ length }) => length > LONGEST_ANSWER && answers.delete(key),
    () => answers.delete(key),
  );
  return answer;
}

export function treeIdOf(folder: string, commit: string): Promise<string> {
  return askAbout([commit], folder, ['rev-parse', `${commit}^{tree}`]);
}
