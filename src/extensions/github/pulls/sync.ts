import { followGit, Remote } from '../../../delivery/landing/api.ts';
import type { Context } from '../../../engine/context.ts';
import { unique } from '../../../kernel/collections.ts';
import { codeOf, messageOf, refused } from '../../../kernel/errors.ts';
import { resolveCommit } from '../../../repo/git.ts';
import type { PullRequestRow } from '../../../store/schema/github.ts';
import type { PullRequestRequest } from '../operations.ts';
import type { Github } from '../rest/client.ts';
import { findSite } from '../rest/site.ts';
import { withGithub } from '../turns.ts';
import { type PullRequestReport, viewPullRequest } from '../views.ts';
import { LONGEST_BODY } from './body.ts';
import { takeInChecks } from './checks.ts';
import { type Choice, chooseBranch, isUnshipped, landedTasks } from './contents.ts';
import { describe, titleOf } from './description.ts';
import type { Exchange } from './exchange.ts';
import { gatherFacts } from './facts.ts';
import { followState } from './following.ts';
import { NOT_PROPOSED, type Proposal, proposeBranch, proposeTasks } from './proposals.ts';
import { publish } from './publishing.ts';
import { pullRequestsOf, tasksIn, watchedPullRequests } from './records.ts';
import { replyToReviews, takeInReviews } from './reviews.ts';

/** All that `baton pr` does. */
export async function syncOnRequest(
  ctx: Context,
  request: PullRequestRequest,
): Promise<PullRequestReport> {
  await followGit(ctx);
  const choice = await chooseBranch(ctx, request);
  if (request.dry_run) return preview(ctx, choice);
  return withGithub(ctx, async (github) => {
    const exchange: Exchange = { ctx, github, news: [] };
    // First, so that nothing is pushed to a pull request that has ended.
    await followStates(exchange);
    // A push that is refused must not keep checks and reviews from coming in.
    const held = await propose(exchange, choice, { isDraft: request.draft }).finally(() =>
      takeInFeedback(exchange, true),
    );
    const { news } = exchange;
    const all = await pullRequestsOf(ctx.store, github.site.repo);
    const latest = all.findLast(({ branch }) => branch === choice.branch);
    const shown = all.filter(
      (pull) =>
        pull.state === 'open' ||
        pull === latest ||
        news.some(({ number }) => number === pull.number),
    );
    const pull_requests = await Promise.all(shown.map((pull) => viewPullRequest(ctx.store, pull)));
    return { pull_requests, news, held, previews: [] };
  });
}

/** The same for the pull requests that exist. Unless `mayPush`, it only reads GitHub. */
export async function pollPullRequests(
  ctx: Context,
  github: Github,
  mayPush: boolean,
  tell: (message: string) => void,
): Promise<void> {
  const exchange: Exchange = { ctx, github, news: [] };
  try {
    await followStates(exchange);
    const open = mayPush ? await openOnes(exchange) : [];
    for (const branch of unique(open.map((pull) => pull.branch))) {
      const pulls = open.filter((pull) => pull.branch === branch);
      if (!(await hasWorkBeyond(ctx, branch, pulls))) continue;
      const only = pulls.map(({ head }) => head);
      await ctx.attempt(`Pushing ${branch}`, () =>
        propose(exchange, { branch, planId: undefined }, { isDraft: false, only }),
      );
    }
    await takeInFeedback(exchange, mayPush);
  } finally {
    for (const { message } of exchange.news) tell(message);
  }
}

async function followStates(exchange: Exchange): Promise<void> {
  const { ctx, github } = exchange;
  for (const pull of await watchedPullRequests(ctx.store, await ctx.store.now())) {
    if (pull.repo === github.site.repo) await followState(exchange, pull);
  }
}

async function openOnes({ ctx, github }: Exchange): Promise<PullRequestRow[]> {
  return (await pullRequestsOf(ctx.store, github.site.repo)).filter(
    ({ state }) => state === 'open',
  );
}

