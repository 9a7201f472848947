import { storable } from '../../../kernel/text.ts';
import type { IssueRow } from '../../../store/schema/github.ts';
import type { Github } from '../rest/client.ts';
import { GONE, unless } from '../rest/failures.ts';

function listLabelled(github: Github, label: string) {
  const route = 'GET /repos/{owner}/{repo}/issues';
  return github.rest.paginate(route, { ...github.all, state: 'open', labels: label });
}
type Listed = Awaited<ReturnType<typeof listLabelled>>[number];
export type Issue = Omit<Listed, 'assignees'> & { assignees?: Listed['assignees'] | null };

/** An issue, with the text that an agent may be given. */
export interface Admitted {
  number: number;
  /** Undefined if it was deleted, or moved to another repository. */
  issue: Issue | undefined;
  vouched: Pick<IssueRow, 'title' | 'body' | 'label' | 'label_event'>;
  isWanted: boolean;
  hasHeldEdit: boolean;
  subIssues: Issue[];
  blockers: Issue[];
}

export interface Reading {
  admitted: Admitted[];
  notes: string[];
}

/** The open issues that have the label, their sub-issues, and those that were so the last time. */
export async function readIssues(
  github: Github,
  label: string,
  rows: IssueRow[],
): Promise<Reading> {
  const known = new Map(rows.map((row) => [row.number, row]));
  const reading: Reading = { admitted: [], notes: [] };
  const pending: Issue[] = (await listLabelled(github, label)).filter(
    (issue) => !issue.pull_request,
  );
  const wanted = rows.filter((row) => row.is_wanted && isSameLabel(row.label, label));
  const current = new Map<number, Issue | undefined>(pending.map((one) => [one.number, one]));
  for (const { number } of wanted.filter((row) => !current.has(row.number))) {
    const issue = await readIssue(github, number);
    current.set(number, issue);
    // A list skips an issue if another leaves it between two pages.
    if (issue?.state === 'open' && hasLabel(issue, label)) pending.push(issue);
  }
  const seen = new Set(pending.map(({ number }) => number));
  for (const issue of pending) {
    const admitted = await admit(github, issue, label, known.get(issue.number));
    if (!admitted) {
      reading.notes.push(
        `#${issue.number} is left out: nobody with write access labelled it ${label}.`,
      );
      continue;
    }
    reading.admitted.push(admitted);
    if (admitted.hasHeldEdit) reading.notes.push(`#${issue.number}: ${heldEditNote(label)}`);
    for (const part of admitted.subIssues) {
      if (part.state !== 'open' || seen.has(part.number)) continue;
      seen.add(part.number);
      pending.push(part);
    }
  }
  const present = new Set(reading.admitted.map(({ number }) => number));
  for (const row of wanted.filter(({ number }) => !present.has(number))) {
    reading.admitted.push(departed(row, current.get(row.number)));
  }
  return reading;
}

export function heldEditNote(label: string): string {
  return (
    'Its text has changed, and its author has no write access. The task keeps the earlier text ' +
    `until someone who has takes the label ${label} off and puts it on again.`
  );
}

export function labelsOf(issue: Issue | undefined): string[] {
  return (issue?.labels ?? []).flatMap((one) => (typeof one === 'string' ? one : (one.name ?? [])));
}

/**
 * REST does not say who edited an issue, and its author always may. So a stranger's text is taken
 * only as it stands when a maintainer's label is first seen, and a maintainer's own at any time.
 */
async function admit(github: Github, issue: Issue, label: string, row: IssueRow | undefined) {
  const isByMaintainer = await github.hasWriteAccess(issue.user);
  const event = hasLabel(issue, label) ? await lastLabelling(github, issue, label) : undefined;
  const isVouchedFor = event ? await github.hasWriteAccess(event.actor) : isByMaintainer;
  if (!isVouchedFor && !row?.is_wanted) return undefined;

  const label_event = event && isVouchedFor ? String(event.id) : (row?.label_event ?? null);
  const text = { title: storable(issue.title), body: storable(issue.body ?? '') };
  // Another label may have been put on long before the edit, so it does not vouch for it.
  const isRelabelled = isSameLabel(row?.label, label) && label_event !== row?.label_event;
  const { title, body } = row && !isByMaintainer && !isRelabelled ? row : text;
  return {
    number: issue.number,
    issue,
    vouched: { title, body, label, label_event },
    isWanted: true,
    hasHeldEdit: title !== text.title || body !== text.body,
    ...(await relativesOf(github, issue)),
  } satisfies Admitted;
}

function hasLabel(issue: Issue, label: string): boolean {
  return labelsOf(issue).some((name) => isSameLabel(name, label));
}

function isSameLabel(one: string | undefined, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase();
}

async function lastLabelling(github: Github, { number }: Issue, label: string) {
  const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}/events';
  const events = await github.rest.paginate(route, { ...github.all, issue_number: number });
  return events.findLast(
    (one) => one.event === 'labeled' && 'label' in one && isSameLabel(one.label?.name, label),
  );
}

/** An older Enterprise Server has neither kind of link. */
async function relativesOf({ rest, all }: Github, issue: Issue) {
  const given = { ...all, issue_number: issue.number };
  const subIssues =
    issue.sub_issues_summary?.total === 0
      ? []
      : await unless(
          GONE,
          rest.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/sub_issues', given),
        );
  const blockers =
    issue.issue_dependencies_summary?.blocked_by === 0
      ? []
      : await unless(
          GONE,
          rest.paginate(
            'GET /repos/{owner}/{repo}/issues/{issue_number}/dependencies/blocked_by',
            given,
          ),
        );
  return {
    subIssues: (subIssues ?? []).filter((part) => isBeside(part, issue)),
    blockers: (blockers ?? []).filter(({ state }) => state === 'open'),
  };
}

/** Whether two issues are in the same repository. */
export function isBeside(one: Issue, other: Issue): boolean {
  return one.repository_url === other.repository_url;
}

async function readIssue(github: Github, number: number): Promise<Issue | undefined> {
  const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}';
  const reply = await unless(
    GONE,
    github.rest.request(route, { ...github.one, issue_number: number }),
  );
  return reply?.data.number === number ? reply.data : undefined;
}

function departed(row: IssueRow, issue: Issue | undefined): Admitted {
  const { number, title, body, label, label_event } = row;
  return {
    number,
    issue,
    vouched: { title, body, label, label_event },
    isWanted: false,
    hasHeldEdit: false,
    subIssues: [],
    blockers: [],
  };
}
