import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { formatDuration } from '../../../../src/kernel/clock.ts';
import { pathTo } from '../../address.ts';
import { reading, useRights } from '../../api/queries.ts';
import { LookBadge } from '../../components/badge.tsx';
import { Icon } from '../../components/icon.tsx';
import { EmptyPanel, Loaded, Page, Panel } from '../../components/layout.tsx';
import { useMore } from '../../components/more.tsx';
import { Relative } from '../../components/time.tsx';
import { countOf } from '../../format.ts';
import { RunControls } from './controls.tsx';
import { costOf, READ_AGAIN, RUN_LOOKS, type Run, titleOf } from './looks.ts';
import { RunStanding, RunTrouble } from './standing.tsx';
import { StartRun } from './start.tsx';

export function Runs() {
  const { mayDecide } = useRights();
  const [isStarting, setStarting] = useState(false);
  const { limit, more } = useMore(25);
  const query = useQuery({
    ...reading('list_runs', { limit }),
    placeholderData: keepPreviousData,
    refetchInterval: READ_AGAIN,
  });
  const start = mayDecide && (
    <button type="button" className="primary" onClick={() => setStarting(true)}>
      <Icon name="plus" />
      Start a run
    </button>
  );
  return (
    <Page title="Runs" summary="Agents that Baton launches on the queue" actions={start}>
      {isStarting && <StartRun onClose={() => setStarting(false)} />}
      <Loaded query={query}>
        {({ runs, total }) => (
          <>
            {total === 0 && (
              <EmptyPanel icon="running" title="No runs yet">
                A run gives each task an agent and lands what passes the checks. Start one here, or
                with <code>baton run</code>.
              </EmptyPanel>
            )}
            {runs.map((run) => run.is_live && <LiveRun key={run.run_id} run={run} />)}
            <PastRuns runs={runs.filter(({ is_live }) => !is_live)} />
            {more(total)}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function RunLink({ run }: { run: Run }) {
  return (
    <Link href={pathTo('runs', run.run_id)} className="task-link">
      <span className="id">{run.run_id}</span> {titleOf(run)}
    </Link>
  );
}

function LiveRun({ run }: { run: Run }) {
  return (
    <section className="panel" aria-label={run.run_id}>
      <header>
        <h2 className="row">
          <LookBadge look={RUN_LOOKS[run.status]} />
          <RunLink run={run} />
        </h2>
        <RunControls run={run} />
      </header>
      <RunStanding run={run} />
    </section>
  );
}

function PastRuns({ runs }: { runs: Run[] }) {
  if (runs.length === 0) return null;
  return (
    <Panel title="Past runs">
      <ul className="rows">
        {runs.map((run, index) => (
          <li key={run.run_id} className="past-run">
            <div className="row">
              <LookBadge look={RUN_LOOKS[run.status]} />
              <RunLink run={run} />
            </div>
            <p className="muted small">
              {describePast(run)} · <Relative time={run.ended_at ?? run.started_at} />
            </p>
            {/* Older trouble has usually been dealt with by a later run. */}
            {index === 0 && <RunTrouble run={run} />}
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function describePast({ landed, duration_ms, spending, started_by, host }: Run): string {
  const work = `${countOf(landed, 'task')} landed in ${formatDuration(duration_ms)}`;
  return [work, costOf(spending), `${started_by} on ${host}`].filter(Boolean).join(' · ');
}
