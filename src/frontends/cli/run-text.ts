import { formatDuration } from '../../kernel/clock.ts';
import { plural, shellQuote } from '../../kernel/text.ts';
import type { RunPreview, RunSummary } from '../../runner/api.ts';
import { draftHeading, draftText } from './draft-text.ts';
import { noticeLines, reviewAdvice } from './landing-text.ts';
import { spendingText } from './run-view.ts';
import { facts, lines, paragraphs, section, style, table } from './terminal.ts';

const OUTCOMES = {
  finished: style.green('Finished'),
  stalled: style.yellow('Stopped'),
  interrupted: style.yellow('Interrupted'),
};

export function summaryText(summary: RunSummary): string {
  const { outcome, branch, landed, remaining, goals, decisions, kept_worktrees: kept } = summary;
  const cost = spendingText(summary.spending);
  const headline =
    `${OUTCOMES[outcome]} after ${formatDuration(summary.duration_ms)}: ` +
    `${plural(landed.length, 'task')} landed on ${branch}` +
    `${summary.proven > 0 ? `, ${summary.proven} of them proven` : ''}` +
    `${remaining.total > 0 ? `, ${remaining.total} left` : ''}.${cost && ` Used ${cost}.`}`;
  const drafted = new Set(goals.flatMap(({ tasks }) => tasks.map(({ task_id }) => task_id)));
  const listed = new Set([...drafted, ...remaining.tasks.map(({ task_id }) => task_id)]);
  const unlisted = remaining.total - listed.size;
  const left = lines(
    table(
      [{}, {}, { shrinks: true }, {}],
      remaining.tasks
        .filter(({ task_id }) => !drafted.has(task_id))
        .map(({ task_id, status, title, reason }) => [task_id, status, title, reason]),
    ),
    unlisted > 0 && `and ${unlisted} more; see \`baton list\`.`,
  );
  const questions = decisions.map(({ decision_id, summary: text }) => [decision_id, text]);
  const additions = summary.settings_to_add.flatMap(({ line, why }) => [
    style.dim(`# ${why}`),
    line,
  ]);
  return paragraphs(
    `\n${headline}`,
    section('Left', left),
    ...goals.map((goal) =>
      lines(
        draftHeading(goal),
        goal.obstacle && style.yellow(`Not planned: ${goal.obstacle}.`),
        draftText(goal),
      ),
    ),
    section('Waiting for you', table([{}, { shrinks: true }], questions)),
    noticeLines(summary),
    summary.pull_requests.length > 0
      ? facts(summary.pull_requests.map(({ url }) => ['Pull request', url]))
      : summary.commits_to_merge > 0 && reviewAdvice(branch, summary),
    section('Worth adding to baton.yaml', lines(...additions)),
    lines(
      nextStep(summary),
      kept.length > 0 &&
        `${plural(kept.length, 'worktree')} kept, for tasks that have not landed: \`baton clean\` lists them.`,
      summary.spending.runs + landed.length + kept.length > 0 &&
        style.dim(`Agents' output is in ${summary.output_folder}`),
    ),
  );
}

function nextStep({ run_id, outcome, decisions }: RunSummary): string | undefined {
  if (outcome === 'interrupted') {
    return `All work is saved. Run the same command to resume, or \`baton runs resume ${run_id}\`.`;
  }
  if (outcome === 'finished' || decisions.length === 0) return undefined;
  return 'Only you can move this on. Answer the decisions in `baton inbox` and run again, or add --wait.';
}

export function previewText(preview: RunPreview): string {
  const { branch, remote, folder, checks, workers, waves, total } = preview;
  const crew = workers.map((worker) => [
    worker.worker_id,
    [worker.agent ?? worker.acp ?? worker.exec, worker.model, ...worker.args.map(shellQuote)]
      .filter(Boolean)
      .join(' '),
    [worker.category, ...worker.capabilities].filter(Boolean).join(', '),
    (worker.agent ?? worker.acp) &&
      (worker.skip_permissions ? { text: 'permissions off', style: style.red } : 'permissions on'),
  ]);
  const unlisted = total - waves.flat().length;
  return paragraphs(
    facts([
      ['Lands on', remote ? `${branch}, on ${remote}` : branch],
      ['Checks', checks.join(', ') || { text: 'none', style: style.yellow }],
      ['Worktrees', folder],
    ]),
    section('Workers', table([{}, { shrinks: true }, {}, {}], crew)),
    ...waves.map((tasks, index) => {
      const rows = tasks.map(({ task_id, title, obstacle }) => [
        task_id,
        title,
        obstacle && { text: obstacle, style: style.yellow },
      ]);
      return section(`Wave ${index + 1}`, table([{}, { shrinks: true }, { shrinks: true }], rows));
    }),
    unlisted > 0 && `${plural(unlisted, 'more task is', 'more tasks are')} not shown.`,
    preview.goal !== null && 'A planner would turn the goal into a draft plan first.',
    total === 0 && preview.goal === null
      ? 'There are no unfinished tasks.'
      : 'Nothing was started.',
  );
}
