import { type ComponentType, lazy, Suspense } from 'react';
import { Link } from 'wouter';
import { pathTo, useParameter } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { Badge } from '../../components/badge.tsx';
import { DecisionCard } from '../../components/decision.tsx';
import { describePlace } from '../../components/diff/notes.ts';
import { EventList } from '../../components/events.tsx';
import { Handoffs } from '../../components/handoffs.tsx';
import { Icon } from '../../components/icon.tsx';
import {
  Facts,
  Loaded,
  Loading,
  Output,
  Page,
  Panel,
  PendingPage,
} from '../../components/layout.tsx';
import { PlanLink } from '../../components/links.tsx';
import { LONGEST_LIST, useMore } from '../../components/more.tsx';
import { Points } from '../../components/points.tsx';
import { FlagsBadge, ProofBadges } from '../../components/proof.tsx';
import { Prose } from '../../components/prose.tsx';
import { PullRequestsOfTask } from '../../components/pull-requests.tsx';
import { RelatedTask } from '../../components/related-task.tsx';
import { StandingBadge } from '../../components/standing.tsx';
import { Relative } from '../../components/time.tsx';
import { countOf, formatMoney, inWords } from '../../format.ts';
import { Transcript } from '../transcript/transcript.tsx';
import { TaskActions } from './actions.tsx';
import { Attempts, Checks } from './attempts.tsx';

export type Task = Extract<Result<'get_task'>, { status: string }>;
type Props = { task: Task };

const TABS: Record<string, ComponentType<Props>> = {
  overview: Overview,
  transcript: ({ task }) => <Transcript taskId={task.task_id} />,
  brief: Brief,
  attempts: ({ task }) => <Attempts taskId={task.task_id} />,
  diff: lazy(async () => ({ default: (await import('./diff.tsx')).Diff })),
  handoffs: ({ task }) => <Handoffs filter={{ task_id: task.task_id }} />,
  history: History,
};

export function TaskPage({ id }: { id: string }) {
  const { data: task, error } = useRead('get_task', { task_id: id });
  const asked =
    useRead('list_decisions', { task_id: id, limit: LONGEST_LIST }).data?.decisions ?? [];
  const [chosen] = useParameter('tab');
  if (!task || !('status' in task)) return <PendingPage title={id} error={error} />;
  const tab = Object.keys(TABS).find((name) => name === chosen) ?? 'overview';
  const Tab = TABS[tab] ?? Overview;
  const above = (
    <>
      <Link href="/board">Board</Link> / <span className="id">{task.task_id}</span>
    </>
  );
  const summary = (
    <>
      <StandingBadge task={task} />
      {task.landed_commit && (
        <Badge icon="merge">{task.shipped_commit ? 'Shipped' : 'Landed'}</Badge>
      )}
      <FlagsBadge count={task.proof?.flags.length} />
      <ProofBadges proof={task.proof} />
      {task.worker_id ? `Held by ${task.worker_id}` : task.reason}
    </>
  );
  const tabs = (
    <nav className="tabs" aria-label="Parts of the task">
      {Object.keys(TABS).map((name) => (
        <Link
          key={name}
          href={`${pathTo('tasks', id)}?tab=${name}`}
          replace
          aria-current={name === tab ? 'page' : undefined}
        >
          {inWords(name)}
        </Link>
      ))}
    </nav>
  );
  const isDiff = tab === 'diff';
  const actions = <TaskActions task={task} />;
  return (
    <Page title={task.title} above={above} summary={summary} actions={actions}>
      {tabs}
      {isDiff ? (
        <Suspense fallback={<Loading />}>
          <Tab task={task} />
        </Suspense>
      ) : (
        <div className="columns">
          <div className="stack">
            {asked.map((decision) => (
              <DecisionCard key={decision.decision_id} decision={decision} />
            ))}
            <div className="panel">
              <h2 className="unseen">{inWords(tab)}</h2>
              <Tab task={task} />
            </div>
          </div>
          <Details task={task} />
        </div>
      )}
    </Page>
  );
}

/** A long text arrives cut, and its whole has to be asked for. Undefined if it was not cut. */
function useWhole(task: Task, part: 'description' | 'notes' | 'accept') {
  const isCut = task.more?.includes(part) ?? false;
  const { data } = useRead('get_task', { task_id: task.task_id, part }, { enabled: isCut });
  return isCut && data && 'text' in data ? data.text : undefined;
}

