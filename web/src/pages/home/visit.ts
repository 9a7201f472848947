import { useEffect, useSyncExternalStore } from 'react';
import { preference } from '../../preference.ts';

/** By workspace, the last event that had been seen when this visit began. */
const beginnings = new Map<string, number>();
const listeners = new Set<() => void>();

/** A visit lasts while the tab is in view, so that a tab which stays open still counts afresh. */
function beginVisit(): void {
  beginnings.clear();
  for (const listener of listeners) listener();
}

document.addEventListener('visibilitychange', beginVisit);

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

function lastSeenIn(workspace: string) {
  return preference(`seen.${workspace}`);
}

export function useVisit(workspace: string) {
  const seenUpTo = useSyncExternalStore(subscribe, () => {
    const seen = beginnings.get(workspace) ?? Number(lastSeenIn(workspace).get());
    beginnings.set(workspace, seen);
    return seen;
  });
  return { seenUpTo, markSeen: beginVisit };
}

/** What a tab loads in the background has not been seen. */
export function useSeeing(workspace: string, latestEvent: number | undefined): void {
  useEffect(() => {
    const note = () => {
      if (latestEvent !== undefined && !document.hidden)
        lastSeenIn(workspace).set(String(latestEvent));
    };
    note();
    document.addEventListener('visibilitychange', note);
    return () => document.removeEventListener('visibilitychange', note);
  }, [workspace, latestEvent]);
}
