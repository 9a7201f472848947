import type { DecisionView } from '../../../core/inbox/api.ts';
import type { ProofView } from '../../../core/tasks/api.ts';
import { formatDollars, formatTokens, tokensOf } from '../../../delivery/costs/api.ts';
import { placeOf } from '../../../delivery/review/api.ts';
import { blocks, bullets, type MarkdownPart, markdownTable } from '../../../kernel/markdown.ts';
import { listSome, oneLine, plural } from '../../../kernel/text.ts';
import { fromJson } from '../../../store/json.ts';
import type { VerdictRow } from '../../../store/schema/reviews.ts';
import { inertCode, inertLine, inertPlain, inertQuote } from '../inert-text.ts';
import type { Facts, TaskFacts } from './facts.ts';

const LONGEST_TITLE = 200;

const OLD_TESTS: Record<ProofView['old_tests'], string> = {
  untouched: 'not edited',
  pass: 'still pass',
  fail: '**fail**',
  unknown: 'edited, not run',
};

const NEW_TESTS: Record<ProofView['new_tests'], string> = {
  fail_first: 'fail without the change',
  pass_before: '**pass without the change**',
  none: 'none',
  unknown: 'not probed',
};

export function titleOf({ plans, tasks }: Facts): string {
  const [first = tasks[0], ...others] = tasks.filter(({ isFollowUp }) => !isFollowUp);
  const title = first?.task.title ?? 'Work from Baton';
  if (others.length === 0) return inertPlain(title, LONGEST_TITLE);
  const named = plans.map((plan) => plan.title).join('; ');
  return inertPlain(named || `${title}, and ${plural(others.length, 'more task')}`, LONGEST_TITLE);
}

/** The fullest description that fits. Tasks' own texts go first, then rows, and flags last. */
export function describe(facts: Facts, room: number): string {
  let text = render(facts, { rows: Number.POSITIVE_INFINITY, hasDetails: true });
  for (let rows = 512; text.length > room && rows >= 1; rows /= 2) {
    text = render(facts, { rows, hasDetails: false });
  }
  return text.length <= room ? text : '';
}

interface Extent {
  rows: number;
  hasDetails: boolean;
}

function render(facts: Facts, { rows, hasDetails }: Extent): string {
  const { plans, tasks, decisions, unfinished } = facts;
  const goals = plans.slice(0, rows).map(({ title, goal }) => {
    const text = goal.trim() || title;
    return inertQuote(text, hasDetails ? 3000 : 300);
  });
  const flags = [...tasks.flatMap(flagsOf), ...uncheckedNote(facts)];
  // Among equals the order of landing stays, which is the order in which to read them.
  const ordered = tasks.toSorted((a, b) => Number(isFlagged(b)) - Number(isFlagged(a)));
  return blocks(
    section('Goal', ...goals),
    section('Look at these first', shortened(flags, 2 * rows, 'flag')),
    section(
      'Tasks',
      summaryOf(facts, flags.length > 0),
      tasks.length > 0 && taskTable(ordered.slice(0, rows)),
      tasks.length > rows && `There is no room for ${plural(tasks.length - rows, 'more task')}.`,
      hasDetails && detailsOf(ordered),
      unfinished.length > 0 && `Still to come: ${inertLine(listSome(unfinished, 10), 500)}.`,
    ),
    section('Decisions', shortened(decisions.map(decisionLine), rows, 'decision')),
    section('Cost', costOf(facts)),
    facts.closes.map((number) => `Closes #${number}`).join('\n'),
  );
}

function section(title: string, ...parts: MarkdownPart[]): string {
  const body = blocks(...parts);
  return body && `## ${title}\n\n${body}`;
}

function shortened(items: string[], most: number, noun: string): string {
  const rest = items.length > most && `and ${plural(items.length - most, `more ${noun}`)}`;
  return bullets([...items.slice(0, most), rest]);
}

function isFlagged(facts: TaskFacts): boolean {
  return flagsOf(facts).length > 0;
}

function flagsOf({ task, proof }: TaskFacts): string[] {
  const id = `**${inertLine(task.id)}**`;
  const found = (proof?.flags ?? []).map(({ path, line, message }) => {
    const place = path === null ? '' : `, ${inertCode(placeOf({ path, line }))}`;
    return `${id}${place}: ${inertLine(message, 400)}`;
  });
  if (proof?.explanation && found.length > 0) {
    found.push(`${found.pop()}\n  - The agent explains: ${inertLine(proof.explanation, 600)}`);
  }
  const waived = fromJson(task.waivers).map(
    ({ check, by, reason }) =>
      `${id}: ${inertLine(by)} waived ${inertCode(check)}: ${inertLine(reason, 300)}`,
  );
  return [...found, ...waived];
}

