import { useRead } from '../../api/queries.ts';
import { LONGEST_LIST } from '../../components/more.tsx';

/** The riskiest first. Every part of the page asks in the same words, so one answer serves them all. */
export function useWaitingReviews(waits_for: 'person' | 'agent') {
  return useRead('list_reviews', { waits_for, limit: LONGEST_LIST });
}
