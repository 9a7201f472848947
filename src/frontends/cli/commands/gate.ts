import { describeFailure } from '../../../core/checks/api.ts';
import {
  checkGate,
  type GateReport,
  type GateView,
  labelOf,
  listGates,
  reopenGate,
  requestGate,
} from '../../../core/gates/api.ts';
import { oneLine, plural } from '../../../kernel/text.ts';
import { operationCommand } from '../command.ts';
import {
  type Cell,
  facts,
  lines,
  paragraphs,
  type Style,
  section,
  style,
  table,
} from '../terminal.ts';

const STATUS_STYLES: Record<GateView['status'], Style> = {
  not_requested: style.dim,
  verifying: style.blue,
  checks_failed: style.red,
  pending: style.yellow,
  approved: style.green,
  rejected: style.red,
};

function statusCell({ status }: GateView): Cell {
  return { text: status.replace('_', ' '), style: STATUS_STYLES[status] };
}

function bullets(items: readonly string[]): string {
  return lines(...items.map((item) => `- ${oneLine(item)}`));
}

function renderGate(report: GateReport): string {
  const { outcome, proof, override } = report;
  const findings = (proof?.checks ?? []).map((check) =>
    check.passed ? `${check.name} passed` : describeFailure(check),
  );
  return paragraphs(
    lines(
      style.bold(oneLine(labelOf({ name: report.gate, title: report.title }))),
      facts([
        ['Status', statusCell(report)],
        ['Holds up', report.waiting_tasks > 0 && plural(report.waiting_tasks, 'task')],
        ['Requires', report.required_checks.join(', ')],
        ['Requested by', report.requested_by],
        ['Decision', report.decision_id],
        ['Decided', outcome && `by ${outcome.by} at ${outcome.at}`],
        [report.approved ? 'Note' : 'Reason', outcome?.answer],
        ['Override', override?.reason],
      ]),
    ),
    section(`Proof, on tree ${proof?.tree?.slice(0, 12)}`, bullets(findings)),
    section('Conditions', bullets(report.conditions)),
    section('Approved in spite of', bullets(override?.obstacles ?? [])),
    section('In the way', bullets(report.obstacles)),
  );
}

const listing = operationCommand({
  name: 'list',
  examples: ['baton gate list'],
  operation: listGates,
  render: ({ gates }) =>
    table(
      ['GATE', { title: 'TITLE', shrinks: true }, 'STATUS', 'WAITING', 'BY'],
      gates.map((view) => [
        view.gate,
        view.title,
        statusCell(view),
        view.waiting_tasks || null,
        view.outcome?.by,
      ]),
    ),
});

const oneGate = { arguments: { '<gate>': 'gate' }, render: renderGate } as const;

export const gate = {
  name: 'gate',
  summary: 'List, request and inspect approval gates.',
  examples: ['baton gate', 'baton gate request G6', 'baton add "Deploy" --gate G8'],
  run: listing.run,
  subcommands: [
    listing,
    operationCommand({
      ...oneGate,
      name: 'show',
      examples: ['baton gate show G6'],
      operation: checkGate,
    }),
    operationCommand({
      ...oneGate,
      name: 'request',
      summary: "Run a gate's checks, and put it in the inbox with their results.",
      examples: ['baton gate request G6 --summary "All stories are in"'],
      operation: requestGate,
      flags: { '--summary <text>': 'summary' },
    }),
    operationCommand({
      ...oneGate,
      name: 'reopen',
      examples: ['baton gate reopen G3 --reason "The data model changes"'],
      operation: reopenGate,
      flags: { '--reason <text>': 'reason' },
    }),
  ],
};
