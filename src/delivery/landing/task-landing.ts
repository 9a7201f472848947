import type { OwnCheckout } from '../../core/checks/api.ts';
import { claimsOn, findSubmission } from '../../core/tasks/api.ts';
import type { Context } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { containsSecret } from '../../kernel/secrets.ts';
import { mergeDisjoint } from '../../repo/disjoint-merge.ts';
import { BATON_IDENTITY, git, isAncestor, splitEntries, tryGit } from '../../repo/git.ts';
import { ownGit } from '../../repo/own-git.ts';
import { commitAsUser, signsCommits } from '../../repo/user-commits.ts';
import { fromJson } from '../../store/json.ts';
import type { Reader } from '../../store/sql.ts';
import { acceptanceTestsFor } from './acceptance.ts';
import type { Candidate, MoveCheckout } from './batch.ts';
import { closesIssue, closingNothing } from './closing-words.ts';
import { type Delivery, isWithdrawn } from './deliveries.ts';
import {
  FOLLOW_TRAILER,
  knownCommits,
  landedSubmissions,
  lastSharedWith,
  listCommits,
  SUBMISSION_TRAILER,
} from './history.ts';
import { Hook, settleMessage, submitMessage } from './hooks.ts';
import { amendWithJournal } from './journal-commit.ts';
import { regenerateLockfiles } from './lockfiles.ts';
import { type Difference, merge, replay } from './merging.ts';
import { bodyFor, coAuthorTrailer, proofTrailer, subjectsFor } from './messages.ts';
import { findObjection } from './objections.ts';
import { originalOf, repairOf } from './repairs.ts';
import { purposeOf, upstreamOf } from './upstream/repairs.ts';

/** An agent that made more commits than this was saving its progress, and not telling a story. */
const MOST_KEPT_COMMITS = 20;

export interface LandingTerms {
  branch: string;
  tip: string;
  /** Nothing but a conflict or the checks is to stop the work. */
  force: boolean;
}

/** A task's work on its way onto a branch: how it is merged, and the commits that then hold it. */
export class TaskLanding implements Candidate {
  bringsHistory = false;
  readonly #ctx: Context;
  readonly #root: string;
  readonly #delivery: Delivery;
  readonly #terms: LandingTerms;
  /** Whether the merge was git's plain one, so that the work's own history describes the result. */
  #isPlainMerge = false;

  constructor(ctx: Context, delivery: Delivery, terms: LandingTerms) {
    this.#ctx = ctx;
    this.#root = ctx.repository.root;
    this.#delivery = delivery;
    this.#terms = terms;
  }

  get task() {
    return this.#delivery.task;
  }

  /** The commit that was judged. The delivery's may add session logs to it. */
  get submitted(): string {
    return this.task.result_commit ?? this.#delivery.commit;
  }

