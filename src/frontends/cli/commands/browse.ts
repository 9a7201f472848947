import {
  getTask,
  type ListedTask,
  levelOf,
  listTasks,
  type TaskDetail,
} from '../../../core/tasks/api.ts';
import { oneLine, plural } from '../../../kernel/text.ts';
import { listEvents } from '../../../views/overview/api.ts';
import { operationCommand } from '../command.ts';
import { proofText } from '../proof-text.ts';
import { ago, checkLines, statusLabel } from '../task-text.ts';
import { facts, lines, paragraphs, prose, section, style, table } from '../terminal.ts';

export const PAGE_FLAGS = { '--limit <count>': 'limit', '--cursor <cursor>': 'cursor' } as const;

function taskTable(tasks: ListedTask[]): string {
  const rows = tasks.map((task) => [
    task.task_id,
    statusLabel(task),
    { text: task.priority, style: task.priority === 'critical' ? style.red : String },
    task.title,
    { text: task.landed ? 'landed' : (task.worker_id ?? task.reason ?? ''), style: style.dim },
  ]);
  return table(
    ['ID', 'STATUS', 'PRIORITY', { title: 'TITLE', shrinks: true }, { shrinks: true }],
    rows,
  );
}

export function moreItems(shown: number, page: { total: number; next_cursor: string | null }) {
  if (page.next_cursor === null) return undefined;
  return style.dim(
    `${shown} of ${page.total} shown. For more: --limit N, or --cursor ${page.next_cursor}`,
  );
}

export const list = operationCommand<typeof listTasks, { waiting?: boolean }>({
  name: 'list',
  summary: 'List tasks, and why each is not running.',
  examples: ['baton list', 'baton list --ready', 'baton list --status blocked --plan checkout'],
  operation: listTasks,
  flags: {
    '--status <status>': 'status',
    '--ready': 'ready',
    '--open': 'unfinished',
    '--plan <plan>': 'plan_id',
    '--parent <id>': 'parent',
    '--label <name>': 'label',
    '--text <text>': 'text',
    '--limit <count>': 'limit',
    '--cursor <cursor>': 'cursor',
  },
  extraFlags: { '--waiting': 'Only queued tasks that cannot start yet.' },
  prepare: (input, { waiting }) => (waiting ? { ...input, ready: false } : input),
  render(page) {
    if (page.total === 0)
      return 'No tasks match. Add one with `baton add TITLE`, or `baton import FILE`.';
    return lines(taskTable(page.tasks), moreItems(page.tasks.length, page));
  },
});

export const show = operationCommand({
  name: 'show',
  summary: 'Show a task with its attempts, evidence and notes.',
  examples: ['baton show TASK-001', 'baton show 1 --part check_output'],
  operation: getTask,
  arguments: { '<id>': 'task_id' },
  flags: { '--part <part>': 'part' },
  render: (result) => ('part' in result ? prose(result.text) : renderTask(result)),
});

function renderTask(task: TaskDetail): string {
  const { verification, error } = task;
  const claims = task.claims.map((claim) => [
    claim.worker_id,
    claim.state.replace('_', ' '),
    ago(claim.started_at),
    claim.attempts > 0 ? plural(claim.attempts, 'refusal') : '',
    claim.shared_checkout ? 'shared checkout' : '',
    { text: claim.saved_work?.ref ?? claim.saved_work?.commit ?? claim.claim_id, style: style.dim },
  ]);
  const notes = task.progress.map((note) => [ago(note.at), note.worker_id, note.message]);
  return paragraphs(
    lines(style.bold(`${task.task_id}  ${oneLine(task.title)}`), taskFacts(task)),
    task.description !== task.title && prose(task.description),
    section('Problem', error && prose(`${error.code}: ${error.message}`)),
    section('Notes for whoever follows', task.notes && prose(task.notes)),
    verification &&
      section(
        `Checks (${verification.state}${verification.tree ? `, tree ${verification.tree.slice(0, 12)}` : ''})`,
        checkLines(verification.checks),
      ),
    section('Proof', proofText(task.proof)),
    section("Its worker's explanation", task.proof?.explanation && prose(task.proof.explanation)),
    section(
      'Waived',
      lines(
        ...task.waivers.map(({ check, by, reason }) => oneLine(`${check}, by ${by}: ${reason}`)),
      ),
    ),
    section('Claims', table([{}, {}, {}, {}, {}, {}], claims)),
    section(`Progress (${task.progress_total})`, table([{}, {}, { shrinks: true }], notes)),
    task.more && style.dim(task.more.replace('part:', '--part')),
  );
}

function taskFacts(task: TaskDetail): string {
  return facts([
    ['Status', statusLabel({ ...task, proof_level: levelOf(task.proof) })],
    ['Why', task.status === 'queued' && task.reason],
    ['Worker', task.worker_id],
    ['Priority', task.priority],
    ['Kind', task.kind],
    [
      'Acceptance tests',
      task.accept.map(({ path, hidden }) => (hidden ? `${path} (hidden)` : path)).join(', '),
    ],
    ['After', task.dependencies.join(', ')],
    ['Parent', task.parent],
    ['Subtasks', task.subtasks.join(', ')],
    ['Plan', [task.plan_id, task.phase].filter(Boolean).join(', phase ')],
    ['Scope', task.scope.join(' ')],
    ['Checks', task.checks?.join(', ')],
    ['Needs', [task.worker_category ?? [], task.capabilities].flat().join(', ')],
    ['Gate', task.gate_dependency],
    ['Labels', task.labels.join(', ')],
    ['Imported as', task.external_id],
    ['Failed runs', task.retry_count > 0 && task.retry_count],
    ['Commit', task.result_commit],
    ['Landed', task.landed_commit],
    ['Shipped', task.shipped_commit],
  ]);
}

export const log = operationCommand({
  name: 'log',
  summary: 'Show the event log, newest first.',
  examples: ['baton log', 'baton log TASK-001', 'baton log --type task.refused'],
  operation: listEvents,
  arguments: { '[id]': 'task_id' },
  flags: {
    '--type <type>': 'types',
    '--order <order>': 'order',
    '--limit <count>': 'limit',
    '--cursor <cursor>': 'cursor',
  },
  prepare: (input) => ({ order: 'newest', ...input }),
  render(page) {
    if (page.total === 0) return 'Nothing has happened yet.';
    const rows = page.events.map(({ at, type, task_id, actor, data }) => {
      const detail =
        data.reason ?? data.message ?? data.summary ?? data.title ?? data.evidence ?? '';
      return [{ text: at.slice(0, 19), style: style.dim }, actor, type, task_id, String(detail)];
    });
    const columns = ['TIME (UTC)', 'WHO', 'WHAT', 'TASK', { shrinks: true }];
    return lines(table(columns, rows), moreItems(rows.length, page));
  },
});