function uncheckedNote({ uncheckedCommits: commits }: Facts): string[] {
  if (commits.length === 0) return [];
  const count = plural(commits.length, 'commit is', 'commits are');
  return [
    `${count} no task's work, and Baton has not checked ${commits.length === 1 ? 'it' : 'them'}: ${listSome(commits.map(short))}`,
  ];
}

function summaryOf({ tasks, isRebuilt }: Facts, hasFlags: boolean): string {
  const verified = tasks.filter(({ task }) => task.evidence === 'verified').length;
  const which = verified === tasks.length ? (verified === 1 ? 'it' : 'each') : String(verified);
  const sentences = [
    `Coding agents did ${plural(tasks.length, 'task')}.`,
    verified === 0
      ? "No check has verified their work, so it rests on the agents' word."
      : `Baton ran the project's checks on ${which}, and they passed.`,
    isRebuilt && verified > 0 && 'They ran beside other work that this pull request leaves out.',
    !hasFlags && tasks.every(({ proof }) => proof) && 'Nothing was flagged.',
  ];
  return sentences.filter(Boolean).join(' ');
}

function taskTable(tasks: TaskFacts[]): string {
  return markdownTable(
    ['Task', 'Checks', 'Old tests', 'New tests', 'Review', 'Commit'],
    tasks.map(({ task, proof, verdicts, commit }) => [
      `${inertLine(task.id)}: ${inertLine(task.title, 120)}`,
      task.evidence === 'verified' ? 'passed' : '**not verified**',
      proof ? OLD_TESTS[proof.old_tests] : 'not judged',
      proof ? NEW_TESTS[proof.new_tests] : 'not judged',
      reviewOf(task.submission_id, verdicts),
      short(commit),
    ]),
  );
}

/** Only an approval of this very submission counts. */
function reviewOf(submissionId: string | null, verdicts: VerdictRow[]): string {
  const approvers = verdicts
    .filter(({ verdict, submission_id }) => verdict === 'approve' && submission_id === submissionId)
    .map(reviewerOf);
  const returns = verdicts.filter(({ verdict }) => verdict === 'revise').length;
  const parts = [
    returns > 0 && `sent back ${returns === 1 ? 'once' : `${returns} times`}`,
    approvers.length > 0 && `approved by ${approvers.join(' and ')}`,
  ];
  return parts.filter(Boolean).join(', then ') || 'none';
}

function reviewerOf({ reviewer, reviewer_kind }: VerdictRow): string {
  return `${inertLine(reviewer, 60)} (${reviewer_kind})`;
}

function detailsOf(tasks: TaskFacts[]): string {
  const accounts = tasks.map(({ task, verdicts, isFollowUp }) => {
    // A follow-up's text quotes this pull request's own logs and comments.
    const addsToTitle = !isFollowUp && oneLine(task.description) !== oneLine(task.title);
    const said = [
      task.notes?.trim() && `The agent says: ${inertLine(task.notes, 600)}`,
      ...verdicts.map((one) => {
        const verdict = one.verdict === 'approve' ? 'approved' : 'sent it back';
        return one.summary && `${reviewerOf(one)} ${verdict}: ${inertLine(one.summary, 400)}`;
      }),
    ];
    const body = blocks(addsToTitle && inertQuote(task.description, 1000), bullets(said));
    return body && `**${inertLine(task.id)}: ${inertLine(task.title, 120)}**\n\n${body}`;
  });
  const body = blocks(...accounts);
  const summary = '<summary>What was asked, and what agents and reviewers said</summary>';
  return body && blocks(`<details>\n${summary}`, body, '</details>');
}

function decisionLine({ summary, options, outcome, task_id }: DecisionView): string {
  const chosen = options.find(({ option }) => option === outcome?.option);
  const answer = [chosen?.description ?? outcome?.option, outcome?.answer].filter(Boolean);
  const who = outcome?.automatic
    ? 'Nobody answered, so the default applied'
    : `${inertLine(outcome?.by ?? '', 60)} decided`;
  const about = task_id === null ? '' : `**${inertLine(task_id)}**: `;
  return `${about}${inertLine(summary, 300)}\n  - ${who}: ${inertLine(answer.join(' '), 500)}`;
}

function costOf({ spending }: Facts): string {
  const { cost_usd, runs, runs_without_cost } = spending;
  const tokens = tokensOf(spending);
  const figures = [
    cost_usd !== null && `${runs_without_cost > 0 ? 'At least ' : ''}${formatDollars(cost_usd)}`,
    tokens !== null && `${formatTokens(tokens)} tokens`,
  ].filter(Boolean);
  const tries = plural(runs, 'agent session');
  if (figures.length === 0) return `${tries}, with no usage reported.`;
  return `${figures.join(' and ')}, in ${tries}.`;
}

/** GitHub links a bare commit id. */
function short(commit: string): string {
  return commit.slice(0, 10);
}
