import { Link } from 'wouter';
import { formatDuration, HOUR, SECOND } from '../../../../src/kernel/clock.ts';
import { groupBy } from '../../../../src/kernel/collections.ts';
import { pathTo, useParameter } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { Choices } from '../../components/controls.tsx';
import { Icon } from '../../components/icon.tsx';
import { Empty, Loaded, Page } from '../../components/layout.tsx';
import { CLAIM_LOOKS } from '../../components/standing.tsx';
import { countOf, formatNumber } from '../../format.ts';
import { assignTracks, latestStretch, ticksBetween } from './scale.ts';
import './timeline.css';

type Data = Result<'get_timeline'>;
type Span = Data['claims'][number] & { start: number; end: number };

const MOST_CLAIMS = 600;
const TRACK_HEIGHT = 34;

const RANGES = [
  ['', 'Latest'],
  ['1', 'Hour'],
  ['24', 'Day'],
  ['168', 'Week'],
] as const;

export function Timeline() {
  const [range, setRange] = useParameter('hours');
  const hours = Number(range) || undefined;
  const timeline = useRead('get_timeline', { hours, limit: hours ? MOST_CLAIMS : 60 });
  const { total = 0, claims = [] } = timeline.data ?? {};
  const shown =
    total > claims.length
      ? `The latest ${claims.length} of ${formatNumber(total)} attempts`
      : 'Every attempt';
  const summary = `${hours ? shown : 'The latest stretch of work'}, by worker`;
  const actions = <Choices label="Range" value={range} choices={RANGES} onChange={setRange} />;
  return (
    <Page title="Timeline" summary={summary} actions={actions}>
      <div className="panel">
        <Loaded query={timeline}>
          {(data) =>
            data.claims.length === 0 ? (
              <Empty icon="timeline" title="Nobody worked in this time">
                Each task that an agent takes becomes a bar. Start some with <code>baton run</code>.
              </Empty>
            ) : (
              <Chart data={data} hours={hours} />
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

function Chart({ data, hours }: { data: Data; hours: number | undefined }) {
  const now = Date.parse(data.now);
  const all = data.claims.map((claim) => ({
    ...claim,
    start: Date.parse(claim.started_at),
    end: claim.ended_at ? Date.parse(claim.ended_at) : now,
  }));
  const spans = hours ? all : latestStretch(all);
  const end = hours ? now : Math.max(...spans.map((span) => span.end));
  const start = hours ? now - hours * HOUR : Math.min(spans[0]?.start ?? now, end - SECOND);
  const percent = (time: number) => (Math.max(0, time - start) / (end - start)) * 100;
  const workers = [...groupBy(spans, (span) => span.worker_id)].sort(([a], [b]) =>
    a.localeCompare(b, undefined, { numeric: true }),
  );
  return (
    <>
      <div className="timeline-scroller">
        <div className="timeline">
          <div className="ticks" aria-hidden="true">
            {ticksBetween(start, end).map(({ at, label }) => (
              <span key={at} style={{ left: `${percent(at)}%` }}>
                {percent(at) < 94 && label}
              </span>
            ))}
          </div>
          {workers.map(([worker, own]) => (
            <Worker key={worker} name={worker} spans={own} percent={percent} />
          ))}
        </div>
      </div>
      <ul className="legend">
        {Object.values(CLAIM_LOOKS).map(({ label, tone, icon }) => (
          <li key={label} data-tone={tone}>
            <Icon name={icon} />
            {label}
          </li>
        ))}
        <li>
          <span className="refusal" /> Completion refused
        </li>
      </ul>
    </>
  );
}

function Worker(props: { name: string; spans: Span[]; percent(time: number): number }) {
  const { name, spans, percent } = props;
  const { placed, tracks } = assignTracks(spans);
  return (
    <section className="worker" aria-label={name}>
      <div>
        <h2 className="truncated">{name}</h2>
        <span className="muted small">{countOf(spans.length, 'attempt')}</span>
      </div>
      <div className="tracks" style={{ height: tracks * TRACK_HEIGHT }}>
        {placed.map((span) => {
          const { label, tone, icon } = CLAIM_LOOKS[span.state];
          const left = percent(span.start);
          const width = percent(span.end) - left;
          const story = `${span.task_id} ${span.title}: ${label}, ${formatDuration(span.end - span.start)}`;
          return (
            <Link
              key={span.claim_id}
              href={`${pathTo('tasks', span.task_id)}?tab=attempts`}
              className="bar"
              data-tone={tone}
              title={story}
              aria-label={story}
              style={{ left: `${left}%`, width: `${width}%`, top: span.track * TRACK_HEIGHT }}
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
        })}
      </div>
    </section>
  );
}
