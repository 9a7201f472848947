import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { Badge, LookBadge } from '../../components/badge.tsx';
import { CommandRun } from '../../components/command-run.tsx';
import { Empty, Loaded } from '../../components/layout.tsx';
import { SessionLink } from '../../components/links.tsx';
import { useMore } from '../../components/more.tsx';
import { CLAIM_LOOKS } from '../../components/standing.tsx';
import { Duration, Relative } from '../../components/time.tsx';
import { countOf } from '../../format.ts';

type Claim = Result<'list_attempts'>['claims'][number];
type CheckRun = Claim['check_runs'][number];

export function Attempts({ taskId }: { taskId: string }) {
  const { limit, more } = useMore(30);
  return (
    <Loaded query={useRead('list_attempts', { task_id: taskId, limit })}>
      {({ claims, total }) =>
        claims.length === 0 ? (
          <Empty icon="running" title="Nobody has taken this task yet">
            Each run appears here, with the output of its checks.
          </Empty>
        ) : (
          <>
            <ol className="rows roomy">
              {claims.map((claim, index) => (
                <Attempt key={claim.claim_id} claim={claim} number={total - index} />
              ))}
            </ol>
            {more(total)}
          </>
        )
      }
    </Loaded>
  );
}

function Attempt({ claim, number }: { claim: Claim; number: number }) {
  const { saved_work: work } = claim;
  return (
    <li>
      <div className="row between">
        <h3>
          Run {number} by <SessionLink id={claim.session_id}>{claim.worker_id}</SessionLink>
        </h3>
        <span className="row muted small">
          <span>
            <Relative time={claim.started_at} />, for{' '}
            <Duration from={claim.started_at} to={claim.ended_at} />
          </span>
          {claim.shared_checkout && <Badge tone="amber">Shared checkout</Badge>}
          <LookBadge look={CLAIM_LOOKS[claim.state]} />
        </span>
      </div>
      {claim.ending && <p className="verbatim">{claim.ending}</p>}
      {claim.check_runs.map((run, index) => (
        <Checks key={run.check_run_id} run={run} isLatest={index === 0} />
      ))}
      {work?.commit && (
        <p className="muted small">
          {countOf(work.files, 'file')} saved at <code>{work.ref ?? work.commit}</code>
        </p>
      )}
    </li>
  );
}

export function Checks({ run, isLatest }: { run: CheckRun; isLatest: boolean }) {
  return (
    <div className="checks">
      <p className="muted small">
        Checks {run.state} <Relative time={run.started_at} />
        {run.tree && (
          <>
            {' '}
            on tree <code>{run.tree.slice(0, 10)}</code>
          </>
        )}
        {run.reused && ', by an earlier pass on the same files'}
      </p>
      {run.checks.map((check) => (
        <CommandRun key={check.name} run={check} isOpen={isLatest && !check.passed} />
      ))}
    </div>
  );
}
