import {
  answerDecision,
  approveDecision,
  getDecision,
  type InboxItem,
  listDecisions,
  rejectDecision,
} from '../../../core/decisions/api.ts';
import { listGates } from '../../../core/gates/api.ts';
import { DECISION_KINDS, type DecisionView, describeOutcome } from '../../../core/inbox/api.ts';
import { getDraft } from '../../../extensions/goals/api.ts';
import { formatDuration } from '../../../kernel/clock.ts';
import { oneLine, plural, shellQuote } from '../../../kernel/text.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { draftText } from '../draft-text.ts';
import type { Shell } from '../shell.ts';
import { facts, indent, lines, paragraphs, prose, section, style, table } from '../terminal.ts';
import { moreItems } from './browse.ts';

const SEVERITY_STYLES = { critical: style.red, high: style.yellow, medium: style.dim };

/** `in 3h 5m`, `2d ago`. */
function relativeTime(time: string, now: string): string {
  const ahead = Date.parse(time) - Date.parse(now);
  return ahead > 0 ? `in ${formatDuration(ahead)}` : `${formatDuration(-ahead)} ago`;
}

function heading({ decision_id, severity, summary }: DecisionView): string {
  return `${style.bold(decision_id)}  ${SEVERITY_STYLES[severity](severity)}  ${oneLine(summary)}`;
}

function optionLines({ options }: DecisionView, withReasons: boolean): string {
  const rendered = options.map(({ option, description, recommendation, pros = [], cons = [] }) => {
    const mark = recommendation ? style.green(' (recommended)') : '';
    const reasons = [
      ...pros.map((pro) => `+ ${oneLine(pro)}`),
      ...cons.map((con) => `- ${oneLine(con)}`),
    ];
    return lines(
      `${style.cyan(oneLine(option))}: ${oneLine(description)}${mark}`,
      withReasons && indent(lines(...reasons)),
    );
  });
  return lines(...rendered);
}

function ifUnanswered({ auto_resolution: automatic, rises_at }: DecisionView, now: string): string {
  const steps = [
    rises_at && `rises to L2 ${relativeTime(rises_at, now)}`,
    automatic.at && `${automatic.default_option} applies ${relativeTime(automatic.at, now)}`,
  ];
  return steps.filter(Boolean).join(', ');
}

function renderItem(item: InboxItem, now: string): string {
  const isOpen = item.status === 'open';
  const context = [
    item.kind === 'escalation' ? `${item.level} ${item.type}` : item.kind.replace('_', ' '),
    `from ${item.raised_by} ${relativeTime(item.raised_at, now)}`,
    item.task_id,
    item.holds_up > 0 && `holds up ${plural(item.holds_up, 'task')}`,
    isOpen && item.deadline && `due ${relativeTime(item.deadline, now)}`,
    isOpen && ifUnanswered(item, now),
  ];
  const body = isOpen ? optionLines(item, false) : oneLine(describeOutcome(item));
  return lines(
    heading(item),
    indent(lines(style.dim(oneLine(context.filter(Boolean).join(' · '))), body)),
  );
}

function renderDecision(item: InboxItem, now: string): string {
  const { impact, deadline } = item;
  const isOpen = item.status === 'open';
  return paragraphs(
    lines(
      heading(item),
      facts([
        [
          'Kind',
          item.kind === 'escalation'
            ? `${item.level} escalation, ${item.type}`
            : item.kind.replace('_', ' '),
        ],
        ['From', `${item.raised_by}, ${relativeTime(item.raised_at, now)}`],
        ['Task', item.task_id],
        ['Holds up', item.holds_up > 0 && plural(item.holds_up, 'task')],
        ['Blocked agents', impact?.blocked_agents?.join(', ')],
        [
          'Delay',
          impact?.timeline_impact_days !== undefined && plural(impact.timeline_impact_days, 'day'),
        ],
        ['Cost', impact?.cost_impact_usd !== undefined && `$${impact.cost_impact_usd}`],
        ['Deadline', deadline && `${deadline} (${relativeTime(deadline, now)})`],
        ['If unanswered', isOpen && (ifUnanswered(item, now) || 'it waits')],
      ]),
    ),
    prose(item.details),
    section('Options', optionLines(item, true)),
    isOpen ? style.dim(howToAnswer(item)) : prose(describeOutcome(item)),
  );
}

