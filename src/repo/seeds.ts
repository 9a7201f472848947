import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { lstatIfPresent, realPath } from '../kernel/files.ts';
import { oneAtATime } from '../kernel/one-at-a-time.ts';
import { Seed } from './seed.ts';
import { SetupInputs } from './setup-inputs.ts';
import {
  listUntracked,
  recordOutput,
  type SetupOutput,
  type SetupRequest,
} from './setup-output.ts';
import type { Stamps } from './stamps.ts';

/** Enough for the branch's dependencies, and for a few tasks that are changing them. */
const MOST_SEEDS = 4;

/** A copy of a seed that a worktree has finished with, and how its files were when it got them. */
interface UsedCopy {
  folder: string;
  stamps: Stamps;
  wasAgents: boolean;
}

/** One run of the set-up, and all that has come of it. */
interface Lineage {
  inputs: SetupInputs;
  /** The folder that its worktrees lie in. */
  parent: string;
  /** Holds the seed and the used copies. */
  folder: string;
  /** Settles once the set-up has run. Undefined if it failed, or its output cannot be copied. */
  seed: Promise<Seed | undefined>;
  used: UsedCopy[];
}

/** Runs the set-up once for each state of its inputs, and gives other worktrees copies of what it made. */
export class Seeds {
  readonly #newPath: (beside: string, kind: string) => string;
  /** The one that was last needed comes first. */
  #lineages: Lineage[] = [];
  readonly #inUse = new Map<string, { lineage: Lineage; output: SetupOutput }>();
  /** Keeps workers that start together from each finding that nobody has begun the set-up. */
  readonly #choosing = oneAtATime();
  #copies = 0;

  constructor(newPath: (beside: string, kind: string) => string) {
    this.#newPath = newPath;
  }

  async provide(request: SetupRequest, isForAgent: boolean): Promise<SetupOutput> {
    const { worktree } = request;
    let announce: ((seed: Seed | undefined) => void) | undefined;
    const lineage = await this.#choosing(async () => {
      const found = await this.#find(request);
      if (found) return found;
      const inputs = await SetupInputs.read(worktree, request.settings, request.recipe);
      const seed = new Promise<Seed | undefined>((resolve) => {
        announce = resolve;
      });
      const folder = this.#newPath(worktree.path, 'setup');
      const begun = { inputs, parent: dirname(worktree.path), folder, seed, used: [] };
      if (inputs.areKnown) this.#promote(begun);
      return begun;
    });
    const made = announce
      ? await this.#runFirst(request, lineage, announce)
      : ((await this.#plant(request, lineage, isForAgent)) ?? (await runSetup(request)));
    const output = await recordOutput(request, lineage.inputs, made);
    if (await lineage.seed) this.#inUse.set(worktree.path, { lineage, output });
    return output;
  }

  /** Takes the output out of a worktree that has no more use for it. */
  collect(worktree: string, wasAgents: boolean): void {
    const { lineage, output } = this.#inUse.get(worktree) ?? {};
    this.#inUse.delete(worktree);
    if (!lineage || !output || !this.#lineages.includes(lineage)) return;
    const folder = this.#newCopy(lineage);
    // Through a link, a root would be some other folder's.
    const isInPlace = (file: string) =>
      lstatIfPresent(file) && realPath(dirname(file)) === dirname(file);
    const roots = output.roots.filter((root) => isInPlace(join(worktree, root)));
    moveRoots(roots, worktree, folder);
    lineage.used.push({ folder, stamps: output.stamps, wasAgents });
  }

  async #find({ worktree, recipe }: SetupRequest): Promise<Lineage | undefined> {
    for (const lineage of this.#lineages) {
      const isBeside = lineage.parent === dirname(worktree.path);
      if (!isBeside || !(await lineage.inputs.areSameIn(worktree, recipe))) continue;
      this.#promote(lineage);
      return lineage;
    }
    return undefined;
  }

  #promote(lineage: Lineage): void {
    this.#lineages = [lineage, ...this.#lineages.filter((other) => other !== lineage)];
    for (const { folder, seed } of this.#lineages.splice(MOST_SEEDS)) {
      // What cannot be deleted now goes with the pool.
      void seed.then(() => rm(folder, { recursive: true, force: true })).catch(() => {});
    }
  }

  #forget(lineage: Lineage): void {
    this.#lineages = this.#lineages.filter((other) => other !== lineage);
  }

  async #runFirst(request: SetupRequest, lineage: Lineage, announce: (seed?: Seed) => void) {
    const { worktree } = request;
    let seed: Seed | undefined;
    try {
      // A cache that checks have written to is nothing to hand on.
      const isClean = lineage.inputs.areKnown && (await listUntracked(worktree)).length === 0;
      if (!isClean) this.#forget(lineage);
      const made = await runSetup(request);
      const save = () => Seed.save(worktree.path, made, join(lineage.folder, 'seed'));
      // With no seed, as when the disk is full, each worktree runs the set-up itself.
      if (isClean) seed = await save().catch(() => undefined);
      return made;
    } catch (error) {
      this.#forget(lineage);
      throw error;
    } finally {
      announce(seed);
    }
  }

  /** Returns the roots of the output. Undefined if the set-up has to run after all. */
  async #plant({ worktree, recipe }: SetupRequest, lineage: Lineage, isForAgent: boolean) {
    const seed = await lineage.seed;
    if (!seed || !(await lineage.inputs.areSameIn(worktree, recipe, seed.roots))) return undefined;
    // However well a copy is mended, one that an agent has had is for agents only.
    const index = lineage.used.findLastIndex(({ wasAgents }) => wasAgents === isForAgent);
    const [used] = index === -1 ? [] : lineage.used.splice(index, 1);
    const folder = used?.folder ?? this.#newCopy(lineage);
    const filling = seed.fill(folder, used?.stamps ?? new Map(), worktree.path);
    if (!(await filling.catch(() => false))) {
      this.#forget(lineage);
      return undefined;
    }
    moveRoots(seed.roots, folder, worktree.path);
    return seed.roots;
  }

  #newCopy(lineage: Lineage): string {
    this.#copies += 1;
    return join(lineage.folder, `copy-${this.#copies}`);
  }
}

async function runSetup({ worktree, run }: SetupRequest): Promise<string[]> {
  await run();
  return listUntracked(worktree);
}

function moveRoots(roots: string[], from: string, to: string): void {
  for (const root of roots) {
    const target = join(to, root);
    if (existsSync(target)) rmSync(target, { recursive: true });
    mkdirSync(dirname(target), { recursive: true });
    renameSync(join(from, root), target);
  }
}
