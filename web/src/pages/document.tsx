import { useRead } from '../api/queries.ts';
import { Output, Page, PendingPage } from '../components/layout.tsx';
import { Prose } from '../components/prose.tsx';

/** A session log, a branch handoff or an archive. */
export function DocumentPage({ id }: { id: string }) {
  const { data, error } = useRead('get_document', { id });
  if (!data) return <PendingPage title={id} error={error} />;
  return (
    <Page title={data.title} above={<span className="id">{data.path}</span>}>
      <div className="panel">
        {/\.json$/i.test(data.path) ? (
          <Output wraps>{data.text}</Output>
        ) : (
          <Prose>{data.text}</Prose>
        )}
      </div>
    </Page>
  );
}
