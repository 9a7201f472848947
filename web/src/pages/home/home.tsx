import { useParameter } from '../../address.ts';
import type { Result } from '../../api/client.ts';
import { useRead } from '../../api/queries.ts';
import { useDecisionsWithWords } from '../../components/answer-drafts.ts';
import { Choices } from '../../components/controls.tsx';
import { type Decision, DecisionCard } from '../../components/decision.tsx';
import { EmptyPanel, Loaded, Page } from '../../components/layout.tsx';
import { useMore } from '../../components/more.tsx';
import { NoTasks } from '../../components/no-tasks.tsx';
import { PullRequests } from '../../components/pull-requests.tsx';
import { AddTaskButton } from '../../components/task-forms.tsx';
import { countOf } from '../../format.ts';
import { Blocked } from './blocked.tsx';
import { Digest } from './digest.tsx';
import { Progress, Workers } from './overview.tsx';
import { Recap } from './recap.tsx';
import { AutomaticRollbacks } from './rollbacks.tsx';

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
              {view !== 'answered' && <AutomaticRollbacks />}
              {data.recap && view !== 'answered' && <Recap recap={data.recap} />}
              <Inbox isOpen={view !== 'answered'} status={data} />
              <Blocked />
              <Digest workspace={data.workspace} />
            </div>
            <div className="stack">
              <Progress status={data} />
              <Workers status={data} />
              <PullRequests hasLandedWork={data.landed > 0} />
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
  return (
    <Loaded query={inbox}>
      {({ decisions, total }) => (
        <>
          {isOpen && <WrittenOn listed={decisions} />}
          {decisions.map((decision) => (
            <DecisionCard key={decision.decision_id} decision={decision} />
          ))}
          {more(total)}
          {total === 0 && status.total === 0 && <NoTasks />}
          {total === 0 && status.total > 0 && (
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

/** A card that somebody is writing on stays, if it is closed or pushed out of the list meanwhile. */
function WrittenOn({ listed }: { listed: Decision[] }) {
  return useDecisionsWithWords()
    .filter((id) => listed.every(({ decision_id }) => decision_id !== id))
    .map((id) => <StillKnown key={id} id={id} />);
}

/** A draft may be left from a database that has since been replaced. */
function StillKnown({ id }: { id: string }) {
  const { data } = useRead('get_decision', { decision_id: id });
  return data && <DecisionCard decision={data} />;
}
