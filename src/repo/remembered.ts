import { type GitOptions, git } from './git.ts';
import { gitFolderOf } from './git-folder.ts';

const MOST_ANSWERS = 200;
const LONGEST_ANSWER = 100_000;

export function isObjectId(revision: string): boolean {
  return /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/.test(revision);
}

/** The latest answers to questions that depend on nothing but the content of some revisions. */
export class Answers<Answer extends { length: number }> {
  readonly #known = new Map<string, Promise<Answer>>();

  /** An object never changes, so `find` runs once if the revisions are ids, and not names like `HEAD`. */
  ask(folder: string, revisions: string[], question: string[], find: () => Promise<Answer>) {
    if (!revisions.every(isObjectId)) return find();
    // Another repository may lack the objects, but all the worktrees of one have the same.
    const repository = gitFolderOf(folder)?.replace(/\/worktrees\/[^/]+$/, '') ?? folder;
    const key = JSON.stringify([repository, revisions, question]);
    const known = this.#known.get(key);
    if (known) return known;
    const answer = find();
    this.#known.set(key, answer);
    const [oldest = key] = this.#known.keys();
    if (this.#known.size > MOST_ANSWERS) this.#known.delete(oldest);
    answer.then(
      ({ length }) => length > LONGEST_ANSWER && this.#known.delete(key),
      () => this.#known.delete(key),
    );
    return answer;
  }
}

const outputs = new Answers<string>();

/** As `git`, for a command whose output depends on nothing but the content of these revisions. */
export function askAbout(
  revisions: string[],
  folder: string,
  args: string[],
  options?: Pick<GitOptions, 'input'>,
): Promise<string> {
  return outputs.ask(folder, revisions, args, () => git(folder, args, options));
}

export function treeIdOf(folder: string, commit: string): Promise<string> {
  return askAbout([commit], folder, ['rev-parse', `${commit}^{tree}`]);
}
