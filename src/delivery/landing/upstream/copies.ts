import { git, tryGit } from '../../../repo/git.ts';
import { Change, pathsChangedBy } from '../changes.ts';
import { type LineCommit, listCommits, readLine, SUBMISSION_TRAILER } from '../history.ts';

// A squash or a rebase gives another branch our work and none of our commits. To git's merge, both
// sides then made those changes, and any later edit to the same lines is a conflict.

/** How many of our latest commits are tried as the one that was squashed. */
const MOST_CANDIDATES = 100;

/** What one branch has gained since it parted from ours. */
export class TheirHistory {
  readonly #root: string;
  readonly #tip: string;
  readonly #theirs: string;
  #paths: Promise<Set<string>> | undefined;

  constructor(root: string, { tip, theirs }: { tip: string; theirs: string }) {
    this.#root = root;
    this.#tip = tip;
    this.#theirs = theirs;
  }

  /** The latest commit of our line whose work, with all before it, they have taken as copies. */
  async latestCopied(): Promise<string | undefined> {
    const line = await readLine(this.#root, [this.#tip, `^${this.#theirs}`]);
    const quoted = await this.#latestQuoted(line);
    for (const { commit } of line.slice(0, MOST_CANDIDATES)) {
      if (commit === quoted || (await this.findCopyOf(commit))) return commit;
    }
    return quoted;
  }

  /** Their first commit that has all that our branch had changed by this commit of ours. */
  async findCopyOf(ours: string): Promise<string | undefined> {
    const root = this.#root;
    const fork = await tryGit(root, ['merge-base', ours, this.#theirs]);
    if (!fork) return undefined;
    const paths = (await pathsChangedBy(root, [`${ours} ${fork}`])).get(ours);
    this.#paths ??= this.#changedPaths();
    const changed = await this.#paths;
    if (!paths?.every((path) => changed.has(path))) return undefined;
    const change = new Change(root, fork, ours);
    // An earlier squash, which has been merged back since, is no news.
    const parted = await git(root, ['merge-base', this.#tip, this.#theirs]);
    if (await change.isIntactIn(parted)) return undefined;
    const commits = await change.commitsTouching([this.#theirs, `^${this.#tip}`]);
    for (const commit of [...commits, this.#theirs]) {
      if (await change.isIntactIn(commit)) return commit;
    }
    return undefined;
  }

  async #changedPaths(): Promise<Set<string>> {
    const commits = await listCommits(this.#root, [this.#theirs, `^${this.#tip}`]);
    return new Set([...(await pathsChangedBy(this.#root, commits)).values()].flat());
  }

  /**
   * A squash that has edits of its own is known by the messages that it quotes. Every earlier commit
   * must be quoted too, a person's as well: a task that was picked out says nothing about the rest.
   */
  async #latestQuoted(line: LineCommit[]): Promise<string | undefined> {
    const ours = line.filter(({ submitted, follows }) => submitted || !follows).reverse();
    const [oldest] = ours;
    if (!oldest) return undefined;
    const lately = await this.#quotedSince(this.#tip);
    if (lately === '') return undefined;
    const ever = await this.#quotedSince(oldest.commit);
    const gap = ours.findIndex(({ submitted, subject }) => !ever.includes(submitted || subject));
    const quoted = ours.slice(0, gap === -1 ? undefined : gap);
    const last = quoted.findLast(({ submitted }) => submitted !== '');
    return last && lately.includes(last.submitted) ? last.commit : undefined;
  }

  #quotedSince(commit: string): Promise<string> {
    const search = ['rev-list', '--format=%B', `--grep=${SUBMISSION_TRAILER}: `];
    return git(this.#root, [...search, this.#theirs, `^${commit}`, '--']);
  }
}
