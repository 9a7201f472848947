import { useSyncExternalStore } from 'react';

/** One set for all names, as two parts of the page may each open the same preference. */
const listeners = new Set<() => void>();

/** A text that this browser keeps for this server, shared by its tabs. */
export function preference(name: string) {
  const key = `baton.${name}`;
  const get = () => localStorage.getItem(key);
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    window.addEventListener('storage', listener);
    return () => {
      listeners.delete(listener);
      window.removeEventListener('storage', listener);
    };
  };
  return {
    get,
    subscribe,
    set(value: string | null): void {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, value);
      for (const listener of listeners) listener();
    },
    useValue: () => useSyncExternalStore(subscribe, get),
  };
}
