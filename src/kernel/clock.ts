/** Milliseconds since the epoch. Injected, so that tests move time instead of sleeping. */
export type Clock = () => number;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

export function isoTimeOrNull(time: number | null): string | null {
  return time === null ? null : isoTime(time);
}

/** A span at the precision that a person wants: `850ms`, `42s`, `7m`, `3h 5m`, `2d`. */
export function formatDuration(span: number): string {
  if (span < SECOND) return `${Math.max(0, Math.round(span))}ms`;
  if (span < MINUTE) return `${Math.floor(span / SECOND)}s`;
  if (span < HOUR) return `${Math.floor(span / MINUTE)}m`;
  if (span >= DAY) return `${Math.floor(span / DAY)}d`;
  const minutes = Math.floor((span % HOUR) / MINUTE);
  return `${Math.floor(span / HOUR)}h${minutes > 0 ? ` ${minutes}m` : ''}`;
}

/** Resolves after the delay, or at once when the signal aborts. Never rejects. */
export function pause(delay: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, delay);
    signal?.addEventListener('abort', finish);
  });
}

/** The work's result, or undefined if it takes longer than the delay. The work itself goes on. */
export async function within<T>(delay: number, work: Promise<T>): Promise<T | undefined> {
  if (delay === Number.POSITIVE_INFINITY) return work;
  const settled = new AbortController();
  try {
    return await Promise.race([work, pause(delay, settled.signal).then(() => undefined)]);
  } finally {
    settled.abort();
  }
}
