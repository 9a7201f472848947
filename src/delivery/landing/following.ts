import { findTask, markLanded, markUnlanded, tallyLandings } from '../../core/tasks/api.ts';
import type { Context, Tx } from '../../engine/context.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { oneAtATime } from '../../kernel/one-at-a-time.ts';
import type { Settings } from '../../kernel/settings/index.ts';
import { git, isAncestor, resolveCommit } from '../../repo/git.ts';
import { ownGit } from '../../repo/own-git.ts';
import { filesOfRefs, stampOf } from '../../repo/ref-stamps.ts';
import type { IntegrationBranchRow, LandingRow, Removal } from '../../store/schema/landings.ts';
import { Change, pathsChangedBy } from './changes.ts';
import {
  commitsForPeople,
  knownCommits,
  landedSubmissions,
  listCommits,
  revertedCommits,
  SUBMISSION_TRAILER,
  uncheckedCommits,
} from './history.ts';
import { findLanding, knownBranches, saveLanding, untracedLandings } from './records.ts';

/** Baton may bring a branch with such a name up to date, or build it again. */
export function isBatonsBranch(name: string): boolean {
  return name.startsWith('baton/');
}

/** The branch to merge into this one whenever it moves. A release branch, say, follows nothing. */
export function followedBranch({ landing, runner }: Settings, into: string): string | undefined {
  const mayFollow = into === runner.into || isBatonsBranch(into);
  return mayFollow && landing.follow !== into ? landing.follow : undefined;
}

/** With a remote, the remote's branch is the real one, as far as this clone has fetched it. */
export function refOf({ name, remote }: Pick<IntegrationBranchRow, 'name' | 'remote'>): string {
  return remote === null ? `refs/heads/${name}` : `refs/remotes/${remote}/${name}`;
}

/** Where this clone last saw the branch. The ref also keeps those commits until they are compared. */
function seenRef(name: string): string {
  return `refs/baton/seen/${name.replaceAll('%', '%25').replaceAll('/', '%2F')}`;
}

/** A task's landing, with the commit that the task itself names. */
type Standing = LandingRow & { landed_commit: string | null };

interface Move {
  tip: string;
  /** Undefined if this clone has not looked before. */
  seen: string | undefined;
}

/** Baton has just started this branch again, because the default branch no longer has `fork`. */
interface Rebuild {
  branch: string;
  fork: string;
}

/** What git says of one landing. */
type Finding = { removal: Removal } | { anchor: string; commit: string };

/** A runner asks twice a second, and nearly always nothing has moved. */
const lastFollowed = new WeakMap<Workspace, string>();

/** The lander and the runner both look after a landing, and the second need not examine it again. */
const inTurn = oneAtATime();

/**
 * Makes the record of what has landed agree with the branches, which people move, revert and rewrite
 * by hand. A branch that is missing, or a commit that this clone lacks, proves nothing.
 */
export async function followGit(ctx: Context, rebuilt?: Rebuild): Promise<void> {
  const branches = await knownBranches(ctx.store);
  if (branches.length === 0) return;
  const { ref } = (await ctx.workspace.settingsInForce()).defaultBranch;
  const refs = [...branches.map(refOf), ref ?? []].flat();
  const tips = stampOf(filesOfRefs(ctx.repository, refs));
  const state = JSON.stringify([tips, await tallyLandings(ctx.store)]);
  const isFollowed = () => lastFollowed.get(ctx.workspace) === state;
  if (isFollowed()) return;
  await inTurn(async () => {
    if (isFollowed()) return;
    for (const branch of branches) await followBranch(ctx, branch, rebuilt);
    lastFollowed.set(ctx.workspace, state);
  });
}

async function followBranch(ctx: Context, branch: IntegrationBranchRow, rebuilt?: Rebuild) {
  const { root } = ctx.repository;
  // Read before the tip: a landing that another process records after this is in any later tip.
  const landings = await landingsOn(ctx, branch.name);
  const [tip, seen] = await Promise.all([
    decidingTip(ctx, branch),
    resolveCommit(root, seenRef(branch.name)),
  ]);
  if (tip === undefined) return;
  // What was last fetched may be older than another machine's landings.
  const mayBeStale = branch.remote !== null && (seen ?? tip) === tip;
  const findings = mayBeStale ? [] : await examine(ctx, landings, { tip, seen }, rebuilt);
  if (findings.length > 0) {
    await ctx.asBaton((own) =>
      own.write(async (tx) => {
        for (const [landing, finding] of findings) await apply(tx, landing, finding);
      }),
    );
  }
  if (tip !== seen) await ownGit(root, ['update-ref', seenRef(branch.name), tip]).catch(() => {});
}

function landingsOn({ store }: Context, branch: string): Promise<Standing[]> {
  return store.db
    .selectFrom('landings')
    .innerJoin('tasks', 'tasks.id', 'landings.task_id')
    .selectAll('landings')
    .select('tasks.landed_commit')
    .where('branch', '=', branch)
    .where('tasks.status', '=', 'complete')
    .where((row) => row.or([row('removal', 'is not', null), row('landed_commit', 'is not', null)]))
    .execute();
}

