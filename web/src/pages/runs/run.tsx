import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import type { Result } from '../../api/client.ts';
import { reading, useRead } from '../../api/queries.ts';
import { LookBadge } from '../../components/badge.tsx';
import { Output, Page, Panel, PendingPage } from '../../components/layout.tsx';
import { PlanLink, TaskLink } from '../../components/links.tsx';
import { Shown, useMore } from '../../components/more.tsx';
import { Relative } from '../../components/time.tsx';
import { countOf, formatMoment } from '../../format.ts';
import { LaunchFold } from '../transcript/launch.tsx';
import { RunControls } from './controls.tsx';
import { READ_AGAIN, RUN_LOOKS, titleOf } from './looks.ts';
import { RunStanding, RunTrouble } from './standing.tsx';

type Run = Result<'get_run'>;

const LINE_TONES = { plain: undefined, good: 'green', bad: 'red', notice: 'amber' };

export function RunPage({ id }: { id: string }) {
  const { limit, more } = useMore(100);
  const { data: run, error } = useQuery({
    ...reading('get_run', { run_id: id, limit }),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => state.data?.is_live === true && READ_AGAIN,
  });
  if (!run) return <PendingPage title={id} error={error} />;
  const above = (
    <>
      <Link href="/runs">Runs</Link> / <span className="id">{run.run_id}</span>
    </>
  );
  const summary = (
    <>
      <LookBadge look={RUN_LOOKS[run.status]} />
      <span>
        Started by {run.started_by} <Relative time={run.started_at} />, on {run.host}
      </span>
    </>
  );
  return (
    <Page title={titleOf(run)} above={above} summary={summary} actions={<RunControls run={run} />}>
      <RunTrouble run={run} />
      <div className="panel">
        <RunStanding run={run} />
      </div>
      {run.summary && <Ending branch={run.branch} summary={run.summary} />}
      {run.goal !== null && (
        <Panel title="Goal" aside={run.plan_id && <PlanLink id={run.plan_id} />}>
          <Output wraps>{run.goal}</Output>
        </Panel>
      )}
      <Launches run={run} />
      <Panel title="What happened" aside="Latest first">
        <Lines lines={run.lines} />
        {more(run.total)}
      </Panel>
    </Page>
  );
}

function Ending({ branch, summary }: { branch: string; summary: NonNullable<Run['summary']> }) {
  const { commits_to_merge, remaining } = summary;
  if (commits_to_merge + remaining.total === 0) return null;
  return (
    <Panel title="When it ended">
      {commits_to_merge > 0 && (
        <p>
          <code>{branch}</code> had {countOf(commits_to_merge, 'commit')} to review and merge.
        </p>
      )}
      {remaining.total > 0 && <p>{countOf(remaining.total, 'task was', 'tasks were')} left:</p>}
      <ul className="rows">
        {remaining.tasks.map(({ task_id, title, status, reason }) => (
          <li key={task_id}>
            <TaskLink id={task_id} title={title} />
            <span className="muted small">{reason ?? status}</span>
          </li>
        ))}
      </ul>
      <Shown count={remaining.tasks.length} total={remaining.total} />
    </Panel>
  );
}

/** A planner has no task, so this is where its transcript is found. */
function Launches({ run: { run_id } }: { run: Run }) {
  const { limit, more } = useMore(10);
  const { data } = useRead('list_launches', { run_id, limit });
  if (!data?.total) return null;
  return (
    <Panel title="Launches" aside="Latest first">
      <ul className="launches">
        {data.launches.map((launch) => (
          <li key={launch.launch_id}>
            {launch.task_id ? <TaskLink id={launch.task_id} /> : <span className="id">Plan</span>}
            <LaunchFold launch={launch} startsOpen={false} />
          </li>
        ))}
      </ul>
      {more(data.total)}
    </Panel>
  );
}

function Lines({ lines }: Pick<Run, 'lines'>) {
  return (
    <ol className="run-lines">
      {lines.map(({ number, at, tone, task_id, message }) => (
        <li key={number} data-tone={LINE_TONES[tone]}>
          <time className="id" dateTime={at} title={formatMoment(at)}>
            {new Date(at).toTimeString().slice(0, 8)}
          </time>
          <span>
            {task_id && <TaskLink id={task_id} />}{' '}
            <span className={tone === 'plain' ? undefined : 'toned'}>{message}</span>
          </span>
        </li>
      ))}
    </ol>
  );
}
