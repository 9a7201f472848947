import { Link } from 'wouter';
import { HOUR } from '../../../../src/kernel/clock.ts';
import { useParameter } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { Choices } from '../../components/controls.tsx';
import { Icon } from '../../components/icon.tsx';
import { Empty, Loaded, Page } from '../../components/layout.tsx';
import { Shown, useMore } from '../../components/more.tsx';
import { CLAIM_LOOKS } from '../../components/standing.tsx';
import { Chart, type Span } from './chart.tsx';
import { type Interval, latestStretch } from './scale.ts';
import './timeline.css';

const RANGES = [
  ['', 'Latest'],
  ['1', 'Hour'],
  ['24', 'Day'],
  ['168', 'Week'],
  ['all', 'All'],
] as const;

export function Timeline() {
  const [range, setRange] = useParameter('hours');
  const [zoom, setZoom] = useParameter('zoom');
  const hours = Number(range) || undefined;
  const { limit, more } = useMore(600);
  const timeline = useRead('get_timeline', { hours, limit });
  const choose = (chosen: string) => {
    setZoom('');
    setRange(chosen);
  };
  const address = `/timeline?hours=${encodeURIComponent(range)}`;
  const zoomTo = ({ start, end }: Interval) => `${address}&zoom=${start}-${end}`;
  const actions = <Choices label="Range" value={range} choices={RANGES} onChange={choose} />;
  return (
    <Page title="Timeline" summary="Each attempt, by worker" actions={actions}>
      <div className="panel">
        <Loaded query={timeline}>
          {(data) => {
            const all = spansOf(data);
            const inRange = range === '' ? latestStretch(all) : all;
            const spans = zoom === '' ? inRange : within(all, zoom);
            const from = hours ? Date.parse(data.now) - hours * HOUR : 0;
            return (
              <>
                {zoom !== '' && <Link href={address}>Zoom out</Link>}
                {spans.length === 0 ? (
                  <Nobody />
                ) : (
                  <>
                    <Chart spans={spans} from={from} zoomTo={zoomTo} />
                    <Legend />
                  </>
                )}
                {spans.length < all.length ? (
                  <Shown
                    count={spans.length}
                    total={data.total}
                    onMore={() => choose(range || 'all')}
                  />
                ) : (
                  more(data.total)
                )}
              </>
            );
          }}
        </Loaded>
      </div>
    </Page>
  );
}

function spansOf({ claims, now }: Result<'get_timeline'>): Span[] {
  return claims.map((claim) => ({
    ...claim,
    start: Date.parse(claim.started_at),
    end: Date.parse(claim.ended_at ?? now),
  }));
}

/** A span that reaches beyond the zoom would widen the axis again, so it is left out. */
function within(spans: Span[], zoom: string): Span[] {
  const [from = 0, to = 0] = zoom.split('-').map(Number);
  return spans.filter(({ start, end }) => start >= from && end <= to);
}

function Nobody() {
  return (
    <Empty icon="timeline" title="Nobody worked in this time">
      Each task that an agent takes becomes a bar. Start some with <code>baton run</code>.
    </Empty>
  );
}

function Legend() {
  return (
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
      <li>+ Several short attempts</li>
    </ul>
  );
}
