import { findDecision } from '../../../core/inbox/api.ts';
import type { Remote } from '../../../delivery/landing/api.ts';
import { refused } from '../../../kernel/errors.ts';
import { plural } from '../../../kernel/text.ts';
import type { PullRequestRow } from '../../../store/schema/github.ts';
import type { Github } from '../rest/client.ts';
import { blankBody, withOwnPart } from './body.ts';
import { describe, titleOf } from './description.ts';
import { announce, type Exchange } from './exchange.ts';
import { gatherFacts } from './facts.ts';
import { type Content, NOT_PROPOSED, type Proposal } from './proposals.ts';
import { push } from './pushing.ts';
import { LEAVE } from './questions.ts';
import {
  findPullRequest,
  followUpsOf,
  pullRequestsOf,
  replaceTasksIn,
  savePullRequest,
  tasksIn,
} from './records.ts';

export interface Target {
  remote: Remote;
  /** The default branch, and its tip on the remote. */
  baseBranch: string;
  base: string;
  isDraft: boolean;
}

/** Pushes the work, and opens its pull request or brings the description up to date. */
export async function publish(exchange: Exchange, target: Target, proposal: Proposal) {
  const { ctx, github } = exchange;
  const { repo } = github.site;
  const { remote, base } = target;
  const { head } = proposal;
  const latest = (await pullRequestsOf(ctx.store, repo)).findLast((pull) => pull.head === head);
  const pushed = await remote.fetchBranch(head);
  const content = await proposal.build({ base, pushed, latest });
  if (!content) return;
  const existing = await findOpen(github, head);
  if (!existing && latest?.state === 'closed') await assertWanted(exchange, latest, content);
  // It ended a moment ago, or GitHub's list is behind. The next look tells which.
  if (!existing && latest?.state === 'open') return;
  const isSpent = latest?.state === 'merged' && latest.head_commit === pushed;
  await push(ctx, { remote, branch: head, from: pushed, to: content.tip, isSpent });

  const facts = await gatherFacts(ctx, proposal, content, { base, repo });
  const title = titleOf(facts);
  const rewrite = (body: string) => withOwnPart(body, (room) => describe(facts, room));
  const create = async () => {
    const body = rewrite(await blankBody(ctx.repository.root, base));
    return createPullRequest(github, target, { head, title, body });
  };
  // Read again, since a person may have edited it while the push ran.
  const current = existing ? await readPullRequest(github, existing.number) : await create();
  if (current.state !== 'open') return;
  const id = `${repo}#${current.number}`;
  const known = await findPullRequest(ctx.store, id);
  const body = rewrite(current.body ?? '');
  const changes = {
    ...(body.replaceAll('\r', '') !== current.body?.replaceAll('\r', '') && { body }),
    ...(current.title === known?.title && current.title !== title && { title }),
  };
  const isEdited = Object.keys(changes).length > 0;
  if (isEdited) {
    const route = 'PATCH /repos/{owner}/{repo}/pulls/{pull_number}';
    await github.rest.request(route, { ...github.one, pull_number: current.number, ...changes });
  }

  await ctx.write(async (tx) => {
    const hasMoved = known === undefined || pushed !== content.tip;
    const pull: PullRequestRow = {
      id,
      repo,
      number: current.number,
      url: current.html_url,
      title,
      branch: proposal.branch,
      head,
      head_commit: content.tip,
      task_id: proposal.taskId,
      state: 'open',
      checks: hasMoved ? null : known.checks,
      merge_commit: null,
      decision_id: known?.decision_id ?? null,
      created_at: known?.created_at ?? tx.now,
      ended_at: null,
    };
    await savePullRequest(tx, pull);
    await replaceTasksIn(tx, pull, content.works);
    if (!hasMoved && !isEdited) return;
    const kind = existing ? 'updated' : 'opened';
    const tasks = plural(content.works.length, 'task');
    const message = `${existing ? 'Updated' : 'Opened'} #${pull.number}, with ${tasks}: ${pull.url}`;
    await announce(tx, exchange, pull, { kind, message });
  });
}

export async function readPullRequest(github: Github, pull_number: number) {
  const route = 'GET /repos/{owner}/{repo}/pulls/{pull_number}';
  return (await github.rest.request(route, { ...github.one, pull_number })).data;
}

async function findOpen(github: Github, branch: string) {
  const head = `${github.site.headOwner}:${branch}`;
  const route = 'GET /repos/{owner}/{repo}/pulls';
  return (await github.rest.paginate(route, { ...github.all, head, state: 'open' }))[0];
}

async function createPullRequest(
  github: Github,
  { baseBranch, isDraft }: Target,
  { head, ...text }: { head: string; title: string; body: string },
) {
  try {
    const { data } = await github.rest.request('POST /repos/{owner}/{repo}/pulls', {
      ...github.one,
      ...text,
      head: `${github.site.headOwner}:${head}`,
      base: baseBranch,
      draft: isDraft,
    });
    return data;
  } catch (error) {
    // The reply may have been lost, or somebody else may have been quicker.
    const made = await findOpen(github, head).catch(() => undefined);
    if (made) return made;
    throw error;
  }
}

/** A person closed it, so the same work is proposed again only if a person says so. */
async function assertWanted({ ctx }: Exchange, closed: PullRequestRow, { works }: Content) {
  const decision = await findDecision(ctx.store, closed.decision_id);
  if (decision?.status === 'open') {
    const advice = `Answer ${decision.id} in \`baton inbox\` before it is proposed again.`;
    throw refused(NOT_PROPOSED, `#${closed.number} was closed without a merge. ${advice}`);
  }
  const revision = (await followUpsOf(ctx.store, closed)).find(
    ({ task, isAwaited }) => isAwaited && !works.some(({ task_id }) => task_id === task.id),
  );
  if (revision) {
    const message = `The work of #${closed.number} is proposed again once ${revision.task.id} has landed.`;
    throw refused(NOT_PROPOSED, message);
  }
  const rejected = await tasksIn(ctx.store, closed);
  const isSame = works.every(({ task_id, work }) =>
    rejected.some((old) => old.task_id === task_id && old.work === work),
  );
  if (isSame && decision?.chosen_option === LEAVE) {
    const advice = 'It has no new work. To propose it again, reopen it on GitHub.';
    throw refused(NOT_PROPOSED, `#${closed.number} stays closed. ${advice}`);
  }
}
