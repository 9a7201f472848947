import { useState } from 'react';
import { useParameter } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { useRead, useRights } from '../../api/queries.ts';
import { Choices } from '../../components/controls.tsx';
import { DecisionCard } from '../../components/decision.tsx';
import { EmptyPanel, Loaded, Page, Panel } from '../../components/layout.tsx';
import { TaskLink } from '../../components/links.tsx';
import { useMore } from '../../components/more.tsx';
import { NoTasks } from '../../components/no-tasks.tsx';
import { AddTaskButton, RetryTask } from '../../components/task-forms.tsx';
import { countOf } from '../../format.ts';
import { Digest } from './digest.tsx';
import { Progress, Workers } from './overview.tsx';
import { Recap } from './recap.tsx';

type Status = Result<'get_status'>;

const STEP = 20;

const VIEWS = [
  ['', 'Open'],
  ['answered', 'Answered'],
] as const;

export function Home() {
  const status = useRead('get_status', {});
  const [view, setView] = useParameter('view');
  const actions = (
    <>
      <Choices label="Decisions" value={view} choices={VIEWS} onChange={setView} />
      <AddTaskButton />
    </>
  );
  return (
    <Page title="Needs you" summary={status.data && summarise(status.data)} actions={actions}>
      <Loaded query={status}>
        {(data) => (
          <div className="columns">
            <div className="stack">
              {data.recap && view !== 'answered' && <Recap recap={data.recap} />}
              <Inbox isOpen={view !== 'answered'} status={data} />
              <Blocked />
              <Digest workspace={data.workspace} />
            </div>
            <div className="stack">
              <Progress status={data} />
              <Workers status={data} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function summarise({ decisions_total, workers, counts }: Status): string {
  const stalled = workers.active.filter((held) => held.stalled).length;
  const parts = [
    decisions_total > 0 ? `${countOf(decisions_total, 'decision')} to make` : 'Nothing to decide',
    counts.blocked > 0 && `${countOf(counts.blocked, 'task')} blocked`,
    stalled > 0 && `${countOf(stalled, 'worker')} stalled`,
  ];
  return parts.filter(Boolean).join(' · ');
}

function Inbox({ isOpen, status }: { isOpen: boolean; status: Status }) {
  const { limit, more } = useMore(STEP);
  const inbox = useRead('list_decisions', { status: isOpen ? 'open' : 'closed', limit });
  if (inbox.data?.total === 0 && status.total === 0) return <NoTasks />;
  return (
    <Loaded query={inbox}>
      {({ decisions, total }) => (
        <>
          {decisions.map((decision) => (
            <DecisionCard key={decision.decision_id} decision={decision} />
          ))}
          {more(total)}
          {total === 0 && (
            <EmptyPanel
              icon="check"
              tone="green"
              title={isOpen ? 'No decision waits for you' : 'Nothing has been answered yet'}
            >
              An agent's question, a gate or a rollback appears here, to be answered in place.
            </EmptyPanel>
          )}
        </>
      )}
    </Loaded>
  );
}

/** A task that is blocked without a question would otherwise wait unseen. */
function Blocked() {
  const { mayDecide } = useRights();
  const [retrying, setRetrying] = useState<string>();
  const blocked = useRead('list_tasks', { status: 'blocked', limit: STEP }).data?.tasks ?? [];
  const open = useRead('list_decisions', { status: 'open', limit: STEP }).data?.decisions;
  const unasked = blocked.filter(({ task_id }) =>
    open?.every((asked) => asked.task_id !== task_id),
  );
  if (unasked.length === 0) return null;
  return (
    <Panel title="Blocked">
      <ul className="rows">
        {unasked.map(({ task_id, title, reason }) => (
          <li key={task_id}>
            <div className="row between unwrapped">
              <div>
                <TaskLink id={task_id} title={title} />
                <p className="muted small">{reason}</p>
              </div>
              {mayDecide && (
                <button type="button" onClick={() => setRetrying(task_id)}>
                  Retry
                </button>
              )}
            </div>
          </li>
        ))}
      </ul>
      {retrying && (
        <RetryTask task_id={retrying} status="blocked" onClose={() => setRetrying(undefined)} />
      )}
    </Panel>
  );
}
