import { UNFINISHED_STATUSES } from '../../core/lifecycle.ts';
import { predecessorsOf } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import { unique } from '../../kernel/collections.ts';
import { listSome, shellQuote } from '../../kernel/text.ts';
import { isAncestor, resolveCommit } from '../../repo/git.ts';
import type { IntegrationBranchRow } from '../../store/schema/landings.ts';
import type { TaskRow } from '../../store/schema/queue.ts';
import { hasLandedCommit } from './changes.ts';
import { refOf } from './following.ts';
import { findLanding, hasUntracedLandings, knownBranches } from './records.ts';

/** A plan goes on where its last task went, until that branch is merged or deleted. */
export async function rememberBranch(tx: Tx, task: TaskRow, branch: string, usual: string) {
  const { plan_id } = task;
  if (plan_id === null) return;
  await tx.db.deleteFrom('plan_branches').where('plan_id', '=', plan_id).execute();
  if (branch !== usual)
    await tx.db.insertInto('plan_branches').values({ plan_id, branch }).execute();
}

/** The branches that exist, and that the default branch does not hold whole. */
async function unmergedBranches(ctx: Context, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const { root } = ctx.repository;
  const { ref } = (await ctx.workspace.settingsInForce()).defaultBranch;
  const unmerged: string[] = [];
  for (const branch of await knownBranches(ctx.store)) {
    const tip = names.includes(branch.name) && (await resolveCommit(root, refOf(branch)));
    const isMerged = tip && tip !== branch.start && ref && (await isAncestor(root, tip, ref));
    if (tip && !isMerged) unmerged.push(branch.name);
  }
  return unmerged;
}

/** The branch of each plan that lands somewhere else than the settings say. */
export async function planBranches(ctx: Context): Promise<Map<string, string>> {
  const rows = await ctx.store.db.selectFrom('plan_branches').selectAll().execute();
  const live = await unmergedBranches(
    ctx,
    rows.map(({ branch }) => branch),
  );
  return new Map(
    rows.flatMap((row) => (live.includes(row.branch) ? [[row.plan_id, row.branch]] : [])),
  );
}

/**
 * Where work goes when no branch is named: the one place where the plans of all the open tasks, or
 * else their prerequisites, have landed. If they differ, it is the branch in the settings.
 */
export async function impliedBranch(ctx: Context, planId: string | undefined): Promise<string> {
  const usual = (await ctx.settings()).runner.into;
  const others = (await knownBranches(ctx.store))
    .map(({ name }) => name)
    .filter((name) => name !== usual);
  const live = await unmergedBranches(ctx, others);
  if (live.length === 0) return usual;
  let open = ctx.store.db
    .selectFrom('tasks')
    .leftJoin('plan_branches', 'plan_branches.plan_id', 'tasks.plan_id')
    .leftJoin('links', 'links.task_id', 'tasks.id')
    .leftJoin('landings', 'landings.task_id', 'links.needs_id')
    .leftJoin('landings as own', 'own.task_id', 'tasks.id')
    .select([
      'plan_branches.branch as planned',
      'own.branch as former',
      'landings.branch as needed',
    ])
    .select('links.needs_id')
    .where((task) =>
      task.or([
        task('status', 'in', UNFINISHED_STATUSES),
        task.and([
          task('status', '=', 'complete'),
          task('landed_commit', 'is', null),
          task('result_commit', 'is not', null),
        ]),
      ]),
    );
  if (planId !== undefined) open = open.where('tasks.plan_id', '=', planId);
  const homes = (await open.execute()).flatMap(({ planned, former, needed, needs_id }) => {
    const home = planned ?? former ?? needed;
    // A task whose prerequisite has yet to land goes wherever that does.
    if (home === null && needs_id !== null) return [];
    return home !== null && live.includes(home) ? home : usual;
  });
  const [only, ...more] = unique(homes);
  return only !== undefined && more.length === 0 ? only : usual;
}

/** Tells which tasks do not belong on a branch as it stands. */
export class Destination {
  readonly #ctx: Context;
  readonly #name: string;
  readonly #isNamed: boolean;
  /** By landed commit, with the tip that was asked about. */
  readonly #answers = new Map<string, { tip: string; isThere: boolean }>();

  /** `isNamed`: a person chose the branch, which overrules what a plan remembers. */
  constructor(ctx: Context, name: string, isNamed: boolean) {
    this.#ctx = ctx;
    this.#name = name;
    this.#isNamed = isNamed;
  }

  /** Why each of these tasks may not start or land here, worded to follow its id. */
  async obstacles(tasks: TaskRow[]): Promise<Map<string, string>> {
    const obstacles = new Map<string, string>();
    const branches = await knownBranches(this.#ctx.store);
    const here = branches.find(({ name }) => name === this.#name);
    if (!here || tasks.length === 0) return obstacles;
    // Nearly every project has one branch, and a runner asks about all its tasks twice a second.
    if (branches.length === 1 && !(await hasUntracedLandings(this.#ctx.store))) return obstacles;
    const plans = this.#isNamed ? undefined : await planBranches(this.#ctx);
    for (const task of tasks) {
      const home = plans?.get(task.plan_id ?? '') ?? this.#name;
      const obstacle =
        home === this.#name
          ? await this.#describeMissingCode(task, here, branches)
          : `belongs to a plan that lands on ${home}; add --into ${shellQuote(home)}`;
      if (obstacle) obstacles.set(task.id, obstacle);
    }
    return obstacles;
  }

  async #describeMissingCode(
    task: TaskRow,
    here: IntegrationBranchRow,
    branches: IntegrationBranchRow[],
  ): Promise<string | undefined> {
    const missing: { id: string; branch: string | undefined }[] = [];
    for (const { id, landed_commit } of await predecessorsOf(this.#ctx.store, task)) {
      const landing = landed_commit ? await findLanding(this.#ctx.store, id) : undefined;
      if (!landed_commit || landing?.branch === this.#name) continue;
      const there = branches.find(({ name }) => name === landing?.branch);
      if (!(await this.#has(landed_commit, here, there))) missing.push({ id, branch: there?.name });
    }
    const branch = missing[0]?.branch;
    if (missing.length === 0) return undefined;
    const remedy = branch
      ? `Add --into ${shellQuote(branch)}, or merge ${branch} first`
      : 'Merge that work first';
    const ids = listSome(missing.map(({ id }) => id));
    return `needs ${ids}, which landed on ${branch ?? 'another branch'} and is not in ${this.#name}. ${remedy}`;
  }

  async #has(commit: string, here: IntegrationBranchRow, there: IntegrationBranchRow | undefined) {
    const { root } = this.#ctx.repository;
    if (this.#answers.get(commit)?.isThere) return true;
    const tip = await resolveCommit(root, refOf(here));
    if (tip === undefined || this.#answers.get(commit)?.tip === tip) return false;
    const formerTip = there && (await resolveCommit(root, refOf(there)));
    // A commit that is gone, with its branch, was most likely squashed long ago.
    const isKnown = (await resolveCommit(root, commit)) !== undefined;
    const isThere = isKnown ? await hasLandedCommit(root, tip, commit, formerTip) : !formerTip;
    this.#answers.set(commit, { tip, isThere });
    return isThere;
  }
}
