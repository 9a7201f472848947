import type { Context, Tx } from '../../../engine/context.ts';
import type { PullRequestRow } from '../../../store/schema/github.ts';
import type { Github } from '../rest/client.ts';
import type { NewsItem } from '../views.ts';

/** One turn of work on pull requests, and what came of it. */
export interface Exchange {
  ctx: Context;
  github: Github;
  news: NewsItem[];
}

/** Logs a change to a pull request, and tells the caller of it if the transaction commits. */
export async function announce(
  tx: Tx,
  { news }: Exchange,
  { number, url }: PullRequestRow,
  item: Omit<NewsItem, 'number'>,
): Promise<void> {
  const data = { number, url, change: item.kind, message: item.message };
  await tx.emit({ type: 'pull_request.changed', data });
  tx.afterCommit.push(() => news.push({ number, ...item }));
}
