import { useEffect, useState } from 'react';
import { pause, SECOND } from '../../../src/kernel/clock.ts';
import { refresh, refreshStatus } from './queries.ts';
import { authorization } from './token.ts';

/** However many events arrive, the page reads no more often than this. */
const REFRESH_GAP = 400;

const HIDDEN_REFRESH_GAP = 30 * SECOND;

/** The server sends a heartbeat every 15 seconds; a laptop that slept hears none. */
const SILENCE_LIMIT = 40 * SECOND;

/** Keeps the page up to date, and says whether it is. */
export function useLiveUpdates(): boolean {
  const [isLive, setLive] = useState(true);
  const isVisible = useVisibility();
  useEffect(() => {
    // Browsers allow six connections to a server, which six hidden tabs would otherwise use up.
    if (!isVisible) {
      // The tab's title still counts what waits for a person.
      const timer = setInterval(refreshStatus, HIDDEN_REFRESH_GAP);
      return () => clearInterval(timer);
    }
    const leaving = new AbortController();
    void follow(leaving.signal, setLive);
    return () => leaving.abort();
  }, [isVisible]);
  return isLive;
}

function useVisibility(): boolean {
  const [isVisible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return () => document.removeEventListener('visibilitychange', update);
  }, []);
  return isVisible;
}

async function follow(leaving: AbortSignal, report: (isLive: boolean) => void): Promise<void> {
  const noteChange = coalesce(refresh);
  while (!leaving.aborted) {
    await listen(leaving, () => {
      report(true);
      noteChange();
    }).catch(() => {});
    if (leaving.aborted) return;
    report(false);
    // If the token is the trouble, this is how the page finds out.
    noteChange();
    await pause(2 * SECOND, leaving);
  }
}

/**
 * `EventSource` cannot send a token. Nothing here needs parsing, though: any bytes are a reason to
 * read again, a heartbeat included, as a worker stalls without any event.
 */
async function listen(leaving: AbortSignal, onData: () => void): Promise<void> {
  const response = await fetch('/events', { headers: authorization(), signal: leaving });
  const reader = response.ok ? response.body?.getReader() : undefined;
  while (reader) {
    const watchdog = setTimeout(() => void reader.cancel(), SILENCE_LIMIT);
    const { done } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    onData();
  }
}

/** Runs the work after each request for it, but one run at a time and with a rest between. */
function coalesce(work: () => Promise<void>): () => void {
  let isWanted = false;
  let isRunning = false;
  const run = async () => {
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await work();
      await pause(REFRESH_GAP);
    }
    isRunning = false;
  };
  return () => {
    isWanted = true;
    if (!isRunning) void run();
  };
}