  acceptanceTests() {
    return acceptanceTestsFor(this.#ctx.store, this.task);
  }

  isWithdrawn(reader: Reader): Promise<boolean> {
    return isWithdrawn(reader, this.#delivery);
  }

  async veto(difference: Difference): Promise<string | undefined> {
    const { tip, force } = this.#terms;
    return force ? undefined : findObjection(this.#ctx, this.#delivery, tip, difference);
  }

  async apply(checkout: OwnCheckout, tip: string, moveTo: MoveCheckout): Promise<string[]> {
    const { commit, removed, repair } = this.#delivery;
    this.#isPlainMerge = false;
    // A conflict with the followed branch may be settled wholly in favour of this one.
    const upstream = await upstreamOf(this.#ctx.store, this.task);
    this.bringsHistory =
      upstream !== undefined && !(await isAncestor(this.#root, upstream.commit, tip));
    // To a merge, work that was reverted is still there, so its landing is made again instead.
    const { change_from: from, change_to: to } = removed ?? {};
    const isLeftToRepair = repair?.landed_commit && to !== removed?.commit_id;
    if (from && to && !isLeftToRepair && (await knownCommits(this.#root, [from, to])).size === 2) {
      await moveTo(tip);
      return replay(checkout.worktree, from, to);
    }
    const superseded = await this.#supersededCommits(tip);
    this.#isPlainMerge = superseded.length === 0;
    // A stand-in for the tip that descends from them makes git merge only what came after.
    const ours = this.#isPlainMerge
      ? tip
      : await this.#draft(`${tip}^{tree}`, [tip, ...superseded]);
    const tree = await mergeDisjoint(this.#root, ours, commit);
    await moveTo(tree ? await this.#draft(tree, [ours, commit]) : ours);
    if (tree) return [];
    const terms = { message: this.task.id, fastForward: false };
    const conflicts = await merge(checkout.worktree, commit, terms);
    const isResolved =
      conflicts.length > 0 && (await regenerateLockfiles(this.#ctx, checkout, conflicts));
    return isResolved ? [] : conflicts;
  }

  /** A commit to work with, which never lands. */
  #draft(tree: string, parents: string[]): Promise<string> {
    const options = parents.flatMap((parent) => ['-p', parent]);
    return ownGit(this.#root, ['commit-tree', tree, ...options, '-m', this.task.id]);
  }

  /** A merge, whose second parent has the work: the worker's own commits, or else one that is new. */
  async commit(checkout: OwnCheckout, tip: string, tree: string): Promise<string> {
    const { task, claim, job } = this.#delivery;
    const proof = fromJson(
      (await findSubmission(this.#ctx.store, task.submission_id))?.proof ?? null,
    );
    const upstream = await upstreamOf(this.#ctx.store, task);
    const trailers = [
      `Baton-Task: ${task.id}`,
      claim && `Baton-Worker: ${claim.worker_id}`,
      `Baton-Evidence: ${task.evidence}`,
      proof && proofTrailer(proof),
      `${SUBMISSION_TRAILER}: ${this.submitted}`,
      upstream && `${FOLLOW_TRAILER}: ${upstream.name}`,
      claim && coAuthorTrailer(claim.worker_id, job?.vendor),
    ].filter((trailer) => typeof trailer === 'string');
    // A repair's description is instructions for its agent. History wants what the work was for.
    const original = await originalOf(this.#ctx.store, task);
    const notes = closingNothing(unique([original.notes, task.notes]).join('\n\n').trim());
    const description = upstream ? purposeOf(original, upstream) : original.description;
    const draft = {
      subjects: subjectsFor(task),
      body: bodyFor({ ...original, description, notes }),
      trailers,
    };
    const message = await settleMessage(this.#ctx, checkout, draft);
    // Whoever counts tasks by their trailers must find each once.
    const ownMessage = message.replace(/^Baton-(Task|Worker|Evidence|Proof): .*\n/gm, '');
    const work = await this.#commitWork(checkout, tip, tree, ownMessage);
    return commitAsUser(this.#root, { tree, parents: [tip, work], message });
  }

  /**
   * The commits that the tip has dealt with although they are not its ancestors: other tasks' work,
   * which landed as new commits, and history that a person has dropped since the task began.
   */
  async #supersededCommits(tip: string): Promise<string[]> {
    const { commit } = this.#delivery;
    const ownIds = [this.task.id, repairOf(this.task)?.repairs ?? []].flat();
    const unmerged = new Set(await listCommits(this.#root, [commit, `^${tip}`]));
    const landed = (await landedSubmissions(this.#root, [tip, `^${commit}`]))
      .filter(({ taskId }) => !ownIds.includes(taskId))
      .map(({ submitted }) => submitted);
    const shared = await this.#sharingHistory(landed, tip);
    const candidates = [
      ...shared,
      ...(await this.#mergedByRepair(tip)),
      ...(await this.#formerBases(ownIds, unmerged)),
    ];
    return unique(candidates.filter((candidate) => unmerged.has(candidate)));
  }

  /**
   * What a repair that has landed took in of this work. If it was made on another machine, this clone
   * has only its landing, and the repair is taken to hold all that it was queued for.
   */
  async #mergedByRepair(tip: string): Promise<string[]> {
    const { commit, repair } = this.#delivery;
    const { landed_commit: landed, result_commit: submitted } = repair ?? {};
    if (!landed || !submitted || !(await isAncestor(this.#root, landed, tip))) return [];
    const isKnown = (await knownCommits(this.#root, [submitted])).size > 0;
    return isKnown ? this.#sharingHistory([submitted], tip) : [commit];
  }

  /** The latest commits of this work, off the branch, that any of the submissions has too. */
  async #sharingHistory(submissions: string[], tip: string): Promise<string[]> {
    const known = await knownCommits(this.#root, submissions);
    if (known.size === 0) return [];
    const shared = ['merge-base', '--all', this.#delivery.commit, tip, ...known];
    return (await tryGit(this.#root, shared))?.split('\n') ?? [];
  }

  /** Where the tries at the task started, if that was on a branch that no longer leads there. */
  async #formerBases(taskIds: string[], unmerged: ReadonlySet<string>): Promise<string[]> {
    const { ref } = (await this.#ctx.workspace.settingsInForce()).defaultBranch;
    const refs = [`refs/heads/${this.#terms.branch}`, ref ?? []].flat();
    const claims = (await Promise.all(taskIds.map((id) => claimsOn(this.#ctx.store, id)))).flat();
    const bases: string[] = [];
    for (const { holder, baseline } of claims) {
      const start = fromJson(baseline)?.commit;
      if (!start || !unmerged.has(start)) continue;
      // A runner starts at the branch's tip. A person may start from commits of their own.
      const base = holder === 'runner' ? start : await lastSharedWith(this.#root, start, refs);
      if (base && !(ref && (await isAncestor(this.#root, base, ref)))) bases.push(base);
    }
    return bases;
  }

  async #commitWork(checkout: OwnCheckout, tip: string, tree: string, message: string) {
    const { commit } = this.#delivery;
    const { ref } = (await this.#ctx.workspace.settingsInForce()).defaultBranch;
    const upstream = await upstreamOf(this.#ctx.store, this.task);
    // Commits of the default or the followed branch that the work brings along must stay as they are.
    const shared: string[] = [];
    for (const theirs of [ref ?? [], upstream?.commit ?? []].flat()) {
      shared.push((await tryGit(this.#root, ['merge-base', commit, theirs])) ?? tip);
    }
    const earlier = unique([tip, ...shared]);
    const kept = this.#isPlainMerge && (await this.#keepableHead(checkout, earlier));
    if (kept === commit || shared.includes(commit)) return commit;
    // Only a runner's agent has commits that nobody else builds on, and that may be made again.
    const isAmendable = kept && this.#delivery.job;
    const amended = isAmendable && (await amendWithJournal(this.#root, kept, commit));
    if (amended) return amended;
    if (kept)
      return commitAsUser(this.#root, { tree: `${commit}^{tree}`, parents: [kept], message });
    const parents = await git(this.#root, ['merge-base', '--independent', ...earlier]);
    return commitAsUser(this.#root, { tree, parents: parents.split('\n'), message });
  }

  /** The last of the worker's own commits, if all of them are as the project wants its commits. */
  async #keepableHead(checkout: OwnCheckout, earlier: string[]): Promise<string | undefined> {
    const listing = ['rev-list', '--header', '--topo-order', this.#delivery.commit, '--not'];
    const commits = splitEntries(await git(this.#root, [...listing, ...earlier, '--'])).map(
      parseCommit,
    );
    const first = commits.findIndex(({ isBatons, isMerge }) => !isBatons || isMerge);
    const own = first === -1 ? [] : commits.slice(first);
    if (own.length === 0 || own.some(({ isBatons }) => isBatons)) return undefined;
    if (this.#delivery.job && own.length > MOST_KEPT_COMMITS) return undefined;
    if (this.#delivery.job && own.some(({ message }) => closesIssue(message))) return undefined;
    if (own.some(({ message }) => containsSecret(message))) return undefined;
    if (own.some(({ isSigned }) => !isSigned) && (await signsCommits(this.#root))) return undefined;
    const hook = await Hook.find(this.#ctx, 'commit-msg');
    for (const { message } of own) {
      if (hook && (await submitMessage(hook, checkout, message)).objection) return undefined;
    }
    return own[0]?.id;
  }
}

/** Reads one record of `git rev-list --header`. */
function parseCommit(record: string) {
  const end = record.indexOf('\n\n');
  const header = end === -1 ? record : record.slice(0, end);
  return {
    id: header.slice(0, header.indexOf('\n')),
    isMerge: header.split('\nparent ').length > 2,
    isSigned: header.includes('\ngpgsig'),
    isBatons: header.includes(`<${BATON_IDENTITY.GIT_COMMITTER_EMAIL}>`),
    message: record.slice(header.length + 2).replace(/^ {4}/gm, ''),
  };
}
