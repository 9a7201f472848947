import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../../engine/context.ts';
import { listSome, plural } from '../../../kernel/text.ts';
import { splitEntries, tryGit } from '../../../repo/git.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { listWorktrees } from '../../../repo/repository.ts';
import type { SearchKind } from '../../../store/schema/knowledge.ts';
import { knowledgeRoot, markdownFilesIn } from '../files.ts';
import { memoryFiles } from '../memories.ts';

const FOLDERS = [
  ['memory', OWN_PATHS.memories],
  ['log', OWN_PATHS.sessionLogs],
  ['branch_handoff', OWN_PATHS.branchHandoffs],
] as const;

/** More paths than this would not fit on one command line. */
const MOST_EXAMINED = 500;

/**
 * The index holds one checkout's files. This names those with any of the words that only an
 * integration branch or another worktree has, so that they are not passed over in silence.
 */
export async function describeMatchesElsewhere(
  ctx: Context,
  words: string[],
  kinds?: SearchKind[],
) {
  const folders = FOLDERS.flatMap(([kind, folder]) =>
    kinds?.includes(kind) === false ? [] : folder,
  );
  if (folders.length === 0) return undefined;
  const root = knowledgeRoot(ctx);
  const grep = ['grep', '-z', '-l', '-I', '-i', '-F', ...words.flatMap((word) => ['-e', word])];
  // A linked worktree is also searched for the main checkout's memories.
  const seen = new Set(memoryFiles(ctx).map(({ slug }) => `${OWN_PATHS.memories}${slug}.md`));
  const isNew = (path: string) => !seen.has(path) && !existsSync(join(root, path));
  const found = new Map<string, string>();

  const branches = await ctx.store.db.selectFrom('integration_branches').select('name').execute();
  for (const { name } of branches) {
    const listing = await tryGit(root, [...grep, `refs/heads/${name}`, '--', ...folders]);
    const paths = splitEntries(listing ?? '').map((entry) => entry.slice(entry.indexOf(':') + 1));
    for (const path of paths.filter(isNew)) found.set(path, `${name}:${path}`);
  }
  for (const worktree of await otherWorktrees(ctx, root)) {
    const paths = folders
      .flatMap((folder) => markdownFilesIn(worktree, folder).map(({ path }) => path))
      .filter((path) => isNew(path) && !found.has(path))
      .slice(-MOST_EXAMINED);
    if (paths.length === 0) continue;
    const literal = paths.map((path) => `:(literal)${path}`);
    const listing = await tryGit(worktree, [...grep, '--untracked', '--', ...literal]);
    for (const path of splitEntries(listing ?? '')) found.set(path, join(worktree, path));
  }
  if (found.size === 0) return undefined;
  const count = plural(found.size, 'file that is', 'files that are');
  return `Skipped ${count} not in this checkout, with words of the query: ${listSome([...found.values()])}. Read one on a branch with \`git show\`.`;
}

async function otherWorktrees(ctx: Context, root: string): Promise<string[]> {
  // A caller on another machine can read none of them.
  if (ctx.worktree === null || !existsSync(join(ctx.repository.commonDir, 'worktrees'))) return [];
  const paths = (await listWorktrees(ctx.repository)).map(({ path }) => path);
  return paths.filter((path) => path !== root && existsSync(path));
}
