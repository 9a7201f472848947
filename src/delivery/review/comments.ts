import { isAbsolute, posix, relative } from 'node:path';
import * as z from 'zod';
import type { Context } from '../../engine/context.ts';
import { invalidArgument } from '../../kernel/errors.ts';
import { maskSecrets } from '../../kernel/secrets.ts';
import { clip, didYouMean, plural } from '../../kernel/text.ts';
import { resolveCommit, runGit } from '../../repo/git.ts';
import type { LineComment } from '../../store/schema/reviews.ts';
import type { RoundWork } from './rounds.ts';

/** How many lines on each side of the one that a comment is about are kept with it. */
const NEIGHBOURS = 2;
const LONGEST_LINE = 200;

const givenComment = z.object({
  path: z.string().trim().min(1).max(1000).describe('The file, from the top of the repository.'),
  line: z.int().min(1).nullish().describe('Leave it out to comment on the whole file.'),
  side: z
    .enum(['new', 'old'])
    .optional()
    .meta({ description: 'old for a line that the change removed.', unlisted: true }),
  body: z.string().trim().min(1).max(4000).describe('The comment.'),
});
export type GivenComment = z.output<typeof givenComment>;

export const givenComments = z
  .array(givenComment)
  .max(200)
  .default([])
  .describe('Comments on lines of the work.');

export function placeOf({ path, line }: { path: string; line?: number | null | undefined }) {
  return line ? `${path}:${line}` : path;
}

/**
 * Adds to each comment the lines that it is about, since they will have moved by the time that it is
 * read. A person's comment on no such line is refused, as a slip. An agent's is kept with a warning,
 * because the agent may be gone.
 */
export async function attachExcerpts(
  ctx: Context,
  work: RoundWork | undefined,
  comments: readonly GivenComment[],
  { isStrict }: { isStrict: boolean },
): Promise<LineComment[]> {
  const { root } = ctx.repository;
  const isInClone = comments.length > 0 && work?.commit && (await resolveCommit(root, work.commit));
  const attached: LineComment[] = [];
  for (const { line = null, side, body, ...given } of comments) {
    const path = fromTop(ctx, given.path);
    const comment: LineComment = { path, line, side: side ?? 'new', body, excerpt: null };
    const found = work && isInClone ? await locate(root, work, comment, side) : comment;
    if (typeof found !== 'string') attached.push(found);
    else if (isStrict) throw invalidArgument('comments', found);
    else {
      ctx.warn(`A comment was kept without its line: ${found}`);
      attached.push(comment);
    }
  }
  return attached;
}

function fromTop({ worktree }: Context, path: string): string {
  return posix.normalize(worktree !== null && isAbsolute(path) ? relative(worktree, path) : path);
}

/** The comment with its excerpt, or why it has none. A deleted file has only its old side. */
async function locate(
  root: string,
  { commit, base, files }: RoundWork,
  comment: LineComment,
  wanted: LineComment['side'] | undefined,
): Promise<LineComment | string> {
  const { path, line } = comment;
  for (const side of wanted ? [wanted] : (['new', 'old'] as const)) {
    const revision = side === 'new' ? commit : base;
    if (revision === null) continue;
    const { exitCode, stdout } = await runGit(root, ['cat-file', 'blob', `${revision}:${path}`]);
    if (exitCode !== 0) continue;
    if (line === null || stdout.includes(0)) return { ...comment, side };
    const lines = stdout
      .toString()
      .replace(/\r?\n$/, '')
      .split(/\r?\n/);
    if (line > lines.length) return `${path} has only ${plural(lines.length, 'line')}.`;
    return { ...comment, side, excerpt: excerptAround(lines, line) };
  }
  return `the work has no file "${path}".${didYouMean(path, files)}`;
}

export function excerptAround(lines: string[], line: number): string {
  const first = Math.max(1, line - NEIGHBOURS);
  const width = String(line + NEIGHBOURS).length;
  const numbered = lines.slice(first - 1, line + NEIGHBOURS).map((text, index) => {
    const number = first + index;
    const shown = clip(maskSecrets(text), LONGEST_LINE);
    return `${number === line ? '>' : ' '} ${String(number).padStart(width)} | ${shown}`.trimEnd();
  });
  return numbered.join('\n');
}
