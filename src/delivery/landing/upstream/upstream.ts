import type { Context } from '../../../engine/context.ts';
import { SECOND } from '../../../kernel/clock.ts';
import { isAncestor, resolveCommit } from '../../../repo/git.ts';
import { filesOfRefs, stampOf } from '../../../repo/ref-stamps.ts';
import type { TaskRow } from '../../../store/schema/queue.ts';
import { followedBranch, followGit } from '../following.ts';
import type { IntegrationBranch } from '../integration.ts';
import { findRewrite } from '../notices.ts';
import { knownBranches } from '../records.ts';
import { repairOf } from '../repairs.ts';
import type { Trial } from '../trial.ts';
import { withLandingTurn } from '../turns.ts';
import type { Followed } from '../views.ts';
import { UpstreamMerge, type UpstreamTip } from './merge.ts';
import {
  awaitsLanding,
  cancelUpstreamRepair,
  ensureUpstreamRepair,
  latestUpstreamRepair,
} from './repairs.ts';

/** A runner asks twice a second, which is too often for a network. */
const FETCH_EVERY = 15 * SECOND;

const PLACES = ['refs/heads', 'refs/remotes/origin', 'refs/remotes'];

/** The branch that `landing.follow` names, which is merged in and checked like any landing. */
export class Upstream {
  readonly #ctx: Context;
  readonly #branch: IntegrationBranch;
  readonly #trial: Trial;
  #fetched: { name: string; commit: string | undefined; at: number } | undefined;
  #local: { stamp: string; commit: string | undefined; at: number } | undefined;
  /** How things stood when there last turned out to be nothing to do. */
  #settled: string | undefined;
  #missing: string | undefined;

  constructor(ctx: Context, branch: IntegrationBranch, trial: Trial) {
    this.#ctx = ctx;
    this.#branch = branch;
    this.#trial = trial;
  }

  /**
   * Where it has moved to, if that is to be merged now. With `retry`, a person asks for it although
   * that merge has failed before.
   */
  async findMove({ retry = false } = {}): Promise<UpstreamTip | undefined> {
    const ctx = this.#ctx;
    const name = followedBranch(await ctx.settings(), this.#branch.name);
    const commit = name && (await this.#read(name));
    if (!name || !commit) return undefined;
    const repair = await latestUpstreamRepair(ctx.store, name, this.#branch.name);
    if (repair && awaitsLanding(repair)) return undefined;
    const state = stateOf(commit, repair);
    if (state === this.#settled) return undefined;

    const isLeftToRepair =
      !retry && repair && repair.status !== 'complete' && repairOf(repair)?.commit === commit;
    if (!isLeftToRepair && (await this.#isNews(commit))) return { name, commit };
    this.#settled = state;
    return undefined;
  }

  /** Undefined if the branch turns out to have it all. */
  merge(upstream: UpstreamTip): Promise<Followed | undefined> {
    const { name: into } = this.#branch;
    return withLandingTurn(this.#ctx, into, async () => {
      const followed = await this.#try(upstream, into);
      const repair = await latestUpstreamRepair(this.#ctx.store, upstream.name, into);
      this.#settled = stateOf(upstream.commit, repair);
      return followed;
    });
  }

  async #try(upstream: UpstreamTip, into: string): Promise<Followed | undefined> {
    const ctx = this.#ctx;
    const { name } = upstream;
    const result = await this.#trial.land(new UpstreamMerge(ctx, upstream, into));
    if (result.outcome === 'failed') {
      // A check that was stopped has shown nothing about the merge.
      ctx.signal.throwIfAborted();
      const failed = { ...upstream, ...result.failure, into, tip: result.tip };
      const repair_id = await ctx.write((tx) => ensureUpstreamRepair(tx, failed));
      return { branch: name, outcome: 'failed', commit: null, reason: failed.reason, repair_id };
    }
    await ctx.write((tx) => cancelUpstreamRepair(tx, name, into));
    if (result.outcome !== 'landed') return undefined;
    await ctx.attempt(`Reading ${into}`, () => followGit(ctx));
    return {
      branch: name,
      outcome: 'merged',
      commit: result.commit,
      reason: null,
      repair_id: null,
    };
  }

  async #isNews(commit: string): Promise<boolean> {
    const ctx = this.#ctx;
    const tip = await this.#branch.tip();
    if (await isAncestor(ctx.repository.root, commit, tip)) return false;
    // Merging a history that was rewritten would hide that the old one is still here.
    const recorded = (await knownBranches(ctx.store)).find(
      ({ name }) => name === this.#branch.name,
    );
    return !(recorded && (await findRewrite(ctx, recorded, tip)));
  }

  /** With a remote, its branch is the one that counts: every machine must follow the same. */
  async #read(name: string): Promise<string | undefined> {
    const commit = (await this.#fetch(name)) ?? (await this.#readLocal(name));
    if (commit === undefined && this.#missing !== name) {
      this.#missing = name;
      this.#ctx.warn(`landing.follow names ${name}, but there is no such branch to follow.`);
    }
    return commit;
  }

  /** Asks git when a ref's file has changed, and now and then in case the ref only names another. */
  async #readLocal(name: string): Promise<string | undefined> {
    const { repository } = this.#ctx;
    const refs = PLACES.map((place) => `${place}/${name}`);
    const stamp = `${name} ${stampOf(filesOfRefs(repository, refs))}`;
    const at = performance.now();
    if (this.#local?.stamp !== stamp || at >= this.#local.at + FETCH_EVERY) {
      let commit: string | undefined;
      for (const ref of refs) commit ??= await resolveCommit(repository.root, ref);
      this.#local = { stamp, commit, at };
    }
    return this.#local.commit;
  }

  async #fetch(name: string): Promise<string | undefined> {
    const { remote } = this.#branch;
    if (!remote) return undefined;
    const at = performance.now();
    if (this.#fetched?.name !== name || at >= this.#fetched.at + FETCH_EVERY) {
      const there = name.startsWith(`${remote.name}/`) ? name.slice(remote.name.length + 1) : name;
      this.#fetched = { name, commit: await remote.fetchBranch(there), at };
    }
    return this.#fetched.commit;
  }
}

/** A merge is worth another try when the branch has moved again, or its repair is done. */
function stateOf(commit: string, repair: TaskRow | undefined): string {
  return JSON.stringify([commit, repair?.id, repair?.status === 'complete']);
}
