import { Link } from 'wouter';
import { pathTo } from '../address.ts';
import { useRead } from '../api/queries.ts';
import { countOf } from '../format.ts';
import { describePlace } from './diff/notes.ts';
import { Loaded } from './layout.tsx';
import { FlagMessage, FlagsBadge, ProofBadges } from './proof.tsx';

const SHOWN_FLAGS = 3;

/** A verdict is given only where the diff is, so the inbox just leads there. */
export function ReviewSummary({ taskId }: { taskId: string }) {
  return (
    <Loaded query={useRead('get_review', { task_id: taskId })}>
      {({ proof, reason, files, author, round }) => (
        <>
          <p className="muted">{reason}</p>
          {proof?.flags.slice(0, SHOWN_FLAGS).map(({ code, path, line, message }) => (
            <p key={`${code} ${path} ${line} ${message}`} className="clamped">
              <FlagMessage>{message}</FlagMessage>{' '}
              {path && <span className="id">{describePlace({ path, line })}</span>}
            </p>
          ))}
          <div className="row">
            <FlagsBadge count={proof?.flags.length} />
            <ProofBadges proof={proof} />
            <span className="muted small">
              {countOf(files.length, 'file')} by {author}, round {round}
            </span>
            <Link href={pathTo('reviews', taskId)} className="button pushed">
              Open the review
            </Link>
          </div>
        </>
      )}
    </Loaded>
  );
}
