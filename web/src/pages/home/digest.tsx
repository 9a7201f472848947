import { useState } from 'react';
import { useRead } from '../../api/queries.ts';
import { EventList } from '../../components/events.tsx';
import { Empty, Loaded, Panel } from '../../components/layout.tsx';
import { useMore } from '../../components/more.tsx';
import { countOf } from '../../format.ts';
import { useSeeing, useVisit } from './visit.ts';

const KINDS = [
  { type: 'rollback.started', tone: 'red', words: ['rollback', 'rollbacks'] },
  { type: 'task.run_failed', tone: 'amber', words: ['crash or failure', 'crashes or failures'] },
  { type: 'task.refused', tone: 'red', words: ['refused', 'refused'] },
  { type: 'task.completed', tone: 'green', words: ['completed', 'completed'] },
  { type: 'task.landed', tone: 'green', words: ['landed', 'landed'] },
] as const;

export function Digest({ workspace }: { workspace: string }) {
  const { seenUpTo, markSeen } = useVisit(workspace);
  const [chosen, setOnly] = useState<{ type: (typeof KINDS)[number]['type']; seenUpTo: number }>();
  // The button that lifts a filter goes with its count, so the filter ends with the visit.
  const only = chosen?.seenUpTo === seenUpTo ? chosen.type : undefined;
  const { limit, more } = useMore(12);
  const digest = useRead('get_digest', { after: seenUpTo, types: only && [only], limit });
  useSeeing(workspace, digest.data?.latest_event_id);

  const counts = digest.data?.counts ?? {};
  const hasNews = Object.keys(counts).length > 0;
  const filters = KINDS.filter(({ type }) => counts[type]).map(({ type, tone, words }) => (
    <button
      key={type}
      type="button"
      className="badge"
      data-tone={tone}
      aria-pressed={only === type}
      onClick={() => setOnly(only === type ? undefined : { type, seenUpTo })}
    >
      {countOf(counts[type] ?? 0, words[0], words[1])}
    </button>
  ));
  const news = (
    <>
      {filters}
      <button type="button" className="quiet" onClick={markSeen}>
        Mark as seen
      </button>
    </>
  );
  const quiet = digest.data?.total ? 'Nothing new; this came before' : undefined;
  return (
    <Panel title="Since your last visit" aside={hasNews ? news : quiet}>
      <Loaded query={digest}>
        {({ events, total }) =>
          events.length === 0 ? (
            <Empty icon="waiting" title="Nothing has happened yet">
              Completions, refusals and crashes appear here as they happen.
            </Empty>
          ) : (
            <>
              <EventList events={events} seenUpTo={seenUpTo} />
              {more(total)}
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}
