import { Link, useLocation } from 'wouter';
import { pathTo } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { Badge, LookBadge } from '../../components/badge.tsx';
import { EmptyPanel, Loaded, Page } from '../../components/layout.tsx';
import { FlagMessage, FlagsBadge, ProofBadges } from '../../components/proof.tsx';
import { STANDINGS } from '../../components/standing.tsx';
import { Relative } from '../../components/time.tsx';
import { countOf } from '../../format.ts';
import { useKeys } from '../../keys.ts';
import { useWaitingReviews } from './queue.ts';
import './review.css';

type Waiting = Result<'list_reviews'>['reviews'][number];

export function Reviews() {
  const [, navigate] = useLocation();
  const forPerson = useWaitingReviews('person');
  const forAgent = useWaitingReviews('agent').data?.reviews ?? [];
  const first = forPerson.data?.reviews[0];
  const start = first && (() => navigate(pathTo('reviews', first.task_id)));
  useKeys({ j: start });
  const actions = start && (
    <button type="button" className="primary" aria-keyshortcuts="j" onClick={start}>
      Open the first <kbd aria-hidden>J</kbd>
    </button>
  );
  const summary =
    first && `${countOf(forPerson.data?.total ?? 0, 'change')} to judge, the riskiest first`;
  return (
    <Page title="Review" summary={summary} actions={actions}>
      <Loaded query={forPerson}>
        {({ reviews }) =>
          reviews.length > 0 ? (
            <List reviews={reviews} />
          ) : (
            <EmptyPanel icon="check" tone="green" title="No work waits for your review">
              Work comes here when proof holds it, or when <code>review.person</code> in{' '}
              <code>baton.yaml</code> is <code>always</code>.
            </EmptyPanel>
          )
        }
      </Loaded>
      {forAgent.length > 0 && (
        <>
          <h2>With an agent first</h2>
          <List reviews={forAgent} />
        </>
      )}
    </Page>
  );
}

function List({ reviews }: { reviews: Waiting[] }) {
  return (
    <ol className="waiting-reviews">
      {reviews.map((review) => (
        <Row key={review.task_id} review={review} />
      ))}
    </ol>
  );
}

function Row({ review }: { review: Waiting }) {
  const { task_id, proof, evidence, round, reviewer } = review;
  return (
    <li>
      <Link href={pathTo('reviews', task_id)}>
        <span>
          <span className="id">{task_id}</span> <strong>{review.title}</strong>
        </span>
        <span className="row">
          <FlagsBadge count={proof?.flags.length} />
          <ProofBadges proof={proof} />
          {evidence && <LookBadge look={STANDINGS[evidence]} />}
        </span>
        <span className="muted clamped">
          <FlagMessage>{proof?.flags[0]?.message ?? review.reason ?? ''}</FlagMessage>
        </span>
        <span className="row muted small">
          {reviewer && <Badge tone="violet">{reviewer} is reading it</Badge>}
          <span>
            {round > 1 && `Round ${round} · `}
            {countOf(review.files_changed, 'file')} · {review.author} ·{' '}
            <Relative time={review.submitted_at} />
          </span>
        </span>
      </Link>
    </li>
  );
}
