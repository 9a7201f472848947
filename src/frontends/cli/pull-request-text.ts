import type { PullRequestReport, PullRequestView } from '../../extensions/github/api.ts';
import { listSome, plural } from '../../kernel/text.ts';
import { type Cell, lines, paragraphs, prose, style, table } from './terminal.ts';

const STYLES = {
  open: String,
  merged: style.green,
  closed: style.red,
  passing: style.green,
  pending: style.yellow,
  failing: style.red,
};

export function pullRequestTable(pulls: PullRequestView[]): string {
  const rows = pulls.map(({ number, state, checks, title, tasks_total, url }): Cell[] => [
    `#${number}`,
    { text: state, style: STYLES[state] },
    state === 'open' && checks ? { text: `checks ${checks}`, style: STYLES[checks] } : null,
    plural(tasks_total, 'task'),
    title,
    url,
  ]);
  return table([{}, {}, {}, {}, { shrinks: true }, {}], rows);
}

export function pullRequestText({ pull_requests, news, held, previews }: PullRequestReport) {
  const followUps = pull_requests.flatMap(({ follow_ups }) => follow_ups);
  return paragraphs(
    ...previews.map(({ title, description }) => `${style.bold(`# ${title}`)}\n\n${description}`),
    lines(...news.map(({ message }) => prose(message))),
    pullRequestTable(pull_requests),
    lines(
      ...held.map((reason) => style.yellow(prose(reason))),
      followUps.length > 0 &&
        `Still to do: ${listSome(followUps)}. Run \`baton run\`, and then \`baton pr\` again.`,
    ),
  );
}
