import { useSyncExternalStore } from 'react';
import { SECOND } from '../../../src/kernel/clock.ts';
import { Icon } from './icon.tsx';

let toasts: { id: number; text: string; isWarning: boolean }[] = [];
let lastId = 0;
const listeners = new Set<() => void>();

function show(text: string, isWarning: boolean): void {
  lastId += 1;
  const toast = { id: lastId, text, isWarning };
  const update = (next: typeof toasts) => {
    toasts = next;
    for (const listener of listeners) listener();
  };
  update([...toasts, toast]);
  setTimeout(
    () => update(toasts.filter((other) => other !== toast)),
    (isWarning ? 12 : 4) * SECOND,
  );
}

/** Says that a change was made, and what went wrong beside it. */
export function announce(text: string, warnings: readonly string[] = []): void {
  show(text, false);
  for (const warning of warnings) show(warning, true);
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {useSyncExternalStore(subscribe, () => toasts).map(({ id, text, isWarning }) => (
        <p key={id}>
          <Icon name={isWarning ? 'bolt' : 'check'} />
          {text}
        </p>
      ))}
    </div>
  );
}
