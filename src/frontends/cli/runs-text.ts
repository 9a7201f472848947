import { formatDollars } from '../../delivery/costs/api.ts';
import type { ResultOf } from '../../engine/operation.ts';
import type { getRun, listRuns, RunView } from '../../extensions/runs/api.ts';
import { formatDuration } from '../../kernel/clock.ts';
import { oneLine, plural } from '../../kernel/text.ts';
import type { RunSummary } from '../../runner/api.ts';
import { summaryText } from './run-text.ts';
import { eventLine, spendingText } from './run-view.ts';
import { type Cell, facts, lines, paragraphs, prose, section, style, table } from './terminal.ts';

type Run = ResultOf<typeof getRun>;

export const EXIT_CODES: Partial<Record<RunView['status'], number>> = {
  finished: 0,
  interrupted: 130,
};

const STATUS_STYLES = {
  running: style.cyan,
  paused: style.yellow,
  stopping: style.yellow,
  finished: style.green,
  stalled: style.yellow,
  interrupted: style.yellow,
  failed: style.red,
  died: style.red,
};

const statusCell = ({ status }: RunView): Cell => ({ text: status, style: STATUS_STYLES[status] });

/** The local date and time, as `2026-03-14 09:26`. */
const moment = (time: string) => new Date(time).toLocaleString('sv').slice(0, 16);

export function runsText({ runs, total }: ResultOf<typeof listRuns>): string {
  if (total === 0) return 'No runs. `baton run --detach` starts one in the background.';
  const rows = runs.map((run) => [
    { text: run.run_id, style: style.bold },
    statusCell(run),
    moment(run.started_at),
    formatDuration(run.duration_ms),
    run.workers,
    run.landed,
    costText(run),
    run.host,
    run.title,
  ]);
  const columns = ['RUN', 'STATUS', 'STARTED', 'TIME', 'WORKERS', 'LANDED', 'COST', 'MACHINE'];
  // Older trouble has usually been dealt with by a later run.
  const trouble = runs.find((run) => !run.is_live);
  return paragraphs(
    lines(
      table([...columns, { title: 'PLAN', shrinks: true }], rows),
      total > runs.length &&
        `and ${total - runs.length} more; see \`baton runs list --limit ${total}\`.`,
    ),
    ...runs.filter(({ is_live }) => is_live).map((run) => section(run.run_id, seatsText(run))),
    trouble && troubleText(trouble),
  );
}

/** The runs that are going on, and the latest of the others if it died or failed and none came after. */
export function runNews(runs: RunView[]): string {
  const live = runs.filter(({ is_live }) => is_live);
  const ended = runs.find(({ is_live }) => !is_live);
  const isLastWord = ended && live.every(({ started_at }) => started_at < (ended.ended_at ?? ''));
  return lines(
    ...live.map((run) => {
      const state = STATUS_STYLES[run.status](`${run.run_id} is ${run.status}`);
      return `${state} on ${oneLine(run.host)}, with ${limitsText(run)}. See \`baton runs\`.`;
    }),
    isLastWord && troubleText(ended),
  );
}

export function runText(run: Run): string {
  const earlier = run.total - run.lines.length;
  return paragraphs(
    facts([
      ['Run', { text: run.run_id, style: style.bold }],
      ['Status', statusCell(run)],
      ['Plan', run.title],
      ['Started', `${moment(run.started_at)} by ${run.started_by}`],
      ['Machine', `${run.host}, process ${run.pid}`],
      ['Limits', limitsText(run)],
      ['Landed', `${plural(run.landed, 'task')} on ${run.branch}`],
      ['Cost', spendingText(run.spending)],
    ]),
    lines(
      earlier > 0 && style.dim(`${plural(earlier, 'earlier line')}; add --limit ${run.total}.`),
      ...run.lines.toReversed().map(lineText),
    ),
    run.is_live ? seatsText(run) : endingText(run),
  );
}

export function lineText({ at, task_id, ...line }: Run['lines'][number]): string {
  return eventLine({ ...line, task_id: task_id ?? undefined }, new Date(at));
}

export function endingText(run: Run): string {
  if (run.summary === null) return troubleText(run) ?? '';
  // The record holds the runner's own summary, whose type the layers below the runner cannot name.
  return summaryText(run.summary as unknown as RunSummary).trimStart();
}

export function limitsText({ workers, budget_usd }: RunView): string {
  const budget = budget_usd === null ? 'no budget' : `a budget of ${formatDollars(budget_usd)}`;
  return `${plural(workers, 'worker')} and ${budget}`;
}

function costText({ spending, budget_usd }: RunView): string {
  const spent = spendingText(spending);
  return budget_usd === null ? spent : `${spent || '?'} of ${formatDollars(budget_usd)}`;
}

function troubleText({ run_id, status, error, ended_at }: RunView): string | undefined {
  if (error) {
    const why = `${prose(error.message)} \`baton runs show ${run_id}\` has what it printed.`;
    return `${style.red(`${run_id} failed:`)} ${why}`;
  }
  if (status !== 'died' || ended_at === null) return undefined;
  const advice = `\`baton runs resume ${run_id}\` saves its agents' work and goes on.`;
  return `${style.red(`${run_id} died.`)} It was last seen at ${moment(ended_at)}. ${advice}`;
}

function seatsText({ seats, is_preparing, status }: RunView): string {
  if (is_preparing) return 'Getting ready; no agent has started yet.';
  const rows = seats.map(({ worker_id, absence, work }): Cell[] => {
    if (!work) return [worker_id, '', '', '', absence ?? (status === 'paused' ? 'paused' : 'idle')];
    const doing = (work.phase === 'working' && work.activity) || work.phase;
    return [worker_id, work.task_id, work.title, spendingText(work.spending), doing];
  });
  return table([{}, {}, { shrinks: true }, {}, { shrinks: true }], rows);
}
