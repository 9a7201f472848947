import { getBrief } from '../../../agents/briefs/api.ts';
import {
  COUNTERS,
  finishSession,
  getSession,
  listSessions,
  type SessionFacts,
  startSession,
} from '../../../agents/sessions/api.ts';
import { oneLine } from '../../../kernel/text.ts';
import { operationCommand } from '../command.ts';
import { incidentText, stateCell } from '../session-text.ts';
import { facts, lines, paragraphs, prose, section, style, table } from '../terminal.ts';
import { moreItems, PAGE_FLAGS } from './browse.ts';

export const brief = operationCommand({
  name: 'brief',
  summary: 'Print what you need to know: about the task that you hold, else about the project.',
  examples: ['baton brief', 'baton brief TASK-004 --full', 'baton brief --plan Checkout'],
  operation: getBrief,
  arguments: { '[id]': 'task_id' },
  flags: {
    '--plan <plan>': 'plan_id',
    '--session <id>': 'session_id',
    '--worker <name>': 'worker_id',
    '--full': 'full',
  },
  render: (result) => prose(result.brief),
});

function countersText({ handoff_stats, unobserved, stats_validation }: SessionFacts): string {
  const rows = COUNTERS.map((name) => {
    const wrong = stats_validation?.discrepancies.find(({ metric }) => metric === name);
    const isUnseen = unobserved.includes(name);
    const remark = wrong
      ? { text: `reported ${wrong.actual} when it was ${wrong.expected}`, style: style.yellow }
      : { text: isUnseen ? 'not observed' : '', style: style.dim };
    return [name.replaceAll('_', ' '), isUnseen ? '-' : handoff_stats[name], remark];
  });
  return table([{}, { align: 'right' }, {}], rows);
}

function renderSession(session: SessionFacts): string {
  const { state, end_cause, handoff_stats, incident_reports } = session;
  const list = (items: string[]) => items.map(oneLine).join('\n');
  const tasks = session.tasks.map(({ task_id, title, outcome, evidence }) => [
    task_id,
    outcome.replace('_', ' ') + (evidence ? ` (${evidence})` : ''),
    title,
  ]);
  return paragraphs(
    lines(
      style.bold(oneLine(`${session.session_id}: ${session.agent_type}`)),
      facts([
        ['State', end_cause && end_cause !== 'finished' ? `${state} (${end_cause})` : state],
        ['Worker', session.worker_id],
        ['Client', session.client],
        ['Plan', session.plan_id],
        ['Started', session.started_at],
        ['Duration', handoff_stats.duration_category],
        ['Worktree', session.worktree],
      ]),
    ),
    section('Summary', prose(session.summary ?? '')),
    section('For the next session', prose(session.notes ?? '')),
    section('Counted', countersText(session)),
    section('Tasks', table([{}, {}, { shrinks: true }], tasks)),
    section('Handoffs', list(session.handoffs.map((one) => `To ${one.to_agent}: ${one.reason}`))),
    section('Its account and the facts differ', list(session.findings.map((one) => one.message))),
    section('Files changed', list(session.files_changed)),
    section('Told to read', list(session.context_bundle)),
    ...incident_reports.map((report) => section('Incident report', incidentText(report))),
  );
}

const start = operationCommand<typeof startSession, { read?: string; reason?: string }>({
  name: 'start',
  summary: 'Open a session in this worktree, and print its brief.',
  examples: ['baton session start', 'baton session start --agent Reviewer --plan Checkout'],
  operation: startSession,
  flags: {
    '--agent <type>': 'agent_type',
    '--plan <plan>': 'plan_id',
    '--worker <name>': 'worker_id',
  },
  extraFlags: {
    '--read <paths>': 'Files that it is meant to read, joined by commas.',
    '--reason <text>': "Why it was started. A Revisionist's incident report quotes this.",
  },
  prepare: (input, { read, reason }) => ({
    ...input,
    context: { ...(read && { files_to_read: read.split(',') }), ...(reason && { reason }) },
  }),
  render: ({ session_id, brief }) =>
    paragraphs(
      prose(brief),
      style.dim(
        `Session ${session_id} is open. End it with \`baton session end --summary TEXT --notes TEXT\`.`,
      ),
    ),
});

const end = operationCommand({
  name: 'end',
  examples: ['baton session end --summary "Added the parser" --notes "The lexer is next"'],
  operation: finishSession,
  arguments: { '[id]': 'session_id' },
  flags: {
    '--summary <text>': 'summary',
    '--notes <text>': 'notes',
    '--artifact <path>': 'artifacts',
    '--worker <name>': 'worker_id',
  },
  render: renderSession,
});

const listing = operationCommand({
  name: 'list',
  examples: ['baton session list --state open', 'baton session list --task TASK-004'],
  operation: listSessions,
  flags: {
    '--state <state>': 'state',
    '--worker <name>': 'worker',
    '--plan <plan>': 'plan_id',
    '--task <id>': 'task_id',
    ...PAGE_FLAGS,
  },
  render(page) {
    if (page.total === 0)
      return 'No sessions. Taking a task opens one, as does `baton session start`.';
    const rows = page.sessions.map((one) => [
      one.session_id,
      stateCell(one.state),
      one.agent_type,
      one.worker_id,
      one.started_at.replace(/:\d\d\.\d+/, ''),
      one.summary,
    ]);
    const columns = [
      'ID',
      'STATE',
      'AGENT',
      'WORKER',
      'STARTED',
      { title: 'SUMMARY', shrinks: true },
    ];
    return lines(table(columns, rows), moreItems(rows.length, page));
  },
});

export const session = {
  name: 'session',
  summary: 'Start and end a session from a shell, and look at past ones.',
  examples: [
    'baton session start',
    'baton session end --summary "Added the parser"',
    'baton session',
  ],
  run: listing.run,
  subcommands: [
    start,
    end,
    listing,
    operationCommand({
      name: 'show',
      examples: ['baton session show sess_3f9a1c0b7e42'],
      operation: getSession,
      arguments: { '<id>': 'session_id' },
      render: renderSession,
    }),
  ],
};
