import { formatDuration } from '../../kernel/clock.ts';
import { plural } from '../../kernel/text.ts';
import type { Recap } from '../../views/overview/api.ts';
import { spendingText } from './run-view.ts';
import { lines, paragraphs, section, style, table } from './terminal.ts';

export function lookFirstText({ look_first, landed_total, flagged_total }: Recap): string {
  // With no work to weigh them against, this would only repeat the list of decisions.
  if (landed_total + flagged_total === 0) return '';
  const rows = look_first.map(({ why, command }) => [{ text: command, style: style.cyan }, why]);
  return section('Look first', table([{}, { shrinks: true }], rows));
}

/** What landed, what is flagged and what it cost. Empty where nothing has happened. */
export function recapText(recap: Recap, now: string): string {
  const period = `the last ${formatDuration(Date.parse(now) - Date.parse(recap.since))}`;
  const flagged = recap.flagged.map(({ task_id, landed_commit, flags: [first, ...others] }) => [
    task_id,
    landed_commit ? 'landed' : 'in review',
    {
      text: `${first}${others.length > 0 ? ` (and ${others.length} more)` : ''}`,
      style: style.yellow,
    },
  ]);
  const landed = recap.landed.map(({ task_id, title, files, evidence, notes }) => [
    task_id,
    title,
    files === null ? '' : plural(files, 'file'),
    evidence === 'verified' ? '' : { text: 'unchecked', style: style.yellow },
    { text: notes ?? '', style: style.dim },
  ]);
  const rest = (total: number, shown: unknown[]) =>
    total > shown.length && style.dim(`and ${total - shown.length} more`);
  const cost = spendingText(recap.spent);
  return paragraphs(
    section(
      `Flagged (${recap.flagged_total})`,
      lines(table([{}, {}, { shrinks: true }], flagged), rest(recap.flagged_total, flagged)),
    ),
    section(
      `Landed in ${period} (${recap.landed_total})`,
      lines(
        table([{}, { shrinks: true }, {}, {}, { shrinks: true }], landed),
        rest(recap.landed_total, landed),
      ),
    ),
    cost && `Agents used ${cost} in ${period}. \`baton cost\` has the details.`,
  );
}
