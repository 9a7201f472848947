import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import type { Result } from '../../api/client.ts';

import { reading } from '../../api/queries.ts';

export type Review = Result<'get_review'>;
export type Round = Review['earlier_rounds'][number];
export type Verdict = Round['verdicts'][number];

/** Waits for a new answer, since the one from an earlier visit may be of an earlier round. */
export function useFreshReview(taskId: string) {
  const query = useQuery({
    ...reading('get_review', { task_id: taskId }),
    refetchOnMount: 'always',
  });
  return { review: query.isFetchedAfterMount ? query.data : undefined, error: query.error };
}

export type Reading = ReturnType<typeof useReading>;

/**
 * What the person is looking at, which is what their verdict names. Everything else on the page is
 * live, but a new round or a new version of the task takes its place only when they ask for it.
 */
export function useReading(review: Review) {
  const [seen, setSeen] = useState({ round: review.round, version: review.task_version });
  const rounds: Round[] = [...review.earlier_rounds, review];
  return {
    review,
    rounds,
    round: rounds[seen.round - 1] ?? review,
    taskVersion: seen.version,
    show: (round: number) => setSeen({ round, version: review.task_version }),
  };
}
