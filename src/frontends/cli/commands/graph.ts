import type { ResultOf } from '../../../engine/operation.ts';
import { groupBy } from '../../../kernel/collections.ts';
import { invalidArgument } from '../../../kernel/errors.ts';
import { clip, listSome, oneLine } from '../../../kernel/text.ts';
import { getGraph } from '../../../views/overview/api.ts';
import { operationCommand } from '../command.ts';
import { statusLabel } from '../task-text.ts';
import { lines, paragraphs, style, table } from '../terminal.ts';

type Graph = ResultOf<typeof getGraph>;

export const graph = operationCommand<typeof getGraph, { format?: string; mermaid?: boolean }>({
  name: 'graph',
  summary: 'Draw the tasks in the order in which they can run.',
  examples: ['baton graph', 'baton graph --format mermaid --open'],
  operation: getGraph,
  flags: { '--plan <plan>': 'plan_id', '--open': 'unfinished', '--limit <count>': 'limit' },
  extraFlags: {
    '--format <format>': 'text or mermaid. Default: text.',
    '--mermaid': 'The same as --format mermaid.',
  },
  prepare(input, { format = 'text' }) {
    if (['text', 'mermaid'].includes(format.toLowerCase())) return input;
    throw invalidArgument('--format', `must be text or mermaid, not "${format}".`);
  },
  render: (result, { format, mermaid }) =>
    mermaid || format?.toLowerCase() === 'mermaid' ? asMermaid(result) : asText(result),
});

function asText({ nodes, edges, critical_path, total }: Graph): string {
  if (total === 0) return 'There are no tasks to draw.';
  const needs = groupBy(edges, (edge) => edge.to);
  const isCritical = new Set(critical_path.length > 1 ? critical_path : []);
  const inOrder = [...nodes].sort((a, b) => a.wave - b.wave);
  const rows = inOrder.map((node, index) => {
    const before = (needs.get(node.task_id) ?? []).map((edge) => edge.from);
    return [
      node.wave === inOrder[index - 1]?.wave ? '' : node.wave,
      `${node.task_id}${isCritical.has(node.task_id) ? ' *' : ''}`,
      statusLabel(node),
      node.title,
      { text: listSome(before, 4), style: style.dim },
    ];
  });
  const columns = [
    'WAVE',
    'ID',
    'STATUS',
    { title: 'TITLE', shrinks: true },
    { title: 'AFTER', shrinks: true },
  ];
  return paragraphs(
    table(columns, rows),
    lines(
      isCritical.size > 0 && `* The critical path: ${isCritical.size} unfinished tasks in a row.`,
      total > nodes.length && style.dim(`${nodes.length} of ${total} shown. For more: --limit N`),
    ),
  );
}

const MERMAID_FILLS: Record<string, string> = {
  complete: '#d3f2dc',
  in_progress: '#d2ecfa',
  verifying: '#d2ecfa',
  blocked: '#fdf0c4',
  escalated: '#f3dcf7',
  failed: '#fbd9d7',
  cancelled: '#e6e6e6',
};

function asMermaid({ nodes, edges, total }: Graph): string {
  // Ids and titles are the user's text, so nodes get names of ours and the text goes in labels.
  const names = new Map(nodes.map((node, index) => [node.task_id, `t${index + 1}`]));
  const escaped = (text: string) =>
    oneLine(text).replace(/["#&<>`\\|%[\]]/g, (c) => `#${c.charCodeAt(0)};`);
  const statuses = new Set(
    nodes.map(({ status }) => status).filter((status) => status in MERMAID_FILLS),
  );
  return lines(
    'flowchart LR',
    total > nodes.length && `  %% ${nodes.length} of ${total} tasks`,
    ...nodes.map(({ task_id, title, status }) => {
      const label = escaped(`${task_id}: ${clip(title, 60)}`);
      return `  ${names.get(task_id)}["${label}"]${statuses.has(status) ? `:::${status}` : ''}`;
    }),
    ...edges.map(
      ({ from, to, kind }) =>
        `  ${names.get(from)} ${kind === 'after' ? '-->' : '-.->'} ${names.get(to)}`,
    ),
    ...[...statuses].map(
      (status) => `  classDef ${status} fill:${MERMAID_FILLS[status]},color:#111`,
    ),
  );
}
