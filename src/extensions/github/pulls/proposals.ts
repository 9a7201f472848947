import { withOwnCheckout } from '../../../core/checks/api.ts';
import { predecessorsOf } from '../../../core/tasks/api.ts';
import { knownBranches, originalOf, replay } from '../../../delivery/landing/api.ts';
import type { Context } from '../../../engine/context.ts';
import { refused } from '../../../kernel/errors.ts';
import { sha256 } from '../../../kernel/ids.ts';
import { listSome, plural, slugify } from '../../../kernel/text.ts';
import { git, isAncestor, resolveCommit } from '../../../repo/git.ts';
import { commitAsUser } from '../../../repo/user-commits.ts';
import type { PullRequestRow } from '../../../store/schema/github.ts';
import { type Choice, isUnshipped, type LandedTask, landedBetween, workOf } from './contents.ts';
import { fastForward, isOwnPush } from './pushing.ts';
import { type CarriedWork, followUpsOf, tasksIn } from './records.ts';

/** How the remote stands, for one pull request. */
export interface Standing {
  /** The tip of the default branch. */
  base: string;
  /** The tip of the pull request's branch, if there is one. */
  pushed: string | undefined;
  /** The last pull request from that branch. */
  latest: PullRequestRow | undefined;
}

export interface Content {
  tip: string;
  works: CarriedWork[];
}

/** What one pull request is to hold. */
export interface Proposal {
  branch: string;
  head: string;
  taskId: string | null;
  /** Undefined if there is nothing to propose. Refuses with `NOT_PROPOSED` if the work must wait. */
  build(standing: Standing): Promise<Content | undefined>;
}

export const NOT_PROPOSED = 'NOT_PROPOSED';

/** The integration branch as it is, so that the tree that is proposed is the tree that passed. */
export function proposeBranch(ctx: Context, branch: string): Proposal {
  const { root } = ctx.repository;
  const tipOf = async ({ pushed, latest }: Standing) => {
    const local = await resolveCommit(root, `refs/heads/${branch}`);
    const known = await knownBranches(ctx.store);
    const isShared = known.some(({ name, remote }) => name === branch && remote !== null);
    if (pushed === undefined || local === undefined || isShared) return pushed ?? local;
    const isBehind = latest?.state !== 'merged' && (await isAncestor(root, local, pushed));
    // A branch that is behind its own push was moved back on purpose.
    if (!isBehind || (await isOwnPush(ctx, branch, pushed))) return local;
    await fastForward(ctx, branch, pushed);
    return pushed;
  };
  return {
    branch,
    head: branch,
    taskId: null,
    async build(standing) {
      const tip = await tipOf(standing);
      if (tip === undefined) return undefined;
      const landed = await landedBetween(ctx, branch, [standing.base], tip);
      const works = landed.filter(isUnshipped).map((task) => workOf(task));
      if (works.length === 0 && standing.latest?.state !== 'open') return undefined;
      if (works.length < landed.length) {
        ctx.warn(
          `${branch} still has the commits of ${plural(landed.length - works.length, 'task')} that ` +
            'a squash or a rebase has shipped, so GitHub lists them again. landing.follow in baton.yaml prevents that.',
        );
      }
      return { tip, works };
    },
  };
}

/** One proposal for each task that has landed and not shipped. Its repairs and revisions join it. */
export async function proposeTasks(
  ctx: Context,
  { branch, planId }: Choice,
  base: string,
  pulls: PullRequestRow[],
): Promise<Proposal[]> {
  const tip = await resolveCommit(ctx.repository.root, `refs/heads/${branch}`);
  const landed = tip ? (await landedBetween(ctx, branch, [base], tip)).filter(isUnshipped) : [];
  const owners = new Map<string, string>();
  for (const pull of pulls.filter(({ state }) => state !== 'merged')) {
    for (const { task } of await followUpsOf(ctx.store, pull)) {
      if (pull.task_id !== null) owners.set(task.id, pull.task_id);
    }
  }
  const groups = new Map<string, LandedTask[]>();
  for (const task of landed) {
    const { id } = await originalOf(ctx.store, task);
    const owner = owners.get(id) ?? id;
    groups.set(owner, [...(groups.get(owner) ?? []), task]);
  }
  return landed.flatMap((task): Proposal[] => {
    const group = groups.get(task.id);
    if (!group || (planId !== undefined && task.plan_id !== planId)) return [];
    const build = async (standing: Standing) => {
      if (standing.latest?.state !== 'open') await assertStandsAlone(ctx, task, landed);
      return buildAlone(ctx, task, group, standing);
    };
    return [{ branch, head: branchOfTask(task.id), taskId: task.id, build }];
  });
}

function branchOfTask(id: string): string {
  const name = /^[\w-]+$/.test(id) ? id : `${slugify(id)}-${sha256(id).slice(0, 6)}`;
  return `baton/pr/${name}`;
}

async function assertStandsAlone(ctx: Context, task: LandedTask, unshipped: LandedTask[]) {
  const needed = (await predecessorsOf(ctx.store, task)).map(({ id }) => id);
  const awaited = unshipped.filter(({ id }) => needed.includes(id)).map(({ id }) => id);
  if (awaited.length === 0) return;
  throw refused(NOT_PROPOSED, `${task.id} waits until ${listSome(awaited)} has been merged.`);
}

/** Makes each task's change again, on the default branch or on what the pull request has so far. */
async function buildAlone(
  ctx: Context,
  owner: LandedTask,
  group: LandedTask[],
  { base, pushed, latest }: Standing,
): Promise<Content | undefined> {
  const start = latest?.state === 'merged' ? base : (pushed ?? base);
  const works: CarriedWork[] = latest && start !== base ? await tasksIn(ctx.store, latest) : [];
  const missing = group.filter(
    (task) =>
      !works.some(({ task_id, work }) => task_id === task.id && work === task.result_commit),
  );
  if (missing.length === 0) return { tip: start, works };

  const { root } = ctx.repository;
  let tip = start;
  await withOwnCheckout(ctx, start, async (checkout) => {
    for (const task of missing) {
      const { change_from: from, change_to: to } = task;
      const conflicts = from && to ? await replay(checkout.worktree, from, to) : [];
      if (conflicts.length > 0) {
        const cause = `it builds on other work in ${listSome(conflicts)}`;
        throw refused(
          NOT_PROPOSED,
          `${task.id} cannot join a pull request for ${owner.id} alone, as ${cause}.`,
        );
      }
      const tree = await checkout.git(['rev-parse', 'HEAD^{tree}']);
      if (tree !== (await git(root, ['rev-parse', `${tip}^{tree}`]))) {
        const message = await git(root, ['log', '-1', '--format=%B', task.anchor, '--']);
        tip = await commitAsUser(root, { tree, parents: [tip], message });
      }
      works.push(workOf(task, tip));
    }
  });
  return tip === base ? undefined : { tip, works };
}
