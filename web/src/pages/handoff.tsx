import { useRead } from '../api/queries.ts';
import { Handoff } from '../components/handoffs.tsx';
import { Page, PendingPage } from '../components/layout.tsx';
import { SessionLink, TaskLink } from '../components/links.tsx';

export function HandoffPage({ id }: { id: string }) {
  const { data: handoff, error } = useRead('get_handoff', { handoff_id: id });
  if (!handoff) return <PendingPage title={id} error={error} />;
  const summary = (
    <>
      {handoff.task_id && <TaskLink id={handoff.task_id} />}
      {handoff.session_id && <SessionLink id={handoff.session_id} />}
    </>
  );
  return (
    <Page title={id} summary={summary}>
      <div className="panel">
        <ol className="rows roomy">
          <Handoff handoff={handoff} startsOpen />
        </ol>
      </div>
    </Page>
  );
}