/** Spares the remote a fetch in the usual poll, when nothing has landed since the last. */
async function hasWorkBeyond(ctx: Context, branch: string, pulls: PullRequestRow[]) {
  const carried = (await Promise.all(pulls.map((pull) => tasksIn(ctx.store, pull)))).flat();
  const landed = (await landedTasks(ctx.store)).filter((task) => task.branch === branch);
  const works = (list: (string | null)[]) => list.toSorted().join();
  return (
    works(landed.filter(isUnshipped).map((task) => task.result_commit)) !==
    works(carried.map(({ work }) => work))
  );
}

/** Returns why any work was held back. `only` has the branches that may be pushed. */
async function propose(
  exchange: Exchange,
  choice: Choice,
  { isDraft, only }: { isDraft: boolean; only?: string[] },
): Promise<string[]> {
  const { ctx, github } = exchange;
  const remote = await Remote.open(ctx.repository.root, github.site.remote);
  const baseBranch = (await ctx.workspace.settingsInForce()).defaultBranch.name;
  if (choice.branch === baseBranch) {
    const advice = 'Land the work on another branch, with --into or runner.into.';
    throw refused('NOTHING_TO_COMPARE', `${baseBranch} is the default branch. ${advice}`);
  }
  const base = await remote.fetchBranch(baseBranch);
  if (base === undefined) {
    const message = `${remote.name} has no branch ${baseBranch} to merge into. Push that first.`;
    throw refused('NOTHING_TO_COMPARE', message);
  }
  const pulls = await pullRequestsOf(ctx.store, github.site.repo);
  const proposals = (await proposalsFor(ctx, choice, base, pulls)).filter(
    ({ head }) => only?.includes(head) ?? true,
  );
  return forEach(proposals, (one) => publish(exchange, { remote, baseBranch, base, isDraft }, one));
}

async function proposalsFor(ctx: Context, choice: Choice, base: string, pulls: PullRequestRow[]) {
  const isPerTask = (await ctx.settings()).github.pull_request_per === 'task';
  return isPerTask ? proposeTasks(ctx, choice, base, pulls) : [proposeBranch(ctx, choice.branch)];
}

async function forEach(proposals: Proposal[], work: (proposal: Proposal) => Promise<void>) {
  const held: string[] = [];
  for (const proposal of proposals) {
    await work(proposal).catch((error: unknown) => {
      if (codeOf(error) !== NOT_PROPOSED) throw error;
      held.push(messageOf(error));
    });
  }
  return held;
}

/** What fails here is only a warning: the push stands, and the next look takes up the rest. */
async function takeInFeedback(exchange: Exchange, mayReply: boolean): Promise<void> {
  const { ctx } = exchange;
  for (const pull of await openOnes(exchange)) {
    const name = `#${pull.number}`;
    await ctx.attempt(`Reading the checks of ${name}`, () => takeInChecks(exchange, pull));
    await ctx.attempt(`Reading the reviews of ${name}`, () => takeInReviews(exchange, pull));
    if (mayReply) await ctx.attempt(`Replying on ${name}`, () => replyToReviews(exchange, pull));
  }
}

/** Compares with the remote as this clone last saw it, and so needs no network and no token. */
async function preview(ctx: Context, choice: Choice): Promise<PullRequestReport> {
  const { root } = ctx.repository;
  const { settings, defaultBranch } = await ctx.workspace.settingsInForce();
  const tracking = `refs/remotes/${settings.remote ?? 'origin'}/${defaultBranch.name}`;
  const base =
    (await resolveCommit(root, tracking)) ??
    (await resolveCommit(root, defaultBranch.ref ?? 'HEAD'));
  const repo = (await findSite(ctx).catch(() => undefined))?.repo;
  const previews: PullRequestReport['previews'] = [];
  if (base === undefined) return { pull_requests: [], news: [], held: [], previews };
  const pulls = await pullRequestsOf(ctx.store, repo ?? '');
  const held = await forEach(await proposalsFor(ctx, choice, base, pulls), async (proposal) => {
    const content = await proposal.build({ base, pushed: undefined, latest: undefined });
    if (!content) return;
    const facts = await gatherFacts(ctx, proposal, content, { base, repo });
    const description = describe(facts, LONGEST_BODY);
    previews.push({ branch: proposal.head, title: titleOf(facts), description });
  });
  return { pull_requests: [], news: [], held, previews };
}
