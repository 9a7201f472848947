import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { randomId } from '../kernel/ids.ts';
import { splitEntries } from './git.ts';
import { gitIn, type LinkedWorktree } from './own-git.ts';
import { recordThrowaway, removeWorktree, type Throwaway } from './removal.ts';
import type { Repository } from './repository.ts';
import { Seeds } from './seeds.ts';
import type { SetupOutput, SetupRequest } from './setup-output.ts';
import { addWorktree, type WorktreeStart } from './worktrees.ts';

/** The use of every worktree that an agent runs in. It never gets another. */
export const FOR_AGENT = 'agent';
/** The use of a checkout that may have any other next. */
export const FOR_ANYTHING = 'checkout';

/** A worktree as it was handed out. */
interface Loan {
  path: string;
  use: string;
  commit: string;
  /** A copy of its index at that moment, which no agent has had the chance to change. */
  index: string;
}

/** The files of a worktree that is finished with. Git no longer knows of them. */
export interface Spare extends Loan {
  folder: string;
}

export interface LoanRequest extends WorktreeStart {
  use: string;
  spare: Spare | undefined;
  /** The arguments that make `git clean` pass over what may stay in the spare. */
  spared?: string[];
}

/**
 * Keeps the files of finished worktrees, and the set-up's output, for the next ones. All that it
 * knows is in memory and all that it holds is in one throwaway folder, so nothing that a killed
 * process leaves is ever trusted. Whatever fails here costs only the time of a fresh worktree.
 */
export class WorktreePool {
  readonly #repository: Repository;
  readonly #owner: Omit<Throwaway, 'path'>;
  readonly #seeds = new Seeds((beside, kind) => this.#newPath(beside, kind));
  readonly #loans = new Map<string, Loan>();
  readonly #spares: Spare[] = [];
  #folder: string | undefined;

  constructor(repository: Repository, owner: Omit<Throwaway, 'path'>) {
    this.#repository = repository;
    this.#owner = owner;
  }

  /** Takes the latest spare that may have this use, if there is one. */
  takeSpare(use: string): Spare | undefined {
    const latest = (wanted: string) => this.#spares.findLast((spare) => spare.use === wanted);
    const spare = latest(use) ?? latest(FOR_ANYTHING);
    if (spare) this.#spares.splice(this.#spares.indexOf(spare), 1);
    return spare;
  }

  /** As `addWorktree`. Its git folder is always new, so no stash, merge or setting is inherited. */
  async add(path: string, request: LoanRequest): Promise<void> {
    const { use, commit, spare, spared = [] } = request;
    const fill = spare && ((worktree: LinkedWorktree) => moveIn(spare, worktree, spared));
    const { gitDir } = await addWorktree(this.#repository, path, request, fill);
    const index = this.#newPath(path, 'index');
    cpSync(join(gitDir, 'index'), index, { preserveTimestamps: true });
    this.#loans.set(path, { path, use, commit, index });
  }

  /** Gives a worktree what the set-up makes, and runs that only if no seed suits. */
  setUp(request: SetupRequest): Promise<SetupOutput> {
    return this.#seeds.provide(request, this.#isAgents(request.worktree.path));
  }

  /** As `removeWorktree`, but the files that it would delete become a spare. */
  async recycle(path: string): Promise<string | null> {
    const loan = this.#loans.get(path);
    if (!loan || !existsSync(loan.index)) return removeWorktree(this.#repository, path);
    const salvaged: Spare[] = [];
    const salvage = () => {
      this.#seeds.collect(path, this.#isAgents(path));
      this.#loans.delete(path);
      // A submodule's repository lies in the git folder, which goes.
      if (existsSync(join(path, '.gitmodules'))) return;
      const folder = this.#newPath(path, 'spare');
      renameSync(path, folder);
      rmSync(join(folder, '.git'));
      salvaged.push({ ...loan, folder });
    };
    const loss = await removeWorktree(this.#repository, path, { index: loan.index, salvage });
    // Not sooner, as whoever takes the spare may use its path again.
    this.#spares.push(...salvaged);
    return loss;
  }

  async close(): Promise<void> {
    if (this.#folder) await removeWorktree(this.#repository, this.#folder);
  }

  #isAgents(path: string): boolean {
    return (this.#loans.get(path)?.use ?? FOR_AGENT) === FOR_AGENT;
  }

  /** On the worktrees' own disk, where a folder moves at no cost and a copy can share its blocks. */
  #newPath(worktree: string, kind: string): string {
    if (this.#folder === undefined) {
      this.#folder = join(dirname(worktree), randomId(`pool-${this.#owner.pid}`));
      recordThrowaway(this.#repository, { path: this.#folder, ...this.#owner });
    }
    mkdirSync(this.#folder, { recursive: true });
    return join(this.#folder, randomId(kind));
  }
}

/**
 * Brings a spare to the worktree's commit, and only then moves it into place: a process that is killed
 * leaves no mixture of two commits there. False if the worktree has to be checked out afresh.
 */
async function moveIn(spare: Spare, worktree: LinkedWorktree, spared: string[]): Promise<boolean> {
  const index = join(worktree.gitDir, 'index');
  const isReady = await refresh(spare, { ...worktree, path: spare.folder }, spared).catch(
    () => false,
  );
  rmSync(spare.index, { force: true });
  if (isReady && dirname(spare.path) === dirname(worktree.path)) {
    renameSync(join(worktree.path, '.git'), join(spare.folder, '.git'));
    renameSync(spare.folder, worktree.path);
    return true;
  }
  rmSync(index, { force: true });
  // What cannot be deleted now goes with the pool.
  await rm(spare.folder, { recursive: true, force: true }).catch(() => {});
  return false;
}

async function refresh(spare: Spare, files: LinkedWorktree, spared: string[]): Promise<boolean> {
  // Git does not write a file again when only the rules for its line ends or filters have changed.
  const rules = ['diff-tree', '-r', '--name-only', spare.commit, 'HEAD', '--', '*.gitattributes'];
  if ((await gitIn(files, rules)) !== '') return false;
  cpSync(spare.index, join(files.gitDir, 'index'), { preserveTimestamps: true });
  // This does what `reset --hard` does to the files, in half the time.
  await gitIn(files, ['checkout', '--quiet', '--force']);
  const [folders, removed] = await Promise.all([
    gitIn(files, ['ls-tree', '-r', '-d', '--name-only', '-z', 'HEAD']),
    gitIn(files, ['clean', '-ffdx', ...spared]),
  ]);
  // Rules that the last task added were still there when its files were written back.
  if (removed.includes('.gitattributes')) return false;
  // Git overlooks a `.git` in a folder that it tracks.
  return !splitEntries(folders).some((folder) => existsSync(join(files.path, folder, '.git')));
}
