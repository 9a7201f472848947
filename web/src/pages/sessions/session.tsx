import { Link } from 'wouter';
import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { Badge, LookBadge } from '../../components/badge.tsx';
import { Incident } from '../../components/incident.tsx';
import { Facts, Output, Page, Panel, PendingPage } from '../../components/layout.tsx';
import { PlanLink, TaskLink } from '../../components/links.tsx';
import { Points } from '../../components/points.tsx';
import { Prose } from '../../components/prose.tsx';
import { CLAIM_LOOKS, STANDINGS } from '../../components/standing.tsx';
import { Duration, Relative } from '../../components/time.tsx';
import { countOf, formatMoney, inWords } from '../../format.ts';
import { Account } from './account.tsx';
import { SESSION_LOOKS } from './looks.ts';

type Props = { session: Result<'get_session'> };

export function SessionPage({ id }: { id: string }) {
  const { data: session, error } = useRead('get_session', { session_id: id });
  if (!session) return <PendingPage title={id} error={error} />;
  const above = (
    <>
      <Link href="/sessions">Sessions</Link> / <span className="id">{session.session_id}</span>
    </>
  );
  const summary = (
    <>
      <LookBadge look={SESSION_LOOKS[session.state]} />
      {session.agent_type}
    </>
  );
  return (
    <Page title={session.worker_id ?? session.agent_type} above={above} summary={summary}>
      <div className="columns">
        <div className="stack">
          <Account session={session} />
          {session.incident_reports.map((report) => (
            <Incident key={report.task_id ?? ''} report={report} />
          ))}
          <Work session={session} />
        </div>
        <Details session={session} />
      </div>
    </Page>
  );
}

function Work({ session: { summary, notes, tasks, handoffs } }: Props) {
  return (
    <Panel title="Work">
      {summary && <Prose>{summary}</Prose>}
      <ol className="rows">
        {tasks.map(({ task_id, title, outcome, evidence, attempts }, index) => (
          <li key={index}>
            <div className="row between">
              <TaskLink id={task_id} title={title} />
              <span className="row">
                {attempts > 0 && <Badge tone="red">{countOf(attempts, 'refusal')}</Badge>}
                <LookBadge look={evidence ? STANDINGS[evidence] : CLAIM_LOOKS[outcome]} />
              </span>
            </div>
          </li>
        ))}
      </ol>
      {tasks.length === 0 && <p className="muted">It took no task.</p>}
      <Points
        title="Handed on"
        items={handoffs.map((one) => `To ${one.to_agent}: ${one.reason}`)}
      />
      <Points
        title="For the next session"
        items={notes && notes !== handoffs.at(-1)?.reason ? [notes] : []}
      />
    </Panel>
  );
}

function Details({ session }: Props) {
  const { started_at, ended_at, plan_id, files_changed } = session;
  const cost = useRead('get_cost', { session: session.session_id }).data?.spent.cost_usd;
  return (
    <div className="stack">
      <Panel title="Details">
        <Facts
          entries={[
            ['Plan', plan_id && <PlanLink key="plan" id={plan_id} />],
            ['Client', session.client],
            ['Machine', session.host],
            ['Worktree', session.worktree],
            ['Branch', session.branch],
            ['Began', <Relative key="began" time={started_at} />],
            ['Lasted', <Duration key="lasted" from={started_at} to={ended_at} />],
            ['Ending', session.end_cause && inWords(session.end_cause)],
            ['Cost', typeof cost === 'number' && formatMoney(cost)],
          ]}
        />
      </Panel>
      {files_changed.length > 0 && (
        <Panel title="Files changed" aside="As git saw them">
          <Output>{files_changed.join('\n')}</Output>
        </Panel>
      )}
    </div>
  );
}
