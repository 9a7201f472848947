import { useEffect, useState } from 'react';
import { useRead } from '../../api/queries.ts';
import { EventList } from '../../components/events.tsx';
import { Empty, Loaded, Panel } from '../../components/layout.tsx';
import { countOf } from '../../format.ts';
import { preference } from '../../preference.ts';

const KINDS = [
  { type: 'task.run_failed', tone: 'amber', words: ['crash or failure', 'crashes or failures'] },
  { type: 'task.refused', tone: 'red', words: ['refused', 'refused'] },
  { type: 'task.completed', tone: 'green', words: ['completed', 'completed'] },
  { type: 'task.landed', tone: 'green', words: ['landed', 'landed'] },
] as const;

const STEP = 12;

/** The last event that was on show at the previous visit. It stays fixed while this tab lives. */
function useLastVisit(workspace: string) {
  const [{ stored, seenUpTo }] = useState(() => {
    const stored = preference(`seen.${workspace}`);
    const key = `baton.visit.${workspace}`;
    const seenUpTo = sessionStorage.getItem(key) ?? stored.get() ?? '0';
    sessionStorage.setItem(key, seenUpTo);
    return { stored, seenUpTo: Number(seenUpTo) };
  });
  return { seenUpTo, remember: stored.set };
}

export function Digest({ workspace }: { workspace: string }) {
  const { seenUpTo, remember } = useLastVisit(workspace);
  const [only, setOnly] = useState<(typeof KINDS)[number]['type']>();
  const [limit, setLimit] = useState(STEP);
  const digest = useRead('get_digest', { after: seenUpTo, types: only && [only], limit });
  const latest = digest.data?.latest_event_id;
  useEffect(() => {
    if (latest !== undefined) remember(String(latest));
  }, [latest, remember]);

  const counts = digest.data?.counts ?? {};
  const isQuiet = digest.data?.events.length && Object.keys(counts).length === 0;
  const filters = KINDS.filter(({ type }) => counts[type]).map(({ type, tone, words }) => (
    <button
      key={type}
      type="button"
      className="badge"
      data-tone={tone}
      aria-pressed={only === type}
      onClick={() => setOnly(only === type ? undefined : type)}
    >
      {countOf(counts[type] ?? 0, words[0], words[1])}
    </button>
  ));
  return (
    <Panel
      title="Since your last visit"
      aside={isQuiet ? 'Nothing new; this came before' : filters}
    >
      <Loaded query={digest}>
        {({ events }) =>
          events.length === 0 ? (
            <Empty icon="waiting" title="Nothing has happened yet">
              Completions, refusals and crashes appear here as they happen.
            </Empty>
          ) : (
            <>
              <EventList events={events} seenUpTo={seenUpTo} />
              {events.length >= limit && limit < 500 && (
                <button type="button" className="quiet more" onClick={() => setLimit(limit * 2)}>
                  Show earlier
                </button>
              )}
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}
