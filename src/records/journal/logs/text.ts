import { basename } from 'node:path';
import { COUNTERS } from '../../../agents/sessions/api.ts';
import { formatDuration, SECOND } from '../../../kernel/clock.ts';
import { unique } from '../../../kernel/collections.ts';
import {
  blocks,
  bullets,
  labelled,
  markdownLink,
  maskedCode,
  maskedText,
} from '../../../kernel/markdown.ts';
import { maskSecrets } from '../../../kernel/secrets.ts';
import { head, listSome, slugify } from '../../../kernel/text.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { BUDGETS } from '../enforcement/budget.ts';
import { type ScaledWriter, writeWithin } from '../scaled-writer.ts';
import type { LogAccount } from './account.ts';
import { describeTry, leftBy } from './tries.ts';

const NOT_RECORDED = 'not recorded';

/** Baton cannot look at a remote agent's checkout, which is no step that the agent missed. */
const OUT_OF_SIGHT = 'not visible to Baton, as the agent worked remotely';

const MOST_NOTES = 5;

const ABANDONED = {
  finished: '',
  disconnected: ', whose client left',
  died: ', whose process died',
  idle: ', which went silent',
};

/** The number is the session's own, so no folder is listed. Clones repeat numbers, but not ids. */
export function logPathFor(log: LogAccount): string {
  const topic = slugify(maskSecrets(head(log.objective, 500)), 32) || 'work';
  const date = log.started_at.slice(0, 10);
  return `${OWN_PATHS.sessionLogs}${date}-session-${numberOf(log)}-${topic}-${log.session_id.slice(-6)}.md`;
}

/** A log lands beside a change that may be a line long, so it has only what there is to tell. */
export function logText(log: LogAccount): string {
  return writeWithin(BUDGETS.log, (writer) =>
    blocks(
      `# Session ${numberOf(log)}: ${maskedText(log.objective, 80)}`,
      `## Session Metadata\n${metadata(log, writer)}`,
      `## Protocol Compliance\n${compliance(log)}`,
      `## Work Log\n${workLog(log, writer) || 'Nothing was recorded.'}`,
      `## Cross-References\n${references(log, writer)}`,
      `## Next Session Notes\n${nextSessionNotes(log, writer) || 'None were left.'}`,
    ),
  );
}

function numberOf(log: LogAccount): string {
  return String(log.number).padStart(2, '0');
}

function metadata(log: LogAccount, writer: ScaledWriter): string {
  const { branch, commit, agent_type, worker_id, started_at, ended_at } = log;
  const agent = worker_id && worker_id !== agent_type ? `${worker_id} (${agent_type})` : agent_type;
  const span = Math.max(SECOND, Date.parse(ended_at ?? started_at) - Date.parse(started_at));
  const cause = log.state === 'abandoned' && log.end_cause ? ABANDONED[log.end_cause] : '';
  const unknown = log.worktree === null ? OUT_OF_SIGHT : NOT_RECORDED;
  return labelled({
    Date: started_at.slice(0, 10),
    Branch: branch ? maskedCode(branch) : commit ? 'detached HEAD' : unknown,
    'Starting Commit': commit
      ? maskedCode(commit.slice(0, 12))
      : branch
        ? 'before the first'
        : unknown,
    Objective: writer.words(log.objective, 600),
    Ended:
      ended_at &&
      `${ended_at}, ${formatDuration(span)} of work by ${maskedText(agent, 120)}${cause}`,
  });
}

function compliance(log: LogAccount): string {
  const isPlaced = log.branch !== null || log.commit !== null;
  const hasNotes = log.notes !== undefined || log.tries.length > 0;
  const missed = [
    !log.briefed && 'Start: the brief was received',
    !isPlaced && log.worktree !== null && 'Start: the branch and commit are recorded',
    log.summary === undefined && 'End: there is a summary',
    !hasNotes && 'End: there are notes for the next session',
    log.dropped.length > 0 && `End: the agent left word on ${maskedText(listSome(log.dropped))}`,
  ].filter((step) => step !== false);
  const isMet = (gate: string) => !missed.some((step) => step.startsWith(gate));
  return blocks(
    bullets([
      log.briefed &&
        `[x] Start: the brief was received${isPlaced ? ', and the starting point recorded' : ''}`,
      isMet('End') && '[x] End: there is a summary, and notes for the next session',
      ...missed.map((step) => `[ ] ${step}`),
    ]),
    `Protocol Compliance: ${missed.length === 0 ? 'PASS' : 'FAIL'}`,
  );
}

