import { Link } from 'wouter';
import { formatDuration, SECOND } from '../../../../src/kernel/clock.ts';
import { groupBy } from '../../../../src/kernel/collections.ts';
import { pathTo } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { Icon } from '../../components/icon.tsx';
import { CLAIM_LOOKS } from '../../components/standing.tsx';
import { countOf } from '../../format.ts';
import { useIsWide } from '../../width.ts';
import { type Bar, type Interval, layOut, ticksBetween } from './scale.ts';

export type Span = Result<'get_timeline'>['claims'][number] & Interval;

const TRACK_HEIGHT = 34;

/** For a wide window and a phone: the narrowest bar as a share of the axis, and the most labels. */
const WIDE = { narrowest: 0.015, ticks: 9 };
const NARROW = { narrowest: 0.045, ticks: 3 };

interface ChartProps {
  /** Oldest first, and at least one. */
  spans: Span[];
  /** Time before this is out of view. */
  from: number;
  /** The address that shows this stretch of time alone. */
  zoomTo(interval: Interval): string;
}

/** The axis fits the work, so that a range with little in it does not open on empty space. */
export function Chart({ spans, from, zoomTo }: ChartProps) {
  const { narrowest, ticks } = useIsWide() ? WIDE : NARROW;
  const start = Math.max(from, spans[0]?.start ?? from);
  const length = Math.max(SECOND, ...spans.map(({ end }) => end - start));
  const shortest = length * narrowest;
  const end = start + length + shortest;
  const percent = (time: number) => (Math.max(0, time - start) / (end - start)) * 100;
  const inView = spans.map((span) => ({ ...span, start: Math.max(span.start, start) }));
  const workers = [...groupBy(inView, (span) => span.worker_id)].sort(([a], [b]) =>
    a.localeCompare(b, undefined, { numeric: true }),
  );
  return (
    <div className="timeline">
      <div className="ticks" aria-hidden="true">
        {ticksBetween(start, end, ticks).map(({ at, label }) => (
          <span key={at} style={{ left: `${percent(at)}%` }}>
            {percent(at) < 100 - 80 / ticks && label}
          </span>
        ))}
      </div>
      {workers.map(([worker, own]) => {
        const { bars, tracks } = layOut(own, shortest, length > SECOND);
        return (
          <section key={worker} className="worker" aria-label={worker}>
            <div>
              <h2 className="truncated" title={worker}>
                {worker}
              </h2>
              <span className="muted small">{countOf(own.length, 'attempt')}</span>
            </div>
            <div className="tracks" style={{ height: tracks * TRACK_HEIGHT }}>
              {bars.map((bar) => (
                <BarLink key={bar.spans[0].claim_id} bar={bar} percent={percent} zoomTo={zoomTo} />
              ))}
            </div>
          </section>
        );
      })}
    </div>
  );
}

interface BarProps extends Pick<ChartProps, 'zoomTo'> {
  bar: Bar<Span>;
  percent(time: number): number;
}

function BarLink({ bar, percent, zoomTo }: BarProps) {
  const [span, ...others] = bar.spans;
  const left = percent(bar.start);
  const width = percent(bar.end) - left;
  const style = { left: `${left}%`, width: `${width}%`, top: bar.track * TRACK_HEIGHT };
  if (others.length > 0) {
    const label = `${countOf(bar.spans.length, 'short attempt')}: zoom in`;
    const mishap = bar.spans.find(({ state }) => state !== 'completed');
    const href = zoomTo({ start: bar.start, end: Math.max(...bar.spans.map(({ end }) => end)) });
    return (
      <Link
        href={href}
        className="bar crowd"
        data-tone={CLAIM_LOOKS[(mishap ?? span).state].tone}
        title={label}
        aria-label={label}
        style={style}
      >
        +
      </Link>
    );
  }
  const { label, tone, icon } = CLAIM_LOOKS[span.state];
  const duration = formatDuration(span.end - Date.parse(span.started_at));
  const story = `${span.task_id} ${span.title}: ${label}, ${duration}`;
  return (
    <Link
      href={`${pathTo('tasks', span.task_id)}?tab=attempts`}
      className="bar"
      data-tone={tone}
      title={story}
      aria-label={story}
      style={style}
    >
      <Icon name={icon} />
      <span className="truncated">{span.title}</span>
      {span.refused_at.map((at) => (
        <span
          key={at}
          className="refusal"
          style={{ left: `${((percent(Date.parse(at)) - left) / width) * 100}%` }}
        />
      ))}
    </Link>
  );
}
