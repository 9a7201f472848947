import type { Context } from '../../../engine/context.ts';
import { groupBy, sum } from '../../../kernel/collections.ts';
import { decodeText } from '../../../kernel/decode.ts';
import { invalid } from '../../../kernel/errors.ts';
import { countTokens } from '../../../kernel/tokens.ts';
import { git, resolveCommit, runGit, splitEntries, tryGit } from '../../../repo/git.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { currentBranch } from '../../../repo/repository.ts';
import { branchOf, folderOf } from '../branches/folder.ts';
import { blobAt, defaultBranchName, tipsOf } from '../default-branch.ts';
import { BUDGETS, budgetFor } from './budget.ts';

const DASHBOARD = OWN_PATHS.dashboard;
const ADVISORY = [OWN_PATHS.sessionLogs, OWN_PATHS.branchHandoffs];

/** The refusals are known by this name, though the user's repository has no such record. */
const ADR_014 =
  "(ADR-014 is Baton's rule for handoffs: one small generated page, and a file for each session, so that branches never conflict.)";

export interface Violation {
  code: 'HANDOFF_READ_ONLY' | 'OVER_BUDGET';
  message: string;
}

/** The content being judged: what is staged, or a commit. */
interface Snapshot {
  root: string;
  /** Empty for the index. */
  revision: string;
  env: Record<string, string>;
}

/** Judges what is about to be committed. `git commit -a` and `git commit FILE` use their own index. */
export async function guardStaged(
  ctx: Context,
  indexFile: string | undefined,
): Promise<Violation[]> {
  const root = ctx.requireWorktree();
  const staged: Snapshot = {
    root,
    revision: '',
    env: indexFile ? { GIT_INDEX_FILE: indexFile } : {},
  };
  const changed = await changedPaths(staged, ['--cached']);
  await warnOfLongFiles(ctx, staged, changed);
  if (!changed.includes(DASHBOARD)) return [];

  const [name, branch] = await Promise.all([defaultBranchName(ctx.workspace), currentBranch(root)]);
  if (branch === name) return overBudget(staged);
  const heads = (await resolveCommit(root, 'MERGE_HEAD')) ? ['HEAD', 'MERGE_HEAD'] : ['HEAD'];
  if (await isMainlines(staged, await tipsOf(root, name), heads)) return [];
  return [readOnly(name, branch, `git restore --staged --worktree ${DASHBOARD}`)];
}

/** Judges all that a branch would bring to its base, whatever hooks its commits went round. */
export async function guardBranch(ctx: Context, base: string | undefined): Promise<Violation[]> {
  const root = ctx.requireWorktree();
  const head: Snapshot = { root, revision: 'HEAD', env: {} };
  const [name, branch] = await Promise.all([defaultBranchName(ctx.workspace), currentBranch(root)]);
  if (base === undefined && branch === name) return overBudget(head);

  const named = base === undefined ? undefined : await resolveCommit(root, base);
  const tips = named ? [named] : await tipsOf(root, base ?? name);
  const [tip] = tips;
  const fork = tip && (await tryGit(root, ['merge-base', tip, 'HEAD']));
  if (!fork) {
    const problem = tip ? 'shares no history with HEAD here' : 'is not a commit or branch here';
    const remedy =
      'Fetch it with its history (on GitHub, `fetch-depth: 0`), or name another with --base.';
    throw invalid('BASE_NOT_FOUND', `The base ${base ?? name} ${problem}. ${remedy}`);
  }
  await warnOfLongFiles(ctx, head, await changedPaths(head, [fork, 'HEAD']));
  // A branch that is based on another may still bring the default branch's text along.
  if (await isMainlines(head, [...tips, ...(await tipsOf(root, name))], ['HEAD']))
    return overBudget(head);
  const undo = (await blobAt(root, fork, DASHBOARD))
    ? `git checkout ${fork.slice(0, 12)} --`
    : 'git rm';
  return [readOnly(name, branch, `${undo} ${DASHBOARD}`), ...(await overBudget(head))];
}

/** Whether the dashboard is as one of the tips has it, or had it when this branch last met that tip. */
async function isMainlines({ root, revision, env }: Snapshot, tips: string[], heads: string[]) {
  const blob = await tryGit(root, ['rev-parse', '-q', '--verify', `${revision}:${DASHBOARD}`], {
    env,
  });
  const forks = await Promise.all(tips.map((tip) => tryGit(root, ['merge-base', tip, ...heads])));
  const revisions = [...tips, ...forks.flatMap((fork) => fork ?? [])];
  const accepted = await Promise.all(revisions.map((one) => blobAt(root, one, DASHBOARD)));
  return accepted.includes(blob);
}

function readOnly(defaultBranch: string, branch: string | undefined, undo: string): Violation {
  const message = [
    `ADR-014: ${DASHBOARD} is read-only on every branch but ${defaultBranch}, where \`baton dashboard\` generates it.`,
    ADR_014,
    'Write to one of these instead:',
    `  a session log      ${OWN_PATHS.sessionLogs}  (baton session end)`,
    `  a branch handoff   ${folderOf(branch ?? 'BRANCH')}  (baton handoff submit)`,
    `  a memory           ${OWN_PATHS.memories}  (baton remember)`,
    `Then drop the change with: ${undo}`,
  ];
  return { code: 'HANDOFF_READ_ONLY', message: message.join('\n') };
}

async function overBudget(snapshot: Snapshot): Promise<Violation[]> {
  const tokens = await tokensIn(snapshot, DASHBOARD);
  if (tokens <= BUDGETS.dashboard) return [];
  const size = `${DASHBOARD} has ${tokens} tokens, over its limit of ${BUDGETS.dashboard}`;
  const remedy =
    'Run `baton migrate` on the default branch to archive it, or `baton dashboard` to write it anew.';
  return [{ code: 'OVER_BUDGET', message: `ADR-014: ${size}. ${remedy}\n${ADR_014}` }];
}

async function warnOfLongFiles(ctx: Context, snapshot: Snapshot, changed: string[]): Promise<void> {
  const { root, revision, env } = snapshot;
  const unitOf = (path: string) =>
    path.startsWith(OWN_PATHS.branchHandoffs) ? folderOf(branchOf(path)) : path;
  const units = new Set(changed.filter((path) => path !== DASHBOARD).map(unitOf));
  if (units.size === 0) return;
  const listing = revision ? ['ls-tree', '-r', '--name-only', '-z', revision] : ['ls-files', '-z'];
  const present = splitEntries(await git(root, [...listing, '--', ...ADVISORY], { env }));
  for (const [unit, paths] of groupBy(present, unitOf)) {
    if (!units.has(unit)) continue;
    const tokens = sum(await Promise.all(paths.map((path) => tokensIn(snapshot, path))));
    const budget = budgetFor(unit);
    if (tokens > budget) ctx.warn(`${unit} has ${tokens} tokens, over its budget of ${budget}.`);
  }
}

async function changedPaths({ root, env }: Snapshot, range: string[]): Promise<string[]> {
  const listing = ['diff', '--name-only', '--no-renames', '-z', ...range];
  return splitEntries(await git(root, [...listing, '--', DASHBOARD, ...ADVISORY], { env }));
}

async function tokensIn({ root, revision, env }: Snapshot, path: string): Promise<number> {
  if (!/\.md$/i.test(path)) return 0;
  const { stdout } = await runGit(root, ['cat-file', 'blob', `${revision}:${path}`], { env });
  return countTokens(decodeText(stdout, path).text);
}
