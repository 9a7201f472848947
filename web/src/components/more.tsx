import { useState } from 'react';
import { formatNumber } from '../format.ts';

/** A list that grows on request. It is read whole each time, so that all of it stays live. */
export function useMore(step: number) {
  const [limit, setLimit] = useState(step);
  const more = (total: number) =>
    total > limit && (
      <button type="button" className="quiet more" onClick={() => setLimit(limit + step)}>
        Show more of the {formatNumber(total)}
      </button>
    );
  return { limit, more };
}
