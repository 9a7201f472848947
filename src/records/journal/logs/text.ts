import { basename } from 'node:path';
import { COUNTERS } from '../../../agents/sessions/api.ts';
import {
  blocks,
  bullets,
  labelled,
  markdownLink,
  maskedCode,
  maskedText,
} from '../../../kernel/markdown.ts';
import { maskSecrets } from '../../../kernel/secrets.ts';
import { head, plural, slugify } from '../../../kernel/text.ts';
import { OWN_PATHS } from '../../../repo/own-files.ts';
import { BUDGETS } from '../enforcement/budget.ts';
import { type ScaledWriter, writeWithin } from '../scaled-writer.ts';
import type { LogAccount } from './account.ts';

const NOT_RECORDED = 'not recorded';

const ENDINGS = {
  finished: 'by its agent',
  disconnected: 'when its client left',
  died: 'when its process died',
  idle: 'after going silent',
};

/** The number is the session's own, so no folder is listed. Clones repeat numbers, but not ids. */
export function logPathFor(log: LogAccount): string {
  const topic = slugify(maskSecrets(head(log.objective, 500)), 32) || 'work';
  const date = log.started_at.slice(0, 10);
  return `${OWN_PATHS.sessionLogs}${date}-session-${numberOf(log)}-${topic}-${log.session_id.slice(-6)}.md`;
}

export function logText(log: LogAccount): string {
  return writeWithin(BUDGETS.log, (writer) =>
    blocks(
      `# Session ${numberOf(log)}: ${maskedText(log.objective, 80)}`,
      '## Session Metadata',
      metadata(log, writer),
      '## Protocol Compliance',
      compliance(log),
      '## Work Log',
      workLog(log, writer),
      '## Cross-References',
      references(log, writer),
      '## Next Session Notes',
      log.notes ? writer.quote(log.notes, 6000) : 'None were left.',
    ),
  );
}

function numberOf(log: LogAccount): string {
  return String(log.number).padStart(2, '0');
}

function metadata(log: LogAccount, writer: ScaledWriter): string {
  const { branch, commit, worker_id, end_cause } = log;
  return labelled({
    Date: log.started_at.slice(0, 10),
    Branch: branch ? maskedCode(branch) : commit ? 'detached HEAD' : NOT_RECORDED,
    'Starting Commit': commit
      ? maskedCode(commit.slice(0, 12))
      : branch
        ? 'before the first'
        : NOT_RECORDED,
    Objective: writer.words(log.objective, 600),
    Agent: maskedText(log.agent_type, 60),
    Worker: worker_id !== log.agent_type && worker_id && maskedText(worker_id, 60),
    Started: log.started_at,
    Ended: end_cause && `${log.ended_at}, ${ENDINGS[end_cause]} (${log.state})`,
  });
}

function compliance(log: LogAccount): string {
  const steps: [string, boolean][] = [
    ['Start: the brief was received', log.briefed],
    ['Start: the branch and commit are recorded', log.branch !== null || log.commit !== null],
    ['End: there is a summary', log.summary !== undefined],
    ['End: there are notes for the next session', log.notes !== undefined],
  ];
  return blocks(
    bullets(steps.map(([step, isMet]) => `[${isMet ? 'x' : ' '}] ${step}`)),
    `Protocol Compliance: ${steps.every(([, isMet]) => isMet) ? 'PASS' : 'FAIL'}`,
  );
}

function workLog(log: LogAccount, writer: ScaledWriter): string {
  const part = (title: string, body: string | undefined) => body && `### ${title}\n\n${body}`;
  const task = ({
    task_id,
    title,
    outcome,
    evidence,
    proof_level,
    attempts,
    notes,
  }: LogAccount['tasks'][0]) =>
    [
      `${maskedText(task_id, 60)} ${writer.words(title, 160)}: ${outcome.replace('_', ' ')}`,
      evidence && `, evidence ${evidence}`,
      proof_level && `, ${proof_level.replace('_', ' ')}`,
      attempts > 0 && `, ${plural(attempts, 'refusal')}`,
      notes && notes !== log.notes && `. ${writer.words(notes, 400)}`,
    ]
      .filter(Boolean)
      .join('');
  const challenges = [
    ...(log.incident_report?.blocked_steps ?? []).map((step) => `Took up after a setback: ${step}`),
    ...log.findings.map(({ message }) => message),
    ...(log.stats_validation?.discrepancies ?? []).map(
      ({ metric, expected, actual }) =>
        `Reported ${metric} as ${actual}; Baton counted ${expected}`,
    ),
  ];
  const counters = COUNTERS.map((name) => {
    const count = log.unobserved.includes(name) ? 'not observed' : log.handoff_stats[name];
    return `${name.replaceAll('_', ' ')} ${count}`;
  });
  const line = (text: string) => writer.words(text, 400);
  return blocks(
    part('Summary', log.summary && writer.quote(log.summary, 4000)),
    part('Tasks', writer.list(log.tasks, 40, task)),
    part('Decisions and Open Points', writer.list(log.handoffPoints, 24, line)),
    part('Challenges', writer.list(challenges, 12, line)),
    part(
      'Files Changed',
      writer.list(log.files_changed, 40, (path) => writer.code(path, 400)),
    ),
    part('Counters', `Counted by Baton: ${counters.join(', ')}.`),
  );
}

function references(log: LogAccount, writer: ScaledWriter): string {
  const previous = log.previousLog && basename(log.previousLog);
  const handoffs = log.handoffs.map(
    ({ id, next_agent, status }) => `${id} to ${writer.words(next_agent, 60)} (${status})`,
  );
  return [
    labelled({
      Session: `${maskedCode(log.session_id)}, in full with ${maskedCode(`baton session show ${log.session_id}`)}`,
      'Previous session': previous && markdownLink(maskedText(previous), previous),
      Plan: log.plan && writer.words(log.plan.title, 200),
    }),
    writer.list(handoffs, 10, (handoff) => `**Handoff**: ${handoff}`),
    writer.list(log.artifacts, 20, (artifact) => `**Artifact**: ${writer.words(artifact, 300)}`),
  ]
    .filter(Boolean)
    .join('\n');
}
