import type { Tx } from '../../../engine/context.ts';
import { blocks } from '../../../kernel/markdown.ts';
import { clip, listSome, oneLine } from '../../../kernel/text.ts';
import { isAncestor } from '../../../repo/git.ts';
import type { PullRequestRow } from '../../../store/schema/github.ts';
import type { Reader } from '../../../store/sql.ts';
import { type CheckResult, readChecks } from './check-results.ts';
import { announce, type Exchange } from './exchange.ts';
import { queueFollowUp } from './follow-ups.ts';
import { readPullRequest } from './publishing.ts';
import { askAboutFailure, openQuestionOn, repairLead, withdrawQuestion } from './questions.ts';
import {
  type FeedbackItem,
  followUpsOf,
  patchPullRequest,
  recordFeedback,
  unseenAmong,
} from './records.ts';

const MOST_REPAIRS = 2;
/** The jobs of a matrix mostly fail alike, so the rest are only named. */
const MOST_EXPLAINED = 5;

/** Turns the failures of the pull request's head into one repair, or into a question. */
export async function takeInChecks(exchange: Exchange, pull: PullRequestRow): Promise<void> {
  const { ctx, github } = exchange;
  const commit = (await readPullRequest(github, pull.number)).head.sha;
  // For a moment after a push, GitHub still names the old head, whose failures are out of date.
  const isOld =
    commit !== pull.head_commit &&
    (await isAncestor(ctx.repository.root, commit, pull.head_commit));
  if (isOld) return;
  const results = await readChecks(github, commit);
  const checks =
    (['failing', 'pending', 'passing'] as const).find((state) =>
      results.some((result) => result.state === state),
    ) ?? null;
  if (checks !== pull.checks) {
    await ctx.write(async (tx) => {
      await patchPullRequest(tx, pull, { checks });
      await tx.emit({ type: 'pull_request.checked', data: { number: pull.number, checks } });
      if (checks === 'passing') await withdrawQuestion(tx, pull, 'The checks pass now.');
    });
  }
  const failures = results.filter(({ state }) => state === 'failing');
  const step = await nextStep(ctx.store, pull, failures);
  if (!step) return;
  const text = await explain(step.failures);
  await ctx.write(async (tx) => {
    // An agent may have taken the repair, or a person answered, while the output was fetched.
    const now = await nextStep(tx, pull, step.failures);
    if (now && now.question === step.question) await takeStep(tx, exchange, pull, now, text);
  });
}

interface Step {
  failures: CheckResult[];
  items: FeedbackItem[];
  /** Why a person is asked instead of an agent, worded to follow "still fails". */
  question: string | undefined;
}

async function nextStep(
  reader: Reader,
  pull: PullRequestRow,
  failures: CheckResult[],
): Promise<Step | undefined> {
  if (failures.length === 0) return undefined;
  const repairs = (await followUpsOf(reader, pull)).filter(({ kind }) => kind === 'check');
  const last = repairs.at(-1);
  // The checks will run again on the work of a repair that is under way.
  if (last?.isAwaited && last.task.status !== 'queued') return undefined;
  const unseen = await unseenAmong(reader, pull, failures);
  if (unseen.length > 0) {
    const isSpent = repairs.length >= MOST_REPAIRS && !last?.isAwaited;
    const question = isSpent ? `after ${repairs.length} repairs` : undefined;
    return { failures: unseen, items: unseen, question };
  }
  // With no new commit, no check runs again, and the failure would stay unmentioned.
  if (last?.task.status !== 'complete' || last.commit) return undefined;
  const items = await unseenAmong(reader, pull, [{ key: `unchanged:${last.task.id}` }]);
  const question = `after ${last.task.id} found nothing to change`;
  return items.length > 0 ? { failures, items, question } : undefined;
}

async function explain(failures: CheckResult[]): Promise<string> {
  const accounts: string[] = [];
  for (const failure of failures.slice(0, MOST_EXPLAINED)) accounts.push(await failure.explain());
  const rest = failures.slice(MOST_EXPLAINED);
  return blocks(...accounts, rest.length > 0 && `These fail too: ${namesOf(rest, 20)}.`);
}

async function takeStep(
  tx: Tx,
  exchange: Exchange,
  pull: PullRequestRow,
  step: Step,
  text: string,
) {
  const { items, question } = step;
  const names = namesOf(step.failures, 3);
  if (question === undefined) {
    const lead = repairLead(pull);
    const task_id = await queueFollowUp(tx, pull, { kind: 'check', items, lead, text });
    const message = `#${pull.number} fails ${names}. ${task_id} will repair that.`;
    return announce(tx, exchange, pull, { kind: 'repair', message, task_id });
  }
  await recordFeedback(tx, pull, items, { kind: 'check', task_id: null });
  if (await openQuestionOn(tx, pull)) return;
  const summary = `Pull request #${pull.number} still fails ${names} ${question}.`;
  await askAboutFailure(tx, exchange, pull, { summary, failures: text });
}

function namesOf(failures: CheckResult[], most: number): string {
  return listSome(
    failures.map(({ name }) => `"${clip(oneLine(name), 60)}"`),
    most,
  );
}