function Overview({ task }: Props) {
  const description = useWhole(task, 'description') ?? task.description;
  const notes = useWhole(task, 'notes') ?? task.notes;
  return (
    <>
      <Prose>{description}</Prose>
      <AcceptanceTests task={task} />
      <Points
        title="Flags"
        items={(task.proof?.flags ?? []).map(({ path, line, message }) =>
          path === null ? message : `${describePlace({ path, line })}: ${message}`,
        )}
      />
      <Points
        title="Its author explains"
        items={task.proof?.explanation ? [task.proof.explanation] : []}
      />
      {notes && (
        <>
          <h3>Notes from its last worker</h3>
          <Prose>{notes}</Prose>
        </>
      )}
      {task.verification && <Checks run={task.verification} isLatest />}
      {task.waivers.map(({ check, by, reason }) => (
        <p key={check} className="notice" data-tone="amber">
          {by} waived the check {check}: {reason}
        </p>
      ))}
    </>
  );
}

function AcceptanceTests({ task }: Props) {
  const { accept } = task;
  const whole = useWhole(task, 'accept');
  if (accept.length === 0) return null;
  return (
    <div className="checks">
      <h3 className="muted small">Acceptance tests</h3>
      {accept.map(({ path, hidden, content }) => (
        <details key={path} className="fold">
          <summary>
            <Icon name="chevron" />
            <code className="truncated">{path}</code>
            {hidden && <Badge tone="violet">Hidden</Badge>}
          </summary>
          <Output>
            {content ?? 'Nobody is shown a hidden test until it lands with the work.'}
          </Output>
        </details>
      ))}
      {whole && (
        <details className="fold">
          <summary>
            <Icon name="chevron" />
            Long tests are cut above. Here they are in full
          </summary>
          <Output>{whole}</Output>
        </details>
      )}
    </div>
  );
}

function Brief({ task: { task_id } }: Props) {
  return (
    <Loaded query={useRead('get_brief', { task_id })}>
      {({ brief, tokens }) => (
        <>
          <p className="muted small">
            What a worker would be given now: {countOf(tokens, 'token')}.
          </p>
          <Prose>{brief}</Prose>
        </>
      )}
    </Loaded>
  );
}

function History({ task: { task_id } }: Props) {
  const { limit, more } = useMore(100);
  return (
    <Loaded query={useRead('list_events', { task_id, order: 'newest', limit })}>
      {({ events, total }) => (
        <>
          <EventList events={events} hidesTask />
          {more(total)}
        </>
      )}
    </Loaded>
  );
}

function Details({ task }: Props) {
  const cost = useRead('get_cost', { task_id: task.task_id }).data?.spent.cost_usd;
  const commit = (id: string | null) => id && <code>{id.slice(0, 10)}</code>;
  const related = {
    'Part of': task.parent ? [task.parent] : [],
    After: task.dependencies,
    Subtasks: task.subtasks,
  };
  return (
    <div className="stack">
      <Panel title="Details">
        <Facts
          entries={[
            ['Priority', inWords(task.priority)],
            ['Type', inWords(task.type)],
            ['Kind', task.kind && inWords(task.kind)],
            ['Plan', task.plan_id && <PlanLink key="plan" id={task.plan_id} />],
            ['Phase', task.phase],
            ['Gate', task.gate_dependency],
            [
              'Worker needs',
              [task.worker_category, ...task.capabilities].filter(Boolean).join(', '),
            ],
            ['Scope', task.scope.join(', ')],
            ['Checks', task.checks?.join(', ')],
            ['Specs', task.spec_refs.join(', ')],
            ['Labels', task.labels.join(', ')],
            ['Imported as', task.external_id],
            ['Failed runs', task.retry_count || null],
            ['Cost', typeof cost === 'number' && formatMoney(cost)],
            ['Added', <Relative key="added" time={task.created_at} />],
            ['Completed', task.completed_at && <Relative key="done" time={task.completed_at} />],
            ['Result', commit(task.result_commit)],
            ['Landed in', commit(task.landed_commit)],
            ['Shipped in', commit(task.shipped_commit)],
          ]}
        />
      </Panel>
      <PullRequestsOfTask task_id={task.task_id} />
      {Object.entries(related).map(([title, ids]) => (
        <Related key={title} title={title} ids={ids} />
      ))}
    </div>
  );
}

function Related({ title, ids }: { title: string; ids: string[] }) {
  const { limit, more } = useMore(20);
  if (ids.length === 0) return null;
  return (
    <Panel title={title}>
      <ul className="rows">
        {ids.slice(0, limit).map((id) => (
          <RelatedTask key={id} id={id} />
        ))}
      </ul>
      {more(ids.length)}
    </Panel>
  );
}
