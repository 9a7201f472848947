import { oneLine } from '../../kernel/text.ts';
import type { IncidentReport } from '../../store/schema/session-shapes.ts';
import type { SessionState } from '../../store/schema/sessions.ts';
import { type Cell, style } from './terminal.ts';

const STATE_STYLES = { open: style.cyan, completed: style.green, abandoned: style.red };

export function stateCell(state: SessionState): Cell {
  return { text: state, style: STATE_STYLES[state] };
}

/** Labels beside lists of lines, which are never cut. Those with an empty list are left out. */
export function labelledLines(entries: [label: string, lines: string[]][]): string {
  const width = Math.max(...entries.map(([label]) => label.length)) + 2;
  const rows = entries.flatMap(([label, texts]) =>
    texts.map((text, index) => style.dim((index === 0 ? label : '').padEnd(width)) + oneLine(text)),
  );
  return rows.join('\n');
}

export function incidentText(report: IncidentReport): string {
  return labelledLines([
    ['Task', report.task_id ? [report.task_id] : []],
    ['Trigger', [report.trigger_reason]],
    ['Cause', report.root_cause_analysis.split('\n')],
    ['Steps', report.blocked_steps],
    ['Resolution', report.resolution_actions],
    ['Advice', report.recommendations],
  ]);
}
