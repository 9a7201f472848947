import { useEffect, useState } from 'react';
import { pause } from '../../../../src/kernel/clock.ts';
import { call, type Result } from '../../api/client.ts';

type Part = Result<'get_transcript'>;
export type Launch = Part['launch'];
export type Entry = Part['entries'][number] & { key: number };

export interface Feed {
  entries: Entry[];
  /** Some output before or among the entries is not shown. */
  isPartial: boolean;
  isLoaded: boolean;
  unavailable: string | null;
  error: Error | null;
}

const LOOK_EVERY = 600;
/** However much an agent prints, the page holds no more than this of one launch. */
const MOST = { entries: 400, characters: 150_000 };

const EMPTY: Feed = {
  entries: [],
  isPartial: false,
  isLoaded: false,
  unavailable: null,
  error: null,
};

/** The end of a launch's transcript, which grows while the launch runs. */
export function useFeed(launchId: string): Feed {
  const [feed, setFeed] = useState(EMPTY);
  useEffect(() => {
    const leaving = new AbortController();
    void follow(launchId, leaving.signal, setFeed);
    return () => leaving.abort();
  }, [launchId]);
  return feed;
}

async function follow(launch_id: string, leaving: AbortSignal, show: (feed: Feed) => void) {
  let feed = EMPTY;
  let position: string | undefined;
  for (let reads = 1; !leaving.aborted; reads += 1) {
    let hasMore = false;
    try {
      const part = await call('get_transcript', { launch_id, position, recent: true });
      position = part.position;
      feed = extend(feed, part);
      if (!leaving.aborted) show(feed);
      if (!part.more && part.launch.state !== 'running') return;
      hasMore = part.more;
    } catch (error) {
      // The server may be restarting, and the run goes on meanwhile.
      feed = { ...feed, error: error instanceof Error ? error : null };
      if (!leaving.aborted) show(feed);
    }
    // In a flood there is always more, and the page must still get its rest.
    if (!hasMore || reads % 2 === 0) await pause(LOOK_EVERY, leaving);
    while (document.hidden && !leaving.aborted) await pause(LOOK_EVERY, leaving);
  }
}

function extend(feed: Feed, { entries: added, skipped, unavailable }: Part): Feed {
  if (feed.isLoaded && !feed.error && added.length === 0) return feed;
  const next = (feed.entries.at(-1)?.key ?? 0) + 1;
  const entries = [
    ...(skipped ? [] : feed.entries),
    ...added.map((entry, index) => ({ ...entry, key: next + index })),
  ];
  let room = MOST.characters;
  const tooOld = entries.findLastIndex(({ text }, index) => {
    room -= text.length;
    return room < 0 || entries.length - index > MOST.entries;
  });
  const isPartial = feed.isPartial || skipped || tooOld >= 0;
  return {
    entries: entries.slice(tooOld + 1),
    isPartial,
    isLoaded: true,
    unavailable,
    error: null,
  };
}
