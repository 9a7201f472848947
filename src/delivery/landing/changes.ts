import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { randomId } from '../../kernel/ids.ts';
import { git, isAncestor, runGit, splitEntries, tryGit } from '../../repo/git.ts';
import { PROJECT_FILES } from '../../repo/own-files.ts';

/** How many commits are tried as the one that squashed or reverted a change. */
const MOST_CANDIDATES = 30;
const MOST_NAMED_PATHS = 200;

/** The difference between two commits, less Baton's own files, which can be looked for in any other. */
export class Change {
  readonly #root: string;
  readonly #from: string;
  readonly #to: string;
  readonly #pathspecs: string[];
  #patch: Promise<Buffer> | undefined;

  constructor(root: string, from: string, to: string, pathspecs = PROJECT_FILES) {
    this.#root = root;
    this.#from = from;
    this.#to = to;
    this.#pathspecs = pathspecs;
  }

  /** Whether the commit has every changed line as the change left it. */
  isIntactIn(commit: string): Promise<boolean> {
    return this.#appliesTo(commit, ['--reverse']);
  }

  /** Whether the commit has every changed line as the change found it. */
  async isUndoneIn(commit: string): Promise<boolean> {
    return (await this.#appliesTo(commit, [])) && !(await this.isIntactIn(commit));
  }

  /** The commits of a range's own line that touch the change's files, the oldest first. */
  async commitsTouching(range: string[]): Promise<string[]> {
    const listing = ['rev-list', '--first-parent', '--reverse', '--ignore-missing', ...range];
    const output = await git(this.#root, [...listing, '--', ...(await this.#ownPathspecs())]);
    return output.split('\n').filter(Boolean).slice(0, MOST_CANDIDATES);
  }

  /**
   * The commit that brought the change into a history that lacks the original, as a squash or a
   * rebase does. `formerTip` had the change, and perhaps later ones that were squashed with it.
   */
  async findCopy(tip: string, formerTip: string): Promise<string | undefined> {
    if (await this.isUndoneIn(tip)) return undefined;
    const fork = await tryGit(this.#root, ['merge-base', tip, formerTip]);
    const whole = fork && new Change(this.#root, fork, formerTip, await this.#ownPathspecs());
    for (const commit of await this.commitsTouching([tip, `^${formerTip}`])) {
      if (await this.isIntactIn(commit)) return commit;
      if (whole && (await whole.isIntactIn(commit))) return commit;
    }
    return (await this.isIntactIn(tip)) ? tip : undefined;
  }

  async #ownPathspecs(): Promise<string[]> {
    const paths = splitEntries((await this.#diff(['--name-only', '-z'])).toString());
    const isListable = paths.length > 0 && paths.length <= MOST_NAMED_PATHS;
    return isListable ? paths.map((path) => `:(top,literal)${path}`) : this.#pathspecs;
  }

  async #diff(format: string[]): Promise<Buffer> {
    const diff = ['diff-tree', '-r', '--no-renames', ...format, this.#from, this.#to];
    return (await runGit(this.#root, [...diff, '--', ...this.#pathspecs])).stdout;
  }

  async #appliesTo(commit: string, direction: string[]): Promise<boolean> {
    this.#patch ??= this.#diff(['--patch', '--binary']);
    const input = await this.#patch;
    if (input.length === 0) return true;
    const env = { GIT_INDEX_FILE: join(tmpdir(), randomId('baton-index')) };
    try {
      await git(this.#root, ['read-tree', commit], { env });
      const exactly = ['--whitespace=nowarn', '--no-ignore-whitespace'];
      const apply = ['apply', '--cached', '--check', '-C1', ...exactly, ...direction];
      return (await tryGit(this.#root, apply, { env, input })) !== undefined;
    } finally {
      rmSync(env.GIT_INDEX_FILE, { force: true });
    }
  }
}

/**
 * Whether the tip has what a commit of some other branch landed, by a merge or as a copy. `formerTip`
 * is where that branch is. Once it is gone, a squash may have mixed the change with later ones, so
 * only a tip that plainly lacks the change counts as lacking it.
 */
export async function hasLandedCommit(
  root: string,
  tip: string,
  commit: string,
  formerTip: string | undefined,
) {
  if (await isAncestor(root, commit, tip)) return true;
  const change = new Change(root, `${commit}^`, commit);
  if (formerTip === undefined) return !(await change.isUndoneIn(tip));
  return (await change.findCopy(tip, formerTip)) !== undefined;
}

/** The project's files that differ in each `TO FROM` pair, or that each lone commit changed. */
export async function pathsChangedBy(root: string, pairs: string[]) {
  const paths = new Map<string, string[]>();
  if (pairs.length === 0) return paths;
  const listing = ['diff-tree', '--stdin', '-r', '--raw', '--no-renames', '-z', '-m'];
  const input = `${pairs.join('\n')}\n`;
  const fields = splitEntries(await git(root, [...listing, '--', ...PROJECT_FILES], { input }));
  let current: string[] = [];
  for (let index = 0; index < fields.length; index += 1) {
    const field = fields[index] ?? '';
    if (field.startsWith(':')) {
      index += 1;
      current.push(fields[index] ?? '');
    } else {
      current = paths.get(field) ?? [];
      paths.set(field, current);
    }
  }
  return paths;
}
