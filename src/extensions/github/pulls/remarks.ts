import { excerptAround, placeOf } from '../../../delivery/review/api.ts';
import { blocks, fenced, inlineCode, maskedHead } from '../../../kernel/markdown.ts';
import { maskSecrets } from '../../../kernel/secrets.ts';
import { clip, clipStart } from '../../../kernel/text.ts';
import { tryGit } from '../../../repo/git.ts';
import { conversationOf, isMarked } from '../own-comments.ts';
import type { Github } from '../rest/client.ts';
import type { FeedbackItem } from './records.ts';

const LONGEST_REMARK = 4000;

/** Most of a conversation asks for nothing, so a comment there counts only if it starts with this. */
const ADDRESS = /^\s*\/baton\b[\s:,]*/i;

export function lineCommentsOf(github: Github, pull_number: number) {
  const route = 'GET /repos/{owner}/{repo}/pulls/{pull_number}/comments';
  return github.rest.paginate(route, { ...github.all, pull_number });
}
type LineComment = Awaited<ReturnType<typeof lineCommentsOf>>[number];

/** Something that a person with write access asks for. */
export interface Remark extends FeedbackItem {
  author: string;
  body: string;
  comment?: LineComment;
  /** The comment that it answers, if that is a maintainer's too. */
  earlier?: string | undefined;
}

export async function readRemarks(github: Github, pull_number: number): Promise<Remark[]> {
  const route = 'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews';
  const reviews = await github.rest.paginate(route, { ...github.all, pull_number });
  const voided = reviews.filter(({ state }) => ['PENDING', 'DISMISSED'].includes(state));
  const voidIds = new Set(voided.map(({ id }) => String(id)));
  const summaries = reviews.filter(({ state }) =>
    ['CHANGES_REQUESTED', 'COMMENTED'].includes(state),
  );
  const comments = await byMaintainers(
    github,
    (await lineCommentsOf(github, pull_number)).filter(
      (comment) => !voidIds.has(String(comment.pull_request_review_id)),
    ),
  );
  const requests = (await conversationOf(github, pull_number)).filter(({ body }) =>
    ADDRESS.test(body ?? ''),
  );
  return [
    ...(await byMaintainers(github, summaries)).map(({ id, author, body }) => {
      return { key: `review:${id}`, author, body };
    }),
    ...(await byMaintainers(github, requests)).map(({ id, author, body }) => {
      return { key: `request:${id}`, author, body: body.replace(ADDRESS, '') };
    }),
    ...comments.map((comment) => ({
      key: `comment:${comment.id}`,
      thread: String(comment.in_reply_to_id ?? comment.id),
      author: comment.author,
      body: comment.body,
      comment,
      earlier: comments.find(({ id }) => id === comment.in_reply_to_id)?.body,
    })),
  ];
}

async function byMaintainers<T extends Parameters<typeof isMarked>[0]>(github: Github, all: T[]) {
  const trusted: (T & { author: string; body: string })[] = [];
  for (const one of all) {
    const { user, body } = one;
    if (!user || !body?.trim() || isMarked(one)) continue;
    if (await github.hasWriteAccess(user)) trusted.push({ ...one, author: user.login, body });
  }
  return trusted;
}

/** Reads each file once, however many comments are on it. */
export function remarkWriter(root: string): (remark: Remark) => Promise<string> {
  const files = new Map<string, string[] | undefined>();
  const linesOf = async (commit: string, path: string) => {
    const blob = `${commit}:${path}`;
    if (!files.has(blob)) {
      const text = await tryGit(root, ['cat-file', 'blob', '--end-of-options', blob]);
      files.set(blob, text?.split(/\r?\n/));
    }
    return files.get(blob);
  };

  return async ({ author, body, comment, earlier }) => {
    const words = clip(maskedHead(body, LONGEST_REMARK), LONGEST_REMARK).trim();
    if (!comment) return `${author} says: ${words}`;
    const { path } = comment;
    const { commit, line, start } = positionOf(comment);
    const isRemoved = comment.side === 'LEFT';
    const lines = line && !isRemoved ? await linesOf(commit, path) : undefined;
    const excerpt =
      line && lines && line <= lines.length
        ? excerptAround(lines, line)
        : line && endOfHunk(comment.diff_hunk);
    const place = start && line ? `${path}:${start}-${line}` : placeOf({ path, line });
    const aside = isRemoved ? ', as it was before the change' : '';
    const context = earlier && `\nThat answers: ${clip(maskedHead(earlier, 500), 500)}`;
    return blocks(
      `${inlineCode(place)}${aside}, ${author} says: ${words}${context ?? ''}`,
      excerpt ? fenced(excerpt) : '',
    );
  };
}

/** A comment whose line has changed since has only the place at which it was made. */
function positionOf(comment: LineComment) {
  if (comment.subject_type === 'file') return { commit: comment.commit_id };
  const { commit_id, line, start_line } = comment;
  if (line) return { commit: commit_id, line, start: start_line };
  const { original_commit_id, original_line, original_start_line } = comment;
  return { commit: original_commit_id, line: original_line, start: original_start_line };
}

/** GitHub ends the hunk at the line that the comment is about. */
function endOfHunk(hunk: string | undefined): string {
  return clipStart(
    maskSecrets(hunk ?? '')
      .split('\n')
      .slice(-4)
      .join('\n'),
    800,
  );
}
