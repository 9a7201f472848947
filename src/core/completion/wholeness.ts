import { existsSync } from 'node:fs';
import type { Context } from '../../engine/context.ts';
import { groupBy, unique } from '../../kernel/collections.ts';
import { refused } from '../../kernel/errors.ts';
import { formatBytes, LIMITS } from '../../kernel/limits.ts';
import { listSome, shellQuote } from '../../kernel/text.ts';
import { unfinishedSeries } from '../../repo/git-folder.ts';
import { inspectRange, type Obstacle } from '../../repo/obstacles.ts';
import type { ClaimRow, SavedWork, TaskRow } from '../../store/schema/queue.ts';
import {
  allowsCredentials,
  CREDENTIALS_WAIVER,
  type Held,
  reachableWorktree,
  saveWork,
} from '../tasks/api.ts';

const LISTED_PARTS = 8;

/** Saves the work in the claim's worktree, and refuses it unless its commit holds all of it. */
export async function saveWholeWork(ctx: Context, { task, claim }: Held) {
  const worktree = reachableWorktree(ctx, claim);
  if (worktree === null) {
    assertStillCheckout(ctx, claim);
    return { work: null };
  }
  const { work, obstacles, status } = await saveWork(ctx, task, claim);
  const series = unfinishedSeries(worktree);
  if (series) obstacles.push({ kind: 'series', part: series });
  await assertWhole(worktree, task, work, obstacles);
  return { work, status };
}

function assertStillCheckout(ctx: Context, { host, worktree, task_id }: ClaimRow): void {
  if (worktree === null || host !== ctx.workspace.host || !existsSync(worktree)) return;
  throw refused(
    'WORKTREE_UNREACHABLE',
    `${worktree} has lost its link to this repository, so its files cannot be committed. Move any ` +
      `.git folder out of it, run \`git worktree repair\` in ${ctx.repository.root}, and call again.`,
    { task_id },
  );
}

/** `uncommitted` are the parts that were already found not to fit in the work's commit. */
export async function assertWhole(
  folder: string,
  task: TaskRow,
  work: SavedWork | null,
  uncommitted: Obstacle[] = [],
): Promise<void> {
  const base = work?.base ?? null;
  const committed = work?.commit ? await inspectRange(folder, { base, commit: work.commit }) : [];
  const isWaived = ({ kind }: Obstacle) => kind.startsWith('credential') && allowsCredentials(task);
  const obstacles = [...uncommitted, ...committed].filter((obstacle) => !isWaived(obstacle));
  if (obstacles.length === 0) return;

  const kinds = groupBy(obstacles, ({ kind }) => kind);
  const lines = [...kinds].map(([kind, some]) => {
    const parts = unique(some.map(({ part }) => part));
    const remedy = REMEDIES[kind](shellQuote(parts[0] ?? ''), task.id);
    return `- ${listSome(parts, LISTED_PARTS)}: ${remedy}`;
  });
  if (obstacles.some(({ isInHistory }) => isInHistory)) {
    const undo = base ? `git reset ${base.slice(0, 12)}` : 'git update-ref -d HEAD';
    lines.push(
      `Some of that is in your commits, which would land too. \`${undo}\` undoes them and keeps your files.`,
    );
  }
  throw refused(
    kinds.size === 1 && kinds.has('conflict') ? 'CONFLICT_UNRESOLVED' : 'CANNOT_COMMIT',
    [
      `${task.id} cannot be submitted until this is mended. No file has been touched.`,
      ...lines,
    ].join('\n'),
    { task_id: task.id, files: unique(obstacles.map(({ part }) => part)).slice(0, 50) },
  );
}

const waiver = (taskId: string) =>
  `a person can run \`baton waive ${taskId} ${CREDENTIALS_WAIVER}\``;

/** What is wrong with each kind of part, and what to do, with the first such part as the example. */
const REMEDIES: Record<Obstacle['kind'], (part: string, taskId: string) => string> = {
  repository: (part) =>
    'a git repository of its own, whose files a commit cannot hold. To submit them as ordinary ' +
    `files, run \`rm -rf ${part}/.git; git rm -qf --cached --ignore-unmatch ${part}\`. If it is no ` +
    'part of the work, move it out of the worktree.',
  submodule: () =>
    'a submodule with changes that exist only here. Commit and push them in that repository, or ' +
    'undo them and make the change outside it.',
  link: (part) =>
    'a link that leads out of the repository, and would be wrong in any other checkout. Remove it ' +
    `(\`rm ${part}\`), or make it a relative link to a file of the project.`,
  huge: () =>
    `over ${formatBytes(LIMITS.committedBytes)}, which hosts refuse. Delete it, add it to ` +
    '.gitignore, or track it with Git LFS.',
  name: () =>
    'a name that is not UTF-8, which Baton cannot pass to git. Rename the file, or commit the ' +
    'change yourself.',
  credential: (_part, taskId) =>
    'an added line holds what looks like a credential. Read it from the environment instead. If it ' +
    `is not a real one, put "gitleaks:allow" in a comment on that line, or ${waiver(taskId)}.`,
  credentials_file: (_part, taskId) =>
    'committed, and named like a credentials file. Leave it untracked. If it holds nothing secret, ' +
    `${waiver(taskId)}.`,
  conflict: () =>
    'conflict markers remain. Resolve them, keeping what both sides meant. If a file is meant to ' +
    'show markers, give it "conflict-marker-size=32" in .gitattributes.',
  stash: (part) =>
    `stashed changes are no part of the files. Run \`git stash pop ${part}\` if they belong to the ` +
    `work, else \`git stash drop ${part}\`.`,
  series: (part) =>
    `stopped halfway, with commits still to apply. Run \`git ${part} --continue\` or \`git ${part} --abort\`.`,
};
