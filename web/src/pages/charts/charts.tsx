import { sum } from '../../../../src/kernel/collections.ts';
import { useParameter } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { Choices } from '../../components/controls.tsx';
import { Figure, Loaded, Page, Panel } from '../../components/layout.tsx';
import { useMore } from '../../components/more.tsx';
import { Table } from '../../components/table.tsx';
import { countOf, formatMoney, formatNumber, formatShare } from '../../format.ts';
import { Cost } from './cost.tsx';
import { Completions, completedOn, FirstTries } from './daily.tsx';
import { Difficulty } from './difficulty.tsx';
import { FlakyChecks } from './flaky-checks.tsx';

const PERIODS = [14, 30, 90] as const;

export function Charts() {
  const [chosen, choose] = useParameter('days');
  const period = PERIODS.find((days) => String(days) === chosen) ?? PERIODS[0];
  const utc_offset_minutes = -new Date().getTimezoneOffset();
  const trends = useRead('get_trends', { days: period, utc_offset_minutes });
  const choices = PERIODS.map((days) => [String(days), `${days} days`] as const);
  return (
    <Page
      title="Charts"
      actions={
        <Choices label="Period" value={String(period)} choices={choices} onChange={choose} />
      }
    >
      <Loaded query={trends}>
        {({ days }) => (
          <>
            <Totals days={days} />
            <div className="charts">
              <Completions days={days} />
              <FirstTries days={days} />
              <Difficulty />
              <Cost />
            </div>
            <FlakyChecks />
            <Workers />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Totals({ days }: Pick<Result<'get_trends'>, 'days'>) {
  const { spent, projection } = useRead('get_cost', { by: 'plan', limit: 8 }).data ?? {};
  const completed = sum(days.map(completedOn));
  const shareOf = (part: 'verified' | 'first_try') =>
    formatShare(sum(days.map((day) => day[part])), completed);
  const unknown = spent?.runs_without_cost ?? 0;
  return (
    <div className="figures">
      <Figure label="Completed" value={formatNumber(completed)} note={`in ${days.length} days`} />
      <Figure label="Verified" value={shareOf('verified')} note="of those" />
      <Figure label="At the first try" value={shareOf('first_try')} note="of those" />
      <Figure
        label="Spent in all"
        value={formatMoney(spent?.cost_usd)}
        note={unknown > 0 && `${countOf(unknown, 'run')} not counted`}
      />
      <Figure
        label="Still to spend"
        value={formatMoney(projection?.cost_usd?.expected)}
        note={
          projection?.cost_usd && `estimated, on ${countOf(projection.remaining_tasks, 'task')}`
        }
      />
    </div>
  );
}

function Workers() {
  const { limit, more } = useMore(20);
  const stats = useRead('get_stats', { by: 'worker', limit }).data;
  if (!stats?.total) return null;
  return (
    <Panel title="Workers" aside="Since the beginning">
      <Table
        label="Workers"
        rows={stats.rows}
        keyOf={({ name }) => name}
        columns={{
          Worker: ({ name }) => name,
          Sessions: ({ sessions }) => formatNumber(sessions),
          'Tasks done': ({ steps_completed }) => formatNumber(steps_completed ?? 0),
          Verified: ({ steps_verified }) => formatNumber(steps_verified),
          Proven: ({ steps_proven }) => formatNumber(steps_proven),
          Flagged: ({ steps_flagged }) => formatNumber(steps_flagged),
          'First try': ({ first_try_pass_rate: rate }) =>
            rate === null ? '–' : formatShare(rate, 1),
          Refused: ({ refused_completions }) => formatNumber(refused_completions),
          Discrepancies: ({ discrepancies }) => formatNumber(discrepancies),
        }}
      />
      {more(stats.total)}
    </Panel>
  );
}
