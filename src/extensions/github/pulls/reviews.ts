import { groupBy, unique } from '../../../kernel/collections.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { blocks } from '../../../kernel/markdown.ts';
import { listSome, plural } from '../../../kernel/text.ts';
import type { FeedbackRow, PullRequestRow } from '../../../store/schema/github.ts';
import { inertLine, inertQuote } from '../inert-text.ts';
import { addToConversation, conversationOf, findOwn, marked } from '../own-comments.ts';
import { GONE, unless } from '../rest/failures.ts';
import { announce, type Exchange } from './exchange.ts';
import { queueFollowUp, unstartedFollowUp } from './follow-ups.ts';
import { type FollowUp, feedbackOn, followUpsOf, markAnswered, unseenAmong } from './records.ts';
import { lineCommentsOf, type Remark, readRemarks, remarkWriter } from './remarks.ts';

/** Each reply notifies people, so a larger review gets one answer in the conversation. */
const MOST_THREAD_REPLIES = 20;

/** Makes one revision of all that maintainers have said and that no revision has yet. */
export async function takeInReviews(exchange: Exchange, pull: PullRequestRow): Promise<void> {
  const { ctx, github } = exchange;
  const remarks = await unseenAmong(ctx.store, pull, await readRemarks(github, pull.number));
  if (remarks.length === 0) return;
  const write = remarkWriter(ctx.repository.root);
  const written: (Remark & { text: string })[] = [];
  for (const remark of remarks) written.push({ ...remark, text: await write(remark) });

  await ctx.write(async (tx) => {
    // What a task's text has no room for stays unseen, and makes the next revision.
    const unstarted = await unstartedFollowUp(tx, pull, 'review');
    let room = LIMITS.textBytes / 2 - Buffer.byteLength(unstarted?.description ?? '');
    const items = (await unseenAmong(tx, pull, written)).filter(({ text }) => {
      room -= Buffer.byteLength(text);
      return room >= 0;
    });
    if (items.length === 0) return;
    const lead =
      `Maintainers have reviewed ${pull.url}. Deal with each point below. If you disagree with ` +
      'one, or it asks for no change, say so as you finish: your notes become the reply.';
    const text = blocks(...items.map((item) => item.text));
    const task_id = await queueFollowUp(tx, pull, { kind: 'review', items, lead, text });
    const authors = listSome(unique(items.map(({ author }) => author)), 3);
    const count = plural(items.length, 'comment');
    const message = `#${pull.number} has ${count} from ${authors}. ${task_id} will revise it.`;
    await announce(tx, exchange, pull, { kind: 'revision', message, task_id });
  });
}

/** Answers the comments of each revision that is in the pull request, or that changed nothing. */
export async function replyToReviews(exchange: Exchange, pull: PullRequestRow): Promise<void> {
  const { ctx } = exchange;
  const feedback = await feedbackOn(ctx.store, pull);
  for (const revision of await followUpsOf(ctx.store, pull)) {
    const { task, kind, isAwaited } = revision;
    const rows = feedback.filter((row) => row.task_id === task.id && !row.is_answered);
    if (kind !== 'review' || task.status !== 'complete' || isAwaited || rows.length === 0) continue;
    await post(exchange, pull, revision, rows);
    await ctx.write(async (tx) => {
      await markAnswered(tx, rows);
      const message = `Answered ${plural(rows.length, 'comment')} on #${pull.number}, for ${task.id}.`;
      await announce(tx, exchange, pull, { kind: 'replied', message, task_id: task.id });
    });
  }
}

async function post(
  { github }: Exchange,
  { number }: PullRequestRow,
  { task, commit }: FollowUp,
  rows: FeedbackRow[],
): Promise<void> {
  const subject = `reply ${task.id}`;
  const id = inertLine(task.id);
  const outcome = commit
    ? `Revised in ${commit} (${id}).`
    : `${id} looked into this, and changed nothing.`;
  const notes = task.notes?.trim() && `The agent says:\n\n${inertQuote(task.notes, 1500)}`;
  const body = marked(blocks(outcome, notes), subject);

  const threads = unique(rows.flatMap(({ thread }) => thread ?? []));
  const isLarge = threads.length > MOST_THREAD_REPLIES;
  let needsSummary = isLarge || rows.some(({ thread }) => thread === null);
  const replies = groupBy(await lineCommentsOf(github, number), (one) =>
    String(one.in_reply_to_id),
  );
  for (const thread of isLarge ? [] : threads) {
    if (await findOwn(github, replies.get(thread) ?? [], subject)) continue;
    const route = 'POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies';
    const reply = { ...github.one, pull_number: number, comment_id: Number(thread), body };
    // Its author may have deleted the comment.
    if (!(await unless(GONE, github.rest.request(route, reply)))) needsSummary = true;
  }
  if (needsSummary && !(await findOwn(github, await conversationOf(github, number), subject))) {
    await addToConversation(github, number, body);
  }
}
