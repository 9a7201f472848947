import { placeOf } from '../../../delivery/review/api.ts';
import { blocks, fenced, maskedHead, maskedText } from '../../../kernel/markdown.ts';
import { maskSecrets } from '../../../kernel/secrets.ts';
import { clip, clipStart, plural, printable, tail } from '../../../kernel/text.ts';
import type { PullRequestRow } from '../../../store/schema/github.ts';
import type { Github } from '../rest/client.ts';
import { GONE, unless } from '../rest/failures.ts';

const LISTED_ANNOTATIONS = 20;
const LONGEST_OUTPUT = 3000;

/** A run that was cancelled, or that waits for approval, says nothing about the code. */
const FAILED = ['failure', 'timed_out', 'error'];
const PASSED = ['success', 'neutral', 'skipped'];

/** One check of a commit, from Actions or an app (a run) or from another service (a status). */
export interface CheckResult {
  key: string;
  name: string;
  state: NonNullable<PullRequestRow['checks']>;
  /** What it said, as Markdown. Fetched only for a failure that is new. */
  explain(): Promise<string>;
}

export async function readChecks(github: Github, ref: string): Promise<CheckResult[]> {
  const { rest, all } = github;
  const runs = await rest.paginate('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', {
    ...all,
    ref,
    filter: 'latest',
  });
  const history = await unless(
    [403, ...GONE],
    rest.paginate('GET /repos/{owner}/{repo}/commits/{ref}/statuses', { ...all, ref }),
  );
  const statuses = new Map(history?.toReversed().map((status) => [status.context, status]));
  return [
    ...runs.map(({ id, name, conclusion, html_url, output }) => ({
      key: `run:${id}`,
      name,
      state: stateOf(conclusion),
      async explain() {
        const summary = blocks(output.title, output.summary, output.text);
        return account(name, html_url, summary, ...(await outputOf(github, Number(id))));
      },
    })),
    ...[...statuses.values()].map(({ id, context, state, target_url, description }) => ({
      key: `status:${id}`,
      name: context,
      state: stateOf(state),
      explain: async () => account(context, target_url, description ?? ''),
    })),
  ];
}

function stateOf(conclusion: string | null): CheckResult['state'] {
  if (FAILED.includes(conclusion ?? '')) return 'failing';
  return PASSED.includes(conclusion ?? '') ? 'passing' : 'pending';
}

function account(name: string, url: string | null, summary: string, ...outputs: string[]): string {
  const texts = [clip(maskedHead(summary, 1500), 1500), ...outputs].filter((text) => text.trim());
  const link = url && maskedText(url, 300);
  return blocks(`### ${maskedText(name)}`, link, ...texts.map((text) => fenced(text)));
}

/** Its annotations, and the end of its log unless they point at the code. */
async function outputOf(github: Github, id: number): Promise<string[]> {
  const route = 'GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations';
  const all = await github.rest.paginate(route, { ...github.all, check_run_id: id });
  const failures = all.filter(({ annotation_level }) => annotation_level === 'failure');
  const shown = failures.length > 0 ? failures : all;
  const lines = shown.slice(0, LISTED_ANNOTATIONS).map(({ path, start_line, message }) => {
    const said = `${placeOf({ path, line: start_line })}: ${message ?? ''}`;
    return clip(maskedHead(said, 500), 500);
  });
  if (shown.length > lines.length)
    lines.push(`and ${plural(shown.length - lines.length, 'more annotation')}`);
  // Actions gives every failed job an annotation on `.github` that has only the exit code.
  if (failures.some(({ path }) => path !== '.github')) return [lines.join('\n')];

  // A job of Actions has the id of its check run. Other checks have no log here.
  const logs = 'GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs';
  const log = await unless(
    [403, ...GONE],
    github.rest.request(logs, { ...github.one, job_id: id }),
  );
  return [lines.join('\n'), typeof log?.data === 'string' ? endOfLog(log.data) : ''];
}

/** Up to the last error, since what follows that is the runner cleaning up. */
function endOfLog(log: string): string {
  const lineEnd = log.indexOf('\n', log.lastIndexOf('##[error]'));
  const upToError = log.includes('##[error]') && lineEnd >= 0 ? log.slice(0, lineEnd) : log;
  const end = maskSecrets(printable(tail(upToError, 20 * LONGEST_OUTPUT)));
  return clipStart(end.replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, ''), LONGEST_OUTPUT);
}
