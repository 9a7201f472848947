import { pause, SECOND } from '../../kernel/clock.ts';
import { BatonError, invalid, unavailable } from '../../kernel/errors.ts';
import { oneAtATime } from '../../kernel/one-at-a-time.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { git, resolveCommit, runGit, tryGit } from '../../repo/git.ts';
import type { JobRow } from '../../store/schema/runner.ts';

const FETCH = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-auto-gc'];
/** Git would run the pre-push hook in the user's checkout, for every ref and try, with no time-out. */
const PUSH = ['push', '--quiet', '--no-verify'];
const RETRY_DELAYS = [SECOND / 2, 2 * SECOND];
/** How git reports the "no" of a server's hook or rule, as against a failure to store the push. */
const DECLINED = /\[remote rejected\].* declined/;

/** Whether a hook or a rule, here or on the remote, objected to this push, so that another may succeed. */
export function isObjectionToPush(error: unknown): error is BatonError {
  if (!(error instanceof BatonError)) return false;
  return error.code === 'PUSH_REFUSED' || error.details.declined === true;
}

/** Outside `refs/heads`, so that work in progress starts no CI run and shows in no branch list. */
function jobRef(job: JobRow): string {
  return `refs/baton/jobs/${job.claim_id}`;
}

/** The git remote through which runners on several machines exchange code. */
export class Remote {
  readonly name: string;
  readonly #root: string;
  /** Two transfers at once would race to update the same tracking ref. */
  readonly #inLine = oneAtATime();

  private constructor(root: string, name: string) {
    this.#root = root;
    this.name = name;
  }

  static async open(root: string, name: string): Promise<Remote> {
    const known = (await git(root, ['remote'])).split('\n').filter(Boolean);
    if (known.includes(name)) return new Remote(root, name);
    const advice = known.length > 0 ? `It has: ${known.join(', ')}.` : 'Add it with `git remote`.';
    throw invalid('UNKNOWN_REMOTE', `remote: this clone has no remote "${name}". ${advice}`);
  }

  /** Where the branch is now, or undefined if the remote does not have it. */
  async fetchBranch(branch: string): Promise<string | undefined> {
    const tracking = `refs/remotes/${this.name}/${branch}`;
    const fetch = [...FETCH, this.name, `+refs/heads/${branch}:${tracking}`];
    const isThere = await this.#transfer(fetch, /couldn't find remote ref/);
    return isThere ? resolveCommit(this.#root, tracking) : undefined;
  }

  /** False if the branch is no longer at `from`. With no `from`, it must not exist yet. */
  async swapBranch(branch: string, from: string | undefined, to: string): Promise<boolean> {
    await this.#pushLargeFiles(to);
    const ref = `refs/heads/${branch}`;
    return this.#transfer(
      [...PUSH, `--force-with-lease=${ref}:${from ?? ''}`, this.name, `${to}:${ref}`],
      /stale info|cannot lock ref|incorrect old value|already exists/,
    );
  }

  async publishJob(job: JobRow, commit: string): Promise<void> {
    await this.#pushLargeFiles(commit);
    await this.#transfer([...PUSH, this.name, `+${commit}:${jobRef(job)}`]);
  }

  async fetchJob(job: JobRow): Promise<void> {
    await this.#transfer([...FETCH, this.name, jobRef(job)], /couldn't find remote ref/);
  }

  /** Once their work has landed, the refs only take up room; failing to delete them harms nothing. */
  async withdrawJobs(jobs: readonly JobRow[]): Promise<void> {
    if (jobs.length === 0) return;
    const deletions = jobs.map((job) => `:${jobRef(job)}`);
    await tryGit(this.#root, [...PUSH, this.name, ...deletions]);
  }

  /** Git LFS leaves this to the pre-push hook. */
  async #pushLargeFiles(commit: string): Promise<void> {
    const search = ['grep', '-q', '-F', 'filter=lfs', commit, '--', ':(glob)**/.gitattributes'];
    const usesLfs = (await tryGit(this.#root, search)) !== undefined;
    if (usesLfs && (await tryGit(this.#root, ['config', 'filter.lfs.clean']))) {
      await this.#transfer(['-c', 'core.hooksPath=/dev/null', 'lfs', 'push', this.name, commit]);
    }
  }

  /** False if git gives the expected refusal. Other failures may be the network's, and are retried. */
  async #transfer(args: string[], refusal?: RegExp): Promise<boolean> {
    for (let failures = 0; ; failures += 1) {
      const { exitCode, stderr } = await this.#inLine(() => runGit(this.#root, args));
      if (exitCode === 0) return true;
      if (refusal?.test(stderr)) return false;
      const delay = RETRY_DELAYS[failures];
      if (delay === undefined) {
        const message = `git could not reach the remote ${this.name}, or was refused: ${stderr}`;
        throw unavailable('REMOTE_FAILED', maskSecrets(message), {
          declined: DECLINED.test(stderr),
        });
      }
      await pause(delay);
    }
  }
}
