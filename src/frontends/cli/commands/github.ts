import {
  type IssueReport,
  listPullRequests,
  openPullRequest,
  syncIssues,
} from '../../../extensions/github/api.ts';
import { plural } from '../../../kernel/text.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { pullRequestTable, pullRequestText } from '../pull-request-text.ts';
import { lines, paragraphs, prose, style, table } from '../terminal.ts';
import { moreItems } from './browse.ts';

const list = operationCommand({
  name: 'list',
  examples: ['baton pr list', 'baton pr list --task TASK-004'],
  operation: listPullRequests,
  flags: {
    '--state <state>': 'state',
    '--task <id>': 'task_id',
    '--limit <number>': 'limit',
    '--cursor <cursor>': 'cursor',
  },
  render: (page) =>
    page.total === 0
      ? 'There are no such pull requests. `baton pr` opens one.'
      : lines(pullRequestTable(page.pull_requests), moreItems(page.pull_requests.length, page)),
});

export const pr = operationCommand({
  name: 'pr',
  summary: 'Open or update the pull request for landed work, and take in its checks and reviews.',
  examples: ['baton pr', 'baton pr --plan "Add coupons" --draft', 'baton pr --dry-run'],
  subcommands: [list],
  operation: openPullRequest,
  flags: {
    '--plan <plan>': 'plan_id',
    '--branch <branch>': 'branch',
    '--draft': 'draft',
    '--dry-run': 'dry_run',
  },
  render: (report) => pullRequestText(report) || 'No landed work waits for a pull request.',
  isNo: ({ pull_requests, previews, news }) =>
    previews.length + news.length === 0 && pull_requests.every(({ state }) => state === 'closed'),
});

function issuesText({ repo, label, created, updated, issues, notes }: IssueReport): string {
  const rows = issues.map(({ number, task_id, title, status, is_new }) => [
    `#${number}`,
    task_id,
    title,
    is_new ? { text: `is new, and ${status}`, style: style.green } : status,
  ]);
  return paragraphs(
    table([{}, {}, { shrinks: true }, {}], rows),
    lines(...notes.map((note) => style.yellow(prose(note)))),
    issues.length + notes.length === 0
      ? `No open issue of ${repo} has the label ${label}.`
      : `${plural(issues.length, 'issue')} from ${repo}: ${created} new, ${updated} updated.`,
  );
}

const sync = operationCommand({
  name: 'sync',
  examples: ['baton issues sync', 'baton issues sync --label agent-ready'],
  operation: syncIssues,
  flags: { '--label <label>': 'label' },
  render: issuesText,
});

export const issues: CommandSpec = {
  name: 'issues',
  summary: 'Bring labelled GitHub issues in as tasks.',
  examples: ['baton issues sync'],
  subcommands: [sync],
};
