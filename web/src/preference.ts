import { useSyncExternalStore } from 'react';

/** A text that this browser keeps for this server, shared by its tabs. */
export function preference(name: string) {
  const key = `baton.${name}`;
  const listeners = new Set<() => void>();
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