function howToAnswer({ decision_id: id, kind, task_id, options }: DecisionView): string {
  if (kind === 'review') {
    return `Decide with \`baton approve ${id}\` or \`baton revise ${task_id} TEXT\`.`;
  }
  if (options.some(({ option }) => option === 'reject')) {
    return `Decide with \`baton approve ${id}\` or \`baton reject ${id} --reason TEXT\`.`;
  }
  const likely = options.find(({ recommendation }) => recommendation) ?? options[0];
  return `Answer with, for example, \`baton answer ${id} ${shellQuote(oneLine(likely?.option ?? ''))}\`.`;
}

/** Work can wait at a gate that nobody has asked about, which no decision would show. */
async function unrequestedGates(shell: Shell): Promise<string> {
  const { gates } = await shell.call(listGates, {});
  const idle = gates.filter(
    ({ status, waiting_tasks }) => waiting_tasks > 0 && status !== 'pending',
  );
  const rows = idle.map(({ gate, title, status, waiting_tasks }) => [
    gate,
    title,
    status.replace('_', ' '),
    `holds up ${plural(waiting_tasks, 'task')}`,
  ]);
  return section('Gates with no open request', table([{}, {}, {}, {}], rows));
}

async function showDraft(shell: Shell, decision: DecisionView): Promise<void> {
  const draft = await shell.call(getDraft, { plan_id: decision.subject ?? '' });
  shell.show({ ...decision, draft }, () => lines(heading(decision), draftText(draft)));
}

export const inbox: CommandSpec = {
  name: 'inbox',
  summary: 'Show what waits for a person, the most pressing first.',
  examples: ['baton inbox', 'baton inbox ESC-004', 'baton inbox --closed --task 15'],
  configure(command) {
    command.argument('[id]', 'Show this decision in full.');
    command.option('--closed', 'List what has been decided instead, the latest first.');
    command.option('--kind <kind>', `Only one of: ${DECISION_KINDS.join(', ')}.`);
    command.option('--task <id>', 'Only those about this task.');
    command.option('--limit <count>', 'The most decisions to show. Default: 50.');
    command.option('--cursor <cursor>', 'Where the previous page ended.');
  },
  async run(shell, command) {
    const [id]: (string | undefined)[] = command.processedArgs;
    if (id !== undefined) {
      const decision = await shell.call(getDecision, { decision_id: id });
      if (decision.kind === 'plan' && decision.status === 'open') return showDraft(shell, decision);
      return shell.show(decision, () => renderDecision(decision, decision.now));
    }
    const { closed, kind, task, limit, cursor } = command.opts();
    const status = closed ? 'closed' : 'open';
    const page = await shell.call(listDecisions, { status, kind, task_id: task, limit, cursor });
    const gates = closed || shell.wantsJson ? '' : await unrequestedGates(shell);
    const [first] = page.decisions;
    shell.show(page, () =>
      paragraphs(
        !first && (closed ? 'Nothing has been decided yet.' : 'No decision waits for you.'),
        ...page.decisions.map((item) => renderItem(item, page.now)),
        moreItems(page.decisions.length, page),
        gates,
        first && !closed && style.dim(`Read one with \`baton inbox ID\`. ${howToAnswer(first)}`),
      ),
    );
  },
};

function renderAnswer(decision: DecisionView): string {
  return lines(heading(decision), indent(prose(describeOutcome(decision))));
}

export const answer = operationCommand({
  name: 'answer',
  examples: [
    'baton answer ESC-004 A',
    'baton answer ESC-004 retry --note "The fixture is in test/data"',
    'baton answer ESC-004 "Neither: keep both until March"',
  ],
  operation: answerDecision,
  arguments: { '<id>': 'decision_id', '[option]': 'option' },
  flags: { '--note <text>': 'answer' },
  render: renderAnswer,
});

export const approve = operationCommand({
  name: 'approve',
  examples: [
    'baton approve TASK-007',
    'baton approve SPEC-002',
    'baton approve G3 --condition "No new dependencies"',
    'baton approve G8 --override "ESC-004 concerns the next release"',
  ],
  operation: approveDecision,
  arguments: { '<id>': 'decision_id' },
  flags: {
    '--note <text>': 'note',
    '--condition <text>': 'conditions',
    '--override <reason>': 'override',
  },
  render: renderAnswer,
});

export const reject = operationCommand({
  name: 'reject',
  examples: ['baton reject G6 --reason "Checkout has no tests"'],
  operation: rejectDecision,
  arguments: { '<id>': 'decision_id' },
  flags: { '--reason <text>': 'reason' },
  render: renderAnswer,
});
