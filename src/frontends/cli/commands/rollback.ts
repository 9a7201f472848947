import {
  describeState,
  getRollback,
  listRollbacks,
  type RollbackRecord,
  reportHealth,
  requestRollback,
  type StageView,
  updateRollback,
} from '../../../extensions/rollbacks/api.ts';
import { formatDuration } from '../../../kernel/clock.ts';
import { oneLine, plural } from '../../../kernel/text.ts';
import { checklist } from '../checklist.ts';
import { type CommandSpec, operationCommand } from '../command.ts';
import {
  type Cell,
  facts,
  indent,
  lines,
  paragraphs,
  prose,
  type Style,
  section,
  style,
  table,
} from '../terminal.ts';

const STATUS_STYLES: Record<RollbackRecord['status'] | StageView['status'], Style> = {
  awaiting_approval: style.yellow,
  rejected: style.dim,
  in_progress: style.blue,
  completed: style.green,
  failed: style.red,
  pending: style.dim,
  done: style.green,
  skipped: style.dim,
};

function statusCell(status: keyof typeof STATUS_STYLES): Cell {
  return { text: status.replace('_', ' '), style: STATUS_STYLES[status] };
}

function shortTime(iso: string): string {
  return `${iso.slice(0, 16).replace('T', ' ')} UTC`;
}

function stageRow({ stage, status, due_at, completed_at, overdue }: StageView): Cell[] {
  const when = completed_at ? shortTime(completed_at) : due_at && `due by ${shortTime(due_at)}`;
  return [stage, statusCell(status), when, { text: overdue ? 'late' : '', style: style.red }];
}

function describeRun(run: RollbackRecord['commands'][number]): string {
  const ending = run.timed_out ? 'timed out' : `exited with ${run.exit_code ?? 'a signal'}`;
  const hasFailed = run.timed_out || run.exit_code !== 0;
  return lines(
    `${oneLine(run.command)} ${style.dim(`${ending} after ${formatDuration(run.duration_ms)}`)}`,
    hasFailed && indent(prose(run.output)),
  );
}

function renderRecord(record: RollbackRecord): string {
  const { trigger, severity, auto_triggered, impact, affected_components } = record.rollback;
  const { redeploy } = record;
  const harm = [
    impact.duration_minutes !== null && plural(impact.duration_minutes, 'minute'),
    impact.users_affected !== null && plural(impact.users_affected, 'user'),
    impact.data_loss !== null && (impact.data_loss ? 'data was lost' : 'no data was lost'),
  ];
  return paragraphs(
    lines(
      style.bold(oneLine(describeState(record))),
      facts([
        ['Trigger', trigger],
        ['Severity', auto_triggered ? `${severity}, rolled back automatically` : severity],
        ['Affected', affected_components.join(', ')],
        ['Impact', harm.filter(Boolean).join(', ')],
        ['Root cause', record.root_cause],
        ['Planned fix', record.fix_plan],
        ['Redeploy', redeploy && `${redeploy.version} is at ${redeploy.steps.at(-1)?.percent}%`],
      ]),
    ),
    section(
      'Cleared for the redeploy',
      table(
        [{}, {}, { shrinks: true }, {}],
        (redeploy?.clearances ?? []).map(({ item, evidence, source, by }) => [
          item.replace('_', ' '),
          evidence,
          source,
          by,
        ]),
      ),
    ),
    section('Commands', lines(...record.commands.map(describeRun))),
    section('Stages', table([{}, {}, {}, {}], record.stages.map(stageRow))),
    record.follow_ups.length > 0 &&
      section('Checklist', checklist(record.checklist.map((it) => [it.done, it.title, it.by]))),
    section(
      'Follow-up tasks',
      table(
        [{}, {}, {}],
        record.follow_ups.map(({ task_id, role, status }) => [task_id, role, status]),
      ),
    ),
  );
}

const incidentFlags = {
  '--deployment <id>': 'deployment_id',
  '--components <names>': 'affected_components',
  '--users <count>': 'users_affected',
} as const;

export const health = operationCommand({
  name: 'health',
  summary: "Report a deployed version's health, which may roll it back.",
  examples: [
    'baton health v1.2.3 --error-rate 0.4 --p95 180',
    'baton health v1.2.3 --data-corruption --details "Orders lose their totals"',
  ],
  operation: reportHealth,
  arguments: { '<version>': 'version' },
  flags: {
    '--error-rate <percent>': 'error_rate_percent',
    '--p95 <ms>': 'response_time_p95_ms',
    '--baseline-p95 <ms>': 'baseline_p95_ms',
    '--data-corruption': 'data_corruption',
    '--p0-bug': 'p0_bug',
    '--vulnerability': 'security_vulnerability',
    '--details <text>': 'details',
    '--at <time>': 'timestamp',
    ...incidentFlags,
  },
  render: ({ message }) => oneLine(message),
  isNo: ({ healthy }) => !healthy,
});

const listing = operationCommand({
  name: 'list',
  examples: ['baton rollback list'],
  operation: listRollbacks,
  render: ({ rollbacks }) =>
    rollbacks.length === 0
      ? 'There has been no rollback.'
      : table(
          ['ID', 'WHEN', 'FROM', 'TO', 'STATUS', { title: 'TRIGGER', shrinks: true }],
          rollbacks.map(({ id, timestamp, deployment_reverted: versions, status, trigger }) => [
            id,
            shortTime(timestamp),
            versions.from_version,
            versions.to_version,
            statusCell(status),
            trigger,
          ]),
        ),
});

export const rollback: CommandSpec = {
  name: 'rollback',
  summary: 'List, request and follow up rollbacks.',
  examples: ['baton rollback', 'baton rollback request p0_bug', 'baton rollback show'],
  run: listing.run,
  subcommands: [
    listing,
    operationCommand({
      name: 'show',
      examples: ['baton rollback show ROLLBACK-001'],
      operation: getRollback,
      arguments: { '[id]': 'rollback_id' },
      render: renderRecord,
    }),
    operationCommand({
      name: 'request',
      examples: ['baton rollback request p0_bug --details "Nobody can pay" --from v1.2.3'],
      operation: requestRollback,
      arguments: { '<trigger>': 'trigger' },
      flags: {
        '--details <text>': 'details',
        '--from <version>': 'from_version',
        '--to <version>': 'to_version',
        '--severity <level>': 'severity',
        ...incidentFlags,
      },
      render: renderRecord,
      isNo: ({ status }) => status === 'failed',
    }),
    operationCommand({
      name: 'update',
      summary: "Add to a rollback's record: cause, fix, impact, checklist or redeploy.",
      examples: [
        'baton rollback update --root-cause "A null total" --fix-plan "TASK-031, today"',
        'baton rollback update ROLLBACK-001 --redeploy v1.2.4 --percent 10 --fix TASK-031 --regression TASK-032',
      ],
      operation: updateRollback,
      arguments: { '[id]': 'rollback_id' },
      flags: {
        '--root-cause <text>': 'root_cause',
        '--fix-plan <text>': 'fix_plan',
        '--tick <names>': 'checked',
        '--redeploy <version>': 'redeploy_version',
        '--percent <share>': 'redeploy_percent',
        '--fix <task>': 'fix',
        '--regression <task>': 'regression',
        '--security-review <task>': 'security_review',
        '--to <version>': 'to_version',
        ...incidentFlags,
      },
      render: renderRecord,
    }),
  ],
};
