import { formatDuration, MINUTE } from '../../../src/kernel/clock.ts';
import { useRead } from '../api/queries.ts';
import { formatMoment } from '../format.ts';

/** The server's time, as of the last refresh: this machine's clock may differ from the database's. */
export function useNow(): number {
  const now = useRead('get_status', {}).data?.now;
  return now === undefined ? Date.now() : Date.parse(now);
}

/** `5m ago` or `in 2h 10m`, with the exact time on hover. */
export function Relative({ time }: { time: string }) {
  const age = useNow() - Date.parse(time);
  const span = formatDuration(Math.abs(age));
  const distant = age < 0 ? `in ${span}` : `${span} ago`;
  return (
    <time dateTime={time} title={formatMoment(time)}>
      {Math.abs(age) < MINUTE ? (age < -5000 ? 'in under a minute' : 'just now') : distant}
    </time>
  );
}

/** From one time to another, or to now. */
export function Duration({ from, to }: { from: string; to?: string | null }) {
  const now = useNow();
  return formatDuration((to ? Date.parse(to) : now) - Date.parse(from));
}
