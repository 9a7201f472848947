import { useState } from 'react';
import { formatNumber } from '../format.ts';

/** The most items that the server gives in one answer. */
export const LONGEST_LIST = 10_000;

interface ShownProps {
  count: number;
  total: number;
  onMore?: (() => void) | undefined;
}

/** Goes under a list that may be cut, and says so if it is. */
export function Shown({ count, total, onMore }: ShownProps) {
  if (count >= total) return null;
  return (
    <p className="row muted small">
      Showing {formatNumber(count)} of {formatNumber(total)}.
      {onMore && (
        <button type="button" onClick={onMore}>
          Show more
        </button>
      )}
    </p>
  );
}

/** A list that grows on request. It is read whole each time, so that all of it stays live. */
export function useMore(first: number) {
  const [limit, setLimit] = useState(first);
  const grow = () => setLimit(Math.min(limit * 2, LONGEST_LIST));
  const more = (total: number) => (
    <Shown count={limit} total={total} onMore={limit < LONGEST_LIST ? grow : undefined} />
  );
  return { limit, more };
}
