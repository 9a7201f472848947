import { Link, useLocation } from 'wouter';
import { pathTo } from '../../address.ts';

import { Badge, LookBadge } from '../../components/badge.tsx';
import { Choices } from '../../components/controls.tsx';
import { Page, Panel, PendingPage } from '../../components/layout.tsx';
import { TaskLink } from '../../components/links.tsx';
import { Prose } from '../../components/prose.tsx';
import { STANDINGS } from '../../components/standing.tsx';
import { Relative } from '../../components/time.tsx';
import { inWords } from '../../format.ts';
import { useKeys } from '../../keys.ts';
import { useWaitingReviews } from './queue.ts';
import { type Review, useFreshReview, useReading } from './rounds.ts';
import { Submission } from './submission.tsx';

export function ReviewPage({ id }: { id: string }) {
  const { review, error } = useFreshReview(id);
  return review ? <OpenReview review={review} /> : <PendingPage title={id} error={error} />;
}

function OpenReview({ review }: { review: Review }) {
  const reading = useReading(review);
  const { round, rounds } = reading;
  const { position, total, step } = useQueue(review.task_id);
  const above = (
    <>
      <Link href="/reviews">Review</Link> / <TaskLink id={review.task_id} />
    </>
  );
  const summary = (
    <>
      <Badge {...STANDINGS[review.status === 'in_review' ? 'in_review' : 'waiting']}>
        {describeState(review)}
      </Badge>
      {review.evidence && <LookBadge look={STANDINGS[review.evidence]} />}
      <span>
        Round {round.round} by {round.author}, <Relative time={round.submitted_at} />
      </span>
    </>
  );
  const actions = (
    <>
      {rounds.length > 1 && (
        <Choices
          label="Round"
          value={String(round.round)}
          choices={rounds.map((one) => [String(one.round), `Round ${one.round}`])}
          onChange={(chosen) => reading.show(Number(chosen))}
        />
      )}
      {total > (position > 0 ? 1 : 0) && (
        <>
          <span className="muted small">
            {position > 0 ? `${position} of ${total}` : `${total} waiting`}
          </span>
          <button type="button" aria-keyshortcuts="j" onClick={() => step(1)}>
            Next <kbd aria-hidden>J</kbd>
          </button>
        </>
      )}
    </>
  );
  return (
    <Page title={review.title} above={above} summary={summary} actions={actions} isWide>
      <Submission reading={reading} aside={<Asked review={review} />} onVerdict={() => step(1)} />
    </Page>
  );
}

function describeState({ status, waits_for, reviewer, landed_commit }: Review): string {
  if (status === 'complete') return landed_commit ? 'Landed' : 'Complete';
  if (status === 'in_review') {
    return waits_for === 'agent' ? `With ${reviewer ?? 'an agent'} for review` : 'In review';
  }
  return status === 'queued' ? 'Back in the queue' : STANDINGS[status].label;
}

function Asked({ review: { kind, description, reason, status } }: { review: Review }) {
  return (
    <Panel title="The task" aside={kind && <Badge>{inWords(kind)}</Badge>}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be focusable. */}
      <div className="asked" tabIndex={0}>
        <Prose>{description}</Prose>
      </div>
      {status === 'in_review' && <p className="muted small">{reason}</p>}
    </Panel>
  );
}

/** This review's place among those that wait for a person, and the ways to the others. */
function useQueue(taskId: string) {
  const [, navigate] = useLocation();
  const ids = useWaitingReviews('person').data?.reviews.map(({ task_id }) => task_id) ?? [];
  const index = ids.indexOf(taskId);
  const step = (by: 1 | -1) => {
    const other = ids.at((index + by) % ids.length);
    if (other !== undefined && other !== taskId) navigate(pathTo('reviews', other));
  };
  useKeys({ j: () => step(1), k: () => step(-1) });
  return { position: index + 1, total: ids.length, step };
}
