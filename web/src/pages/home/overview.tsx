import { Link } from 'wouter';
import type { Result } from '../../api/client.ts';
import { LookBadge } from '../../components/badge.tsx';
import { Panel } from '../../components/layout.tsx';
import { TaskLink } from '../../components/links.tsx';
import { STANDINGS } from '../../components/standing.tsx';
import { Duration, Relative } from '../../components/time.tsx';
import { countOf, formatNumber } from '../../format.ts';

type Props = { status: Result<'get_status'> };

const SHOWN_WORKERS = 8;

export function Progress({ status }: Props) {
  const { counts, evidence } = status;
  const parts = [
    { ...STANDINGS.verified, count: evidence.verified },
    { ...STANDINGS.reported, count: evidence.reported },
    { ...STANDINGS.none, count: evidence.none },
    { ...STANDINGS.in_review, count: counts.in_review },
    { ...STANDINGS.in_progress, count: status.workers.active_total },
    {
      ...STANDINGS.blocked,
      label: 'Stuck',
      count: counts.blocked + counts.escalated + counts.failed,
    },
    { ...STANDINGS.ready, count: status.ready },
    { ...STANDINGS.waiting, count: status.waiting },
  ].filter(({ count }) => count > 0);
  return (
    <Panel title="Progress" aside={<Link href="/board">Board</Link>}>
      <p className="headline">
        <strong>{formatNumber(counts.complete)}</strong>
        <span className="muted">
          {' '}
          of {countOf(status.total - counts.cancelled, 'task')} complete
        </span>
      </p>
      {status.landed + status.unlanded > 0 && (
        <p className="muted small">
          {formatNumber(status.landed)} landed
          {status.unlanded > 0 && `, and ${formatNumber(status.unlanded)} not yet`}
        </p>
      )}
      <div className="meter" aria-hidden="true">
        {parts.map(({ label, tone, count }) => (
          <span key={label} data-tone={tone} style={{ flexGrow: count }} />
        ))}
      </div>
      <ul className="legend tally">
        {parts.map(({ label, tone, count }) => (
          <li key={label} data-tone={tone}>
            <span className="dot" />
            {label} <strong>{formatNumber(count)}</strong>
          </li>
        ))}
      </ul>
      {status.checks.length === 0 && (
        <p className="notice small" data-tone="amber">
          Nothing is verified until <code>baton.yaml</code> has <code>checks</code>.
        </p>
      )}
    </Panel>
  );
}

export function Workers({ status: { workers, ready } }: Props) {
  const active = workers.active.toSorted((a, b) => Number(b.stalled) - Number(a.stalled));
  const unshown = active.length - SHOWN_WORKERS;
  return (
    <Panel title="Working now" aside={<Link href="/timeline">Timeline</Link>}>
      <ul className="rows">
        {active.slice(0, SHOWN_WORKERS).map((held) => (
          <li key={held.task_id}>
            <div className="row between">
              <strong className="truncated">{held.worker_id}</strong>
              <LookBadge look={STANDINGS[standingOf(held)]} />
            </div>
            <TaskLink id={held.task_id} title={held.title} />
            <span className="muted small">
              For <Duration from={held.since} />, last heard <Relative time={held.last_active_at} />
            </span>
          </li>
        ))}
      </ul>
      {unshown > 0 && <Link href="/board">and {formatNumber(unshown)} more</Link>}
      {active.length === 0 && (
        <p className="muted">
          Nobody holds a task.{' '}
          {ready > 0 && (
            <>
              Put agents to work with <code>baton run</code>.
            </>
          )}
        </p>
      )}
      {workers.idle_total > 0 && (
        <p className="muted small">
          Idle: {workers.idle.map(({ worker_id }) => worker_id).join(', ')}
          {workers.idle_total > workers.idle.length &&
            ` and ${formatNumber(workers.idle_total - workers.idle.length)} more`}
        </p>
      )}
    </Panel>
  );
}

function standingOf({ stalled, status }: Props['status']['workers']['active'][number]) {
  if (stalled) return 'stalled';
  return status === 'verifying' ? 'verifying' : 'in_progress';
}
