import type { ReactNode } from 'react';
import {
  Bar,
  CartesianGrid,
  ComposedChart,
  Line,
  ResponsiveContainer,
  Tooltip,
  XAxis,
  YAxis,
  type YAxisProps,
} from 'recharts';
import type { Result } from '../../api/client.ts';
import { Empty, Panel } from '../../components/layout.tsx';
import { STANDINGS } from '../../components/standing.tsx';
import { formatShare } from '../../format.ts';

type Day = Result<'get_trends'>['days'][number];

const EVIDENCE = ['verified', 'reported', 'none'] as const;

export function completedOn(day: Day): number {
  return day.verified + day.reported + day.none;
}

export function Completions({ days }: { days: Day[] }) {
  const legend = (
    <ul className="legend">
      {EVIDENCE.map((kind) => (
        <li key={kind} data-tone={STANDINGS[kind].tone}>
          <span className="dot" />
          {STANDINGS[kind].label}
        </li>
      ))}
    </ul>
  );
  return (
    <Panel title="Tasks completed" aside={legend}>
      <DailyChart label="Tasks completed each day" days={days} scale={{ allowDecimals: false }}>
        {EVIDENCE.map((kind) => (
          <Bar
            key={kind}
            dataKey={kind}
            name={STANDINGS[kind].label}
            stackId="day"
            fill={`var(--${STANDINGS[kind].tone}-fill)`}
            isAnimationActive={false}
          />
        ))}
      </DailyChart>
    </Panel>
  );
}

export function FirstTries({ days }: { days: Day[] }) {
  const rateOn = (day: Day) => (completedOn(day) === 0 ? null : day.first_try / completedOn(day));
  const format = (rate: unknown) => formatShare(Number(rate), 1);
  const scale = { domain: [0, 1], tickFormatter: format };
  return (
    <Panel title="First-try rate" aside="Completed with no refusal and no failed run">
      <DailyChart label="First-try rate each day" days={days} scale={scale} format={format}>
        <Line
          dataKey={rateOn}
          name="At the first try"
          stroke="var(--blue-fill)"
          strokeWidth={2}
          dot={{ fill: 'var(--blue-fill)' }}
          connectNulls
          isAnimationActive={false}
        />
      </DailyChart>
    </Panel>
  );
}

interface DailyChartProps {
  label: string;
  days: Day[];
  scale: YAxisProps;
  format?(value: unknown): string;
  children: ReactNode;
}

function DailyChart({ label, days, scale, format = String, children }: DailyChartProps) {
  if (!days.some(completedOn)) {
    return (
      <Empty icon="chart" title="Nothing was completed in these days">
        Choose a longer period, or put agents to work with <code>baton run</code>.
      </Empty>
    );
  }
  const axis = { axisLine: false, tickLine: false, tick: { fill: 'var(--muted)', fontSize: 12 } };
  return (
    <ResponsiveContainer height={220}>
      <ComposedChart data={days} aria-label={label} margin={{ top: 10, right: 10 }}>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis {...axis} dataKey="day" tickFormatter={formatDay} minTickGap={28} />
        <YAxis {...axis} {...scale} width={48} />
        <Tooltip
          formatter={(value) => format(value)}
          labelFormatter={formatDay}
          cursor={{ stroke: 'var(--line-strong)' }}
          contentStyle={{
            background: 'var(--surface)',
            borderColor: 'var(--line)',
            borderRadius: 8,
          }}
          itemStyle={{ color: 'var(--text)', padding: 0 }}
          isAnimationActive={false}
        />
        {children}
      </ComposedChart>
    </ResponsiveContainer>
  );
}

function formatDay(day: unknown): string {
  const style = { month: 'short', day: 'numeric', timeZone: 'UTC' } as const;
  return new Date(String(day)).toLocaleDateString(undefined, style);
}
