import type { Author, Github } from './rest/client.ts';

interface Comment {
  body?: string | null | undefined;
  user: Author;
}

/** Hidden at the end of each comment, so that Baton knows it again even if the reply was lost. */
export function marked(text: string, subject: string): string {
  return `${text}\n\n${markOf(subject)}`;
}

/** The token is often a maintainer's own, so the author does not tell Baton's comments from theirs. */
export function isMarked({ body }: Comment): boolean {
  return /^<!-- baton:.* -->\s*$/m.test(body ?? '');
}

/** Anyone can copy a mark, so the comment must also be by the token's user or by a writer. */
export async function findOwn<T extends Comment>(github: Github, comments: T[], subject: string) {
  for (const comment of comments.filter(({ body }) => body?.includes(markOf(subject)))) {
    const { user } = comment;
    const isOurs = user?.type === 'Bot' || user?.login === (await github.login());
    if (isOurs || (await github.hasWriteAccess(user))) return comment;
  }
  return undefined;
}

/** The conversation under an issue or a pull request. */
export function conversationOf(github: Github, issue_number: number) {
  const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}/comments';
  return github.rest.paginate(route, { ...github.all, issue_number });
}

export async function addToConversation(github: Github, issue_number: number, body: string) {
  const route = 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments';
  return (await github.rest.request(route, { ...github.one, issue_number, body })).data;
}

function markOf(subject: string): string {
  return `<!-- baton:${subject} -->`;
}