/** Once Baton's branch is merged, the default branch decides: the next run starts from there. */
async function decidingTip(ctx: Context, branch: IntegrationBranchRow) {
  const { root } = ctx.repository;
  const tip = await resolveCommit(root, refOf(branch));
  const { ref } = (await ctx.workspace.settingsInForce()).defaultBranch;
  if (!tip || !ref || !isBatonsBranch(branch.name)) return tip;
  return (await isAncestor(root, tip, ref)) ? resolveCommit(root, ref) : tip;
}

async function examine(ctx: Context, all: Standing[], move: Move, rebuilt?: Rebuild) {
  const { root } = ctx.repository;
  const findings: [Standing, Finding][] = [];
  if (all.length === 0) return findings;
  const hasMoved = move.tip !== move.seen;
  const anchors = all.map(({ anchor }) => anchor);
  const outside = new Set(await listCommits(root, [...anchors, `^${move.tip}`]));
  const suspects = hasMoved ? all : all.filter((one) => !one.removal && outside.has(one.anchor));
  const named = suspects.flatMap((one) => [one.anchor, one.change_from, one.change_to]);
  const known = await knownCommits(
    root,
    named.filter((commit) => commit !== null),
  );
  const changeOf = ({ change_from: from, change_to: to }: Standing) =>
    from && to && known.has(from) && known.has(to) ? new Change(root, from, to) : undefined;
  const edits = await editsByHand(ctx, move, suspects.filter(changeOf));

  for (const landing of suspects.filter(({ anchor }) => known.has(anchor))) {
    const change = changeOf(landing);
    const kept = { anchor: landing.anchor, commit: landing.landed_commit ?? landing.commit_id };
    let finding: Finding | undefined;
    if (outside.has(landing.anchor)) {
      finding = (await findCopy(root, landing, change, move)) ?? {
        removal: await causeOf(root, landing, rebuilt),
      };
    } else if (landing.removal) {
      const isBack =
        landing.removal === 'reverted'
          ? change && (await wasReapplied(root, landing, change, move))
          : !(await change?.isUndoneIn(move.tip));
      if (isBack) finding = kept;
    } else if (change && edits.touch(landing)) {
      if (await wasReverted(root, landing, change, move, edits.commits)) {
        finding = { removal: 'reverted' };
      }
    }
    if (finding && !('removal' in finding && landing.removal)) findings.push([landing, finding]);
  }
  return findings;
}

async function causeOf(root: string, { branch, anchor }: Standing, rebuilt: Rebuild | undefined) {
  if (rebuilt?.branch !== branch) return 'dropped';
  // Work that the default branch had before it was rewritten was taken out on purpose.
  return (await isAncestor(root, anchor, rebuilt.fork)) ? 'reverted' : 'rebuilt';
}

/** Only a person can revert work: a later task may undo it as part of its job. */
async function editsByHand(ctx: Context, { tip, seen }: Move, landings: Standing[]) {
  const { root } = ctx.repository;
  const known = seen ? [seen] : [];
  // `baton revert` counts too, since it may be killed between moving the branch and saying so.
  const commits =
    landings.length > 0
      ? [
          ...(await uncheckedCommits(ctx.store, root, tip, known)),
          ...(await commitsForPeople(root, tip, known)),
        ]
      : [];
  const edited = new Set([...(await pathsChangedBy(root, commits)).values()].flat());
  const pairs = landings.map(({ change_from, change_to }) => `${change_to} ${change_from}`);
  const paths = await pathsChangedBy(root, edited.size > 0 ? pairs : []);
  return {
    commits: new Set(commits),
    touch: ({ change_to }: Standing) =>
      paths.get(change_to ?? '')?.some((path) => edited.has(path)),
  };
}

async function wasReverted(
  root: string,
  landing: Standing,
  change: Change,
  { tip, seen }: Move,
  byHand: ReadonlySet<string>,
): Promise<boolean> {
  const range = [tip, `^${landing.anchor}`, ...(seen ? [`^${seen}`] : [])];
  if (await change.isUndoneIn(tip)) {
    for (const commit of await change.commitsTouching(range)) {
      if (byHand.has(commit) && !(await change.isUndoneIn(`${commit}^`))) return true;
    }
    return false;
  }
  // A revert whose conflicts were resolved by hand is known only by git's own words for it. So is
  // that of a whole batch, in which this task edited what an earlier one wrote.
  const known = seen ? await revertsOf(root, landing, seen) : [];
  const isNews = (await revertsOf(root, landing, tip)).some((commit) => !known.includes(commit));
  return isNews && !(await change.isIntactIn(tip));
}

/** Work that a later task has edited comes back with that edit, and is known only by git's words. */
async function wasReapplied(root: string, landing: Standing, change: Change, { tip, seen }: Move) {
  if (await change.isIntactIn(tip)) return true;
  if (!seen || (await revertsOf(root, landing, seen)).length === 0) return false;
  return (await revertsOf(root, landing, tip)).length === 0 && !(await change.isUndoneIn(tip));
}

