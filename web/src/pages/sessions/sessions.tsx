import { useParameter } from '../../address.ts';
import { useRead } from '../../api/queries.ts';
import { Badge, LookBadge } from '../../components/badge.tsx';
import { Choices, PlanFilter } from '../../components/controls.tsx';
import { EmptyPanel, Loaded, Page } from '../../components/layout.tsx';
import { SessionLink } from '../../components/links.tsx';
import { useMore } from '../../components/more.tsx';
import { Table } from '../../components/table.tsx';
import { Duration, Relative } from '../../components/time.tsx';
import { countOf, formatNumber } from '../../format.ts';
import { SESSION_LOOKS, type Session } from './looks.ts';

const VIEWS = [
  ['', 'All'],
  ['open', 'Open'],
  ['abandoned', 'Abandoned'],
] as const;

export function Sessions() {
  const [plan] = useParameter('plan');
  const [view, setView] = useParameter('state');
  const { limit, more } = useMore(50);
  const state = view === 'open' || view === 'abandoned' ? view : undefined;
  const query = useRead('list_sessions', { plan_id: plan || undefined, state, limit });
  const actions = (
    <>
      <Choices label="State" value={state ?? ''} choices={VIEWS} onChange={setView} />
      <PlanFilter />
    </>
  );
  return (
    <Page title="Sessions" summary="Each agent's work, as Baton counted it" actions={actions}>
      <Loaded query={query}>
        {({ sessions, total }) =>
          total === 0 ? (
            <EmptyPanel icon="sessions" title={`No ${state ?? ''} sessions`}>
              A session begins when an agent takes a task. <code>baton init</code> connects your
              agents, and <code>baton run</code> starts them.
            </EmptyPanel>
          ) : (
            <div className="panel">
              <SessionTable sessions={sessions} />
              {more(total)}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function SessionTable({ sessions }: { sessions: Session[] }) {
  return (
    <Table
      label="Sessions"
      rows={sessions}
      keyOf={({ session_id }) => session_id}
      columns={{
        Session: ({ session_id, worker_id, agent_type }) => (
          <>
            <SessionLink id={session_id}>{worker_id ?? agent_type}</SessionLink>{' '}
            {worker_id && <span className="muted small">{agent_type}</span>}
          </>
        ),
        State: ({ state }) => <LookBadge look={SESSION_LOOKS[state]} />,
        'Claimed against observed': ({ discrepancies }) =>
          discrepancies === 0 ? (
            <span className="muted">–</span>
          ) : (
            <Badge tone="red">{countOf(discrepancies, 'discrepancy', 'discrepancies')}</Badge>
          ),
        'Tasks done': ({ handoff_stats: stats }) =>
          `${formatNumber(stats.steps_completed)} of ${formatNumber(stats.steps_attempted)}`,
        Calls: ({ handoff_stats, unobserved }) =>
          unobserved.includes('tool_call_count')
            ? '–'
            : formatNumber(handoff_stats.tool_call_count),
        Retries: ({ handoff_stats, unobserved }) =>
          unobserved.includes('tool_retries') ? '–' : formatNumber(handoff_stats.tool_retries),
        Began: ({ started_at }) => <Relative time={started_at} />,
        Lasted: ({ started_at, ended_at }) => <Duration from={started_at} to={ended_at} />,
      }}
    />
  );
}
