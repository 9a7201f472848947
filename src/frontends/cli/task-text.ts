import type { CheckRunView } from '../../core/checks/api.ts';
import type { ProofLevel, TaskSummary } from '../../core/tasks/api.ts';
import { formatDuration } from '../../kernel/clock.ts';
import { indent, lines, prose, type Style, style, table } from './terminal.ts';

type Labelled = Pick<TaskSummary, 'status' | 'evidence'> & {
  ready?: boolean;
  proof_level?: ProofLevel;
};

const STATUS_STYLES: Record<TaskSummary['status'], Style> = {
  queued: style.dim,
  in_progress: style.cyan,
  verifying: style.cyan,
  in_review: style.magenta,
  blocked: style.yellow,
  escalated: style.magenta,
  complete: style.green,
  failed: style.red,
  cancelled: style.dim,
};

/** A task's state in a word or two. "Complete" never appears without its evidence. */
export function statusLabel({ status, evidence, ready, proof_level }: Labelled): {
  text: string;
  style: Style;
} {
  if (status === 'complete') {
    const proof = proof_level === 'proven' || proof_level === 'flagged' ? `, ${proof_level}` : '';
    const text = `complete (${evidence === 'none' ? 'no evidence' : evidence}${proof})`;
    const isSound = evidence === 'verified' && proof_level !== 'flagged';
    return { text, style: isSound ? style.green : style.yellow };
  }
  if (status === 'queued' && ready !== undefined) {
    return ready ? { text: 'ready', style: style.blue } : { text: 'waiting', style: style.dim };
  }
  return { text: status.replace('_', ' '), style: STATUS_STYLES[status] };
}

export function statusText(task: Labelled): string {
  const label = statusLabel(task);
  return label.style(label.text);
}

export function ago(time: string, now = Date.now()): string {
  return `${formatDuration(Math.max(1000, now - Date.parse(time)))} ago`;
}

/** One line a check, and under a failed one an excerpt of its output. */
export function checkLines(checks: CheckRunView['checks']): string {
  const rendered = checks.map((check) => {
    const verdict = check.timed_out ? 'timed out' : `exit ${check.exit_code ?? 'by signal'}`;
    const mark = check.passed ? { text: '✓', style: style.green } : { text: '✗', style: style.red };
    const detail = `${verdict}, ${formatDuration(check.duration_ms)}`;
    const row = [mark, check.name, { text: check.command, style: style.dim }, detail];
    return lines(
      table([{}, {}, { shrinks: true }, {}], [row]),
      !check.passed && indent(prose(check.output), 3),
    );
  });
  return lines(...rendered);
}
