import type { ResultOf } from '../../../engine/operation.ts';
import { listRuns, type RunView } from '../../../extensions/runs/api.ts';
import { formatDuration } from '../../../kernel/clock.ts';
import { listSome, oneLine, plural } from '../../../kernel/text.ts';
import { writeStatusFile } from '../../../records/status-file/api.ts';
import { getStatus } from '../../../views/overview/api.ts';
import type { CommandSpec } from '../command.ts';
import { noticeLines } from '../landing-text.ts';
import { lookFirstText, recapText } from '../recap-text.ts';
import { runNews } from '../runs-text.ts';
import { lines, paragraphs, progressBar, prose, section, style, table } from '../terminal.ts';

type Status = ResultOf<typeof getStatus>;

/** Live runs are listed first, so this many hold them and the latest that has ended. */
const RUNS_READ = 10;

export const status: CommandSpec = {
  name: 'status',
  summary: 'Show the state of the work, and what waits for you.',
  examples: ['baton status', 'baton status --write'],
  configure: (command) => command.option('--write', writeStatusFile.description),
  async run(shell, command) {
    if (!command.opts().write) {
      const state = await shell.call(getStatus, {});
      const runs = shell.wantsJson ? [] : (await shell.call(listRuns, { limit: RUNS_READ })).runs;
      return shell.show(state, () => renderStatus(state, runs));
    }
    const outcome = await shell.call(writeStatusFile, {});
    const { path, changed, compression } = outcome;
    shell.show(outcome, () =>
      paragraphs(
        compression && prose(compression.notice),
        changed ? `Wrote ${path} (${plural(outcome.lines, 'line')}).` : `${path} is up to date.`,
      ),
    );
  },
};

export function renderStatus(state: Status, runs: RunView[] = []): string {
  const { workers } = state;
  const taskLines = (tasks: Status['next']) =>
    table(
      [{}, { shrinks: true }, { shrinks: true }],
      tasks.map(({ task_id, title, reason }) => [
        task_id,
        title,
        { text: reason ?? '', style: style.dim },
      ]),
    );
  return paragraphs(
    headline(state),
    runNews(runs),
    noticeLines(state),
    state.stale_dashboard && style.yellow(prose(state.stale_dashboard)),
    state.recap && lookFirstText(state.recap),
    section(`Needs you (${state.decisions_total})`, decisionLines(state)),
    state.recap && recapText(state.recap, state.now),
    section(`Working (${workers.active_total})`, workerLines(state)),
    section(
      `Idle (${workers.idle_total})`,
      oneLine(
        listSome(
          workers.idle.map((worker) => worker.worker_id),
          10,
        ),
      ),
    ),
    section(`Blocked (${state.counts.blocked})`, taskLines(state.blocked)),
    section(`Ready (${state.ready})`, taskLines(state.next)),
  );
}

function headline(state: Status): string {
  const { workspace, total, counts, evidence, proven, landed, unlanded, ready, waiting, checks } =
    state;
  const name = style.bold(oneLine(workspace));
  const checking =
    checks.length > 0
      ? style.dim(`Checks: ${oneLine(checks.join(', '))}`)
      : style.yellow(
          'No checks are configured, so "done" is the agent\'s word. `baton init` finds them.',
        );
  if (total === 0)
    return lines(`${name} has no tasks. Add one with \`baton add TITLE\`.`, checking);
  const tally = (parts: Record<string, number>) =>
    Object.entries(parts)
      .flatMap(([label, count]) => (count > 0 ? `${count} ${label}` : []))
      .join(', ');
  const wanted = total - counts.cancelled;
  const proof = tally({
    verified: evidence.verified,
    reported: evidence.reported,
    'with no evidence': evidence.none,
  });
  const { queued: _queued, complete, in_progress, ...others } = counts;
  return lines(
    `${name}  ${progressBar(complete, wanted)}  ${complete} of ${plural(wanted, 'task')} complete${proof && ` (${proof})`}`,
    tally({ 'proven by a test': proven, landed, 'complete but not landed': unlanded }),
    tally({ ready, waiting, 'in progress': in_progress, ...others }),
    checking,
  );
}

function decisionLines({ decisions }: Status): string {
  if (decisions.length === 0) return '';
  const rows = decisions.map(({ decision_id, level, summary }) => [
    { text: decision_id, style: style.magenta },
    level,
    summary,
  ]);
  const advice = 'See `baton inbox`. `baton retry ID` queues an escalated task again.';
  return lines(table([{}, {}, { shrinks: true }], rows), style.dim(advice));
}

function workerLines({ workers, now }: Status): string {
  const since = (time: string) =>
    formatDuration(Math.max(1000, Date.parse(now) - Date.parse(time)));
  const rows = workers.active.map((worker) => {
    const remarks = [
      worker.status === 'verifying' && 'verifying',
      worker.attempts > 0 && plural(worker.attempts, 'refusal'),
      worker.stalled && `silent for ${since(worker.last_active_at)}`,
    ];
    const remark = { text: remarks.filter(Boolean).join(', '), style: style.yellow };
    return [worker.worker_id, worker.task_id, worker.title, since(worker.since), remark];
  });
  return table([{}, {}, { shrinks: true }, { align: 'right' }, {}], rows);
}