/**
 * The commits with this work that stand reverted at the tip. All since the landing is read, because
 * the revert of a revert of a revert names only the commit before it.
 */
async function revertsOf(root: string, { anchor, landed_commit }: Standing, tip: string) {
  const ours: string[] = [];
  for (const commit of await revertedCommits(root, [tip, `^${anchor}`])) {
    if (commit === landed_commit || (await broughtIn(root, commit, anchor))) ours.push(commit);
  }
  return ours;
}

async function broughtIn(root: string, merge: string, commit: string): Promise<boolean> {
  return (await isAncestor(root, commit, merge)) && !(await isAncestor(root, commit, `${merge}^`));
}

/** Where a history that was rewritten has the work, if it does. */
async function findCopy(
  root: string,
  landing: Standing,
  change: Change | undefined,
  { tip, seen }: Move,
): Promise<Finding | undefined> {
  const { anchor, commit_id } = landing;
  const [original] = await landedSubmissions(root, [commit_id, `^${commit_id}^`]);
  const copies = await landedSubmissions(root, [tip, `^${anchor}`]);
  const copy = copies.find(({ submitted }) => submitted === original?.submitted)?.commit;
  if (copy) {
    const wasReverted = change && !(await change.isIntactIn(tip)) && (await change.isUndoneIn(tip));
    return wasReverted ? { removal: 'reverted' } : { anchor: copy, commit: copy };
  }
  const formerTip = seen && (await isAncestor(root, anchor, seen)) ? seen : anchor;
  const squash =
    (await change?.findCopy(tip, formerTip)) ??
    (original && (await findEditedSquash(root, original.submitted, change, [tip, `^${anchor}`])));
  // A squash holds other tasks' work too, so the task goes on naming the commit that is its alone.
  return squash ? { anchor: squash, commit: landing.landed_commit ?? commit_id } : undefined;
}

/** A squash that has later edits to the same lines is known by the messages that it quotes. */
async function findEditedSquash(
  root: string,
  submitted: string,
  change: Change | undefined,
  range: [tip: string, since: string],
): Promise<string | undefined> {
  const search = ['rev-list', '-1', `--grep=${SUBMISSION_TRAILER}: ${submitted}`, ...range, '--'];
  const squash = await git(root, search);
  return squash === '' || (await change?.isUndoneIn(range[0])) ? undefined : squash;
}

async function apply(tx: Tx, { landed_commit, ...landing }: Standing, finding: Finding) {
  const [now, task] = [await findLanding(tx, landing.task_id), await findTask(tx, landing.task_id)];
  const isAsRead = now?.anchor === landing.anchor && now.removal === landing.removal;
  if (!isAsRead || task?.landed_commit !== landed_commit) return;
  if ('removal' in finding) {
    const removed = { ...landing, ...finding };
    await saveLanding(tx, removed);
    await markUnlanded(tx, task.id, describeRemoval(removed));
  } else {
    await saveLanding(tx, { ...landing, anchor: finding.anchor, removal: null });
    if (finding.commit !== landed_commit) await markLanded(tx, task.id, finding.commit);
  }
}

/** Worded to follow the task's id, with what to do about it. */
export function describeRemoval({ task_id, branch, removal }: LandingRow): string {
  if (removal === 'reverted') {
    return `was reverted by hand, and is no longer landed; \`baton land ${task_id}\` lands it again`;
  }
  const cause = removal === 'rebuilt' ? 'was rebuilt' : 'was moved by hand';
  return `is no longer in ${branch}, which ${cause}; \`baton land\` lands it again`;
}

/** Takes up the work that earlier releases landed on the branch, of which they kept only the commit. */
export async function adoptEarlierLandings(ctx: Context, branch: string, tip: string) {
  const { root } = ctx.repository;
  const tasks = await untracedLandings(ctx.store).execute();
  if (tasks.length === 0) return;
  const line = await git(root, ['rev-list', '--parents', tip, '--']);
  const parents = new Map(
    line.split('\n').map((entry) => [entry.split(' ')[0], entry.split(' ')[1]]),
  );
  const landings: LandingRow[] = [];
  for (const { id, landed_commit: commit, result_commit: work } of tasks) {
    if (!parents.has(commit)) continue;
    // Work that the branch had already names the tip of the time, which may be another task's.
    let [to, from] = [commit, parents.get(commit)];
    while (from && work && (await isAncestor(root, work, from))) {
      [to, from] = [from, parents.get(from)];
    }
    const place = { branch, commit_id: commit, anchor: commit };
    const change = { change_from: from ?? null, change_to: to };
    landings.push({ task_id: id, ...place, ...change, removal: null });
  }
  await ctx.write(async (tx) => {
    for (const landing of landings) {
      if (!(await findLanding(tx, landing.task_id))) await saveLanding(tx, landing);
    }
  });
}
