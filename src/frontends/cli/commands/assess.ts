import type { ResultOf } from '../../../engine/operation.ts';
import {
  type AssessorView,
  BANDS,
  describeFacts,
  getAssessmentStatus,
  listAssessments,
  markAssessmentFailed,
  startParallelAssessment,
  submitAssessmentResult,
  writeAssessmentDocuments,
} from '../../../extensions/assessments/api.ts';
import { isRecord } from '../../../kernel/collections.ts';
import { parseJson } from '../../../kernel/documents.ts';
import { invalid, invalidArgument } from '../../../kernel/errors.ts';
import { readTextFile, toPath } from '../../../kernel/files.ts';
import { oneLine, plural } from '../../../kernel/text.ts';
import { checklist } from '../checklist.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import { readStandardInput } from '../standard-input.ts';
import { facts, lines, paragraphs, type Style, section, style, table } from '../terminal.ts';

const STATUS_STYLES: Record<AssessorView['status'], Style> = {
  pending: style.dim,
  in_progress: style.blue,
  complete: style.green,
  failed: style.red,
  timed_out: style.red,
};

function assessorTable(assessors: readonly AssessorView[]): string {
  return table(
    ['ASSESSOR', 'WEIGHT', 'STATUS', 'SCORE', 'TASK', { shrinks: true }],
    assessors.map(({ agent, weight, status, score, task_id, reason }) => [
      agent,
      weight,
      { text: status.replace('_', ' '), style: STATUS_STYLES[status] },
      score,
      task_id,
      reason,
    ]),
  );
}

function renderStatus(report: ResultOf<typeof getAssessmentStatus>): string {
  const { assessment_id, status, recommendation, chosen, completed, total } = report;
  const verdict =
    recommendation && `${report.aggregated_score} out of 10: ${BANDS[recommendation].title}`;
  const { items, passed } = report.quality_gate;
  return paragraphs(
    lines(
      style.bold(`${assessment_id} is ${status.replace('_', ' ')}`),
      verdict &&
        `${verdict}, from ${completed} of ${plural(total, 'assessor')}. ${report.rationale}`,
      chosen && chosen !== recommendation && `${BANDS[chosen].title} was chosen instead.`,
    ),
    assessorTable(report.assessors),
    section(
      `Quality gate: ${passed ? 'passed' : 'not passed'}`,
      checklist(items.map(({ done, item, lacking }) => [done, item, lacking])),
    ),
    status === 'awaiting_approval' && `Decide with: baton approve ${report.decision_id}`,
  );
}

function renderReceipt(receipt: ResultOf<typeof submitAssessmentResult>): string {
  const { assessment_id, completed, total, decision_id } = receipt.assessment;
  const outcome = receipt.score === null ? 'has no result' : `scored ${receipt.score}`;
  return lines(
    `${oneLine(receipt.agent)} ${outcome}. ${assessment_id} has ${completed} of ${plural(total, 'result')}.`,
    decision_id && `The recommendation is in the inbox as ${decision_id}.`,
  );
}

/** `Security,Accessibility=0.7` names two assessors, and gives one of them a weight. */
function readAgents(given: unknown) {
  if (!Array.isArray(given)) return undefined;
  return given.map(String).map((entry) => {
    const [agent = '', weight] = entry.split('=');
    if (weight === undefined) return agent;
    if (Number(weight) > 0) return { agent, weight: Number(weight) };
    throw invalidArgument('--agents', `"${entry}" needs a weight over 0, as in ${agent}=0.5.`);
  });
}

const start = operationCommand({
  name: 'assess',
  summary: 'Measure the repository, and queue a task for each assessor.',
  examples: [
    'baton assess',
    'baton assess --agents Architect,Security,Accessibility=0.5',
    'baton assess status',
  ],
  operation: startParallelAssessment,
  flags: {
    '--agents <names>': 'agents',
    '--timeout <minutes>': 'timeout_minutes',
    '--plan <plan>': 'plan_id',
    '--restart': 'restart',
  },
  prepare: (input) => ({ ...input, agents: readAgents(input.agents), queue_tasks: true }),
  render: (started) =>
    paragraphs(
      lines(
        style.bold(
          `${started.assessment_id} ${started.is_new ? 'has begun' : 'is already under way'}`,
        ),
        facts([...describeFacts(started.facts), ['Usually takes', started.usual_duration]]),
      ),
      assessorTable(started.assessors),
      'Any workers can take the tasks, as with `baton run`. Follow them with: baton assess status',
    ),
});

const submit: CommandSpec = {
  name: 'submit',
  summary: "Submit an assessor's result, from a JSON file or standard input.",
  examples: ['baton assess submit security.json', 'baton assess submit --agent QA < result.json'],
  configure(command) {
    command.argument('[file]', 'Default: standard input.');
    command.option('--agent <role>', 'The assessor, if the result names none.');
  },
  async run(shell, command) {
    const [file = '-'] = command.args;
    const source = file === '-' ? 'Standard input' : file;
    const text = file === '-' ? await readStandardInput() : readTextFile(toPath(file)).text;
    // Agents often wrap their JSON in a Markdown fence. Its lines stay, for errors to count by.
    const result = await parseJson(text.replace(/^ {0,3}```\w*[ \t]*$/gm, ''), source);
    if (!isRecord(result)) throw invalid('INVALID_ARGUMENT', `${source} must hold a JSON object.`);
    const receipt = await shell.call(submitAssessmentResult, { ...result, ...command.opts() });
    shell.show(receipt, () => renderReceipt(receipt));
  },
};

export const assess: CommandSpec = {
  ...start,
  subcommands: [
    operationCommand({
      name: 'status',
      examples: ['baton assess status'],
      operation: getAssessmentStatus,
      arguments: { '[id]': 'assessment_id' },
      render: renderStatus,
    }),
    submit,
    operationCommand({
      name: 'fail',
      examples: ['baton assess fail DevOps --reason "No access to the cluster"'],
      operation: markAssessmentFailed,
      arguments: { '<agent>': 'agent' },
      flags: { '--reason <text>': 'reason' },
      render: renderReceipt,
    }),
    operationCommand({
      name: 'report',
      examples: ['baton assess report', 'baton assess report --force'],
      operation: writeAssessmentDocuments,
      arguments: { '[id]': 'assessment_id' },
      flags: { '--force': 'force' },
      render: ({ written }) => lines(...written.map((path) => `Wrote ${path}`)),
      isNo: ({ kept }) => kept.length > 0,
    }),
    operationCommand({
      name: 'list',
      examples: ['baton assess list'],
      operation: listAssessments,
      render: ({ assessments }) =>
        assessments.length === 0
          ? 'There is no assessment. Start one with: baton assess'
          : table(
              ['ID', 'BEGUN', 'STATUS', 'RESULTS', 'SCORE', 'RECOMMENDATION'],
              assessments.map((one) => [
                one.assessment_id,
                one.started_at.slice(0, 10),
                one.status.replace('_', ' '),
                `${one.completed}/${one.total}`,
                one.aggregated_score,
                one.recommendation,
              ]),
            ),
    }),
  ],
};
