import { useQueries } from '@tanstack/react-query';
import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useRef } from 'react';
import { unique } from '../../../../src/kernel/collections.ts';
import type { Input } from '../../api/client.ts';
import { reading, useRead } from '../../api/queries.ts';
import type { Tone } from '../../components/badge.tsx';
import { Problem } from '../../components/layout.tsx';
import { formatNumber } from '../../format.ts';
import { Card } from './card.tsx';
import type { Place } from './place.ts';

interface LaneProps {
  lane: Input<'get_lane'>['lane'];
  title: string;
  tone: Tone;
  whenEmpty: string;
  filter: Pick<Input<'get_lane'>, 'plan_id' | 'text' | 'gate'>;
  place: Place;
}

const PAGE = 40;
const USUAL_HEIGHT = 104;

/** Only the cards in view exist, and only their pages are read, however long the lane is. */
export function Lane({ lane, title, tone, whenEmpty, filter, place }: LaneProps) {
  const inputFor = (page: number) => ({ lane, ...filter, offset: page * PAGE, limit: PAGE });
  const first = useRead('get_lane', inputFor(0));
  const total = first.data?.total;
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: total ?? 0,
    getScrollElement: () => scroller.current,
    estimateSize: () => USUAL_HEIGHT,
    overscan: 6,
  });
  const isCounted = total !== undefined && !first.isPlaceholderData;
  useEffect(() => {
    if (isCounted) virtualizer.scrollToIndex(place.tops[lane] ?? 0, { align: 'start' });
  }, [isCounted, virtualizer, place, lane]);
  const rememberTop = ({ scrollTop }: HTMLElement) => {
    if (isCounted)
      place.tops[lane] = virtualizer.getVirtualItemForOffset(scrollTop + 1)?.index ?? 0;
  };
  const slots = virtualizer.getVirtualItems();
  const pages = unique(slots.map(({ index }) => Math.floor(index / PAGE)));
  const loaded = useQueries({ queries: pages.map((page) => reading('get_lane', inputFor(page))) });
  const taskAt = (index: number) => {
    const { data } = index < PAGE ? first : (loaded[pages.indexOf(Math.floor(index / PAGE))] ?? {});
    return data?.tasks[index % PAGE];
  };

  return (
    <section className="lane" aria-label={title}>
      <h2 data-tone={tone}>
        <span className="dot" />
        {title} <span className="muted">{total !== undefined && formatNumber(total)}</span>
      </h2>
      <div
        className="lane-cards"
        ref={scroller}
        onScroll={(event) => rememberTop(event.currentTarget)}
      >
        {total === 0 && <p className="muted small">{filter.text ? 'No match.' : whenEmpty}</p>}
        {total === undefined && <Problem error={first.error} />}
        <ol style={{ height: virtualizer.getTotalSize() }}>
          {slots.map(({ index, start }) => {
            const task = taskAt(index);
            return (
              <li
                key={index}
                data-index={index}
                ref={virtualizer.measureElement}
                aria-posinset={index + 1}
                aria-setsize={total}
                style={{ transform: `translateY(${start}px)` }}
              >
                {task ? (
                  <Card key={task.task_id} task={task} place={place} />
                ) : (
                  <div className="card placeholder" />
                )}
              </li>
            );
          })}
        </ol>
      </div>
    </section>
  );
}
