import { formatDollars, formatTokens } from '../../delivery/costs/api.ts';
import { groupBy } from '../../kernel/collections.ts';
import { blocks, bullets, inlineText } from '../../kernel/markdown.ts';
import { plural } from '../../kernel/text.ts';
import type { DraftView } from './drafts.ts';

/** Such as "5 tasks in 3 waves". */
export function describeSize({ tasks }: DraftView): string {
  return `${plural(tasks.length, 'task')} in ${plural(tasks.at(-1)?.wave ?? 0, 'wave')}`;
}

export function describeProjection({ projection }: DraftView): string {
  const estimate = projection?.cost_usd ?? projection?.tokens;
  if (!projection || !estimate) return 'unknown until a task with a known cost is complete';
  const amount = projection.cost_usd ? formatDollars : (n: number) => `${formatTokens(n)} tokens`;
  const { expected, low, high, measured_tasks } = estimate;
  const range = low === null || high === null ? '' : ` (${amount(low)} to ${amount(high)})`;
  return `about ${amount(expected)}${range}, going by ${plural(measured_tasks, 'complete task')}`;
}

/** The draft in Markdown, for the inbox and for notifications. */
export function describeDraft(draft: DraftView): string {
  const waves = [...groupBy(draft.tasks, ({ wave }) => wave)].map(([wave, tasks]) => {
    const lines = tasks.map(({ task_id, title, after }) => {
      const needs = after.length > 0 ? ` (after ${after.join(', ')})` : '';
      return inlineText(`${task_id}: ${title}${needs}`);
    });
    return blocks(`Wave ${wave}:`, bullets(lines));
  });
  return blocks(...waves, `Projected cost: ${describeProjection(draft)}.`, draft.description);
}
