import { requireTask } from '../../../core/tasks/api.ts';
import type { Context, Tx } from '../../../engine/context.ts';
import { toFlag } from '../../../store/json.ts';
import type { IssueRow } from '../../../store/schema/github.ts';
import type { Reader } from '../../../store/sql.ts';
import type { Github } from '../rest/client.ts';
import { withGithub } from '../turns.ts';
import type { IssueReport } from '../views.ts';
import { type Admitted, isBeside, labelsOf, readIssues } from './reading.ts';
import { reportStatus, standingOf } from './status.ts';

export async function syncOnRequest(ctx: Context, given: string | undefined): Promise<IssueReport> {
  const label = given ?? (await ctx.settings()).github.issue_label ?? 'baton';
  return withGithub(ctx, (github) => syncLabelled(ctx, github, label));
}

export async function syncLabelled(
  ctx: Context,
  github: Github,
  label: string,
): Promise<IssueReport> {
  const { repo } = github.site;
  const before = await issuesOf(ctx.store, repo);
  const { admitted, notes } = await readIssues(github, label, before);
  const entries = admitted.map((one) => toEntry(one, admitted, notes));
  const { created, updated, taskIds, ...imported } = await ctx.workspace.wiring.importIssues(
    ctx,
    repo,
    entries,
  );
  await ctx.write(async (tx) => {
    for (const one of admitted) await remember(tx, repo, one, taskIds.get(String(one.number)));
  });

  const issues: IssueReport['issues'] = [];
  for (const row of await issuesOf(ctx.store, repo)) {
    const { number, task_id } = row;
    await ctx.attempt(`Commenting on #${number}`, () => reportStatus(ctx, github, row));
    if (!admitted.some((one) => one.number === number)) continue;
    const task = await requireTask(ctx.store, task_id);
    const is_new = !before.some((old) => old.number === number);
    issues.push({
      number,
      task_id,
      title: task.title,
      status: await standingOf(ctx.store, task),
      is_new,
    });
  }
  return { repo, label, created, updated, issues, notes: [...notes, ...imported.notes] };
}

function issuesOf({ db }: Reader, repo: string): Promise<IssueRow[]> {
  const issues = db.selectFrom('github_issues').selectAll().orderBy('number');
  return issues.where('repo', '=', repo).execute();
}

/** The issue as `gh issue list --json` would give it, which is what the import reads. */
function toEntry(one: Admitted, all: Admitted[], notes: string[]) {
  const { number, issue, vouched, blockers } = one;
  const isTask = (other: { number: number }) => all.some((task) => task.number === other.number);
  const inside = blockers.filter((blocker) => issue && isBeside(blocker, issue) && isTask(blocker));
  const outside = blockers.filter((blocker) => !inside.includes(blocker));
  for (const { html_url } of outside) {
    notes.push(`#${number} is blocked until ${html_url} is closed, which is no task of Baton's.`);
  }
  const reference = (other: { number: number }) => ({ number: other.number, state: 'open' });
  return {
    number,
    title: vouched.title,
    body: vouched.body,
    ...stateOf(one, outside.length > 0),
    url: issue?.html_url,
    labels: labelsOf(issue),
    assignees: issue?.assignees?.map(({ login }) => ({ login })),
    milestone: issue?.milestone ? { title: issue.milestone.title } : undefined,
    subIssues: one.subIssues.filter(isTask).map(reference),
    blockedBy: inside.map(reference),
  };
}

/** An issue that lost its label, or was deleted, counts as one that is not planned. */
function stateOf({ issue, isWanted }: Admitted, isBlocked: boolean) {
  if (isWanted) return { state: isBlocked ? 'blocked' : 'open' };
  const isClosed = issue?.state === 'closed';
  return {
    state: 'closed',
    stateReason: isClosed ? (issue.state_reason ?? 'completed') : 'not_planned',
  };
}

async function remember(tx: Tx, repo: string, one: Admitted, task_id: string | undefined) {
  if (task_id === undefined) return;
  const facts = {
    task_id,
    ...one.vouched,
    is_wanted: toFlag(one.isWanted),
    has_held_edit: toFlag(one.hasHeldEdit),
  };
  await tx.db
    .insertInto('github_issues')
    .values({ repo, number: one.number, ...facts })
    .onConflict((conflict) => conflict.columns(['repo', 'number']).doUpdateSet(facts))
    .execute();
}
