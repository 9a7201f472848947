import type { Result } from '../api/client.ts';
import { useChange, useRead, useRights } from '../api/queries.ts';
import { countOf } from '../format.ts';
import { type Look, LookBadge } from './badge.tsx';
import { Panel } from './layout.tsx';
import { TaskLink } from './links.tsx';
import { useMore } from './more.tsx';
import { announce } from './toasts.tsx';

type PullRequest = Result<'list_pull_requests'>['pull_requests'][number];

const LOOKS = {
  open: { label: 'Open', tone: 'blue' },
  pending: { label: 'Checks running', tone: 'violet', icon: 'running' },
  passing: { label: 'Checks pass', tone: 'green', icon: 'check' },
  failing: { label: 'Checks fail', tone: 'red', icon: 'failed' },
  merged: { label: 'Merged', tone: 'green', icon: 'merge' },
  closed: { label: 'Closed', tone: 'amber' },
} satisfies Record<string, Look>;

function usePulls(task_id?: string) {
  const { limit, more } = useMore(5);
  const { data } = useRead('list_pull_requests', { task_id, limit });
  return { pulls: data?.pull_requests ?? [], more: more(data?.total ?? 0) };
}

/** The latest pull requests, and the button that does what `baton pr` does. */
export function PullRequests({ hasLandedWork }: { hasLandedWork: boolean }) {
  const { mayDecide } = useRights();
  const change = useChange('open_pull_request');
  const { pulls, more } = usePulls();
  if (pulls.length === 0 && !(hasLandedWork && mayDecide)) return null;

  const onSuccess = ({ news, held, warnings = [] }: Result<'open_pull_request'>) => {
    const said = news.map(({ message }) => message).join(' ');
    announce(said || 'There is nothing new to push or to take in.', [...held, ...warnings]);
  };
  const label = pulls.some(({ state }) => state === 'open')
    ? 'Push and update'
    : 'Open a pull request';
  return (
    <Panel title="Pull requests">
      <Rows pulls={pulls} />
      {more}
      {change.error && (
        <p className="notice small" data-tone="red" role="alert">
          {change.error.message}
        </p>
      )}
      {mayDecide && (
        <p>
          <button
            type="button"
            disabled={change.isPending}
            onClick={() => change.mutate({}, { onSuccess })}
          >
            {change.isPending ? 'Talking to GitHub…' : label}
          </button>
        </p>
      )}
    </Panel>
  );
}

export function PullRequestsOfTask({ task_id }: { task_id: string }) {
  const { pulls, more } = usePulls(task_id);
  if (pulls.length === 0) return null;
  return (
    <Panel title="Pull requests">
      <Rows pulls={pulls} />
      {more}
    </Panel>
  );
}

function Rows({ pulls }: { pulls: PullRequest[] }) {
  if (pulls.length === 0) return <p className="muted">Landed work can go to GitHub for review.</p>;
  return (
    <ul className="rows">
      {pulls.map(({ number, url, title, state, checks, tasks_total, follow_ups }) => (
        <li key={url}>
          <div className="row between">
            <a href={url} target="_blank" rel="noreferrer">
              #{number} {title}
            </a>
            <LookBadge look={LOOKS[state === 'open' ? (checks ?? state) : state]} />
          </div>
          <span className="muted small">{countOf(tasks_total, 'task')}</span>
          {follow_ups.map((id) => (
            <span key={id} className="muted small">
              Waits for <TaskLink id={id} />
            </span>
          ))}
        </li>
      ))}
    </ul>
  );
}