function workLog(log: LogAccount, writer: ScaledWriter): string {
  const { summary, tries, files_changed: files } = log;
  const line = (text: string) => writer.words(text, 500);
  const work = tries.flatMap((one) => [
    ...(describeTry(one) === summary ? [] : [describeTry(one)]),
    ...one.progress.slice(-MOST_NOTES).map((note) => `Noted on ${one.task_id}: ${note}`),
    ...(one.notes && one.notes !== log.notes ? [`Said of ${one.task_id}: ${one.notes}`] : []),
  ]);
  const challenges = [
    ...log.incident_reports.map(({ trigger_reason }) => trigger_reason),
    ...log.findings.map(({ message }) => message),
    ...(log.stats_validation?.discrepancies ?? []).map(
      ({ metric, expected, actual }) =>
        `Reported ${metric} as ${actual}; Baton counted ${expected}`,
    ),
  ];
  const shownFiles = writer.some(files, 30).map((path) => writer.code(path, 400));
  const moreFiles = files.length - shownFiles.length;
  const counted = COUNTERS.filter(
    (name) => !name.startsWith('steps_') && log.handoff_stats[name] > 0,
  );
  const points = [
    writer.list(work, 60, line),
    writer.list(log.handoffPoints, 24, line),
    writer.list(challenges, 12, (text) => `**Challenge**: ${line(text)}`),
    labelled({
      Changed: shownFiles.join(', ') + (moreFiles > 0 ? ` and ${moreFiles} more` : ''),
      Counted: counted
        .map((name) => `${name.replaceAll('_', ' ')} ${log.handoff_stats[name]}`)
        .join(', '),
    }),
  ];
  const isLong = summary?.trim().includes('\n');
  return blocks(
    summary && isLong && `**Summary**\n${writer.quote(summary, 4000)}`,
    [summary && !isLong && `- **Summary**: ${writer.words(summary, 4000)}`, ...points]
      .filter(Boolean)
      .join('\n'),
  );
}

function references(log: LogAccount, writer: ScaledWriter): string {
  const previous = log.previousLog && basename(log.previousLog);
  const handoffs = log.handoffs.map(
    ({ id, next_agent, status }) => `${id} to ${writer.words(next_agent, 60)} (${status})`,
  );
  // The link to the session leads to its incident reports, whose bare name would tell a reader nothing.
  const artifacts = log.artifacts.filter((artifact) => artifact !== 'incident_report');
  return [
    labelled({
      'In full': maskedCode(`baton session show ${log.session_id}`),
      'Previous session': previous && markdownLink(maskedText(previous), previous),
      Plan: log.plan && writer.words(log.plan.title, 200),
    }),
    writer.list(handoffs, 10, (handoff) => `**Handoff**: ${handoff}`),
    writer.list(artifacts, 20, (artifact) => `**Artifact**: ${writer.words(artifact, 300)}`),
  ]
    .filter(Boolean)
    .join('\n');
}

/** The agent's words are quoted, and Baton's are not. */
function nextSessionNotes({ notes, tries }: LogAccount, writer: ScaledWriter): string {
  const left = leftBy(tries);
  const ids = unique(tries.map(({ task_id }) => task_id));
  const isAllDone = !notes && left.length === 0 && ids.length > 0;
  return blocks(
    notes && writer.quote(notes, 6000),
    writer.list(left, 20, (sentence) => writer.words(sentence, 400)),
    isAllDone && `Nothing is left of ${maskedText(listSome(ids))}.`,
  );
}
