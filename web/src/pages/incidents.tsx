import { useParameter } from '../address.ts';
import { useRead } from '../api/queries.ts';
import { PlanFilter } from '../components/controls.tsx';
import { Incident } from '../components/incident.tsx';
import { EmptyPanel, Loaded, Page } from '../components/layout.tsx';
import { useMore } from '../components/more.tsx';

export function Incidents() {
  const [plan] = useParameter('plan');
  const { limit, more } = useMore(20);
  const query = useRead('list_incident_reports', { plan_id: plan || undefined, limit });
  const summary = 'What went wrong, and what the next agent did about it';
  return (
    <Page title="Incidents" summary={summary} actions={<PlanFilter />}>
      <Loaded query={query}>
        {({ reports, total }) => (
          <>
            {reports.map((report) => (
              <Incident key={`${report.session_id} ${report.task_id}`} report={report} />
            ))}
            {more(total)}
            {total === 0 && (
              <EmptyPanel icon="bolt" tone="green" title="No incidents">
                When an agent takes up a task after a failed run, Baton writes a report here.
              </EmptyPanel>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
