import { isoTime } from '../../kernel/clock.ts';
import { bullets, labelled, markdownTable, maskedText } from '../../kernel/markdown.ts';
import { listSome } from '../../kernel/text.ts';
import type { DecisionRow } from '../../store/schema/decisions.ts';
import { type RollbackRow, routeOf } from '../../store/schema/rollbacks.ts';
import type { StatusFacts } from './facts.ts';
import type { OwnSection } from './own-sections.ts';

type Cell = string | number | null | undefined;
type Table = [header: string[], rows: Cell[][]];

/**
 * Baton's sections, less the rows that an archive already has. Going by the archives themselves, and
 * not by a mark in the database, stays true in another clone and after an archive is deleted.
 */
export function sectionTexts(project: string, facts: StatusFacts, archived: ReadonlySet<string>) {
  const table = ([header, rows]: Table) => {
    const cells = rows.map((row) => row.map((cell) => maskedText(String(cell ?? ''), 300)));
    const lines = markdownTable(header, cells).split('\n');
    const shown = lines.slice(2).filter((line) => !archived.has(line));
    return shown.length === 0 ? 'None.' : [...lines.slice(0, 2), ...shown].join('\n');
  };
  const latest = facts.handoffs.at(-1)?.handoff;
  return {
    project: labelled({
      Project: maskedText(project),
      'Current phase': latest && maskedText(latest.phase),
      'Current agent': latest && maskedText(latest.next_agent),
    }),
    phase: table(phases(facts)),
    blocker: table(blockers(facts)),
    risk: table(risks(facts)),
    deliverable: table(deliverables(facts)),
    handoff: table(handoffs(facts)),
    query: table(queries(facts)),
    escalation: table(escalations(facts.decisions)),
    rollback: table(rollbacks(facts.rollbacks)),
    metric: metrics(facts),
    action:
      bullets([
        latest && `${maskedText(latest.next_agent)}: ${maskedText(latest.next_action, 300)}`,
        ...facts.ready.map(
          ({ task_id, title }) => `${maskedText(task_id)} is ready: ${maskedText(title)}`,
        ),
      ]) || 'None.',
  } satisfies Partial<Record<OwnSection, string>>;
}

function dateOf(time: number): string {
  return isoTime(time).slice(0, 10);
}

function phases({ phases }: StatusFacts): Table {
  const rows = phases.map(({ name, started, ended, agents, handoffs }, index) => {
    const isCurrent = index === phases.length - 1;
    const digests = handoffs.map(({ digest }) => digest);
    return [
      name,
      isCurrent ? 'current' : 'complete',
      dateOf(started),
      isCurrent ? '' : dateOf(ended),
      listSome(agents),
      listSome(digests.flatMap(({ deliverables, files }) => [...deliverables, ...files])),
      listSome(digests.flatMap(({ decisions }) => decisions)),
      digests.findLast(({ summary }) => summary)?.summary,
    ];
  });
  const header = ['Started', 'Ended', 'Agents', 'Deliverables', 'Decisions', 'Outcome'];
  return [['Phase', 'Status', ...header], rows];
}

function blockers({ blockers, blocked }: StatusFacts): Table {
  const reported = blockers.map(({ item, text, handoff, isOpen }) => [
    text,
    isOpen ? 'active' : 'resolved',
    item.severity,
    item.resolution_path,
    handoff.id,
  ]);
  const tasks = blocked.map(({ task_id, title, reason }) => [
    reason ?? title,
    'active',
    '',
    '',
    task_id,
  ]);
  return [
    ['Blocker', 'Status', 'Severity', 'Resolution', 'Source'],
    [...reported, ...tasks],
  ];
}

function risks({ risks }: StatusFacts): Table {
  return [
    ['Risk', 'Status', 'Impact', 'Mitigation', 'Source'],
    risks.map(({ item, text, handoff }) => [
      text,
      item.status ?? 'identified',
      item.impact,
      item.mitigation,
      handoff.id,
    ]),
  ];
}

function deliverables({ completed, working }: StatusFacts): Table {
  const done = completed.map(({ id, title, evidence, completed_at }) => [
    id,
    title,
    'complete',
    evidence,
    completed_at && dateOf(completed_at),
  ]);
  const underWay = working.map(({ task_id, title, status }) => [
    task_id,
    title,
    status.replace('_', ' '),
    '',
    '',
  ]);
  return [
    ['Task', 'Title', 'Status', 'Evidence', 'Completed'],
    [...done, ...underWay],
  ];
}

function handoffs({ handoffs }: StatusFacts): Table {
  return [
    ['Handoff', 'Received', 'From', 'To', 'Status', 'Next action'],
    handoffs.map(({ handoff }) => [
      handoff.id,
      isoTime(handoff.created_at),
      handoff.agent,
      handoff.next_agent,
      handoff.status,
      handoff.next_action,
    ]),
  ];
}

function queries({ questions }: StatusFacts): Table {
  return [
    ['Question', 'Status', 'Owner', 'Answer', 'Source'],
    questions.map(({ item, text, handoff }) => [
      text,
      item.isOpen ? 'pending' : 'answered',
      item.owner,
      item.answer,
      handoff.id,
    ]),
  ];
}

function escalations(decisions: DecisionRow[]): Table {
  return [
    ['ID', 'Summary', 'Level', 'Raised', 'Status', 'Answer'],
    decisions.map(({ id, summary, level, raised_at, status, chosen_option, answer, automatic }) => [
      id,
      summary,
      level,
      dateOf(raised_at),
      status,
      [chosen_option, answer, automatic && 'by default'].filter(Boolean).join(': '),
    ]),
  ];
}

/** An incident is over, and may be archived, only once its cause and its fix are known. */
function rollbacks(rows: RollbackRow[]): Table {
  const isOver = ({ status, root_cause, fix_plan }: RollbackRow) =>
    status === 'completed' && root_cause !== null && fix_plan !== null;
  return [
    ['ID', 'Versions', 'Detected', 'Status', 'Reason', 'Root cause'],
    rows.map((row) => [
      row.id,
      routeOf(row),
      dateOf(row.detected_at),
      isOver(row) ? 'closed' : row.status.replace('_', ' '),
      row.reason,
      row.root_cause,
    ]),
  ];
}

function metrics({ tally, decisions }: StatusFacts): string {
  const counted = (counts: Record<string, number>) =>
    Object.entries(counts)
      .flatMap(([name, count]) => (count > 0 ? `${count} ${name.replace('_', ' ')}` : []))
      .join(', ');
  return labelled({
    Tasks: counted(tally.byStatus) || 'none',
    Evidence: counted(tally.byEvidence),
    'Open decisions': String(decisions.filter(({ status }) => status === 'open').length),
  });
}
